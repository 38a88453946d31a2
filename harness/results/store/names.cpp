// The names that users give: baselines, with the record of why they moved, and aliases.

#include "results/store/runs.hpp"
#include "results/summary.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {

void check_baseline_name(const std::string& name) {
  if (trim(name).empty()) fail("a baseline's name cannot be empty");
  if (printable(name) != name) {
    fail("the baseline name '{}' holds a control character or is not UTF-8", printable(name));
  }
  if (name == "latest") fail("'latest' cannot name a baseline: it stands for the latest run");
  if (name.find_first_not_of("0123456789") == std::string::npos) {
    fail("'{}' cannot name a baseline: it would be taken for a run id", name);
  }
}

void Store::save_baseline(const std::string& name, std::int64_t run_id, bool replace) {
  check_baseline_name(name);
  Transaction transaction(*database_, Transaction::writing);
  require_run(*database_, run_id);
  const std::int64_t taken = find_baseline(name).value_or(run_id);
  if (taken != run_id &&
      database_->value<bool>("SELECT 1 FROM acceptances WHERE run_id = ? AND baseline = ?", taken, name)) {
    fail("{}: the baseline '{}' is pinned, and moves only with `baseline accept` and a reason", path().string(), name);
  }
  if (taken != run_id && !replace) {
    fail("{}: the baseline '{}' already stands for run {}; choose another name, or pass --replace", path().string(),
         name, taken);
  }
  database_->execute("INSERT OR REPLACE INTO baselines VALUES (?, ?)", name, run_id);
  transaction.commit();
}

std::optional<std::int64_t> Store::find_baseline(const std::string& name) const {
  return database_->value<std::int64_t>("SELECT run_id FROM baselines WHERE name = ?", name);
}

std::int64_t Store::require_baseline(const std::string& name) const {
  if (const auto id = find_baseline(name)) return *id;
  const auto names = read_list<std::string>(database_->query("SELECT name FROM baselines"));
  fail("{}: there is no baseline '{}'.{}", path().string(), printable(name), suggestion(name, names));
}

std::vector<Baseline> Store::list_baselines() const {
  const Transaction snapshot(*database_, Transaction::reading);
  return mapped(read_pairs<std::int64_t>(database_->query("SELECT name, run_id FROM baselines")),
                [&](const auto& named) {
                  return Baseline{named.first, load_run_listing(*database_, named.second)};
                });
}

void Store::remove_baseline(const std::string& name) {
  Transaction transaction(*database_, Transaction::writing);
  require_baseline(name);
  database_->execute("DELETE FROM baselines WHERE name = ?", name);
  transaction.commit();
}

Aliases Store::aliases() const {
  return Aliases(read_pairs<std::string>(database_->query("SELECT old_name, new_name FROM aliases")));
}

void Store::add_alias(const std::string& old_name, const std::string& new_name) {
  Transaction transaction(*database_, Transaction::writing);
  aliases().add(old_name, new_name);
  database_->execute("INSERT OR IGNORE INTO aliases VALUES (?, ?)", old_name, new_name);
  transaction.commit();
}

void Store::remove_alias(const std::string& old_name) {
  Transaction transaction(*database_, Transaction::writing);
  const auto known = read_list<std::string>(database_->query("SELECT old_name FROM aliases"));
  if (!contains(known, old_name))
    fail("{}: there is no alias from '{}'.{}", path().string(), printable(old_name), suggestion(old_name, known));
  database_->execute("DELETE FROM aliases WHERE old_name = ?", old_name);
  transaction.commit();
}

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
