#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "results/store.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
int alias_command(Command& command) {
  std::filesystem::path database;
  std::string old_name;
  std::string new_name;
  database_option(command, database);
  command.examples({"alias add nabla4 calculate_nabla4", "alias list"});
  Command add = command.subcommand("add", "Records a rename");
  add.positional("OLD", old_name, Command::Need::required, "A stencil, stencil.variant or a case's name");
  add.positional("NEW", new_name, Command::Need::required, "What it is called now");
  add.examples({"alias add diffusion.old diffusion.lam"});
  Command list = command.subcommand("list", "Shows the renames");
  list.examples({"alias list --db nightly.db"});
  Command remove = command.subcommand("remove", "Forgets a rename");
  remove.positional("OLD", old_name, Command::Need::required, "The old name");
  remove.examples({"alias remove diffusion.old"});
  for (Command* verb : {&add, &list, &remove}) database_option(*verb, database);
  command.parse();

  if (add.was_chosen()) Store::open_for_writing(database).add_alias(old_name, new_name);
  if (remove.was_chosen()) Store::open_existing(database).remove_alias(old_name);
  const Aliases aliases = Store::open_for_reading(database).aliases();
  for (const auto& [from, to] : aliases.renames()) print(printable(fmt::format("{} -> {}", from, to)) + "\n");
  if (aliases.renames().empty()) print("There are no aliases.\n");
  return exit_fine;
}

}  // namespace stencilbench::inline cli
