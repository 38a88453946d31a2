#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "driver/jobs/publish.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {

int plot_command(Command& command) {
  PublishOptions options;
  PlotChoices choices;
  publish_options(command, options, "results/plots");
  command.texts("--history SELECT", choices.history,
                "Whose history to draw; may be repeated (default: the six cases with the largest changes)");
  command.list("--figure LIST", choices.kinds,
               "speedup, fusion, precision, chiplets, sweep, bandwidth or history (default: all)");
  FigureStyle& style = choices.style;
  command.heading("For a talk");
  command.text("--title TEXT", style.title, "The heading of each figure");
  command.flag("--sort", style.sorted, "Puts the longest bar first");
  command.flag("--skip-empty", style.skip_empty, "Leaves out the rows that have no bar");
  command.flag("--short-names", style.short_names, "Leaves .default out of names");
  command.examples({"plot --out figures", "plot gt4py_timers.json --reference icon.log", "plot --over foreign",
                    "plot --figure speedup --title 'Faster than ICON' --sort --skip-empty --short-names",
                    "plot --history calculate_nabla4"});
  command.parse();

  const PlotFiles files = write_plots(options, choices);
  std::string text;
  for (const std::filesystem::path& figure : files.figures) text += figure.string() + ".{svg,png,pdf,csv,gp}\n";
  for (const std::string& reason : files.left_out) text += fmt::format("Left out: {}.\n", reason);
  print(printable(text, true));
  return exit_fine;
}

}  // namespace stencilbench::inline cli
