#include "report/run/export.hpp"

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "results/store.hpp"

namespace stencilbench::inline cli {

int export_command(Command& command) {
  std::filesystem::path database;
  std::string run_name = "latest";
  std::string format;
  command.positional("RUN", run_name, Command::Need::optional, "A baseline's name or a run's id (default: the latest)");
  database_option(command, database);
  command.choice("--format", format, {"json", "csv"}, "The form of the output");
  command.examples({"export > latest.json", "export main --format csv > main.csv"});
  command.parse();

  const Store store = Store::open_for_reading(database);
  const Run run = store.load_run(store.resolve(run_name));
  print(format == "csv" ? export_csv(run) : export_json(run));
  return exit_fine;
}

}  // namespace stencilbench::inline cli
