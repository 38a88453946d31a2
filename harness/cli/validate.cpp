#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "driver/jobs/benchmark_run.hpp"
#include "report/run/run_report.hpp"

namespace stencilbench::inline cli {

int validate_command(Command& command) {
  Matrix matrix;
  std::string write_case;
  double timeout_seconds = 0;
  bool quiet = false;
  command.text("--write-case PATH", write_case, "Writes each call with its test inputs to FILE.nc or a folder");
  timeout_option(command, timeout_seconds);
  command.flag("--quiet", quiet, "Shows no progress");
  running_options(command, matrix);
  command.examples({"validate --grid R2B2,lam:500 --levels 13 --fusion off,on,greedy", "validate my.stencil",
                    "validate --case cases/*.nc", "validate --gt4py ~/icon4py --case cases/*.nc"});
  command.parse();

  Progress progress(quiet);
  std::vector<ValidatedCall> calls;
  bool failed = false;
  for (const Group& group : validate_matrix(matrix, write_case, timeout_seconds, progress)) {
    ValidatedCall& call = calls.emplace_back(ValidatedCall{group.label});
    for (const Case& entry : group.cases) {
      call.cases.push_back(entry.result);
      failed |= entry.result.status == CaseStatus::failed;
    }
  }
  progress.clear();
  print(validation_text(calls));
  return failed ? exit_case_failed : exit_fine;
}

}  // namespace stencilbench::inline cli
