#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "driver/jobs/publish.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

void publish_options(Command& command, PublishOptions& options, const std::string& default_folder) {
  command.positional("[RUN]", options.run, "A baseline's name, a run's id or an imported file (default: the latest)");
  database_option(command, options.database);
  options.folder = default_folder;
  command.path("--out DIR", options.folder, "The folder to write to (default: " + default_folder + ")");
  command.text("--reference RUN", options.reference,
               "Plots the speedup over this run's times, such as imported timers");
  command.flag("--allow-mismatch", options.allow_mismatch, "Plots that speedup even across grids, levels or devices");
  command.text("--of NAME", options.of, "Whose speedup to plot: on, off, greedy, reference, foreign or its name");
  command.text("--over NAME", options.over, "What it is over, in the same words (default: reference, and foreign)");
}

}  // namespace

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
