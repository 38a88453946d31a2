#include "report/run/export.hpp"

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "results/store.hpp"

namespace stencilbench::inline cli {
namespace {

struct ExportValues {
  std::filesystem::path database;
  std::string run = "latest";
  std::string format;
};

}  // namespace

void declare_export(Command& top) {
  Command command = top.subcommand("export", "Prints a run as Google Benchmark's JSON, or as CSV");
  auto& values = command.make<ExportValues>();
  command.positional("RUN", values.run, Command::Need::optional,
                     "A baseline's name or a run's id (default: the latest)");
  database_option(command, values.database);
  command.choice("--format", values.format, {"json", "csv"}, "The form of the output");
  command.examples({"export > latest.json", "export main --format csv > main.csv"});
  command.action([&values] {
    const Store store = Store::open_for_reading(values.database);
    const Run run = store.load_run(store.resolve(values.run));
    print(values.format == "csv" ? export_csv(run) : export_json(run));
    return exit_fine;
  });
}

}  // namespace stencilbench::inline cli
