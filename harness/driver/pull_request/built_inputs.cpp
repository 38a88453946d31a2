#include "driver/pull_request/built_inputs.hpp"

#include "bundle/bundle_format.hpp"
#include "driver/foreign/discovery.hpp"
#include "driver/git.hpp"
#include "driver/pull_request/inventory.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace stencilbench {
namespace {

namespace fs = std::filesystem;

std::string folder_in_option(const Axis& option, const std::string& value) {
  return &option == &axis::foreign ? split_foreign_option(value).path.string() : value;
}

}  // namespace

BuiltInputs::BuiltInputs(const PullRequestJob& job, const std::vector<SuiteEntry>& entries, Progress& progress)
    : job_(job) {
  std::vector<fs::path> folders;
  for (const SuiteEntry& entry : entries) {
    for (const auto& [option, values] : entry.matrix.values) {
      if (option->decides != Axis::Decides::other_code) continue;
      for (const std::string& value : values) folders.emplace_back(folder_in_option(*option, value));
    }
  }
  for (const Side* side : {&job.base, &job.head}) build(*side, folders, progress);
}

void BuiltInputs::build(const Side& side, const std::vector<fs::path>& folders, Progress& progress) {
  const std::string log_file = "build-" + side.name + ".log";
  fs::remove(job_.folder / log_file);
  if (job_.request.build_command.empty()) return;
  progress.step(fmt::format("building the {}, {:.10}", side.name, side.checkout.commit()));
  const fs::path start = side.checkout.counterpart_of(fs::current_path()).value_or(side.checkout.path());
  make_folder(start);
  const ProcessResult result =
      run_process({"sh", "-c", job_.request.build_command}, {.folder = start, .hidden_variables = git_tree_variables});
  const std::string log = job_.without_checkouts(result.output) + "The build command " + result.how_it_ended() + ".\n";
  write_file(job_.folder / log_file, log);
  if (!result.succeeded()) job_.folder.give_up(fmt::format("the {} does not build", side.name), log, log_file);

  // Both builds write to the same place outside the repository.
  for (const fs::path& folder : folders) {
    if (side.checkout.counterpart_of(folder) || !fs::exists(folder) || copies_.contains({side.name, folder})) continue;
    const fs::path copy =
        side.checkout.path().parent_path() / fmt::format("built-{}", copies_.size()) / fs::canonical(folder).filename();
    make_folder(copy);
    fs::copy(folder, copy, fs::copy_options::recursive);
    copies_[{side.name, folder}] = copy;
  }
}

fs::path BuiltInputs::folder_at(const Side& side, const fs::path& given) const {
  if (const auto copy = copies_.find({side.name, given}); copy != copies_.end()) return copy->second;
  return side.checkout.counterpart_of(given).value_or(given);
}

Matrix BuiltInputs::matrix_at(const Side& side, Matrix matrix) const {
  matrix.selectors.clear();
  matrix.gt4py = python_root_in(side.checkout, matrix.gt4py);
  if (!fs::is_directory(matrix.gt4py)) matrix.gt4py.clear();
  for (auto& [option, values] : matrix.values) {
    if (option->decides != Axis::Decides::other_code) continue;
    std::vector<std::string> own;
    for (const std::string& value : values) {
      const std::string folder = folder_in_option(*option, value);
      if (!fs::exists(folder_at(job_.base, folder)) && !fs::exists(folder_at(job_.head, folder))) {
        fail("{} {}: neither revision has this folder; {}", option->option(), value,
             job_.request.build_command.empty() ? "commit it, or give --build a command that makes it"
                                                : "the command of --build must make it");
      }
      if (const fs::path place = folder_at(side, folder); fs::exists(place))
        own.push_back(value.substr(0, value.size() - folder.size()) + place.string());
    }
    values = std::move(own);
  }
  return matrix;
}

std::vector<std::string> stencils_with_other_code(const Matrix& matrix) {
  std::vector<std::string> names;
  for (const std::string& folder : matrix[axis::bundle]) names.push_back(read_bundle_folder(folder).stencil);
  for (const auto& source : find_foreign_sources(matrix[axis::foreign])) names.push_back(source->stencil);
  return names;
}

}  // namespace stencilbench
