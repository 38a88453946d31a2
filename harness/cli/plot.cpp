#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "driver/jobs/publish.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

struct PlotValues {
  PublishOptions options;
  PlotChoices choices;
};

int plot(const PlotValues& values) {
  const PlotFiles files = write_plots(values.options, values.choices);
  std::string text;
  for (const std::filesystem::path& figure : files.figures) text += figure.string() + ".{svg,png,pdf,csv,gp}\n";
  for (const std::string& reason : files.left_out) text += fmt::format("Left out: {}.\n", reason);
  print(printable(text, true));
  return exit_fine;
}

}  // namespace

void declare_plot(Command& top) {
  Command command = top.subcommand("plot", "Draws a run's figures as SVG, PNG and PDF, with their data");
  auto& values = command.make<PlotValues>();
  publish_options(command, values.options, "results/plots");
  command.option(
      "--history SELECT", [&values](const std::string& given) { values.choices.history.push_back(given); },
      "Whose history to draw; may be repeated (default: the six cases with the largest changes)");
  command.list("--figure LIST", values.choices.kinds,
               "speedup, fusion, precision, chiplets, sweep, bandwidth or history (default: all)");
  FigureStyle& style = values.choices.style;
  command.heading("For a talk");
  command.text("--title TEXT", style.title, "The heading of each figure");
  command.flag("--sort", style.sorted, "Puts the longest bar first");
  command.flag("--skip-empty", style.skip_empty, "Leaves out the rows that have no bar");
  command.flag("--short-names", style.short_names, "Leaves .default out of names");
  command.examples({"plot --out figures", "plot gt4py_timers.json --reference icon.log", "plot --over foreign",
                    "plot --figure speedup --title 'Faster than ICON' --sort --skip-empty --short-names",
                    "plot --history calculate_nabla4"});
  command.action([&values] { return plot(values); });
}

}  // namespace stencilbench::inline cli
