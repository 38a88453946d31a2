#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "results/store.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

struct MergeValues {
  std::filesystem::path database;
  std::vector<std::string> others;
};

int merge(const MergeValues& values) {
  // All are checked first, so that one bad file leaves the database as it was.
  for (const std::string& other : values.others) Store::check_database_file(other);
  Store store = Store::open_for_writing(values.database);
  Progress progress;
  for (const std::string& other : values.others) {
    const MergeReport report = store.merge(other);
    for (const std::string& conflict : report.conflicts) progress.note(conflict);
    print(fmt::format("{}: runs: {} added, {} completed, {} already here; baselines added: {}; aliases added: {}.\n",
                      printable(other), report.runs_added, report.runs_updated, report.runs_already_present,
                      report.baselines_added, report.aliases_added));
  }
  return exit_fine;
}

}  // namespace

void declare_merge(Command& top) {
  Command command = top.subcommand("merge", "Adds the runs, baselines and aliases of other databases");
  auto& values = command.make<MergeValues>();
  command.positionals("DB", values.others, Command::Need::required, "The databases to read");
  database_option(command, values.database);
  command.examples({"merge node-*.db --db all.db"});
  command.action([&values] { return merge(values); });
}

}  // namespace stencilbench
