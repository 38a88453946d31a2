// A change to stencilbench itself may alter the optimizer, so each revision is run by the program built from it.

#include <cstdio>

#include "driver/git.hpp"
#include "driver/pull_request/job.hpp"
#include "driver/revisions/own_program.hpp"
#include "results/store.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

using Words = std::vector<std::string>;

ProcessOptions at_home_in(const JobSide& side) {
  return {.hidden_variables = git_tree_variables, .variables = {"STENCILBENCH_HOME=" + side.checkout.path().string()}};
}

std::string program_for(const PullRequestJob& job, const JobSide& side, const std::string& given) {
  if (!given.empty()) return given;
  Progress progress(job.request.quiet);
  const OwnProgram program = program_of(side.checkout, side.description(), progress);
  if (program.build) job.require_built(side, *program.build);
  return program.file;
}

/// Nothing unless the database has a run of this number, from 1, that has ended.
std::optional<Run> finished_run(const std::filesystem::path& database, std::size_t number) {
  if (!exists(database)) return std::nullopt;
  const Store store = Store::open_for_reading(database);
  const std::vector<RunListing> runs = store.list_runs();
  if (runs.size() != number || !runs.back().info.finished) return std::nullopt;
  return store.load_run(runs.back().info.id);
}

/// Asks the base's program, so that a head which breaks a GPU back end fails and is not skipped.
Words options_for_gpu_cases(PullRequestJob& job, const std::string& program, const ScratchFolder& scratch) {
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
  // An entry cannot take the place of the user's grid, and the user's bounds may not fit its own.
  if (!has_grid && job.request.run.matrix[axis::set].empty() &&
      run_process({program, "run", "--help"}).output.find(axis::model_grid.option()) != std::string::npos)
    entries += fmt::format(R"(, {{"backend": "emulated", "arch": "{}", "grid": "{}", "model-grid": "{}"}})",
                           modelled_gpu, emulated_grid, grid_for_traffic);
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
  const std::optional<Run> run = finished_run(job.folder.database(), &side == &job.base ? 1 : 2);
  for (const CaseResult& result : run ? run->cases : std::vector<CaseResult>()) {
    if (result.status == CaseStatus::failed)
      log += printable(fmt::format("FAILED {}: {}", result.name, result.message)) + "\n";
  }
  write_file(job.folder / side.log_file(), log);
  if (!run || (status != 0 && status != 1 && status != 3))
    job.folder.give_up(fmt::format("the {} could not be run", side.name), log, side.log_file());
}

}  // namespace

void run_own_programs(PullRequestJob& job) {
  const std::string base_program = program_for(job, job.base, job.request.base_program);
  const std::string head_program = program_for(job, job.head, job.request.head_program);
  const ScratchFolder scratch;
  Words options = job.checks_registers() ? options_for_gpu_cases(job, base_program, scratch) : Words();
  run_with_program(job, job.base, base_program, options);
  const ProcessResult saved =
      run_process({base_program, "baseline", "save", pull_request_baseline, "--db", job.folder.database()});
  if (!saved.succeeded()) job.folder.give_up("the base could not be run", saved.output, job.base.log_file());
  options.insert(options.end(), {"--baseline", pull_request_baseline, "--changed-only"});
  run_with_program(job, job.head, head_program, options);
}

}  // namespace stencilbench::inline driver
