#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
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

int merge_command(Command& command) {
  std::filesystem::path database;
  std::vector<std::string> others;
  command.positionals("DB", others, Command::Need::required, "The databases to read");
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

}  // namespace stencilbench::inline cli
