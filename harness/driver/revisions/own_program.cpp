#include "driver/revisions/own_program.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include "driver/build_info.hpp"
#include "driver/git.hpp"
#include "support/error.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"
#include "support/process.hpp"
#include "target/cpu.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;

/// Stencils and references are read at run time, and so need no build.
const std::vector<std::string> program_sources = {"harness", "cmake", "CMakeLists.txt", "CMakePresets.json"};
constexpr std::size_t program_name_digits = 16;

fs::path builds_folder() {
  if (const std::string chosen = environment_variable("STENCILBENCH_BUILDS"); !chosen.empty())
    return fs::absolute(chosen);
  const std::string cache = environment_variable("XDG_CACHE_HOME");
  return fs::absolute((cache.empty() ? environment_variable("HOME") + "/.cache" : cache) + "/stencilbench-builds");
}

bool has_changed_since(const fs::path& source, fs::file_time_type time) {
  std::error_code absent;
  return fs::last_write_time(source, absent) > time ||
         std::ranges::any_of(entries_of(source), [&](const fs::path& entry) { return has_changed_since(entry, time); });
}

void take_turn(std::optional<FileLock>& lock, const fs::path& builds, Progress& progress) {
  for (;; std::this_thread::sleep_for(std::chrono::seconds(1))) {
    throw_if_interrupted();
    try {
      lock.emplace(builds / "lock", "waiting for another command that builds here");
      return;
    } catch (const LockIsTaken& busy) {
      progress.note(busy.what());
    }
  }
}

void remove_old_programs(const fs::path& folder) {
  constexpr std::size_t programs_kept = 20;
  std::vector<fs::path> programs = entries_of(folder);
  std::erase_if(programs, [](const fs::path& file) {
    const std::string name = file.filename();
    return name.size() != program_name_digits || name.find_first_not_of("0123456789abcdef") != std::string::npos;
  });
  std::ranges::sort(programs, std::greater(), [](const fs::path& file) { return fs::last_write_time(file); });
  for (std::size_t i = programs_kept; i < programs.size(); ++i) fs::remove(programs[i]);
}

/// One tree serves every revision, so the build tool recompiles only what differs.
ProcessResult build_in_shared_tree(const Checkout& checkout, const fs::path& tree, const std::string& folder,
                                   const fs::path& program, Progress& progress) {
  const fs::path mark = tree / ".git/made-by-stencilbench";
  if (!fs::exists(mark) && !entries_of(tree).empty())
    fail("{}: stencilbench did not make this folder, so it is left as it is; move it, or set STENCILBENCH_BUILDS",
         tree.string());
  make_folder(mark.parent_path());
  write_file(mark, "");
  // The turn is ours, so git's own lock can only be left from a kill.
  fs::remove(tree / ".git/index.lock");
  return Checkout(checkout.original_of(checkout.path()), checkout.commit(), tree, progress)
      .run(fmt::format("cmake -S . -B {0} --preset default -DSTENCILBENCH_TESTS=OFF && "
                       "cmake --build {0} --target stencilbench --parallel ${{CMAKE_BUILD_PARALLEL_LEVEL:-{1}}} && "
                       "cp {0}/stencilbench {2}.part && mv {2}.part {2}",
                       folder, host_cpu().parallel_jobs, shell_quoted(program.string())));
}

}  // namespace

bool is_source_of_this_program(const Checkout& checkout) {
  return std::ranges::all_of(program_sources, [&](const std::string& name) {
    const fs::path own = own_data_folder() / name;
    return fs::exists(own) && !has_changed_since(own, fs::last_write_time(this_program())) &&
           run_git(checkout.path(), {"diff", "--no-index", "--quiet", "--", name, own}).succeeded();
  });
}

OwnProgram program_of(const Checkout& checkout, const std::string& name, Progress& progress) {
  if (is_source_of_this_program(checkout)) return {this_program()};
  const std::string toolchain =
      checkout.run("${CXX:-g++} --version; uname -m; echo $CPPFLAGS $CXXFLAGS $LDFLAGS").output;
  std::vector<std::string> listing = {"ls-tree", checkout.commit()};
  listing.insert(listing.end(), program_sources.begin(), program_sources.end());
  const Digest digest = digest_of(git_output(checkout.original_of(checkout.path()), listing) + toolchain);
  const fs::path builds = builds_folder();
  const fs::path file = builds / "programs" / digest.hex(program_name_digits);
  make_folder(file.parent_path());
  std::optional<FileLock> lock;
  take_turn(lock, builds, progress);
  // It may be from a machine with other libraries.
  if (checkout.run(shell_quoted(file.string()) + " --version").succeeded()) {
    progress.step("reusing an earlier build for " + name);
    fs::last_write_time(file, fs::file_time_type::clock::now());
    return {file};
  }
  progress.step("building " + name);
  const ProcessResult build = build_in_shared_tree(
      checkout, builds / "checkout", "build-" + digest_of(toolchain).hex(program_name_digits), file, progress);
  remove_old_programs(file.parent_path());
  return {build.succeeded() ? file : "", build};
}

}  // namespace stencilbench::inline driver
