// The keys that `export` adds to Google Benchmark's rows.

#include <cmath>
#include <limits>

#include "results/case_facts.hpp"
#include "results/gpu_figures.hpp"
#include "results/import/benchmark_rows.hpp"
#include "results/import/json.hpp"
#include "results/precision_facts.hpp"
#include "results/shard.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

template <class Integer>
Integer count_in(const BenchmarkRow& row, const std::string& key, const Collector& collector) {
  // As a real number, since a spreadsheet or pandas may have made 80.0 or 5E+07 of it.
  const double value = row.field(key).empty() ? 0 : parse_real(row.field(key)).value_or(-1);
  if (!(value >= 0 && value < static_cast<double>(std::numeric_limits<Integer>::max()))) {
    collector.refuse(fmt::format("'{}' is not a valid {}", row.field(key), key));
  }
  return static_cast<Integer>(value);
}

/// The further axes are those that the name has after the fixed ones.
std::map<std::string, std::string> axes_in_name(const std::string& name, const CaseConfig& config) {
  std::map<std::string, std::string> axes;
  const std::string fixed = case_name(config) + "/";
  if (!name.starts_with(fixed)) return axes;
  for (const std::string& axis : split(name.substr(fixed.size()), '/')) {
    const std::size_t equals = axis.find('=');
    if (equals != std::string::npos) axes[axis.substr(0, equals)] = axis.substr(equals + 1);
  }
  return axes;
}

/// The members of the JSON object that the field holds as text.
std::vector<JsonValue> members_in(const BenchmarkRow& row, const std::string& key, const Collector& collector) {
  return row.field(key).empty() ? std::vector<JsonValue>() : JsonValue::parse(row.field(key), collector).children();
}

void read_metric(CaseResult& result, const std::string& key, double value) {
  if (std::isfinite(value)) result.metrics[printable(key)] = value;
}

void read_figures(CaseResult& result, const BenchmarkRow& row, const Collector& collector) {
  for (const char* name : figure::all) {
    if (const auto value = parse_real(row.field(name))) read_metric(result, name, *value);
  }
  for (const char* key : {"kernels", "kernel_figures"}) {
    for (const JsonValue& kernel : members_in(row, key, collector)) {
      for (const char* name : figure::all) {
        read_metric(result, fmt::format("{}/{}", name, kernel.key()), kernel[name].number());
      }
    }
  }
}

/// What another tool's file and the user said about a case that was itself imported.
void read_stated_facts(CaseResult& result, const BenchmarkRow& row, const Collector& collector) {
  for (const JsonValue& stated : members_in(row, "stated", collector)) {
    if (stated.json().starts_with('"')) {
      result.details[DetailKey(printable(stated.key()))] = printable(stated.text());
    } else {
      read_metric(result, stated.key(), stated.number());
    }
  }
}

void describe_case(CaseResult& result, const BenchmarkRow& row, Collector& collector) {
  const auto text = [&](const char* key) { return printable(row.field(key)); };
  const auto implementation = find_named<ImplementationKind>(to_lower(row.field("implementation")));
  const auto cache = find_named<CacheState>(to_lower(row.field("cache")));
  if (!implementation || !cache)
    return collector.note("of rows without a known implementation and cache state, only the times were read");
  CaseConfig config = {.stencil = text("stencil"),
                       .variant = text("variant"),
                       .implementation = *implementation,
                       .backend = text("backend"),
                       .grid = text("grid"),
                       .levels = count_in<int>(row, "levels", collector),
                       .fusion = find_named<Fusion>(to_lower(row.field("fusion"))),
                       .chiplets = count_in<int>(row, "chiplets", collector),
                       .threads = count_in<int>(row, "threads", collector),
                       .cache = *cache};
  config.axes = axes_in_name(result.name, config);
  result.config = std::move(config);
  result.reference_name = text("reference_name");
  result.compulsory_bytes = count_in<std::int64_t>(row, "compulsory_bytes", collector);
  for (const char* key : fact::exported_metrics) {
    if (const auto value = parse_real(row.field(key))) result.metrics[key] = *value;
  }
  for (const auto& [key, value] : row.fields) {
    if (is_precision_metric(key)) read_metric(result, key, parse_real(value).value_or(std::nan("")));
  }
  // An unpaired share follows from the run's own bandwidth samples.
  if (!result.metrics.contains(fact::probe_rate)) result.metrics.erase(fact::bandwidth_fraction);
  for (const DetailKey& key : fact::exported_details) {
    if (!row.field(key.name).empty()) result.details[key] = printable(row.field(key.name));
  }
}

void describe_run(const BenchmarkRow& row, Collector& collector) {
  collector.set_date(row.field("date"));
  RunInfo& info = collector.run().info;
  collector.mark_as_export(row.field("uuid"));
  info.finished = row.field("finished").empty() || row.is_true("finished");
  info.commit = printable(row.field("commit"));
  info.dirty = row.is_true("dirty");
  info.compiler = printable(row.field("compiler"));
  info.harness_version = printable(row.field("harness_version"));
  // As schema.cpp marks that version's stored runs. Its CSV did not state the version.
  if (info.harness_version == "0.1.0" || !row.fields.contains("harness_version"))
    info.settings[run_setting::timing_method] = "without write-backs";
  info.runtime_digest = printable(row.field("runtime_digest"));
  info.machine = {printable(row.field("machine_fingerprint")), printable(row.field("machine_description"))};
}

}  // namespace

void collect_exported_rows(const std::vector<BenchmarkRow>& rows, const BenchmarkRow& about_run, Collector& collector) {
  describe_run(about_run, collector);
  for (const BenchmarkRow& row : rows) {
    // Other tools may have added aggregates.
    if (row.field("run_type") == "aggregate") continue;
    collector.move_to(row.place);
    const std::string& name = row.field("name");
    if (row.field("uuid") != rows.front().field("uuid")) {
      collector.refuse("here starts the export of another run; import each from a file of its own");
    }
    CaseResult& result = collector.case_named(name);
    if (!result.config && !row.field("stencil").empty()) describe_case(result, row, collector);
    if (result.samples.empty()) read_figures(result, row, collector);
    if (result.samples.empty() && !result.config) read_stated_facts(result, row, collector);
    const std::optional<CaseStatus> status =
        row.field("status").empty() ? CaseStatus::timed : find_named<CaseStatus>(to_lower(row.field("status")));
    if (!status) collector.refuse(fmt::format("unknown status '{}'", row.field("status")));
    if (status == CaseStatus::timed) {
      collector.add_time(name, {row.real_time, row.field("time_unit")}, count_in<int>(row, "process", collector),
                         count_in<int>(row, "round", collector));
    } else {
      collector.set_status(name, *status, row.field("message"));
    }
  }
}

}  // namespace stencilbench::inline results
