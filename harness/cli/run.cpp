#include "driver/run.hpp"

#include <algorithm>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "report/comparison_report.hpp"
#include "report/export.hpp"
#include "report/run_report.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

namespace fs = std::filesystem;

struct RunValues {
  RunRequest request;
  std::string json_file;
  bool quiet = false;
};

std::string shell_word(const std::string& word) {
  const bool plain = !word.empty() && std::all_of(word.begin(), word.end(), [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_-+=,.:/%").find(letter) != std::string_view::npos;
  });
  return plain ? word : "'" + join(split(word, '\''), "'\\''") + "'";
}

/// Finds out before the run, and not after it.
void require_usable_json_file(const fs::path& file, const fs::path& database) {
  if (fs::weakly_canonical(fs::absolute(file)) == fs::weakly_canonical(fs::absolute(database)))
    fail("--json {}: that is the database", file.string());
  require_writable(file);
}

std::string baseline_news(const RunRequest& request, const RunOutcome& outcome) {
  if (outcome.comparison)
    return fmt::format("\nAgainst the baseline '{}':\n{}", printable(outcome.baseline),
                       comparison_findings(*outcome.comparison));
  if (!request.auto_baseline) return "";
  if (outcome.baseline.empty())
    return "This machine has no baseline yet; a run with times and no failure becomes one.\n";
  return fmt::format("This is the first run of these cases on this machine, so it was saved as the baseline '{}'.\n",
                     outcome.baseline);
}

int run(const RunValues& values) {
  const RunRequest& request = values.request;
  const bool json_to_output = values.json_file == "-";
  if (!values.json_file.empty() && !json_to_output) require_usable_json_file(values.json_file, request.database);
  Progress progress(values.quiet);
  const RunOutcome outcome = run_benchmarks(request, progress);
  progress.clear();
  if (!values.json_file.empty() && !json_to_output) write_file(values.json_file, export_json(outcome.run));
  const std::string text =
      run_text(outcome.run, outcome.comparison) +
      fmt::format("Stored as run {} in {}.\n", outcome.run.info.id, printable(request.database.string())) +
      baseline_news(request, outcome);
  if (json_to_output) std::fputs(text.c_str(), stderr);
  print(json_to_output ? export_json(outcome.run) : text);

  if (outcome.refused_input) return exit_bad_input;
  const auto failed = [](const CaseResult& result) { return result.status == CaseStatus::failed; };
  if (std::any_of(outcome.run.cases.begin(), outcome.run.cases.end(), failed)) return exit_case_failed;
  return outcome.comparison ? exit_status(*outcome.comparison) : exit_fine;
}

}  // namespace

void declare_run(Command& top, const std::vector<std::string>& arguments) {
  Command command = top.subcommand("run", "Builds, validates, times and stores the selected stencils");
  auto& values = command.make<RunValues>();
  RunRequest& request = values.request;
  request.command_line = "stencilbench";
  for (const std::string& argument : arguments) request.command_line += " " + shell_word(argument);

  database_option(command, request.database);
  command.text("--json FILE", values.json_file,
               "Also writes Google Benchmark's JSON; with -, the table goes to standard error");
  command.text("--write-case PATH", request.write_case, "Writes each timed call to FILE.nc or a folder");
  command.flag("--quiet", values.quiet, "Shows no progress");
  matrix_options(command, request.matrix);
  bundle_option(command, request.matrix);
  command.flag("--ablate", request.matrix.ablate, "Times the pipeline without each optional pass in turn");
  command.flag("--compile-only", request.matrix.compile_only,
               "Runs nothing; for a GPU, stores registers and occupancy");
  timing_options(command, request.timing);
  patience_option(command, request.patience_seconds);
  command.heading("Baseline");
  command.text("--baseline NAME", request.baseline, "Replays this baseline or run beside each case, and compares");
  command.flag("--auto-baseline", request.auto_baseline, "Uses this machine's first run, or saves this run as that");
  command.flag("--changed-only", request.changed_only, "Times only the cases whose code differs from the baseline's");
  command.flag("--replay", request.replay_always, "Replays even identical code");
  command.flag("--trust-baseline", request.trust_baseline, "Consents to running code from an imported or merged file");
  comparison_options(command, request.compare);
  command.examples({"run", "run 'apply_diffusion_to_vn.*' --grid R2B5,lam:44528 --fusion off,on,greedy",
                    "run apply_diffusion_to_theta_and_exner --set mask_share=0.05,0.1,0.3,0.5",
                    "run --baseline main --changed-only", "run --bundle edited/"});
  command.action([&values] { return run(values); });
}

}  // namespace stencilbench
