#include "report/run/listings.hpp"

#include "report/text_table.hpp"
#include "results/shard.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

std::vector<TextTable::Column> listing_columns() {
  return {{"run", Align::right}, {"started"}, {"commit"}, {"timed", Align::right}, {"machine"}, {"notes"}};
}

std::vector<std::string> listing_cells(const RunListing& run) {
  const RunInfo& info = run.info;
  std::vector<std::string> notes;
  if (run.failed > 0) notes.push_back(std::to_string(run.failed) + " failed");
  if (!info.finished) notes.emplace_back("unfinished");
  for (const char* key : {run_setting::nightly, run_setting::shard, run_setting::shards, run_setting::missing_shards}) {
    if (!setting_of(info, key).empty()) notes.push_back(key + ("=" + setting_of(info, key)));
  }
  if (info.origin != "stencilbench") notes.push_back("imported from " + info.origin);
  if (info.foreign) notes.emplace_back("from another database");
  return {std::to_string(info.id),
          info.started_at,
          info.commit.substr(0, 10) + (info.dirty ? "-dirty" : ""),
          std::to_string(run.timed) + " of " + std::to_string(run.cases),
          info.machine.description,
          join(notes, ", ")};
}

}  // namespace

std::string runs_text(const std::vector<RunListing>& runs) {
  TextTable table(listing_columns());
  for (const RunListing& run : runs) table.add_row(listing_cells(run));
  return table.empty() ? "There are no runs.\n" : table.render();
}

std::string acceptances_text(const std::vector<Acceptance>& acceptances) {
  TextTable table({{"accepted"}, {"baseline"}, {"run", Align::right}, {"by"}, {"against the old one"}, {"reason"}});
  for (const Acceptance& one : acceptances)
    table.add_row({one.accepted_at, one.baseline, std::to_string(one.run_id), one.user, one.verdict, one.reason});
  return table.empty() ? "No run has been accepted.\n" : table.render();
}

std::string baselines_text(const std::vector<Baseline>& baselines) {
  std::vector<TextTable::Column> columns = listing_columns();
  columns.insert(columns.begin(), {"baseline"});
  TextTable table(columns);
  for (const Baseline& baseline : baselines) {
    std::vector<std::string> cells = listing_cells(baseline.run);
    cells.insert(cells.begin(), baseline.name);
    table.add_row(std::move(cells));
  }
  return table.empty() ? "There are no baselines.\n" : table.render();
}

}  // namespace stencilbench::inline report
