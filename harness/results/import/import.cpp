#include "results/import.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>

#include "results/import/formats.hpp"
#include "results/stated_conditions.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

constexpr std::size_t largest_import_bytes = 100'000'000;

template <class Content>
struct ImportFormat {
  const char* name;
  bool (*read)(const Content&, Collector&);
};

constexpr std::array<ImportFormat<JsonValue>, 4> json_formats = {{{"pytest-benchmark", read_pytest_benchmark},
                                                                  {"nvbench", read_nvbench},
                                                                  {"google-benchmark", read_google_benchmark_json},
                                                                  {"bencher", read_bencher}}};
constexpr std::array<ImportFormat<Table>, 2> csv_formats = {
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

std::string load_import_text(const std::filesystem::path& file, Collector& collector) {
  std::string text = read_text_file(file, largest_import_bytes);
  if (trim(text).empty()) collector.refuse("the file is empty");
  if (text.starts_with("SQLite format 3")) collector.refuse("this is a database; use `merge` or `baseline import`");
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
  const std::size_t json_start = text.find("\n{\n");
  if (json_start != std::string::npos && !starts_like_json(text)) blank(0, json_start);
  return text;
}

template <class Content, std::size_t Count>
Import read_first_format(const std::array<ImportFormat<Content>, Count>& formats, const Content& content,
                         Collector&& collector, std::string_view otherwise) {
  for (const auto& [name, read] : formats) {
    if (read(content, collector)) return std::move(collector).finish(name);
  }
  collector.refuse(otherwise);
}

/// Adds what was stated at an earlier import of the same file, and is not stated anew. A map is replaced whole.
void keep_statements(const Run& stored, Run& run) {
  const bool mapped_anew = std::any_of(run.cases.begin(), run.cases.end(), [](const CaseResult& result) {
    return result.details.contains(stands_for_detail);
  });
  for (std::size_t i = 0; i < std::min(stored.cases.size(), run.cases.size()); ++i) {
    std::map<std::string, std::string> earlier = stored.cases[i].details;
    if (mapped_anew) earlier.erase(stands_for_detail);
    run.cases[i].details.merge(earlier);
  }
}

/// The unit that the user gave for the run's times, or "".
std::string given_unit_of(const Run& run) {
  for (const CaseResult& result : run.cases) {
    if (const auto unit = result.details.find(given_unit_detail); unit != result.details.end()) return unit->second;
  }
  return "";
}

}  // namespace

Import read_import(const std::filesystem::path& file, const std::string& unit) {
  if (!unit.empty()) require_choice("unit", unit, {"s", "ms", "us", "ns"});
  Collector collector(file, unit);
  const std::string text = without_wrapping(load_import_text(file, collector));
  if (starts_like_json(text)) {
    const JsonValue root = JsonValue::parse(text, collector);
    return read_first_format(json_formats, root, std::move(collector),
                             "this JSON holds no results of Google Benchmark, pytest-benchmark, nvbench or Bencher");
  }
  const Table table = parse_table(text, collector);
  return read_first_format(csv_formats, table, std::move(collector),
                           "found no columns of names and times; give the file a header such as 'name,time_ms'");
}

AddedRun store_import(Store& store, const Import& imported, bool replace) {
  const AddedRun added = store.add_run(imported.run);
  if (added.is_new) return added;
  const Run stored = store.load_run(added.id);
  Run run = imported.run;
  keep_statements(stored, run);
  const std::string stored_unit = given_unit_of(stored);
  const std::string unit = given_unit_of(run);
  if (unit != stored_unit && !replace) {
    fail("{}: already imported as run {}, with --unit {}; pass --replace to change its times to {}",
         imported.file.string(), added.id, printable(stored_unit), unit);
  }
  const std::string statements = statements_in(stored);
  const bool restated = statements_in(run) != statements;
  if (restated && !replace) {
    fail("{}: already imported as run {}, with {:.400}; pass --replace to change that", imported.file.string(),
         added.id, statements.empty() ? "no grid, levels, device or mapped name" : statements);
  }
  if (unit != stored_unit || restated) store.save_cases(added.id, run.cases);
  return added;
}

}  // namespace stencilbench
