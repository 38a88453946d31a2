#include "driver/jobs/benchmark_run.hpp"

#include <cstdio>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "driver/baselines/pinning.hpp"
#include "report/comparison/comparison_report.hpp"
#include "report/run/export.hpp"
#include "report/run/run_report.hpp"
#include "support/error.hpp"
#include "support/output_folder.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

namespace fs = std::filesystem;

void shard_option(Command& command, std::optional<Shard>& shard) {
  const auto take = [&shard](const std::string& given) {
    shard = parse_shard(given);
    if (!shard) fail("--shard takes I/N with I from 1 to N and N at most {}, but got '{}'", most_shards, given);
  };
  command.option("--shard I/N", take, "Runs the I-th of N parts of the matrix, from 1; `merge` joins them");
}

/// Finds out before the run, and not after it.
void require_usable_json_file(const fs::path& file, const fs::path& database) {
  if (fs::weakly_canonical(fs::absolute(file)) == fs::weakly_canonical(fs::absolute(database)))
    fail("--json {}: that is the database", file.string());
  require_replaceable(file, export_json_mark, "JSON export");
}

/// Saves the run as a further automatic baseline if it has new cases, or else says how to move the one in use.
std::string follow_auto_baseline(const RunRequest& request, const RunOutcome& outcome) {
  const bool is_whole_run = !request.shard && !request.changed_only;
  if (!request.auto_baseline || !request.baseline.empty() || !outcome.comparison || !is_whole_run) return "";
  const Comparison& comparison = *outcome.comparison;
  if (outgrows_baseline(comparison)) {
    Store store = Store::open_existing(request.database);
    return fmt::format("This run has new cases and no slower one, so it was saved as the baseline '{}'.\n",
                       save_auto_baseline(store, outcome.run));
  }
  const auto has = [&](Verdict verdict) { return count_verdict(comparison, verdict) > 0; };
  if (has(Verdict::failed) || !(has(Verdict::regressed) || has(Verdict::missing) || has(Verdict::improved))) return "";
  return fmt::format("To make this run the baseline:\n  {}\n",
                     printable(command_line_of({"baseline", "save", outcome.baseline, "--replace", "--run",
                                                std::to_string(outcome.run.info.id), "--db", request.database})));
}

std::string baseline_news(const RunRequest& request, const RunOutcome& outcome, bool show_code) {
  if (outcome.comparison)
    return fmt::format("\nAgainst the baseline '{}':\n{}", printable(outcome.baseline),
                       comparison_findings(*outcome.comparison, show_code));
  if (!request.auto_baseline || request.shard) return "";
  if (outcome.baseline.empty())
    return "These cases have no baseline yet; a run with times and no failure becomes one.\n";
  return fmt::format("This is the first run of these cases on this machine, so it was saved as the baseline '{}'.\n",
                     outcome.baseline);
}

}  // namespace

int run_command(Command& command) {
  RunRequest request;
  std::string json_file;
  std::string suite_file;
  bool quiet = false;
  bool show_code = false;
  request.command_line = command_line_of(command.arguments());

  database_option(command, request.database);
  command.text("--json FILE", json_file,
               "Also writes Google Benchmark's JSON; with -, the table goes to standard error");
  command.text("--write-case PATH", request.write_case, "Writes each timed call to FILE.nc or a folder");
  command.flag("--quiet", quiet, "Shows no progress");
  command.text("--suite FILE", suite_file, "Runs every entry of a suite file; matrix options add to each");
  shard_option(command, request.shard);
  command.flag("--resume", request.resume, "Continues an interrupted run of the same cases and code, if there is one");
  run_matrix_options(command, request.matrix);
  timing_options(command, request.timing);
  timeout_option(command, request.timeout_seconds);
  command.heading("Baseline");
  command.text("--baseline NAME", request.baseline, "Replays this baseline or run beside each case, and compares");
  command.flag("--auto-baseline", request.auto_baseline, "Uses this machine's first run, or saves this run as that");
  command.flag("--changed-only", request.changed_only, "Times only the cases whose code differs from the baseline's");
  command.flag("--replay", request.replay_always, "Replays even identical code");
  command.flag("--trust-baseline", request.trust_baseline, "Consents to running code from an imported or merged file");
  command.flag("--show-code", show_code, "Adds the diff of the generated code to what changed");
  comparison_options(command, request.compare);
  command.examples({"run", "run 'apply_diffusion_to_vn.*' --grid R2B5,lam:44528 --fusion off,on,greedy",
                    "run apply_diffusion_to_theta_and_exner --set mask_share=0.05,0.1,0.3,0.5",
                    "run --baseline main --changed-only", "run --bundle edited/", "run --schedules tuned.json",
                    "run --gt4py ~/icon4py"});
  command.parse();

  if (!suite_file.empty()) request.suite = load_suite(suite_file, request.matrix);
  const bool json_to_output = json_file == "-";
  if (!json_file.empty() && !json_to_output) require_usable_json_file(json_file, request.database);
  Progress progress(quiet);
  const RunOutcome outcome = run_benchmarks(request, progress);
  progress.clear();
  if (!json_file.empty() && !json_to_output) write_file(json_file, export_json(outcome.run));
  const std::string stored =
      fmt::format("Stored as run {} in {}.\n", outcome.run.info.id, printable(request.database.string())) +
      follow_auto_baseline(request, outcome);
  const std::string news = baseline_news(request, outcome, show_code);
  // The output ends with the verdict, or without one with what needs attention.
  const std::string text = run_text(outcome.run, outcome.comparison, outcome.comparison ? stored : stored + news) +
                           (outcome.comparison ? news : "");
  if (json_to_output) std::fputs(text.c_str(), stderr);
  print(json_to_output ? export_json(outcome.run) : text);
  return status_of(outcome);
}

}  // namespace stencilbench::inline cli
