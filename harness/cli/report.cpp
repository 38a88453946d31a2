#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "driver/jobs/publish.hpp"
#include "support/progress.hpp"

namespace stencilbench::inline cli {

int report_command(Command& command) {
  PublishOptions options;
  std::string baseline;
  publish_options(command, options, "results/report");
  command.text("--baseline NAME", baseline,
               "The baseline or run to compare with (default: the one that was replayed, else the previous run)");
  command.examples({"report --out site", "report 12 --baseline main --out site"});
  command.parse();

  Progress progress;
  const auto note = [&progress](const std::string& text) { progress.note(text); };
  print(write_report(options, baseline, note).string() + "\n");
  return exit_fine;
}

}  // namespace stencilbench::inline cli
