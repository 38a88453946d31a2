#include "driver/jobs/worktree.hpp"

#include <algorithm>

#include "bundle/bundle_format.hpp"
#include "driver/build_info.hpp"
#include "driver/git.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;

void run_or_fail(const std::vector<std::string>& command, const fs::path& folder, const char* what) {
  constexpr std::size_t shown = 600;
  const ProcessResult result = run_process(
      command,
      {.folder = folder, .hidden_variables = {"STENCILBENCH_HOME=", "GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE="}});
  if (result.succeeded()) return;
  const std::vector<std::string> lines = split(trim(result.output), '\n');
  const auto first_error = std::find_if(lines.begin(), lines.end() - 1, [](const std::string& line) {
    return line.find("error:") != std::string::npos || line.starts_with("CMake Error");
  });
  fail("{} {}{}{}", what, result.how_it_ended(), first_error->empty() ? "" : ": ", first_error->substr(0, shown));
}

}  // namespace

std::vector<std::string> options_for_code_of(const CaseConfig& config, const Workload& workload) {
  // A case's name has the identity of its grid or file, and not the path.
  std::vector<std::string> options = {axis::case_file.option(), workload.case_file};
  if (workload.case_file.empty())
    options = {axis::grid.option(), workload.grid, axis::levels.option(), std::to_string(workload.levels)};
  for (const Axis* declared : all_axes()) {
    const bool shapes_code = declared->decides == Axis::Decides::call || declared->decides == Axis::Decides::code;
    const std::string value = declared->value_in(config);
    if (!shapes_code || declared == &axis::grid || declared == &axis::levels || value == declared->usual) continue;
    options.push_back(declared->option());
    if (declared->form != Axis::Form::flag) options.push_back(value);
  }
  for (const auto& [name, value] : config.axes) {
    // A .stencil file may have a scalar with the name of an axis that only GT4Py programs have, or one called
    // `precision`.
    const Axis* declared = keyed_axis(name);
    if (declared == nullptr || !declared->takes(value) ||
        (declared->form == Axis::Form::no_option && parse_real(value)))
      options.insert(options.end(), {axis::set.option(), fmt::format("{}={}", name, value)});
  }
  return options;
}

Worktree::Worktree(fs::path repository, const std::string& commit, std::string build_command)
    : repository_(std::move(repository)), build_command_(std::move(build_command)) {
  git_output(repository_, {"worktree", "add", "--detach", "--no-checkout", path_, commit});
}

Worktree::~Worktree() {
  try {
    run_git(repository_, {"worktree", "remove", "--force", path_});
  } catch (const std::exception&) {
    // The scratch folder goes anyway, and git prunes its record later.
  }
}

std::string Worktree::without_own_path(std::string message) const {
  const std::string prefix = path_.string() + "/";
  for (std::size_t at = message.find(prefix); at != std::string::npos; at = message.find(prefix, at))
    message.erase(at, prefix.size());
  return message;
}

/// Only a checkout of stencilbench holds an optimizer, and this program already is the one in its own checkout.
bool Worktree::needs_own_program() const {
  if (!build_command_.empty()) return true;
  if (!fs::exists(path_ / "harness" / "optimizer")) return false;
  const fs::path own = data_folder() / "harness";
  return !fs::exists(own) ||
         !run_git(path_, {"diff", "--no-index", "--quiet", "--", "harness", fs::absolute(own)}).succeeded();
}

void Worktree::build(Progress& progress) const {
  progress.step("building " + git_output(path_, {"log", "-1", "--format=%h %s"}));
  const std::string usual =
      fmt::format("cmake --preset default -DSTENCILBENCH_TESTS=OFF && cmake --build --preset default --parallel {}",
                  host_cpu().parallel_jobs);
  run_or_fail({"sh", "-c", build_command_.empty() ? usual : build_command_}, path_, "the build");
}

void Worktree::take_bundles_from_own_program(Group& group) const {
  const Workload& workload = group.workload;
  const ScratchFolder translated;
  // The other program may be from before GT4Py programs could be read.
  const std::string file = group.gt4py ? (translated / "program.stencil").string() : workload.stencil.path;
  if (group.gt4py) write_file(file, workload.stencil.text);
  for (Case& entry : group.cases) {
    if (entry.is_reference() || group.is_broken) continue;
    const ScratchFolder emitted;
    std::vector<std::string> command = {path_ / "build" / "stencilbench", "explain", file + ":" + workload.variant.name,
                                        "--emit", emitted.path()};
    CaseConfig config = *entry.result.config;
    // A translation has its types already.
    if (group.gt4py && !workload.is_in_double()) config.axes.erase(axis::precision.name);
    for (std::string& option : options_for_code_of(config, workload)) command.push_back(std::move(option));
    run_or_fail(command, {}, "its optimizer");
    entry.set_bundle(read_bundle_folder(emitted.path()));
  }
}

fs::path Worktree::counterpart_of(const fs::path& users_path) const {
  const fs::path inside = fs::weakly_canonical(fs::absolute(users_path)).lexically_relative(repository_);
  return *inside.begin() == ".." ? users_path : (path_ / inside).lexically_normal();
}

std::vector<Group> Worktree::plan(Matrix matrix, Progress& progress) const {
  for (std::string& selector : matrix.selectors) {
    if (const auto path = path_in(selector)) selector.replace(0, path->string().size(), counterpart_of(*path));
  }
  if (!matrix.gt4py.empty()) matrix.gt4py = counterpart_of(matrix.gt4py);
  const bool own_program = needs_own_program();
  if (own_program) build(progress);
  std::vector<Group> groups =
      make_plan(matrix, {.home = fs::exists(path_ / "stencils") ? path_ : data_folder()}, progress).groups;
  for (Group& group : groups) {
    if (own_program && fs::exists(path_ / "build" / "stencilbench")) take_bundles_from_own_program(group);
    std::erase_if(group.cases, [](const Case& entry) { return entry.is_reference(); });
  }
  return groups;
}

}  // namespace stencilbench::inline driver
