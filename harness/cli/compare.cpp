#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "driver/baselines/replay.hpp"
#include "report/comparison/comparison_report.hpp"
#include "support/error.hpp"

namespace stencilbench::inline cli {

int compare_command(Command& command) {
  std::filesystem::path database;
  std::string base_name;
  std::string candidate_name;
  std::string format;
  CompareOptions options;
  bool show_code = false;
  command.positional("BASE", base_name, "A baseline's name or a run's id");
  command.positional("[CANDIDATE]", candidate_name, "The same (default: the latest run)");
  database_option(command, database);
  command.choice("--format", format, {"text", "markdown", "json", "junit"}, "The form of the report");
  command.flag("--show-code", show_code, "Adds the diff of the generated code to the text format");
  comparison_options(command, options);
  command.examples({"compare main", "compare 12 15 --format markdown", "compare main --threshold 5% --strict"});
  command.parse();

  const Store store = Store::open_for_reading(database);
  const Run base = store.load_run(store.resolve(base_name));
  const Run candidate = store.load_run(store.resolve(candidate_name.empty() ? "latest" : candidate_name));
  // Otherwise a job whose `run` had failed would pass.
  if (candidate_name.empty() && candidate.info.id == base.info.id) {
    fail("nothing to compare: '{}' is run {}, which is also the latest. Store another run, or name the CANDIDATE",
         base_name, base.info.id);
  }
  const Comparison comparison = compare_and_explain(base, candidate, options, store);
  print(format == "json"       ? comparison_json(comparison)
        : format == "markdown" ? comparison_markdown(comparison)
        : format == "junit"    ? comparison_junit(comparison)
                               : comparison_text(comparison, show_code));
  return exit_status(comparison);
}

}  // namespace stencilbench::inline cli
