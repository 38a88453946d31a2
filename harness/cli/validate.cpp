#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "driver/jobs/benchmark_run.hpp"
#include "report/run/validation_report.hpp"

namespace stencilbench::inline cli {
namespace {

struct ValidateValues {
  Matrix matrix;
  std::string write_case;
  double timeout_seconds = 0;
  bool quiet = false;
};

int validate(const ValidateValues& values) {
  Progress progress(values.quiet);
  std::vector<ValidatedCall> calls;
  bool failed = false;
  for (const Group& group : validate_matrix(values.matrix, values.write_case, values.timeout_seconds, progress)) {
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

}  // namespace

void declare_validate(Command& top) {
  Command command = top.subcommand("validate", "Checks generated code against the references, or against case files");
  auto& values = command.make<ValidateValues>();
  command.text("--write-case PATH", values.write_case, "Writes each call with its test inputs to FILE.nc or a folder");
  timeout_option(command, values.timeout_seconds);
  command.flag("--quiet", values.quiet, "Shows no progress");
  matrix_options(command, values.matrix);
  schedules_option(command, values.matrix);
  bundle_option(command, values.matrix);
  command.examples({"validate --grid R2B2,lam:500 --levels 13 --fusion off,on,greedy", "validate my.stencil",
                    "validate --case cases/*.nc", "validate --gt4py ~/icon4py --case cases/*.nc"});
  command.action([&values] { return validate(values); });
}

}  // namespace stencilbench::inline cli
