#include "driver/pull_request/built_inputs.hpp"

#include "bundle/bundle_format.hpp"
#include "device/outside_files.hpp"
#include "driver/foreign/discovery.hpp"
#include "driver/pull_request/inventory.hpp"
#include "results/dependencies.hpp"
#include "support/files.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;

std::string folder_in_option(const Axis& option, const std::string& value) {
  return &option == &axis::foreign ? split_foreign_option(value).path.string() : value;
}

}  // namespace

BuiltInputs::BuiltInputs(PullRequestJob& job, const std::vector<SuiteEntry>& entries, Progress& progress) : job_(job) {
  if (job_.request.build_command.empty()) return;
  std::set<fs::path> folders;
  for (const SuiteEntry& entry : entries) {
    for (const auto& [option, values] : entry.matrix.values) {
      if (option->decides != Axis::Decides::other_code) continue;
      for (const std::string& value : values) folders.insert(folder_in_option(*option, value));
    }
  }
  std::map<fs::path, WatchedBuilds> at_start;
  for (const fs::path& folder : folders) at_start[folder] = watch_builds(folder);
  std::map<fs::path, std::string> base_dependencies;
  for (JobSide* side : {&job.base, &job.head}) {
    std::map<fs::path, WatchedBuilds> before;
    for (const fs::path& folder : folders) before[folder] = watch_builds(folder_at(*side, folder));
    build(*side, progress);
    for (const fs::path& folder : folders) keep_own_builds(*side, folder, at_start[folder], before[folder]);
    const std::map<fs::path, std::string> now = dependencies_of_base(folders);
    if (side == &job.base) base_dependencies = now;
    for (const auto& [library, before_head] : base_dependencies) {
      const std::vector<std::string> replaced = changed_dependencies(before_head, now.at(library));
      if (replaced.empty()) continue;
      fail(
          "the head's build has replaced {}, which the base's {} needs; have the command write it inside the "
          "repository",
          join(replaced, ", "), job.without_checkouts(library));
    }
  }
}

void BuiltInputs::build(const JobSide& side, Progress& progress) const {
  progress.step("building " + side.description());
  const fs::path start = side.checkout.counterpart_of(fs::current_path()).value_or(side.checkout.path());
  make_folder(start);
  job_.require_built(side, side.checkout.run(job_.request.build_command, start));
}

void BuiltInputs::keep_own_builds(JobSide& side, const fs::path& given, const WatchedBuilds& at_start,
                                  const WatchedBuilds& before) {
  fs::path folder = folder_at(side, given);
  if (!fs::exists(folder)) return;
  const BuildsOfOthers others = builds_of_others(at_start, before, watch_builds(folder));
  // Both commands write to the same place outside the repository, where a link in it may lead too.
  const bool is_shared = !fs::canonical(folder).string().starts_with(side.checkout.path().string() + "/") &&
                         !fs::equivalent(folder, side.checkout.path());
  if (is_shared) {
    const fs::path place = side.checkout.path().parent_path() / fmt::format("built-{}", copies_.size());
    const fs::path copy = place / fs::canonical(folder).filename();
    make_folder(fs::is_directory(folder) ? copy : place);
    fs::copy(folder, copy, fs::copy_options::recursive);
    job_.copied_folders[place] = fs::canonical(folder).parent_path();
    folder = copies_[{side.name, given}] = copy;
    for (const auto& [stencil, builds] : others.unclaimed) {
      side.unclaimed_builds[stencil] = fmt::format(
          "{} holds {} of {}, and the command of the {} wrote to none, so nothing tells which is its own; empty the "
          "folder",
          given.string(), counted(std::ssize(builds), "build"), stencil, side.name);
    }
  }
  for (const fs::path& build : others.passed_over) {
    // Only ever in the job's own scratch folder. A link is removed, and not what it leads to.
    fs::path own = folder;
    for (auto part = build.begin(); part != build.end() && (own == folder || !fs::is_symlink(own)); ++part)
      own /= *part;
    fs::remove_all(own);
    side.left_out.push_back(fmt::format("{}: the {}'s command did not write it", (given / build).string(), side.name));
  }
}

std::map<fs::path, std::string> BuiltInputs::dependencies_of_base(const std::set<fs::path>& folders) const {
  std::map<fs::path, std::string> dependencies;
  for (const fs::path& given : folders) {
    if (!fs::is_directory(folder_at(job_.base, given))) continue;
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(folder_at(job_.base, given))) {
      if (file.path().extension() == ".so") dependencies[file] = dependencies_text(libraries_loaded_with(file));
    }
  }
  return dependencies;
}

fs::path BuiltInputs::folder_at(const JobSide& side, const fs::path& given) const {
  if (const auto copy = copies_.find({side.name, given}); copy != copies_.end()) return copy->second;
  return side.checkout.counterpart_of(given).value_or(given);
}

Matrix BuiltInputs::matrix_at(const JobSide& side, Matrix matrix) const {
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
  std::vector<std::string> names =
      mapped(matrix[axis::bundle], [](const std::string& folder) { return read_bundle_folder(folder).stencil; });
  for (const auto& source : find_foreign_sources(matrix[axis::foreign])) names.push_back(source->stencil);
  return names;
}

}  // namespace stencilbench::inline driver
