#include <cmath>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "results/case_facts.hpp"
#include "results/shard.hpp"
#include "results/stated_method.hpp"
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
      std::string_view(fact::probe_rate), std::string_view(time_divisor_metric), fact::disturbance.name,
      fact::assumed.name, fact::method("*").name, info.id);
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

/// Sorts the cases of runs, given in time order, into series.
class SeriesBuilder {
 public:
  SeriesBuilder(Aliases aliases, std::function<bool(const std::string&)> wanted)
      : aliases_(std::move(aliases)), wanted_(std::move(wanted)) {}

  /// `run` needs only its info and bandwidth.
  void add_run(const Run& run, std::vector<TimedCase> cases) {
    const RunInfo& info = run.info;
    for (TimedCase& timed : cases) {
      const std::optional<std::string>& name = wanted_name(timed.name);
      if (!name) continue;
      std::vector<SeriesPoint>& points = series_for(*name, info.machine, timed).points;
      if (!points.empty() && points.back().run_id == info.id) {
        // The run has both an old name and the new one; the new one counts.
        if (timed.name != *name) continue;
        points.pop_back();
      }
      if (!timed.point.bytes_per_second && timed.cache)
        timed.point.bytes_per_second = measured_bandwidth(run, timed.threads, *timed.cache);
      // As the tool of the series' first run would have written it.
      if (timed.time_divisor)
        timed.point.seconds *=
            *timed.time_divisor / first_divisors_.try_emplace(&points, *timed.time_divisor).first->second;
      add_point_once(points, timed);
    }
  }

  std::vector<Series> all() const {
    return mapped(series_, [](const auto& entry) { return entry.second; });
  }

 private:
  /// The current name, unless it is not wanted.
  const std::optional<std::string>& wanted_name(const std::string& stored_name) {
    const auto [entry, is_new] = wanted_names_.try_emplace(stored_name);
    if (is_new) {
      std::string name = aliases_.current_name(stored_name);
      if (!wanted_ || wanted_(name)) entry->second = std::move(name);
    }
    return entry->second;
  }

  Series& series_for(const std::string& name, const Machine& machine, const TimedCase& timed) {
    const auto [entry, is_new] = series_.try_emplace({name, machine.fingerprint, timed.threads, timed.cache});
    if (is_new) entry->second = {name, machine, timed.threads, timed.cache, {}};
    return entry->second;
  }

  Aliases aliases_;
  std::function<bool(const std::string&)> wanted_;
  std::unordered_map<std::string, std::optional<std::string>> wanted_names_;
  std::map<std::tuple<std::string, std::string, int, std::optional<CacheState>>, Series> series_;
  std::map<const std::vector<SeriesPoint>*, double> first_divisors_;
};

}  // namespace

std::vector<Series> Store::series(const std::function<bool(const std::string&)>& wanted) const {
  const Transaction snapshot(*database_, Transaction::reading);
  SeriesBuilder builder(aliases(), wanted);
  const std::map<std::string, std::int64_t> joined = joined_shard_runs(*database_);
  for (const std::int64_t id : runs_in_time_order(*database_)) {
    const Run run{load_run_info(*database_, id), {}, load_bandwidth(*database_, id)};
    if (!joined.contains(run.info.uuid)) builder.add_run(run, load_timed_cases(*database_, run.info));
  }
  return builder.all();
}

}  // namespace stencilbench::inline results
