#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "results/shard.hpp"
#include "results/store.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

struct MergeValues {
  std::filesystem::path database;
  std::vector<std::string> others;
};

/// Returns whether every run has all its shards.
bool report_joined(const std::vector<JoinedRun>& joined, Progress& progress) {
  int incomplete = 0;
  for (const JoinedRun& run : joined) {
    std::vector<std::string> missing;
    missing.reserve(run.missing.size());
    for (const int index : run.missing) missing.push_back(shard_text({index, run.shards}));
    print(fmt::format("Run {} joins {} of {}.{}\n", run.id, run.shards - std::ssize(missing),
                      counted(run.shards, "shard"),
                      missing.empty() ? "" : " Missing or unfinished: " + join(missing, ", ") + "."));
    incomplete += missing.empty() ? 0 : 1;
  }
  if (incomplete > 1)
    progress.note("shards join only if they agree in matrix, options, baseline, code, commit, compiler and hardware");
  return incomplete == 0;
}

int merge(const MergeValues& values) {
  // All are checked first, so that one bad file leaves the database as it was.
  for (const std::string& other : values.others) Store::check_database_file(other);
  Store store = Store::open_for_writing(values.database);
  Progress progress;
  for (const std::string& other : values.others) {
    const MergeReport report = store.merge(other);
    for (const std::string& conflict : report.conflicts) progress.note(conflict);
    print(fmt::format("{}: runs: {} added, {} completed, {} already here{}; baselines added: {}; aliases added: {}.\n",
                      printable(other), report.runs_added, report.runs_updated, report.runs_already_present,
                      report.shards == 0 ? "" : ", " + counted(report.shards, "shard"), report.baselines_added,
                      report.aliases_added));
  }
  const std::vector<JoinedRun> joined = store.join_shards({values.others.begin(), values.others.end()});
  return report_joined(joined, progress) ? exit_fine : exit_case_failed;
}

}  // namespace

void declare_merge(Command& top) {
  Command command =
      top.subcommand("merge", "Adds the runs, baselines and aliases of other databases, and joins shards");
  auto& values = command.make<MergeValues>();
  command.positionals("DB", values.others, Command::Need::required, "The databases to read");
  database_option(command, values.database);
  command.examples({"merge node-*.db --db all.db"});
  command.action([&values] { return merge(values); });
}

}  // namespace stencilbench::inline cli
