#include "driver/jobs/calibrate.hpp"

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "compare/comparison.hpp"
#include "report/comparison/comparison_report.hpp"

namespace stencilbench::inline cli {

int calibrate_command(Command& command) {
  CalibrationRequest request;
  CompareOptions rule;
  constexpr int default_suite_size = 38;
  request.timing.rule.family_size = default_suite_size;
  command.integer("--comparisons N", request.comparisons, 1, 100000,
                  "For each of 0%, 2%, 3% and 5% more work (default: 100)");
  command.integer("--minutes N", request.minutes, 1, 100000, "Stops early after this long (default: 20)");
  command.flag("--busy", request.busy, "Runs a neighbour that streams through memory in bursts");
  matrix_options(command, request.matrix);
  timing_options(command, request.timing);
  rule_options(command, rule);
  command.integer("--family N", request.timing.rule.family_size, 1, 100000,
                  "Judges each as one case of a suite of this size (default: 38)");
  command.examples({"calibrate", "calibrate --busy --comparisons 20", "calibrate calculate_nabla4 --grid R2B5"});
  command.parse();

  request.timing.rule = rule.applied_to(request.timing.rule);
  Progress progress;
  const Calibration calibration = calibrate(request, progress);
  progress.clear();
  print(calibration_text(calibration));
  return exit_fine;
}

}  // namespace stencilbench::inline cli
