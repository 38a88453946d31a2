// Reads Google Benchmark's JSON and CSV, and the keys that `export` adds to their rows.

#include <algorithm>
#include <cmath>
#include <limits>

#include "results/case_facts.hpp"
#include "results/gpu_figures.hpp"
#include "results/import/benchmark_rows.hpp"
#include "results/import/formats.hpp"
#include "results/import/json.hpp"
#include "results/import/table.hpp"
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

/// Collects the rows of our own export with their process, round, status and configuration. `about_run` has the
/// date, commit, compiler and machine.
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
    } else if (status == CaseStatus::untimed &&
               (row.field("message") == too_short_message || row.field("message") == never_called_message)) {
      collector.set_negligible(name, row.field("message"));
    } else {
      collector.set_status(name, *status, row.field("message"));
    }
  }
}

BenchmarkRow row_of_object(const JsonValue& object, std::string place) {
  BenchmarkRow row{std::move(place), {}, object["real_time"].number()};
  for (const JsonValue& member : object.children()) {
    row.fields[member.key()] = member.is_object() ? member.json() : member.text();
  }
  return row;
}

void append_rows(std::vector<BenchmarkRow>& rows, const JsonValue& list) {
  int number = 0;
  for (const JsonValue& object : list.children()) {
    rows.push_back(row_of_object(object, fmt::format("row {} of \"{}\"", ++number, list.key())));
  }
}

void read_benchmark_context(const JsonValue& context, Collector& collector) {
  collector.set_date(context["date"].text());
  // The keys that people pass to --benchmark_context.
  for (const char* key : {"git_hash", "git_sha", "git_commit", "commit"}) {
    if (context[key].exists()) collector.run().info.commit = printable(context[key].text());
  }
  if (!context["num_cpus"].exists()) return;
  // In the words of the CSV's preamble. The clock rate is left out, as it varies from run to run.
  std::vector<std::string> hardware = {context["num_cpus"].text() + " CPUs"};
  for (const JsonValue& cache : context["caches"].children()) {
    hardware.push_back(fmt::format("L{} {} {:.0f} KiB", cache["level"].text(), cache["type"].text(),
                                   std::floor(cache["size"].number() / 1024)));
  }
  collector.set_machine(join(hardware, ", "));
}

/// What our JSON holds and our CSV does not.
void read_exported_context(const JsonValue& own, Run& run) {
  for (const JsonValue& pattern : own["selection"].children()) run.info.selection.push_back(printable(pattern.text()));
  for (const JsonValue& setting : own["settings"].children()) {
    run.info.settings[printable(setting.key())] = printable(setting.text());
  }
  for (const JsonValue& sample : own["bandwidth"].children()) {
    const double rate = sample["bytes_per_second"].number();
    const auto cache = find_named<CacheState>(sample["cache"].text());
    if (!cache || !std::isfinite(rate) || rate <= 0) continue;
    run.bandwidth.push_back({printable(sample["kernel"].text()),
                             static_cast<int>(parse_integer(sample["threads"].text()).value_or(0)), *cache, rate});
  }
}

/// The column's title as Google Benchmark spells it.
std::string column_key(std::string_view title) { return replace_all(to_lower(title), " ", "_"); }

std::optional<std::size_t> find_column(const TableRow& header, std::string_view key) {
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    if (column_key(header.cells[column]) == key) return column;
  }
  return std::nullopt;
}

bool is_benchmark_header(const TableRow& row) {
  return find_column(row, "name") && find_column(row, "real_time") && find_column(row, "time_unit");
}

bool is_export_header(const TableRow& row) {
  return find_column(row, "machine_fingerprint") && find_column(row, "process");
}

/// A row of results has a number, or else says that it is an error, a skip or a case without a time.
bool is_result_cell(const std::string& cell) {
  const std::string word = to_lower(cell);
  return looks_like_time(cell) || word == "true" || word == "false" || find_named<CaseStatus>(word);
}

/// A spreadsheet's sums. A benchmark of that name would have a unit, or a word on why it has no time.
bool is_total_row(const TableRow& row) {
  const std::string name = to_lower(row.cells.front());
  return (name == "total" || name == "sum") &&
         std::all_of(row.cells.begin() + 1, row.cells.end(),
                     [](const auto& cell) { return cell.empty() || looks_like_time(cell); });
}

/// The lines above the header: the date, "Run on (8 X 4400 MHz CPU s)", and a line such as "L2 Unified 256 KiB (x4)"
/// for each cache.
void read_preamble(std::span<const TableRow> preamble, Collector& collector) {
  constexpr std::string_view run_on = "Run on (";
  std::vector<std::string> hardware;
  for (const TableRow& row : preamble) {
    const std::string& line = row.cells.front();
    if (line.starts_with("20") && line.find(':') != std::string::npos) collector.set_date(line);
    if (line.starts_with(run_on)) hardware = {split(line.substr(run_on.size()), ' ').front() + " CPUs"};
    const std::size_t copies = line.find(" (x");
    if (line.starts_with('L') && copies != std::string::npos) hardware.push_back(line.substr(0, copies));
  }
  collector.set_machine(join(hardware, ", "));
}

/// Appends the results among `lines`, and returns how many lines of text it left out.
std::int64_t append_csv_rows(std::vector<BenchmarkRow>& rows, const TableRow& header, std::span<const TableRow> lines,
                             char separator, Collector& collector) {
  const bool own_export = is_export_header(header);
  const TimeColumn times(lines, find_column(header, "real_time").value_or(0), separator);
  const int table = rows.empty() ? 0 : rows.back().table + 1;
  std::int64_t text_lines = 0;
  for (const TableRow& line : lines) {
    if (line.cells.size() == 1 || is_total_row(line) || std::ranges::none_of(line.cells, is_result_cell)) {
      ++text_lines;
      continue;
    }
    collector.move_to(line.place());
    refuse_wider_row(line, header, collector);
    BenchmarkRow& row = rows.emplace_back(BenchmarkRow{line.place(), {}, times.read(line, collector).value, table});
    for (std::size_t column = 0; column < line.cells.size(); ++column) {
      const std::string& cell = line.cells[column];
      // Our export puts an apostrophe before text that looks like a formula.
      row.fields[column_key(header.cells[column])] = cell.substr(own_export && cell.starts_with('\'') ? 1 : 0);
    }
  }
  return text_lines;
}

}  // namespace

bool read_google_benchmark_json(const JsonValue& root, Collector& collector) {
  if (!root["benchmarks"].is_array()) return false;
  std::vector<BenchmarkRow> rows;
  append_rows(rows, root["benchmarks"]);
  if (const JsonValue own = root["context"]["stencilbench"]; own.is_object()) {
    append_rows(rows, root["untimed"]);
    read_exported_context(own, collector.run());
    collect_exported_rows(rows, row_of_object(own, ""), collector);
  } else {
    read_benchmark_context(root["context"], collector);
    collect_benchmark_rows(rows, row_of_object(root["context"], ""), collector);
  }
  return true;
}

bool read_google_benchmark_csv(const CsvTable& table, Collector& collector) {
  const auto first = std::ranges::find_if(table.rows, is_benchmark_header);
  if (first == table.rows.end()) return false;
  std::vector<BenchmarkRow> rows;
  std::int64_t text_lines = 0;
  for (auto header = first; header != table.rows.end();) {
    const auto next = std::find_if(header + 1, table.rows.end(), is_benchmark_header);
    text_lines += append_csv_rows(rows, *header, {header + 1, next}, table.separator, collector);
    header = next;
  }
  if (text_lines > 0) collector.note(fmt::format("left out {} of text among the results", counted(text_lines, "line")));
  if (is_export_header(*first) && !rows.empty()) {
    collect_exported_rows(rows, rows.front(), collector);
  } else {
    read_preamble({table.rows.begin(), first}, collector);
    collect_benchmark_rows(rows, {}, collector);
  }
  return true;
}

}  // namespace stencilbench::inline results
