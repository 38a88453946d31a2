#include "results/import.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "results/import/formats.hpp"
#include "results/import/unread_formats.hpp"
#include "results/stated_conditions.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

/// Logs and profiles are read line by line. All else is parsed whole, which takes many times its size in memory.
constexpr std::size_t largest_log_bytes = 1'000'000'000;
constexpr std::size_t largest_parsed_bytes = 100'000'000;

template <class Content>
struct ImportFormat {
  const char* name;
  bool (*read)(const Content&, Collector&);
};

constexpr std::array<ImportFormat<JsonValue>, 6> json_formats = {{{"pytest-benchmark", read_pytest_benchmark},
                                                                  {"nvbench", read_nvbench},
                                                                  {"google-benchmark", read_google_benchmark_json},
                                                                  {"gt4py", read_gt4py_metrics},
                                                                  {"bencher", read_bencher},
                                                                  {"json", read_plain_json}}};
constexpr std::array<ImportFormat<CsvTable>, 2> csv_formats = {
    {{"google-benchmark", read_google_benchmark_csv}, {"csv", read_plain_csv}}};

/// Nothing if the text is not in that encoding.
std::optional<std::string> as_utf8(std::string text, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string converted(3 * text.size(), '\0');
  char* from = text.data();
  char* to = converted.data();
  std::size_t from_left = text.size();
  std::size_t to_left = converted.size();
  iconv(converter, &from, &from_left, &to, &to_left);
  iconv_close(converter);
  converted.resize(converted.size() - to_left);
  return from_left == 0 ? std::optional(std::move(converted)) : std::nullopt;
}

std::string decoded_text(std::string text, Collector& collector) {
  if (text.size() > largest_parsed_bytes) {
    collector.refuse(fmt::format("larger than the limit of {} for a file that has no profile or timer report of ICON",
                                 format_bytes(largest_parsed_bytes)));
  }
  if (text.find('\0') != std::string::npos) collector.refuse("not a text file; unpack it, or save it as CSV in UTF-8");
  if (as_utf8(text, "UTF-8")) return text;
  // What Excel writes as "CSV" in western Europe and the Americas.
  std::optional<std::string> converted = as_utf8(std::move(text), "WINDOWS-1252");
  if (!converted) collector.refuse("unknown text encoding; save the file as UTF-8");
  collector.note("the file is not UTF-8, and was read as Windows-1252");
  return std::move(*converted);
}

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

/// The name of the first format that reads the content, or null.
template <class Content, std::size_t Count>
const char* read_first_format(const std::array<ImportFormat<Content>, Count>& formats, const Content& content,
                              Collector& collector) {
  for (const auto& [name, read] : formats) {
    if (read(content, collector)) return name;
  }
  return nullptr;
}

/// These two are found among other output, which may hold any bytes.
const char* read_log(std::string_view text, Launches launches, Collector& collector) {
  const char* profiler = read_profile(text, launches, collector);
  if (profiler == nullptr) return read_icon_timers(text, collector) ? "icon" : nullptr;
  if (text.find("# calls") != std::string_view::npos && text.find("t_av") != std::string_view::npos) {
    collector.note("read the profiler's table, and not ICON's timer report in the same file");
  }
  return profiler;
}

const char* read_document(const std::string& text, Collector& collector) {
  if (starts_like_json(text)) {
    const JsonValue root = JsonValue::parse(text, collector);
    const char* format = read_first_format(json_formats, root, collector);
    if (format == nullptr) collector.refuse(describe_unread_json(root));
    return format;
  }
  const CsvTable table = parse_table(text, collector);
  const char* format = read_first_format(csv_formats, table, collector);
  if (format == nullptr) collector.refuse(describe_unread_table(table));
  return format;
}

}  // namespace

Import read_import(const std::filesystem::path& file, const std::string& unit, Launches launches) {
  if (!unit.empty()) require_choice("unit", unit, {"s", "ms", "us", "ns"});
  Collector collector(file, unit);
  if (const std::string what = describe_binary_file(file); !what.empty()) collector.refuse(what);
  std::string text = read_text_file(file, largest_log_bytes);
  if (trim(text).empty()) collector.refuse("the file is empty");
  const char* format = read_log(text, launches, collector);
  if (format == nullptr) {
    const std::string what = describe_unread_text(text);
    try {
      format = read_document(without_wrapping(decoded_text(std::move(text), collector)), collector);
    } catch (const UserError&) {
      // The reader's own complaint would mislead about a file that is no table at all.
      if (what.empty()) throw;
      collector.move_to("");
      collector.refuse(what);
    }
  }
  Import imported = std::move(collector).finish(format);
  // An export of an import has them already, and they are made anew when the run is stored.
  remove_sums(imported.run);
  return imported;
}

}  // namespace stencilbench::inline results
