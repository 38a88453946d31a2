#include <cmath>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "results/case_facts.hpp"
#include "results/stated_method.hpp"
#include "results/store/runs.hpp"
#include "results/summary.hpp"

namespace stencilbench::inline results {
namespace {

/// What the history needs of a case; its samples stay on disk.
struct TimedCase {
  std::string name;
  int threads = 0;
  std::optional<CacheState> cache;
  std::string bundle_digest;
  double seconds = 0;
  std::optional<double> reference_seconds;
  std::optional<double> probe_rate;
  int disturbed = 0;
  int assumed = 0;
  /// These two are known only for some imported cases.
  std::string method;
  std::optional<double> time_divisor;
};

void load_stated_methods(Database& database, std::int64_t run_id, std::vector<TimedCase>& cases) {
  constexpr std::string_view facts_of_run =
      "SELECT name, key, value FROM cases JOIN case_facts ON case_id = id WHERE run_id = ? AND kind = ? AND key GLOB ? "
      "ORDER BY key";
  std::unordered_map<std::string, std::string> methods;
  std::unordered_map<std::string, double> divisors;
  std::string name;
  std::string key;
  for (Rows rows =
           database.query(facts_of_run, run_id, std::string_view("detail"), std::string(fact::method_prefix) + "*");
       rows.next();) {
    std::string value;
    rows.read(name, key, value);
    methods[name].append(key).append("=").append(value).append(";");
  }
  for (Rows rows =
           database.query(facts_of_run, run_id, std::string_view("metric"), std::string_view(time_divisor_metric));
       rows.next();) {
    rows.read(name, key);
    rows.read(divisors[name]);
  }
  for (TimedCase& timed : cases) {
    timed.method = methods[timed.name];
    if (divisors[timed.name] >= 1) timed.time_divisor = divisors[timed.name];
  }
}

/// Whether the two are one measurement by stencilbench, of which at least one came by way of an export.
bool is_exported_copy(const SeriesPoint& one, const SeriesPoint& other, const TimedCase& timed) {
  constexpr double rounding = 1e-9;
  const bool is_ours = timed.cache.has_value();
  return is_ours && (one.bundle_digest.empty() || other.bundle_digest.empty()) && one.commit == other.commit &&
         std::abs(one.seconds - other.seconds) <= rounding * one.seconds;
}

/// Of a run and its export, keeps the run, which knows its bundle.
void add_point_once(std::vector<SeriesPoint>& points, SeriesPoint point, const TimedCase& timed) {
  for (auto known = points.rbegin(); known != points.rend() && known->started_at == point.started_at; ++known) {
    if (!is_exported_copy(*known, point, timed)) continue;
    if (!point.bundle_digest.empty()) *known = std::move(point);
    return;
  }
  points.push_back(std::move(point));
}

std::vector<TimedCase> load_timed_cases(Database& database, std::int64_t run_id) {
  std::vector<TimedCase> cases;
  Rows rows = database.query(
      "SELECT own.name, own.threads, own.cache, own.bundle_digest, own.seconds, reference.seconds, "
      "(SELECT value FROM case_facts WHERE case_id = own.id AND kind = 'metric' AND key = ?), "
      "EXISTS (SELECT 1 FROM case_facts WHERE case_id = own.id AND kind = 'detail' AND key = ?), "
      "EXISTS (SELECT 1 FROM case_facts WHERE case_id = own.id AND kind = 'detail' AND key = ?) FROM cases AS own "
      "LEFT JOIN cases AS reference ON reference.run_id = own.run_id AND reference.name = own.reference_name "
      "WHERE own.run_id = ? AND own.seconds > 0",
      std::string_view(fact::probe_rate), fact::disturbance.name, fact::assumed.name, run_id);
  while (rows.next()) {
    TimedCase& timed = cases.emplace_back();
    rows.read(timed.name, timed.threads, timed.cache, timed.bundle_digest, timed.seconds, timed.reference_seconds,
              timed.probe_rate, timed.disturbed, timed.assumed);
  }
  return cases;
}

/// Sorts the cases of runs, given in time order, into series.
class SeriesBuilder {
 public:
  SeriesBuilder(Aliases aliases, std::function<bool(const std::string&)> wanted)
      : aliases_(std::move(aliases)), wanted_(std::move(wanted)) {}

  /// `run` needs only its info and bandwidth.
  void add_run(const Run& run, const std::vector<TimedCase>& cases) {
    const RunInfo& info = run.info;
    std::map<std::pair<int, std::optional<CacheState>>, std::optional<double>> bandwidths;
    for (const TimedCase& timed : cases) {
      const std::optional<std::string>& name = wanted_name(timed.name);
      if (!name) continue;
      std::vector<SeriesPoint>& points = series_for(*name, info.machine, timed).points;
      if (!points.empty() && points.back().run_id == info.id) {
        // The run has both an old name and the new one; the new one counts.
        if (timed.name != *name) continue;
        points.pop_back();
      }
      const auto [bandwidth, is_new] = bandwidths.try_emplace({timed.threads, timed.cache});
      if (is_new && timed.cache) bandwidth->second = measured_bandwidth(run, timed.threads, *timed.cache);
      // An import's method takes the place of our runtime, so that a step at a change of it is put down to the tools.
      add_point_once(points,
                     {info.id, info.started_at, info.commit, info.dirty, info.compiler,
                      info.runtime_digest + timed.method, timed.bundle_digest, in_first_convention(points, timed),
                      timed.reference_seconds, timed.probe_rate ? timed.probe_rate : bandwidth->second,
                      timed.disturbed != 0, timed.probe_rate.has_value(), timed.assumed != 0},
                     timed);
    }
  }

  std::vector<Series> finish() && {
    std::vector<Series> all;
    all.reserve(series_.size());
    for (auto& entry : series_) all.push_back(std::move(entry.second));
    return all;
  }

 private:
  /// The time as the tool of the series' first run would have written it.
  double in_first_convention(const std::vector<SeriesPoint>& points, const TimedCase& timed) {
    if (!timed.time_divisor) return timed.seconds;
    return timed.seconds * *timed.time_divisor /
           first_divisors_.try_emplace(&points, *timed.time_divisor).first->second;
  }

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
    if (joined.contains(run.info.uuid)) continue;
    std::vector<TimedCase> cases = load_timed_cases(*database_, id);
    if (run.info.origin != "stencilbench") load_stated_methods(*database_, id, cases);
    builder.add_run(run, cases);
  }
  return std::move(builder).finish();
}

}  // namespace stencilbench::inline results
