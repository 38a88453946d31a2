#include <cmath>
#include <tuple>
#include <unordered_map>

#include "results/case_facts.hpp"
#include "results/shard.hpp"
#include "results/store/runs.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"

namespace stencilbench::inline results {
namespace {

/// What the history needs of a case; its samples stay on disk.
struct TimedCase {
  std::string name;
  int threads = 0;
  std::optional<CacheState> cache;
  std::optional<double> time_divisor;
  SeriesPoint point;
};

/// Whether the two are one measurement by stencilbench, of which at least one came by way of an export.
bool is_exported_copy(const SeriesPoint& one, const SeriesPoint& other) {
  constexpr double rounding = 1e-9;
  return (one.bundle_digest.empty() || other.bundle_digest.empty()) && one.commit == other.commit &&
         std::abs(one.seconds - other.seconds) <= rounding * one.seconds;
}

/// Of a run and its export, keeps the run, which knows its bundle.
void add_point_once(std::vector<SeriesPoint>& points, const TimedCase& timed) {
  const bool is_ours = timed.cache.has_value();
  for (auto known = points.rbegin(); known != points.rend() && known->started_at == timed.point.started_at; ++known) {
    if (!is_ours || !is_exported_copy(*known, timed.point)) continue;
    if (!timed.point.bundle_digest.empty()) *known = timed.point;
    return;
  }
  points.push_back(timed.point);
}

std::vector<TimedCase> load_timed_cases(Database& database, const RunInfo& info) {
  std::vector<TimedCase> cases;
  Rows rows = database.query(
      "SELECT own.name, own.threads, own.cache, own.bundle_digest, own.seconds, reference.seconds, "
      "(SELECT value FROM case_facts WHERE case_id = own.id AND kind = 'metric' AND key = ?), "
      "(SELECT value FROM case_facts WHERE case_id = own.id AND kind = 'metric' AND key = ? AND value >= 1), "
      "EXISTS (SELECT 1 FROM case_facts WHERE case_id = own.id AND kind = 'detail' AND key = ?), "
      "EXISTS (SELECT 1 FROM case_facts WHERE case_id = own.id AND kind = 'detail' AND key = ?), "
      "(SELECT group_concat(key || '=' || value) FROM case_facts "
      "WHERE case_id = own.id AND kind = 'detail' AND key GLOB ?) FROM cases AS own "
      "LEFT JOIN cases AS reference ON reference.run_id = own.run_id AND reference.name = own.reference_name "
      "WHERE own.run_id = ? AND own.seconds > 0",
      fact::probe_rate, time_divisor_metric, fact::disturbance.name, fact::assumed.name, fact::method("*").name,
      info.id);
  while (rows.next()) {
    TimedCase& timed = cases.emplace_back();
    SeriesPoint& point =
        timed.point = {info.id, info.started_at, info.commit, info.dirty, info.compiler, info.runtime_digest};
    rows.read(timed.name, timed.threads, timed.cache, point.bundle_digest, point.seconds, point.reference_seconds,
              point.bytes_per_second, timed.time_divisor, point.disturbed, point.has_assumed_inputs, point.method);
    point.method += setting_of(info, run_setting::timing_method);
  }
  return cases;
}

struct GrowingSeries {
  Series series;
  std::optional<double> first_divisor;

  /// Call it in time order. `run` needs only its info and bandwidth.
  void add(const Run& run, TimedCase timed) {
    if (!series.points.empty() && series.points.back().run_id == run.info.id) {
      // The run has both an old name and the new one; the new one counts.
      if (timed.name != series.name) return;
      series.points.pop_back();
    }
    if (!timed.point.bytes_per_second && timed.cache)
      timed.point.bytes_per_second = measured_bandwidth(run, timed.threads, *timed.cache);
    // As the tool of the series' first run would have written it.
    if (!first_divisor) first_divisor = timed.time_divisor;
    if (timed.time_divisor && first_divisor) timed.point.seconds *= *timed.time_divisor / *first_divisor;
    add_point_once(series.points, timed);
  }
};

}  // namespace

std::vector<Series> Store::series(const std::function<bool(const std::string&)>& wanted) const {
  const Transaction snapshot(*database_, Transaction::reading);
  const Aliases renames = aliases();
  std::unordered_map<std::string, std::string> wanted_names;
  for (const std::string& stored :
       read_list<std::string>(database_->query("SELECT DISTINCT name FROM cases WHERE seconds > 0"))) {
    if (const std::string name = renames.current_name(stored); !wanted || wanted(name)) wanted_names[stored] = name;
  }
  std::map<std::tuple<std::string, std::string, int, std::optional<CacheState>>, GrowingSeries> all;
  const std::map<std::string, std::int64_t> joined = joined_shard_runs(*database_);
  for (const std::int64_t id : runs_in_time_order(*database_)) {
    const Run run{load_run_info(*database_, id), {}, load_bandwidth(*database_, id)};
    if (joined.contains(run.info.uuid)) continue;
    for (const TimedCase& timed : load_timed_cases(*database_, run.info)) {
      if (!wanted_names.contains(timed.name)) continue;
      const Series empty = {wanted_names.at(timed.name), run.info.machine, timed.threads, timed.cache};
      all.try_emplace({empty.name, empty.machine.fingerprint, empty.threads, empty.cache}, GrowingSeries{empty})
          .first->second.add(run, timed);
    }
  }
  return mapped(all, [](const auto& entry) { return entry.second.series; });
}

}  // namespace stencilbench::inline results
