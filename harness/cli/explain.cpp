#include "driver/jobs/explain.hpp"

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"

namespace stencilbench::inline cli {

int explain_command(Command& command) {
  ExplainRequest request;
  command.list("--show LIST", request.parts,
               "ir, decisions, schedule, loops, source or assembly (default: ir,decisions); schedule alone is JSON");
  command.path("--emit DIR", request.emit, "Writes the bundle's source and plan, to edit and give to `run --bundle`");
  command.flag("--force", request.overwrite, "Lets --emit overwrite files that differ");
  code_options(command, request.matrix);
  command.examples({"explain apply_diffusion_to_vn.lam", "explain my.stencil --fusion off,on --show decisions",
                    "explain calculate_nabla4 --show schedule", "explain calculate_nabla4 --show source,assembly",
                    "explain calculate_nabla4 --emit edited/"});
  command.parse();

  Progress progress;
  const Explanation explanation = explain(request, progress);
  progress.clear();
  print(explanation.text);
  return report_errors(explanation.faults);
}

}  // namespace stencilbench::inline cli
