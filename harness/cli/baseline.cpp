#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "driver/baselines/pinning.hpp"
#include "report/run/listings.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

struct BaselineValues {
  std::filesystem::path database;
  std::string name;
  std::string run = "latest";
  std::string file;
  std::string reason;
  bool replace = false;
};

std::string save_baseline(const BaselineValues& values) {
  Store store = Store::open_existing(values.database);
  const Run run = store.load_run(store.resolve(values.run));
  store.save_baseline(values.name, run.info.id, values.replace);
  const auto failed = std::ranges::count(run.cases, CaseStatus::failed, &CaseResult::status);
  return fmt::format("Saved run {} as the baseline '{}'.{}{}\n", run.info.id, values.name,
                     run.info.finished ? "" : " That run is unfinished.",
                     failed == 0 ? "" : " It has " + counted(failed, "failed case") + ".");
}

std::string accept_baseline(const BaselineValues& values) {
  Store store = Store::open_existing(values.database);
  const Run run = store.load_run(store.resolve(values.run));
  const int lost = cases_lost_by_accepting(store, values.name, run);
  // The latest run may be someone's quick look at one stencil.
  if (lost > 0 && values.run == "latest") {
    fail("the latest run, {0}, has no result for {1} of '{2}'; give --run {0} if it is the one to accept", run.info.id,
         counted(lost, "case"), values.name);
  }
  const Acceptance accepted = accept_run(store, values.name, run, values.reason);
  return fmt::format("Accepted run {} as the baseline '{}'.{}{}\n", run.info.id, values.name,
                     accepted.verdict.empty() ? "" : " Against the old one: " + accepted.verdict + ".",
                     lost == 0 ? "" : " It has no result for " + counted(lost, "case") + " of the old one.");
}

std::string list_acceptances(const BaselineValues& values) {
  return acceptances_text(Store::open_for_reading(values.database).acceptances());
}

std::string list_baselines(const BaselineValues& values) {
  return baselines_text(Store::open_for_reading(values.database).list_baselines());
}

std::string remove_baseline(const BaselineValues& values) {
  Store::open_existing(values.database).remove_baseline(values.name);
  return fmt::format("Removed the baseline '{}'. Its run stays.\n", values.name);
}

std::string export_baseline(const BaselineValues& values) {
  Store::open_for_reading(values.database).export_baseline(values.name, values.file);
  return fmt::format("Wrote the baseline '{}' to {}.\n", values.name, values.file);
}

std::string import_baseline(const BaselineValues& values) {
  // A bad file should not leave a new, empty database behind.
  Store::check_baseline_file(values.file);
  const Baseline added =
      Store::open_for_writing(values.database).import_baseline(values.file, values.name, values.replace);
  return fmt::format(
      "Imported the baseline '{}' as run {}.{}\n", added.name, added.run.info.id,
      added.run.info.foreign ? " Its bundles are code, and are replayed only with --trust-baseline." : "");
}

}  // namespace

int baseline_command(Command& command) {
  BaselineValues values;
  database_option(command, values.database);
  command.examples({"baseline save main", "baseline export main baselines/main.db",
                    "baseline import baselines/main.db --name theirs"});
  using Act = std::string (*)(const BaselineValues&);
  std::vector<std::pair<Command, Act>> verbs;
  const auto verb = [&](const char* name, const char* summary, Act act, const std::string& example) {
    Command child = command.subcommand(name, summary);
    child.examples({fmt::format("baseline {} {}", name, example)});
    database_option(child, values.database);
    verbs.emplace_back(child, act);
    return child;
  };

  Command save = verb("save", "Names the latest run", save_baseline, "main --run 12 --replace");
  save.positional("NAME", values.name, "The baseline");
  save.text("--run ID", values.run, "Names this run instead");
  save.flag("--replace", values.replace, "Moves a name that is in use");

  Command accept = verb("accept", "Pins a run as the baseline, and records why", accept_baseline,
                        "nightly-full --reason 'the halo fix needs one more kernel'");
  accept.positional("NAME", values.name, "The baseline");
  accept.text("--reason TEXT", values.reason, "Why its changes are acceptable (required)");
  accept.text("--run ID", values.run, "Accepts this run, and not the latest");

  verb("log", "Shows who accepted which run, and why", list_acceptances, "--db nightly.db");
  verb("list", "Shows the baselines", list_baselines, "--db nightly.db");
  verb("remove", "Drops a name and keeps its run", remove_baseline, "main")
      .positional("NAME", values.name, "The baseline");

  Command to_file =
      verb("export", "Writes one baseline as a small SQLite file", export_baseline, "main baselines/main.db");
  to_file.positional("NAME", values.name, "The baseline");
  to_file.positional("FILE", values.file, "The file to write");

  Command from_file =
      verb("import", "Adds the baseline in such a file", import_baseline, "baselines/main.db --name theirs");
  from_file.positional("FILE", values.file, "From `baseline export`");
  from_file.text("--name NAME", values.name, "Gives it another name");
  from_file.flag("--replace", values.replace, "Moves a name that is in use");
  command.parse();

  for (const auto& [child, act] : verbs) {
    if (child.was_chosen()) print(printable(act(values), true));
  }
  return exit_fine;
}

}  // namespace stencilbench::inline cli
