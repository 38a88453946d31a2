#include <cstdio>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "driver/pull_request/pull_request.hpp"
#include "driver/pull_request/report_folder.hpp"
#include "report/comparison/comparison_report.hpp"
#include "report/run/export.hpp"
#include "support/files.hpp"
#include "support/output_folder.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

struct PrValues {
  PullRequest request;
  std::string format;
  std::string json_file;
  bool show_code = false;
};

/// Reads what follows "--". The job itself decides what the baseline is and where the runs go.
void read_run_arguments(PrValues& values) {
  PullRequest& request = values.request;
  RunRequest& run = request.run;
  for (const std::string& word : request.run_arguments) {
    const std::string option = word.substr(0, word.find('='));
    for (const char* refused : {"--db", "--baseline", "--shard", "--replay", "--help", "-h"}) {
      if (option == refused) fail("{} is not for `stencilbench pr`; see `stencilbench pr --help`", option);
    }
  }
  std::string suite_file;
  bool implied = false;
  Command top(request.run_arguments);
  run_matrix_options(top, run.matrix);
  timing_options(top, run.timing);
  timeout_option(top, run.timeout_seconds);
  comparison_options(top, run.compare);
  top.text("--suite FILE", suite_file, "");
  top.text("--json FILE", values.json_file, "");
  top.text("--write-case PATH", run.write_case, "");
  top.flag("--quiet", request.quiet, "");
  top.flag("--show-code", values.show_code, "");
  for (const char* option : {"--changed-only", "--trust-baseline", "--auto-baseline", "--resume"})
    top.flag(option, implied, "");
  top.parse();
  if (!request.own_programs) refuse_recording(run.matrix, "pr");
  if (!suite_file.empty()) run.suite = load_suite(suite_file, run.matrix);
  if (!request.own_programs && !run.write_case.empty()) fail("--write-case is not for `stencilbench pr`");
  if (!request.own_programs && values.json_file == "-") fail("--json needs a file here; or see --format json");
  if (!values.json_file.empty() && values.json_file != "-")
    require_replaceable(values.json_file, export_json_mark, "JSON export");
}

int judge_revisions(PrValues& values) {
  values.request.own_programs |= !values.request.base_program.empty() || !values.request.head_program.empty();
  read_run_arguments(values);
  try {
    const PullRequestOutcome outcome = judge_pull_request(values.request);
    const Comparison& comparison = outcome.comparison;
    if (!values.json_file.empty() && values.json_file != "-") write_file(values.json_file, export_json(outcome.head));
    std::fprintf(stderr, "The reports are in %s\n", printable(outcome.folder.string()).c_str());
    print(values.format == "markdown" ? comparison_markdown(comparison)
          : values.format == "json"   ? comparison_json(comparison)
                                      : comparison_findings(comparison, values.show_code));
    return exit_status(comparison);
  } catch (const NoComparison& failure) {
    if (values.format != "json") print(failure.report);
    throw;
  }
}

}  // namespace

int pr_command(Command& command) {
  PrValues values;
  PullRequest& request = values.request;
  request.run.command_line = command_line_of(command.arguments());
  request.run_arguments = command.take_words_after_dashes();

  command.positional("BASE", request.base, "The commit to compare with, such as main");
  command.positional("[HEAD]", request.head, "The commit to judge (default: HEAD)");
  command.path("--out DIR", request.out,
               "Gets report.md, junit.xml, report.json and the logs (default: results/pull-request)");
  command.path("--repo DIR", request.repository, "The repository (default: that of the current folder)");
  command.choice("--format", values.format, {"text", "markdown", "json"}, "What to print");
  command.flag("--show-code", values.show_code, "Adds the diff of the generated code to the text");
  command.flag("--no-gpu", request.no_gpu, "Does not check registers and modelled traffic for GPUs");
  command.option(
      "--against LIST", [&request](const std::string& given) { request.run_arguments.push_back("--against=" + given); },
      "Also judges what these back ends of GT4Py build, as for `run`");
  command.option(
      "--pair OLD=NEW", [&request](const std::string& given) { request.pairs.push_back(given); },
      "Says what a program has become; a+b=c compares sums. May be repeated");
  command.option(
      "--calls FILE", [&request](const std::string& given) { request.run_arguments.push_back("--calls=" + given); },
      "Call descriptions, as for `run`");
  command.heading("Your own generator");
  command.text("--build COMMAND", request.build_command, "Runs at each revision, and makes what --foreign names");
  command.option(
      "--foreign DIR", [&request](const std::string& given) { request.run_arguments.push_back("--foreign=" + given); },
      "The generator's output, as for `run`");
  command.heading("Revisions of stencilbench itself");
  command.flag("--own-programs", request.own_programs, "Builds each revision, and has its program run its stencils/");
  command.text("--base-program FILE", request.base_program, "The same, with the base's program built already");
  command.text("--head-program FILE", request.head_program, "The same for the head");
  command.examples({"pr main", "pr HEAD~1 HEAD -- 'diffusion*' --grid R2B5 --threshold 5%",
                    "pr main --build ./generate.sh --foreign kernels\n\n"
                    "After -- come SELECT and the options of `run`, for both revisions."});
  command.parse();
  return judge_revisions(values);
}

}  // namespace stencilbench::inline cli
