#include "results/import/benchmark_rows.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "results/case_facts.hpp"
#include "results/import/column_title.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

struct RowRole {
  std::string benchmark;
  /// Such as "mean" or "BigO"; empty for a sample.
  std::string aggregate;

  /// How many benchmarks have its name.
  int namesakes = 1;

  /// A complexity fit belongs to a whole family, not to a case.
  bool is_fit() const { return aggregate == "BigO" || aggregate == "RMS"; }
};

/// CSV and old JSON mark an aggregate only by a suffix, which a benchmark's own name may have too.
class RoleFinder {
 public:
  explicit RoleFinder(const std::vector<BenchmarkRow>& rows) {
    for (const BenchmarkRow& row : rows) ++row_counts_[row.field("name")];
  }

  /// Call it for the rows in order.
  RowRole role_of(const BenchmarkRow& row) {
    const std::string& name = row.field("name");
    const std::size_t cut = name.rfind('_');
    RowRole by_suffix = {name.substr(0, cut), cut == std::string::npos ? "" : name.substr(cut + 1)};
    if (row.field("run_type") == "aggregate" && !row.field("run_name").empty()) {
      return {row.field("run_name"),
              row.field("aggregate_name").empty() ? by_suffix.aggregate : row.field("aggregate_name")};
    }
    if (row.field("run_type") == "aggregate") return by_suffix;
    const bool is_aggregate = row.field("run_type").empty() && is_aggregate_suffix(by_suffix, row);
    open_set_ = is_aggregate ? set_of(by_suffix, row) : "";
    return is_aggregate ? by_suffix : RowRole{name, ""};
  }

 private:
  /// The aggregates of one benchmark follow each other and share their `iterations`.
  static std::string set_of(const RowRole& role, const BenchmarkRow& row) {
    return role.benchmark + "\n" + row.field("iterations");
  }

  bool is_aggregate_suffix(const RowRole& role, const BenchmarkRow& row) {
    const std::string& suffix = role.aggregate;
    if (suffix == "stddev" || suffix == "BigO" || suffix == "RMS") return true;
    if (suffix == "mean" || suffix == "median" || suffix == "cv") {
      return row_counts_[role.benchmark] > 1 || row_counts_[role.benchmark + "_stddev"] > 0;
    }
    // A statistic that the user defined, such as "max".
    return !suffix.empty() && open_set_ == set_of(role, row) && row_counts_[row.field("name")] == 1;
  }

  std::map<std::string, int> row_counts_;
  std::string open_set_;
};

/// Orders the benchmarks that share a name.
using Registration = std::pair<double, double>;

/// Nothing stops a program from registering two benchmarks under one name. Newer JSON numbers them; elsewhere a
/// benchmark's rows show where they start again.
class RegistrationFinder {
 public:
  /// Call it for the rows in order.
  Registration registration_of(const BenchmarkRow& row, const RowRole& role) {
    if (const double family = count_of(row, "family_index"); family >= 0) {
      return {family, count_of(row, "per_family_instance_index")};
    }
    Seen& seen = seen_[{role.benchmark, row.table}];
    if (starts_again(row, role, seen)) seen = {.number = seen.number + 1};
    if (role.aggregate.empty()) {
      seen.repetitions.insert(count_of(row, "repetition_index"));
      seen.iterations = count_of(row, "iterations");
    } else {
      seen.aggregates.insert(role.aggregate);
    }
    return {-1, seen.number};
  }

 private:
  struct Seen {
    int number = 0;
    double iterations = -1;
    std::set<double> repetitions;
    std::set<std::string> aggregates;
  };

  /// -1 if the row has none.
  static double count_of(const BenchmarkRow& row, const std::string& key) {
    const double count = parse_real(row.field(key)).value_or(-1);
    return std::isfinite(count) ? count : -1;
  }

  static bool starts_again(const BenchmarkRow& row, const RowRole& role, const Seen& seen) {
    if (!role.aggregate.empty()) return seen.aggregates.contains(role.aggregate);
    const double repetition = count_of(row, "repetition_index");
    // Repetitions share their iteration count, and even separate runs of one benchmark come to much the same.
    const double iterations = count_of(row, "iterations");
    const double fewer = std::min(iterations, seen.iterations);
    return !seen.aggregates.empty() || (repetition >= 0 && seen.repetitions.contains(repetition)) ||
           (fewer > 0 && std::max(iterations, seen.iterations) > 3 * fewer);
  }

  std::map<std::pair<std::string, int>, Seen> seen_;
};

/// Google Benchmark's own further columns are counters, which may vary; but people give its titles to their own tables.
RowConditions::Cells conditions_in(const BenchmarkRow& row) {
  RowConditions::Cells cells;
  if (row.fields.contains("family_index")) return cells;
  const bool is_genuine = row.fields.contains("iterations");
  for (const auto& [key, value] : row.fields) {
    if (key == "name" || key == "skipped" || key == "skip_message") continue;
    const ColumnTitle title(key);
    if (key != "run_type" && !varies_by_sample(title) && (!is_genuine || names_condition(title)))
      cells.emplace_back(key, value);
  }
  return cells;
}

/// An aggregate row has statistics in every column, so a benchmark with any is told apart by those rows alone.
void name_by_conditions(const std::vector<BenchmarkRow>& rows, std::vector<RowRole>& roles, Collector& collector) {
  std::set<std::string> aggregated;
  for (const RowRole& role : roles) {
    if (!role.aggregate.empty()) aggregated.insert(role.benchmark);
  }
  RowConditions conditions;
  std::vector<std::pair<RowRole*, RowConditions::Cells>> observed;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    // An error row has no counters.
    if (aggregated.contains(roles[i].benchmark) || !rows[i].field("error_message").empty()) continue;
    conditions.observe(roles[i].benchmark, observed.emplace_back(&roles[i], conditions_in(rows[i])).second);
  }
  for (const auto& [role, cells] : observed) role->benchmark = conditions.name_of(role->benchmark, cells, collector);
}

/// The role of each row, with the name of its case in place of the benchmark's.
std::vector<RowRole> roles_of(const std::vector<BenchmarkRow>& rows, Collector& collector) {
  RoleFinder role_finder(rows);
  RegistrationFinder registration_finder;
  std::map<std::pair<std::string, Registration>, std::vector<std::size_t>> benchmarks;
  std::vector<RowRole> roles = mapped(rows, [&](const BenchmarkRow& row) { return role_finder.role_of(row); });
  name_by_conditions(rows, roles, collector);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!roles[i].is_fit())
      benchmarks[{roles[i].benchmark, registration_finder.registration_of(rows[i], roles[i])}].push_back(i);
  }
  std::map<std::string, int> namesakes;
  for (const auto& [benchmark, members] : benchmarks) ++namesakes[benchmark.first];
  for (const auto& [benchmark, members] : benchmarks) {
    const std::string name = collector.distinct_name(benchmark.first);
    for (const std::size_t member : members)
      roles[member] = {name, roles[member].aggregate, namesakes[benchmark.first]};
    if (rows[members.front()].table != rows[members.back()].table) {
      collector.note("rows of one name under several headers were taken for samples of one case");
    }
  }
  return roles;
}

/// Nothing if the file does not show. The JSON has stated the version since 1.8.4.
std::optional<bool> divides_by_threads(const BenchmarkRow& context) {
  std::string_view version = context.field("library_version");
  if (version.empty()) return context.fields.empty() ? std::nullopt : std::optional(true);
  if (version.starts_with('v')) version.remove_prefix(1);
  const std::vector<std::string> parts = split(version, '.');
  const std::int64_t first = parse_integer(parts.front()).value_or(0);
  // A build outside a checkout calls itself 0.0.0.
  if (first == 0 || parts.size() < 2) return std::nullopt;
  return first == 1 && parse_integer(parts[1]).value_or(0) < 9;
}

void describe_benchmark(const RowRole& role, const BenchmarkRow& row, const BenchmarkRow& context,
                        Collector& collector) {
  const std::string& name = role.benchmark;
  // If one of them comes or goes, the others' numbers shift.
  collector.state_method(name, "counts of benchmarks with this name", std::to_string(role.namesakes));
  collector.state_method(name, "library builds", context.field("library_build_type"));
  collector.state_method(name, "values of cpu_scaling_enabled", context.field("cpu_scaling_enabled"));
  constexpr std::string_view threads_part = "/threads:";
  std::string threads = row.field("threads");
  if (const std::size_t at = name.rfind(threads_part); threads.empty() && at != std::string::npos) {
    threads = name.substr(at + threads_part.size());
  }
  collector.state_method(name, "thread counts", threads);
  const auto count = static_cast<double>(parse_integer(threads).value_or(1));
  if (const auto divides = divides_by_threads(context); divides.has_value() && count > 1) {
    collector.case_named(name).metrics[time_divisor_metric] = *divides ? count : 1;
  }
}

/// Tells whether the row reports an error or a skip.
bool collect_trouble(const BenchmarkRow& row, const std::string& name, Collector& collector) {
  const std::string& error = row.field("error_message");
  // The CSV has no column for a skip: it gives the message and denies the error.
  const bool denies_error = to_lower(row.field("error_occurred")) == "false";
  if (row.is_true("error_occurred") || (!error.empty() && !denies_error)) {
    collector.set_status(name, CaseStatus::failed, error.empty() ? "an error without a message" : error);
  } else if (row.is_true("skipped") || !error.empty()) {
    collector.set_status(name, CaseStatus::untimed, "skipped: " + row.field("skip_message") + error);
  } else {
    return false;
  }
  return true;
}

WrittenTime time_of(const BenchmarkRow& row) { return {row.real_time, row.field("time_unit")}; }

void collect_summary(const std::string& name, const std::map<std::string, const BenchmarkRow*>& aggregates,
                     Collector& collector) {
  if (!collector.case_named(name).samples.empty()) return;
  for (const char* statistic : {"median", "mean"}) {
    const auto row = aggregates.find(statistic);
    if (row == aggregates.end() || !std::isfinite(row->second->real_time)) continue;
    collector.move_to(row->second->place);
    collector.add_summary(name, time_of(*row->second), statistic);
    return;
  }
  collector.set_status(name, CaseStatus::failed, "the file has neither samples nor a median or mean for it");
}

}  // namespace

const std::string& BenchmarkRow::field(const std::string& key) const {
  static const std::string none;
  const auto found = fields.find(key);
  return found == fields.end() ? none : found->second;
}

bool BenchmarkRow::is_true(const std::string& key) const { return to_lower(field(key)) == "true"; }

void collect_benchmark_rows(const std::vector<BenchmarkRow>& rows, const BenchmarkRow& context, Collector& collector) {
  const std::vector<RowRole> roles = roles_of(rows, collector);
  std::map<std::string, std::map<std::string, const BenchmarkRow*>> aggregates;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const BenchmarkRow& row = rows[i];
    const RowRole& role = roles[i];
    if (role.is_fit()) continue;
    collector.move_to(row.place);
    if (collector.case_named(role.benchmark).samples.empty()) describe_benchmark(role, row, context, collector);
    if (collect_trouble(row, role.benchmark, collector)) continue;
    if (role.aggregate.empty()) {
      collector.add_time(role.benchmark, time_of(row));
    } else {
      aggregates[role.benchmark][role.aggregate] = &row;
    }
  }
  for (const auto& [name, statistics] : aggregates) collect_summary(name, statistics, collector);
}

}  // namespace stencilbench::inline results
