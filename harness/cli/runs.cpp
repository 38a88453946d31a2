#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "report/run/listings.hpp"

namespace stencilbench::inline cli {

void declare_runs(Command& top) {
  Command command = top.subcommand("runs", "Shows the stored runs and their ids");
  auto& database = command.make<std::filesystem::path>();
  database_option(command, database);
  command.examples({"runs --db nightly.db"});
  command.action([&database] {
    print(runs_text(Store::open_for_reading(database).list_runs()));
    return exit_fine;
  });
}

}  // namespace stencilbench::inline cli
