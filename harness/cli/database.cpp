// The commands that list, export, merge and rename what a database holds.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "report/run/export.hpp"
#include "report/run/listings.hpp"
#include "results/shard.hpp"
#include "results/store.hpp"
#include "support/lists.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

/// Returns whether every run has all its shards.
bool report_joined(const std::vector<JoinedRun>& joined, Progress& progress) {
  int incomplete = 0;
  for (const JoinedRun& run : joined) {
    std::vector<std::string> missing = mapped(run.missing, [&](const int index) {
      return shard_text({index, run.shards});
    });
    print(fmt::format("Run {} joins {} of {}.{}\n", run.id, run.shards - std::ssize(missing),
                      counted(run.shards, "shard"),
                      missing.empty() ? "" : " Missing or unfinished: " + join(missing, ", ") + "."));
    incomplete += missing.empty() ? 0 : 1;
  }
  if (incomplete > 1)
    progress.note("shards join only if they agree in matrix, options, baseline, code, commit, compiler and hardware");
  return incomplete == 0;
}

}  // namespace

int runs_command(Command& command) {
  std::filesystem::path database;
  database_option(command, database);
  command.examples({"runs --db nightly.db"});
  command.parse();

  print(runs_text(Store::open_for_reading(database).list_runs()));
  return exit_fine;
}

int export_command(Command& command) {
  std::filesystem::path database;
  std::string run_name = "latest";
  std::string format;
  command.positional("[RUN]", run_name, "A baseline's name or a run's id (default: the latest)");
  database_option(command, database);
  command.choice("--format", format, {"json", "csv"}, "The form of the output");
  command.examples({"export > latest.json", "export main --format csv > main.csv"});
  command.parse();

  const Store store = Store::open_for_reading(database);
  const Run run = store.load_run(store.resolve(run_name));
  print(format == "csv" ? export_csv(run) : export_json(run));
  return exit_fine;
}

int merge_command(Command& command) {
  std::filesystem::path database;
  std::vector<std::string> others;
  command.positionals("DB", others, "The databases to read");
  database_option(command, database);
  command.examples({"merge node-*.db --db all.db"});
  command.parse();

  // All are checked first, so that one bad file leaves the database as it was.
  for (const std::string& other : others) Store::check_database_file(other);
  Store store = Store::open_for_writing(database);
  Progress progress;
  for (const std::string& other : others) {
    const MergeReport report = store.merge(other);
    for (const std::string& conflict : report.conflicts) progress.note(conflict);
    print(fmt::format("{}: runs: {} added, {} completed, {} already here{}; baselines added: {}; aliases added: {}.\n",
                      printable(other), report.runs_added, report.runs_updated, report.runs_already_present,
                      report.shards == 0 ? "" : ", " + counted(report.shards, "shard"), report.baselines_added,
                      report.aliases_added));
  }
  const std::vector<JoinedRun> joined = store.join_shards({others.begin(), others.end()});
  return report_joined(joined, progress) ? exit_fine : exit_case_failed;
}

int alias_command(Command& command) {
  std::filesystem::path database;
  std::string old_name;
  std::string new_name;
  database_option(command, database);
  command.examples({"alias add nabla4 calculate_nabla4", "alias list"});
  Command add = command.subcommand("add", "Records a rename");
  add.positional("OLD", old_name, "A stencil, stencil.variant or a case's name");
  add.positional("NEW", new_name, "What it is called now");
  add.examples({"alias add diffusion.old diffusion.lam"});
  Command list = command.subcommand("list", "Shows the renames");
  list.examples({"alias list --db nightly.db"});
  Command remove = command.subcommand("remove", "Forgets a rename");
  remove.positional("OLD", old_name, "The old name");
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
