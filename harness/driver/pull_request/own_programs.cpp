// A change to stencilbench itself may alter the optimizer, so each revision is run by the program built from it.

#include <cstdio>

#include "driver/git.hpp"
#include "driver/pull_request/job.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t largest_log = 100'000'000;

ProcessOptions at_home_in(const JobSide& side) {
  return {.hidden_variables = git_tree_variables, .variables = {"STENCILBENCH_HOME=" + side.checkout.path().string()}};
}

/// Asks the base's program, so that a head which breaks a GPU back end fails and is not skipped.
Words options_for_gpu_cases(PullRequestJob& job, const ScratchFolder& scratch) {
  const std::string& program = job.request.base_program;
  const ProcessResult variants = run_process({program, "list"}, at_home_in(job.base));
  if (!variants.succeeded()) return {};
  const bool has_grid = !job.request.run.matrix[axis::grid].empty();
  std::string entries;
  for (const CheckedGpu& gpu : checked_gpus) {
    const ProcessResult trial =
        run_process({program, "run", split(variants.output, '\n')[0], "--grid", "R2B1", "--fusion", "on", "--backend",
                     name_of(gpu.backend), "--arch", gpu.architecture, "--compile-only", "--db", scratch / "trial.db"},
                    at_home_in(job.base));
    if (trial.exit_status == 2) {
      job.warn_of_unchecked_registers(gpu.architecture, split(trim(trial.output), '\n').back());
    } else {
      entries += fmt::format(R"(, {{"backend": "{}", "arch": "{}", "compile-only": true{}}})", name_of(gpu.backend),
                             gpu.architecture, has_grid ? "" : fmt::format(R"(, "grid": "{}")", grid_for_registers));
    }
  }
  if (entries.empty()) return {};
  write_file(scratch / "suite.json", fmt::format("{{\"entries\": [{{}}{}]}}\n", entries));
  return {"--suite", scratch / "suite.json"};
}

/// A regression or a wrong case is for the comparison to report. The base may hold a fault that the head repairs.
void run_with_program(const PullRequestJob& job, const JobSide& side, const std::string& program,
                      const Words& options) {
  const std::filesystem::path table_file = job.folder / side.table_file();
  write_file(table_file, "");
  // The shell sends the table to its file, and the progress here as it comes.
  Words command = {"sh",       "-c",    fmt::format(R"(exec "$@" > "$0" 2>&{})", message_descriptor),
                   table_file, program, "run"};
  command.insert(command.end(), job.request.run_arguments.begin(), job.request.run_arguments.end());
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(), {"--db", job.folder.database()});
  std::string log;
  ProcessOptions process = at_home_in(side);
  process.on_message = [&](std::string_view line) {
    const std::string shown = printable(job.without_checkouts(std::string(line)), true) + "\n";
    std::fputs(shown.c_str(), stderr);
    log += shown;
  };
  const int status = run_process(command, process).exit_status;
  bool is_stored = false;
  for (const std::string& line : split(read_file(table_file, largest_log), '\n')) {
    is_stored |= line.starts_with("Stored as run");
    if (line.starts_with("FAILED")) log += line + "\n";
  }
  write_file(job.folder / side.log_file(), log);
  if (!is_stored || (status != 0 && status != 1 && status != 3))
    job.folder.give_up(fmt::format("the {} could not be run", side.name), log, side.log_file());
}

}  // namespace

void run_own_programs(PullRequestJob& job) {
  const ScratchFolder scratch;
  Words options = job.checks_registers() ? options_for_gpu_cases(job, scratch) : Words();
  run_with_program(job, job.base, job.request.base_program, options);
  const ProcessResult saved =
      run_process({job.request.base_program, "baseline", "save", pull_request_baseline, "--db", job.folder.database()});
  if (!saved.succeeded()) job.folder.give_up("the base could not be run", saved.output, job.base.log_file());
  options.insert(options.end(), {"--baseline", pull_request_baseline, "--changed-only"});
  run_with_program(job, job.head, job.request.head_program, options);
}

}  // namespace stencilbench::inline driver
