// Joining the runs of shards into one run.

#include <algorithm>
#include <numeric>
#include <set>

#include "results/shard.hpp"
#include "results/store/runs.hpp"
#include "results/summary.hpp"
#include "support/hash.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

/// A joined run has a setting of this prefix and the uuid for each shard's run that it took. Its value counts the
/// bandwidth samples taken so far.
constexpr std::string_view member_prefix = "shard_run:";

struct ShardRun {
  /// Empty for a run of the database that is merged into.
  std::filesystem::path file;
  RunInfo info;
  Shard shard;
};

/// Shards belong together only if they agree in plan and count.
using ShardFamily = std::pair<std::string, int>;

std::string member_key(const RunInfo& shard_run) { return std::string(member_prefix) + shard_run.uuid; }

std::set<int> missing_in(const RunInfo& joined) {
  std::set<int> missing;
  for (const std::string& index : split(setting_of(joined, run_setting::missing_shards), ',')) {
    if (const auto number = parse_integer(index)) missing.insert(static_cast<int>(*number));
  }
  return missing;
}

template <class Numbers>
std::string comma_list(const Numbers& numbers) {
  return join(mapped(numbers, [](int number) { return std::to_string(number); }), ",");
}

class ShardJoiner {
 public:
  ShardJoiner(Store& store, Database& database) : store_(store), database_(database) {}

  /// `runs` are of one family, oldest first. Returns the ids of the runs that hold them.
  std::set<std::int64_t> join(const std::vector<ShardRun>& runs) {
    const std::map<std::string, std::int64_t> homes = joined_shard_runs(database_);
    std::set<std::int64_t> joined;
    std::vector<const ShardRun*> fresh;
    for (const ShardRun& run : runs) {
      const auto home = homes.find(run.info.uuid);
      if (home == homes.end()) {
        fresh.push_back(&run);
        continue;
      }
      take(run, home->second);
      if (!run.file.empty()) joined.insert(home->second);
    }
    if (fresh.empty()) return joined;
    std::optional<std::int64_t> target = joined.empty() ? run_waiting_for(fresh) : *joined.rbegin();
    for (const ShardRun* run : fresh) {
      // A second finished run of one shard means that the whole job was run again.
      if (!target || !lacks(*target, run->shard)) target = begin_joined_run(*run);
      take(*run, *target);
      joined.insert(*target);
    }
    return joined;
  }

 private:
  bool lacks(std::int64_t id, const Shard& shard) const {
    return missing_in(load_run_info(database_, id)).contains(shard.index);
  }

  /// The last joined run of this family, if these are latecomers to it and not a whole job of their own.
  std::optional<std::int64_t> run_waiting_for(const std::vector<const ShardRun*>& fresh) const {
    const ShardRun& first = *fresh.front();
    const auto last = database_.value<std::int64_t>(
        "SELECT max(run_id) FROM run_settings AS one JOIN run_settings AS other USING (run_id) "
        "WHERE one.key = ? AND one.value = ? AND other.key = ? AND other.value = ?",
        run_setting::plan, setting_of(first.info, run_setting::plan), run_setting::shards,
        std::to_string(first.shard.count));
    const auto is_awaited = [&](const ShardRun* run) { return lacks(*last, run->shard); };
    return last && std::ranges::all_of(fresh, is_awaited) ? last : std::nullopt;
  }

  std::int64_t begin_joined_run(const ShardRun& first) {
    Run joined{first.info};
    // The same wherever these shards are joined, so that merging two such databases does not double the run.
    joined.info.uuid = Hasher().add("joined").add(first.info.uuid).digest().hex();
    joined.info.finished = false;
    std::vector<int> all(first.shard.count);
    std::iota(all.begin(), all.end(), 1);
    joined.info.settings.erase(run_setting::shard);
    joined.info.settings[run_setting::shards] = std::to_string(first.shard.count);
    joined.info.settings[run_setting::missing_shards] = comma_list(all);
    return insert_run(database_, joined, arrival::merge);
  }

  void take(const ShardRun& part, std::int64_t id) {
    const RunInfo joined = load_run_info(database_, id);
    std::set<int> missing = missing_in(joined);
    if (!missing.contains(part.shard.index)) return;
    Run run = load(part);
    std::erase_if(run.cases, [&](const CaseResult& result) {
      return result.status == CaseStatus::pending &&
             database_.value<bool>("SELECT 1 FROM cases WHERE run_id = ? AND name = ?", id, result.name);
    });
    store_.save_cases(id, run.cases);
    const std::int64_t probes = std::ssize(run.bandwidth);
    const std::int64_t taken = parse_integer(setting_of(joined, member_key(run.info))).value_or(0);
    store_.add_bandwidth(id, {run.bandwidth.begin() + std::clamp<std::int64_t>(taken, 0, probes), run.bandwidth.end()});
    if (run.info.finished) missing.erase(part.shard.index);
    write_settings(
        database_, id,
        {{member_key(run.info), std::to_string(probes)}, {run_setting::missing_shards, comma_list(missing)}});
    if (missing.empty()) store_.finish_run(id);
  }

  Run load(const ShardRun& part) {
    if (part.file.empty()) return store_.load_run(part.info.id);
    const Store source = Store::open_for_reading(part.file);
    Run run = source.load_run(part.info.id);
    copy_bundles(source, run, database_);
    return run;
  }

  Store& store_;
  Database& database_;
};

}  // namespace

std::map<std::string, std::int64_t> joined_shard_runs(Database& database) {
  return read_pairs<std::int64_t>(database.query("SELECT substr(key, ?), run_id FROM run_settings WHERE key GLOB ?",
                                                 member_prefix.size() + 1, std::string(member_prefix) + "*"));
}

std::vector<JoinedRun> Store::join_shards(const std::vector<std::filesystem::path>& others) {
  std::map<ShardFamily, std::vector<ShardRun>> families;
  std::set<std::string> seen;
  const auto collect = [&](const Store& source, const std::filesystem::path& file) {
    for (const std::int64_t id : runs_in_time_order(*source.database_)) {
      const RunInfo info = load_run_info(*source.database_, id);
      const std::optional<Shard> shard = shard_of(info);
      if (!shard) continue;
      const ShardFamily family{setting_of(info, run_setting::plan), shard->count};
      if ((!file.empty() || families.contains(family)) && seen.insert(info.uuid).second)
        families[family].push_back({file, info, *shard});
    }
  };
  for (const std::filesystem::path& file : others) {
    if (!is_same_file(file, path())) collect(open_for_reading(file), file);
  }
  if (families.empty()) return {};

  Transaction transaction(*database_, Transaction::writing);
  collect(*this, {});
  std::vector<JoinedRun> joined;
  for (auto& [family, runs] : families) {
    std::ranges::stable_sort(runs, {}, [](const ShardRun& run) { return run.info.started_at; });
    for (const std::int64_t id : ShardJoiner(*this, *database_).join(runs)) {
      const std::set<int> missing = missing_in(load_run_info(*database_, id));
      joined.push_back({id, family.second, {missing.begin(), missing.end()}});
    }
  }
  transaction.commit();
  std::ranges::sort(joined, {}, &JoinedRun::id);
  return joined;
}

}  // namespace stencilbench::inline results
