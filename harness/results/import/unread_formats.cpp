#include "results/import/unread_formats.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <vector>

#include "results/import/column_title.hpp"
#include "results/import/time_column.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

using namespace std::string_view_literals;

/// A format that has both marks.
struct UnreadFormat {
  std::string_view mark;
  std::string_view other_mark;
  std::string_view what;
};

constexpr std::string_view nsys_advice =
    "a report of Nsight Systems that is not CSV; write one with `nsys stats -r cuda_gpu_kern_sum -f csv REPORT`";
constexpr std::string_view ncu_advice =
    "a report of Nsight Compute that is not CSV; run `ncu --csv`, or `ncu --csv --import REPORT`";
constexpr std::string_view rocprof_advice =
    "output of rocprofv3 that is not CSV; profile with `--kernel-trace --output-format csv`";
constexpr std::string_view netcdf_advice =
    "NetCDF or HDF5, which holds no times; give a grid to `run --grid`, and a case file to `run --case`";

/// The first mark starts the file.
constexpr std::array<UnreadFormat, 18> binary_formats = {{
    {"SQLite format 3", "CUPTI_ACTIVITY", nsys_advice},
    {"SQLite format 3", "StringIds", nsys_advice},
    {"SQLite format 3", "rocpd_", rocprof_advice},
    {"SQLite format 3", "", "a database; if it is stencilbench's, use `merge` or `baseline import`"},
    {"NVIDIA Tegra Profiler Report", "", nsys_advice},
    {"NVR\0"sv, "", ncu_advice},
    {"CDF\1", "", netcdf_advice},
    {"CDF\2", "", netcdf_advice},
    {"CDF\5", "", netcdf_advice},
    {"\x89HDF", "", netcdf_advice},
    {"\x1F\x8B", "", "compressed with gzip, and not a text file; unpack it"},
    {"\xFD"
     "7zXZ",
     "", "compressed with xz, and not a text file; unpack it"},
    {"\x28\xB5\x2F\xFD", "", "compressed with zstd, and not a text file; unpack it"},
    {"PK\3\4", "", "a ZIP archive or a spreadsheet, and not a text file; unpack it, or save it as CSV"},
    {"\xD0\xCF\x11\xE0", "", "a spreadsheet, and not a text file; save it as CSV"},
    {"\x7F"
     "ELF",
     "", "a program, and not a text file; import the results that it writes"},
    {"\x89PNG", "", "an image, and not a text file"},
    {"%PDF-", "", "a PDF document, and not a text file"},
}};

constexpr std::array<UnreadFormat, 18> text_formats = {{
    {"\"traceEvents\"", "", "a timeline in Chrome's format; import the profiler's CSV of kernels"},
    {"\"rocprofiler-sdk-tool\"", "", rocprof_advice},
    {"ROCPROFV3 SUMMARY", "", rocprof_advice},
    {"\"serialbox_version\"", "", "Serialbox data, which holds fields and no times; see docs/cases.md"},
    {"\"Total Time", "\"Instances\":", nsys_advice},
    {"  Total Time", " Instances ", nsys_advice},
    {"SKIPPED: ", ".sqlite does not contain", "the output of `nsys stats` for a report without kernels"},
    {"==PROF==", "Section: ", ncu_advice},
    {"Section: GPU Speed Of Light", "", ncu_advice},
    {"==PROF==", "",
     "the output of Nsight Compute, without a table; run `ncu --csv`, and see that it profiles a kernel"},
    {"Profiling result:", "GPU activities:", "nvprof's table for the terminal; run `nvprof --csv`"},
    {"  Time  ", " CPU   Iterations", "Google Benchmark's table for the terminal; run with --benchmark_out=FILE.json"},
    {"Name (time in ", "Rounds", "pytest-benchmark's table for the terminal; run with --benchmark-json=FILE"},
    {"# calls", "t_average", "ICON's timer report, but with no whole row under its header; is the log cut off?"},
    {"# calls", "t_avg", "ICON's timer report, but with no whole row under its header; is the log cut off?"},
    {"Timer report: Total", "",
     "a log of ICON without the timer report, which a run with ltimer = .TRUE. prints at its end"},
    {"master_control", "",
     "a log of ICON without the timer report, which a run with ltimer = .TRUE. prints at its end"},
    {"KernelName,", "gpu-id",
     "rocprof's list of dispatches without their times; profile with --stats or --timestamp on"},
}};

std::string seems_to_be(std::string_view what) { return fmt::format("this seems to be {}", what); }

std::string first_few(std::vector<std::string> names) {
  constexpr std::size_t most_shown = 8;
  const bool has_more = names.size() > most_shown;
  if (has_more) names.resize(most_shown);
  for (std::string& name : names) name = fmt::format("'{}'", printable(name.substr(0, 40)));
  return join(names, ", ") + (has_more ? " and more" : "");
}

}  // namespace

std::string describe_binary_file(const std::filesystem::path& file) {
  // What is read from a pipe would be lost.
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(file, unknown)) return "";
  std::string start(65536, '\0');
  start.resize(std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  for (const UnreadFormat& format : binary_formats) {
    if (start.starts_with(format.mark) && start.find(format.other_mark) != std::string::npos)
      return seems_to_be(format.what);
  }
  if (start.find('\0') == std::string::npos) return "";
  if (file.extension() == ".nsys-rep" || file.extension() == ".qdrep") return seems_to_be(nsys_advice);
  if (file.extension() == ".pftrace") return seems_to_be(rocprof_advice);
  return file.extension() == ".ncu-rep" ? seems_to_be(ncu_advice) : "";
}

std::string describe_unread_text(std::string_view text) {
  // A tool announces itself at the start, and prints its report at the end.
  constexpr std::size_t reach = 1'000'000;
  const auto has = [&](std::string_view mark) {
    return text.substr(0, reach).find(mark) != std::string_view::npos ||
           text.find(mark, text.size() - std::min(text.size(), reach)) != std::string_view::npos;
  };
  for (const UnreadFormat& format : text_formats) {
    if (has(format.mark) && has(format.other_mark)) return seems_to_be(format.what);
  }
  const std::string start = to_lower(trim(text.substr(0, 100)));
  if (start.starts_with("version https://git-lfs")) return seems_to_be("a pointer of Git LFS; run `git lfs pull`");
  const bool is_markup = start.starts_with("<?xml") || start.starts_with("<!doctype") || start.starts_with("<html");
  return is_markup ? seems_to_be("HTML or XML; import the JSON or CSV that it was made from") : "";
}

std::string describe_unread_json(const JsonValue& root) {
  constexpr std::string_view cause =
      "this JSON holds no results of Google Benchmark, pytest-benchmark, nvbench, Bencher or GT4Py, and is not of the "
      "form {\"name\": [times]}";
  std::vector<std::string> keys;
  const std::vector<JsonValue> members = root.children();
  for (const JsonValue& member : root.is_array() && !members.empty() ? members.front().children() : members) {
    if (!member.key().empty()) keys.push_back(member.key());
  }
  const std::vector<JsonValue> results = root["results"].children();
  if (!results.empty() && results.front()["command"].exists())
    return fmt::format("{}; it seems to be hyperfine's", cause);
  if (keys.empty()) return fmt::format("{}; it is {}", cause, members.empty() ? "empty" : "a list without names");
  return fmt::format("{}; it is {} with the keys {}", cause, root.is_array() ? "a list of objects" : "an object",
                     first_few(keys));
}

std::string describe_unread_table(const CsvTable& table) {
  const std::span<const TableRow> top = table.rows_from(0).first(std::min(table.rows.size(), header_search_rows));
  const auto has_figure = [](const TableRow& row) {
    return row.cells.size() > 1 && std::any_of(row.cells.begin(), row.cells.end(), looks_like_time);
  };
  const auto is_wide = [](const TableRow& row) { return row.cells.size() > 1; };
  const auto first = std::find_if(top.begin(), top.end(), has_figure);
  const auto header = std::find_if(std::make_reverse_iterator(first), top.rend(), is_wide);
  if (first == top.end()) {
    return fmt::format(
        "found no columns of names and times: this seems to be text without a table of results, which starts {}; "
        "docs/importing.md lists the formats",
        first_few({top.empty() ? "" : join(top.front().cells, ",")}));
  }
  if (header == top.rend()) return "found no columns of names and times; give the file a header such as 'name,time_ms'";
  const std::vector<ColumnTitle> titles = titles_of(*header);
  const bool has_name = std::any_of(titles.begin(), titles.end(), name_fit);
  return fmt::format(
      "{}: found no column of {}: this seems to be a table of {}. A percentage, a deviation, a count or a date is no "
      "time; the header should be like 'name,time_ms'",
      header->place(), has_name ? "times" : "names beside a column of times", first_few(header->cells));
}

}  // namespace stencilbench::inline results
