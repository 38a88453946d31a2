#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/aliases.hpp"
#include "results/records.hpp"
#include "results/series.hpp"

namespace stencilbench::inline results {

class Database;

/// Bundle texts by digest. The store does not look inside them.
using BundleTexts = std::map<std::string, std::string>;

/// A run without its cases.
struct RunListing {
  RunInfo info;
  int cases = 0;
  int timed = 0;
  int failed = 0;
};

struct Baseline {
  std::string name;
  RunListing run;
};

struct AddedRun {
  std::int64_t id = 0;
  /// False if a run with that uuid was already stored, as `id`.
  bool is_new = false;
};

struct MergeReport {
  int runs_added = 0;
  /// Unfinished copies that got more of their cases, or their end.
  int runs_updated = 0;
  int runs_already_present = 0;
  int bundles_added = 0;
  int baselines_added = 0;
  int aliases_added = 0;
  /// Runs of single shards, which are left to join_shards().
  int shards = 0;
  /// One sentence for each baseline or alias that was left out because it contradicts ours.
  std::vector<std::string> conflicts;
};

/// A run that was put together from shards.
struct JoinedRun {
  std::int64_t id = 0;
  int shards = 0;
  /// Those that are absent or unfinished. The run is finished once there is none.
  std::vector<int> missing;
};

/// Says why a run became a baseline.
struct Acceptance {
  std::string baseline;
  std::int64_t run_id = 0;
  /// As RunInfo::started_at.
  std::string accepted_at;
  std::string user;
  std::string reason;
  /// Against the baseline that it replaced, if any.
  std::string verdict;
};

/// Throws a UserError if the name is blank, all digits or "latest", or holds control characters.
void check_baseline_name(const std::string& name);

/// The results database, one SQLite file. Each call that writes is one transaction: it waits for other writers, and
/// a kill or a full disk loses that call alone. Whatever is wrong with the file is a UserError that names it.
/// Use a Store from one thread at a time, and not across fork().
class Store {
 public:
  /// The file must exist; it and its folder may be read-only.
  static Store open_for_reading(const std::filesystem::path& path);
  /// Creates the file and its folder if they are missing.
  static Store open_for_writing(const std::filesystem::path& path);
  /// For writing, but the file must exist.
  static Store open_existing(const std::filesystem::path& path);

  Store(Store&& other) noexcept;
  Store& operator=(Store&& other) noexcept;
  ~Store();

  const std::filesystem::path& path() const;

  // Recording runs

  /// Stores an unfinished run with its cases as pending, and returns its id. Makes up an empty uuid or start time.
  std::int64_t begin_run(const RunInfo& info, const std::vector<CaseResult>& planned);
  /// Replaces the run's cases of these names, or appends them.
  void save_cases(std::int64_t run_id, const std::vector<CaseResult>& cases, const BundleTexts& bundles = {});
  /// Replaces all of the run's cases, as when an import is corrected.
  void replace_cases(std::int64_t run_id, const std::vector<CaseResult>& cases);
  void add_bandwidth(std::int64_t run_id, const std::vector<BandwidthSample>& samples);
  void finish_run(std::int64_t run_id);
  /// Stores a whole run, unless its uuid is there.
  AddedRun add_run(const Run& run, const BundleTexts& bundles = {});

  // Reading runs

  Run load_run(std::int64_t id) const;
  /// The run that was stored last. Imported baselines do not count, so that one is never compared with itself.
  std::optional<std::int64_t> latest_run() const;
  /// By id.
  std::vector<RunListing> list_runs() const;
  /// The id of the run that a baseline name, a run id or "latest" stands for. Throws a UserError if there is none.
  std::int64_t resolve(const std::string& text) const;
  std::optional<std::string> bundle_text(const std::string& digest) const;
  /// The history of every timed case whose current name is `wanted` (by default all), sorted by name.
  std::vector<Series> series(const std::function<bool(const std::string&)>& wanted = {}) const;

  // Baselines

  /// Refuses a name that stands for another run, unless `replace` is set and that run was not accepted under it.
  void save_baseline(const std::string& name, std::int64_t run_id, bool replace = false);
  /// Sets or moves the name, and keeps the record. Refuses a blank reason and an unfinished run.
  void accept_baseline(Acceptance acceptance);
  /// Oldest first.
  std::vector<Acceptance> acceptances() const;
  /// The baseline's run id.
  std::optional<std::int64_t> find_baseline(const std::string& name) const;
  /// By name.
  std::vector<Baseline> list_baselines() const;
  /// Keeps the run.
  void remove_baseline(const std::string& name);
  /// Writes a database with just this baseline, its run and its bundles. Replaces an existing file only if that is
  /// an export of the same name.
  void export_baseline(const std::string& name, const std::filesystem::path& file) const;
  /// Throws a UserError unless import_baseline() can read the file.
  static void check_baseline_file(const std::filesystem::path& file);
  /// Adds the only baseline of `file`, under `new_name` if that is given. `replace` is as for save_baseline.
  Baseline import_baseline(const std::filesystem::path& file, const std::string& new_name = "", bool replace = false);

  // Aliases and merging

  Aliases aliases() const;
  /// Refuses what Aliases::add refuses.
  void add_alias(const std::string& old_name, const std::string& new_name);
  void remove_alias(const std::string& old_name);
  /// Throws a UserError unless merge() can open the file.
  static void check_database_file(const std::filesystem::path& file);
  /// Adds the runs, bundles, baselines and aliases that the other database has and this one lacks.
  MergeReport merge(const std::filesystem::path& other);
  /// Puts the shards of one job into one run, or adds them to the run that already has some of them. Returns each run
  /// that holds a shard of these databases, by id.
  std::vector<JoinedRun> join_shards(const std::vector<std::filesystem::path>& others);

 private:
  explicit Store(std::unique_ptr<Database> database);

  std::int64_t require_baseline(const std::string& name) const;
  /// Adds or completes a run of another store, with its bundles, and returns its id here. Call it in a transaction.
  std::int64_t copy_run(const Store& source, std::int64_t source_id, std::string_view arrived_by, MergeReport& report);

  std::unique_ptr<Database> database_;
};

}  // namespace stencilbench::inline results
