#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "report/run/listings.hpp"

namespace stencilbench::inline cli {

int runs_command(Command& command) {
  std::filesystem::path database;
  database_option(command, database);
  command.examples({"runs --db nightly.db"});
  command.parse();

  print(runs_text(Store::open_for_reading(database).list_runs()));
  return exit_fine;
}

}  // namespace stencilbench::inline cli
