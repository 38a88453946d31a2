#include "results/import.hpp"

#include <algorithm>
#include <utility>

#include "results/import/formats.hpp"
#include "results/stated_conditions.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

/// Logs and profiles are read line by line. All else is parsed whole, which takes many times its size in memory.
constexpr std::size_t largest_log_bytes = 1'000'000'000;
constexpr std::size_t largest_parsed_bytes = 100'000'000;

bool starts_like_json(std::string_view text) {
  text = trim(text);
  // The title of a CSV file may be in brackets, too.
  return text.starts_with('{') || (text.starts_with('[') && trim(text.substr(1)).find_first_of("{[]\"") == 0);
}

/// Blanks what pasting adds: a Markdown fence, and a program's output before JSON. Line numbers stay.
std::string without_wrapping(std::string text) {
  const auto blank = [&](std::size_t from, std::size_t to) {
    for (std::size_t i = from; i < std::min(to, text.size()); ++i) text[i] = text[i] == '\n' ? '\n' : ' ';
  };
  if (text.starts_with("```")) {
    blank(0, text.find('\n'));
    blank(text.rfind("\n```"), text.size());
  }
  const std::size_t json_start = std::min(text.find("\n{\n"), text.find("\n{\""));
  if (json_start != std::string::npos && !starts_like_json(text)) blank(0, json_start);
  return text;
}

/// These two are found among other output.
const char* read_log(std::string_view text, Launches launches, Collector& collector) {
  const char* profiler = read_profile(text, launches, collector);
  if (profiler == nullptr) return read_icon_timers(text, collector) ? "icon" : nullptr;
  if (text.find("# calls") != std::string_view::npos && text.find("t_av") != std::string_view::npos) {
    collector.note("read the profiler's table, and not ICON's timer report in the same file");
  }
  return profiler;
}

const char* read_json(const JsonValue& root, Collector& collector) {
  if (read_pytest_benchmark(root, collector)) return "pytest-benchmark";
  if (read_nvbench(root, collector)) return "nvbench";
  if (read_google_benchmark_json(root, collector)) return "google-benchmark";
  if (read_gt4py_metrics(root, collector)) return "gt4py";
  if (read_bencher(root, collector)) return "bencher";
  if (read_plain_json(root, collector)) return "json";
  collector.refuse(
      "this JSON holds no results of Google Benchmark, pytest-benchmark, nvbench, Bencher or GT4Py, and is not of the "
      "form {\"name\": [times]}");
}

const char* read_csv(const CsvTable& table, Collector& collector) {
  if (read_google_benchmark_csv(table, collector)) return "google-benchmark";
  if (read_plain_csv(table, collector)) return "csv";
  collector.refuse(
      "found no columns of names and times, as under the header 'name,time_ms' (a percentage, deviation, count or date "
      "is no time), no profiler's CSV, and no whole row of ICON's timer report; docs/database.md lists the formats");
}

const char* read_document(std::string text, Collector& collector) {
  if (text.size() > largest_parsed_bytes) {
    collector.refuse(fmt::format("larger than the limit of {} for a file that has no profile or timer report of ICON",
                                 format_bytes(largest_parsed_bytes)));
  }
  if (const std::size_t at = text.find('\0'); at != std::string::npos) {
    collector.move_to(fmt::format("line {}", std::count(text.data(), &text[at], '\n') + 1));
    collector.refuse(
        "a zero byte, so this is not a text file in UTF-8; unpack it, or pass --encoding such as UTF-16LE");
  }
  text = without_wrapping(std::move(text));
  return starts_like_json(text) ? read_json(JsonValue::parse(text, collector), collector)
                                : read_csv(parse_table(text, collector), collector);
}

}  // namespace

Import read_import(const std::filesystem::path& file, const ImportOptions& options) {
  if (!options.unit.empty()) require_choice("unit", options.unit, {"s", "ms", "us", "ns"});
  Collector collector(file, options.unit);
  std::string text = read_text_file(file, largest_log_bytes, options.encoding);
  if (trim(text).empty()) collector.refuse("the file is empty");
  const char* format = read_log(text, options.launches, collector);
  if (format == nullptr) format = read_document(std::move(text), collector);
  Import imported = std::move(collector).finish(format);
  // An export of an import has them already, and they are made anew when the run is stored.
  remove_sums(imported.run);
  return imported;
}

}  // namespace stencilbench::inline results
