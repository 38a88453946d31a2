#include "cli/shared_options.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "compare/comparison.hpp"
#include "driver/build_info.hpp"
#include "driver/jobs/publish.hpp"
#include "driver/workers/group_measurer.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

constexpr const char* matrix_heading = "Matrix (each LIST is comma-separated)";
constexpr const char* gpu_heading = "GPU matrix";

void axis_option(Command& command, Matrix& matrix, const Axis& axis) {
  const std::string usage = axis.option() + " " + axis.placeholder;
  std::vector<std::string>& values = matrix[axis];
  switch (axis.form) {
    case Axis::Form::list: return command.list(usage, values, axis.help);
    case Axis::Form::words: return command.words(usage, values, axis.help);
    case Axis::Form::repeated: return command.texts(usage, values, axis.help);
    case Axis::Form::flag: return command.flag(axis.option(), matrix.flags[&axis], axis.help);
    case Axis::Form::no_option: return;
  }
  unreachable("an axis has an unknown form");
}

void axis_options(Command& command, Matrix& matrix, const std::set<Axis::Decides>& kinds) {
  for (const Axis* axis : all_axes()) {
    if (!kinds.contains(axis->decides)) continue;
    command.heading(axis->gpu_only ? gpu_heading : matrix_heading);
    axis_option(command, matrix, *axis);
  }
  command.heading(matrix_heading);
}

void selection_options(Command& command, Matrix& matrix, const std::set<Axis::Decides>& kinds) {
  command.positionals(
      "[SELECT]", matrix.selectors,
      "stencil or stencil.variant, with wildcards; FILE.stencil[:VARIANT] or a folder of them; or FILE.py[:PROGRAM]");
  gt4py_options(command, matrix.gt4py, matrix.calls);
  step_option(command, matrix.step);
  axis_options(command, matrix, kinds);
  command.heading(gpu_heading);
  command.integer("--device N", matrix.device, 0, 1023, "Which GPU (default: 0)");
  command.heading(matrix_heading);
}

void schedules_option(Command& command, Matrix& matrix) {
  command.option(
      "--schedules FILE", [&matrix](const std::string& given) { matrix.schedules.emplace_back(given); },
      "Gives the cases of --fusion on the schedules that `tune` found; may be repeated");
}

void require_matrix_keys(const Command& command, const std::vector<std::string>& options) {
  std::vector<std::string> keys = {"select", "description"};
  for (const std::string& name : command.option_names()) {
    if (name.starts_with("--") && name != "--help") keys.push_back(name.substr(2));
  }
  for (const std::string& option : options) require_choice("key", option.substr(2, option.find('=') - 2), keys);
}

Matrix matrix_of(const SuiteArguments& entry, Matrix matrix) {
  if (!entry.selectors.empty() && !matrix.selectors.empty())
    fail("it has its own 'select', so the command line cannot select stencils too");
  Command top(entry.options);
  run_matrix_options(top, matrix);
  require_matrix_keys(top, entry.options);
  top.parse();
  matrix.selectors.insert(matrix.selectors.end(), entry.selectors.begin(), entry.selectors.end());
  return matrix;
}

}  // namespace

void database_option(Command& command, std::filesystem::path& database) {
  database = default_database();
  command.path("--db FILE", database, "The results database (default: $STENCILBENCH_DB, else results/stencilbench.db)");
}

void gt4py_options(Command& command, std::filesystem::path& folder, std::vector<std::filesystem::path>& calls) {
  command.path("--gt4py DIR", folder,
               "Selects among the GT4Py programs beneath this folder, in place of the shipped stencils");
  command.option(
      "--calls FILE", [&calls](const std::string& given) { calls.emplace_back(given); },
      "Descriptions of the calls of GT4Py programs, which come before all others; may be repeated");
}

void step_option(Command& command, bool& step) {
  command.flag("--step", step, "With --gt4py or --recording: selects the calls of one time step of the model");
}

void against_option(Command& command, Matrix& matrix) {
  command.list("--against LIST", matrix.against,
               "Adds each GT4Py call as built by dace, gtfn or the back end MODULE:SYMBOL, in STENCILBENCH_PYTHON");
}

void refuse_recording(const Matrix& matrix, const char* command) {
  if (!matrix[axis::recording].empty())
    fail("{} reads programs from revisions, but a recording holds its own; use `run --recording --baseline`", command);
}

void code_options(Command& command, Matrix& matrix) {
  selection_options(command, matrix, {Axis::Decides::call, Axis::Decides::code});
  // Fields that stay in the caches get other code.
  axis_option(command, matrix, axis::cache);
  schedules_option(command, matrix);
}

void matrix_options(Command& command, Matrix& matrix) {
  selection_options(command, matrix, {Axis::Decides::call, Axis::Decides::code});
  axis_options(command, matrix, {Axis::Decides::timing});
}

void condition_options(Command& command, Matrix& matrix) {
  selection_options(command, matrix, {Axis::Decides::call, Axis::Decides::timing});
  axis_option(command, matrix, axis::simd);
  axis_option(command, matrix, axis::specialize);
}

void running_options(Command& command, Matrix& matrix) {
  matrix_options(command, matrix);
  schedules_option(command, matrix);
  axis_options(command, matrix, {Axis::Decides::other_code});
  against_option(command, matrix);
  command.flag("--trust-recording", matrix.trust_recording, "Consents to running the DaCe libraries in a recording");
}

void timing_options(Command& command, TimingOptions& timing) {
  command.heading("Timing");
  command.integer("--processes N", timing.processes, 1, 1000, "Fresh processes for each case, at least (default: 3)");
  command.integer("--rounds N", timing.rounds, 1, 100000,
                  "Timings in each process (default: 5 to 50, by their length)");
  command.seconds("--budget", timing.budget_seconds, "How long a replayed case may be sampled (default: 10)");
  seed_option(command, timing.seed);
}

void seed_option(Command& command, std::uint64_t& seed) {
  seed = Hasher().add(std::time(nullptr)).add(getpid()).digest().low >> 33U;
  const auto take_seed = [&seed](const std::string& given) {
    const auto number = parse_integer(given);
    if (!number || *number < 0) fail("--seed takes a whole number from 0, but got '{}'", given);
    seed = *number;
  };
  command.option("--seed N", take_seed, "Fixes the order of timings and the placement of arrays (default: random)");
}

void timeout_option(Command& command, double& seconds) {
  seconds = default_timeout_seconds;
  command.seconds("--timeout", seconds, "A worker that makes no progress for this long has hung (default: 120)");
}

void rule_options(Command& command, CompareOptions& options) {
  command.heading("Verdicts");
  command.share("--threshold", options.threshold, "The smallest change that matters (default: 2%)");
  command.share("--alpha", options.alpha, "The risk of a false regression anywhere in the suite (default: 1%)");
}

void comparison_options(Command& command, CompareOptions& options) {
  rule_options(command, options);
  command.flag("--strict", options.strict, "An inconclusive case gives exit status 1");
  command.share("--drift", options.drift, "For stored times: how far runs of identical code may differ");
  command.flag("--allow-mismatch", options.allow_mismatch,
               "For stored times: judges even across machines, thread counts or cache states");
}

void run_matrix_options(Command& command, Matrix& matrix) {
  running_options(command, matrix);
  command.flag("--ablate", matrix.ablate, "Times the pipeline without each optional pass in turn");
  command.flag("--compile-only", matrix.compile_only, "Runs nothing; for a GPU, stores registers and occupancy");
}

std::vector<SuiteEntry> load_suite(const std::filesystem::path& file, const Matrix& common) {
  std::vector<SuiteEntry> suite;
  for (const SuiteArguments& entry : read_suite(file)) {
    at_place(entry.place, [&] { suite.push_back({entry.place, matrix_of(entry, common)}); });
  }
  return suite;
}

std::string command_line_of(const std::vector<std::string>& arguments) {
  return "stencilbench " + shell_command(arguments);
}

int status_of(const RunOutcome& outcome) {
  if (outcome.refused_input) return exit_bad_input;
  if (std::ranges::count(outcome.run.cases, CaseStatus::failed, &CaseResult::status) > 0) return exit_case_failed;
  return outcome.comparison ? exit_status(*outcome.comparison) : exit_fine;
}

}  // namespace stencilbench::inline cli
