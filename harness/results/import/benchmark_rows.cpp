#include "results/import/benchmark_rows.hpp"

#include <cmath>

#include "support/text.hpp"

namespace stencilbench {
namespace {

struct RowRole {
  std::string benchmark;
  /// Such as "mean" or "BigO"; empty for a sample.
  std::string aggregate;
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

void collect_benchmark_rows(const std::vector<BenchmarkRow>& rows, Collector& collector) {
  RoleFinder roles(rows);
  std::map<std::string, std::map<std::string, const BenchmarkRow*>> aggregates;
  for (const BenchmarkRow& row : rows) {
    collector.move_to(row.place);
    const RowRole role = roles.role_of(row);
    // A complexity fit belongs to a whole family, not to a case.
    if (role.aggregate == "BigO" || role.aggregate == "RMS") continue;
    collector.case_named(role.benchmark);
    if (collect_trouble(row, role.benchmark, collector)) continue;
    if (role.aggregate.empty()) {
      collector.add_time(role.benchmark, time_of(row));
    } else {
      aggregates[role.benchmark][role.aggregate] = &row;
    }
  }
  for (const auto& [name, statistics] : aggregates) collect_summary(name, statistics, collector);
}

}  // namespace stencilbench
