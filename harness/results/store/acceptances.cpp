// The record of why a baseline was moved.

#include "results/store/runs.hpp"
#include "results/summary.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {

void insert_acceptance(Database& database, const Acceptance& acceptance) {
  database.execute("INSERT OR IGNORE INTO acceptances VALUES (?, ?, ?, ?, ?, ?)", acceptance.run_id,
                   acceptance.baseline, acceptance.accepted_at, acceptance.user, acceptance.reason, acceptance.verdict);
}

void Store::accept_baseline(Acceptance acceptance) {
  check_baseline_name(acceptance.baseline);
  if (trim(acceptance.reason).empty()) fail("accepting a run needs a reason, as in --reason 'the fix costs a kernel'");
  Transaction transaction(*database_, Transaction::writing);
  if (!load_run_info(*database_, acceptance.run_id).finished)
    fail("{}: run {} is unfinished, so it cannot be accepted", path().string(), acceptance.run_id);
  if (acceptance.accepted_at.empty()) acceptance.accepted_at = utc_now();
  insert_acceptance(*database_, acceptance);
  database_->execute("INSERT OR REPLACE INTO baselines VALUES (?, ?)", acceptance.baseline, acceptance.run_id);
  transaction.commit();
}

std::vector<Acceptance> Store::acceptances() const {
  std::vector<Acceptance> all;
  Rows rows = database_->query(
      "SELECT baseline, run_id, accepted_at, user, reason, verdict FROM acceptances ORDER BY accepted_at, rowid");
  while (rows.next()) {
    Acceptance& one = all.emplace_back();
    rows.read(one.baseline, one.run_id, one.accepted_at, one.user, one.reason, one.verdict);
  }
  return all;
}

}  // namespace stencilbench::inline results
