#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "driver/jobs/publish.hpp"
#include "support/progress.hpp"

namespace stencilbench::inline cli {
namespace {

struct ReportValues {
  PublishOptions options;
  std::string baseline;
};

int report(const ReportValues& values) {
  Progress progress;
  const auto note = [&progress](const std::string& text) { progress.note(text); };
  print(write_report(values.options, values.baseline, note).string() + "\n");
  return exit_fine;
}

}  // namespace

void declare_report(Command& top) {
  Command command = top.subcommand("report", "Writes a run as one HTML page, and prints its path");
  auto& values = command.make<ReportValues>();
  publish_options(command, values.options, "results/report");
  command.text("--baseline NAME", values.baseline,
               "The baseline or run to compare with (default: the one that was replayed, else the previous run)");
  command.examples({"report --out site", "report 12 --baseline main --out site"});
  command.action([&values] { return report(values); });
}

}  // namespace stencilbench::inline cli
