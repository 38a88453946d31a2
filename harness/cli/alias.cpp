#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "results/store.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

struct AliasValues {
  std::filesystem::path database;
  std::string old_name;
  std::string new_name;
};

int list_aliases(const Store& store) {
  const Aliases aliases = store.aliases();
  for (const auto& [old_name, new_name] : aliases.renames())
    print(printable(fmt::format("{} -> {}", old_name, new_name)) + "\n");
  if (aliases.renames().empty()) print("There are no aliases.\n");
  return exit_fine;
}

}  // namespace

void declare_alias(Command& top) {
  Command command = top.subcommand("alias", "Keeps a case's history together across a rename");
  auto& values = command.make<AliasValues>();
  database_option(command, values.database);
  command.examples({"alias add nabla4 calculate_nabla4", "alias list"});

  Command add = command.subcommand("add", "Records a rename");
  add.positional("OLD", values.old_name, Command::Need::required, "A stencil, stencil.variant or a case's name");
  add.positional("NEW", values.new_name, Command::Need::required, "What it is called now");
  database_option(add, values.database);
  add.examples({"alias add diffusion.old diffusion.lam"});
  add.action([&values] {
    Store store = Store::open_for_writing(values.database);
    store.add_alias(values.old_name, values.new_name);
    return list_aliases(store);
  });

  Command list = command.subcommand("list", "Shows the renames");
  database_option(list, values.database);
  list.examples({"alias list --db nightly.db"});
  list.action([&values] { return list_aliases(Store::open_for_reading(values.database)); });

  Command remove = command.subcommand("remove", "Forgets a rename");
  remove.positional("OLD", values.old_name, Command::Need::required, "The old name");
  database_option(remove, values.database);
  remove.examples({"alias remove diffusion.old"});
  remove.action([&values] {
    Store store = Store::open_existing(values.database);
    store.remove_alias(values.old_name);
    return list_aliases(store);
  });
}

}  // namespace stencilbench::inline cli
