#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "driver/baselines/replay.hpp"
#include "report/comparison/comparison_report.hpp"
#include "support/error.hpp"

namespace stencilbench::inline cli {
namespace {

struct CompareValues {
  std::filesystem::path database;
  std::string base;
  std::string candidate;
  std::string format;
  CompareOptions options;
  bool show_code = false;
};

int compare(const CompareValues& values) {
  const Store store = Store::open_for_reading(values.database);
  const Run base = store.load_run(store.resolve(values.base));
  const Run candidate = store.load_run(store.resolve(values.candidate.empty() ? "latest" : values.candidate));
  // Otherwise a job whose `run` had failed would pass.
  if (values.candidate.empty() && candidate.info.id == base.info.id) {
    fail("nothing to compare: '{}' is run {}, which is also the latest. Store another run, or name the CANDIDATE",
         values.base, base.info.id);
  }
  const Comparison comparison = compare_and_explain(base, candidate, values.options, store);
  print(values.format == "json"       ? comparison_json(comparison)
        : values.format == "markdown" ? comparison_markdown(comparison)
        : values.format == "junit"    ? comparison_junit(comparison)
                                      : comparison_text(comparison, values.show_code));
  return exit_status(comparison);
}

}  // namespace

void declare_compare(Command& top) {
  Command command = top.subcommand("compare", "Gives a verdict on each case of two stored runs");
  auto& values = command.make<CompareValues>();
  command.positional("BASE", values.base, Command::Need::required, "A baseline's name or a run's id");
  command.positional("CANDIDATE", values.candidate, Command::Need::optional, "The same (default: the latest run)");
  database_option(command, values.database);
  command.choice("--format", values.format, {"text", "markdown", "json", "junit"}, "The form of the report");
  command.flag("--show-code", values.show_code, "Adds the diff of the generated code to the text format");
  comparison_options(command, values.options);
  command.examples({"compare main", "compare 12 15 --format markdown", "compare main --threshold 5% --strict"});
  command.action([&values] { return compare(values); });
}

}  // namespace stencilbench::inline cli
