#include "results/import/profile_tables.hpp"

#include <strings.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "results/import/lines.hpp"
#include "results/import/table.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

using namespace std::string_view_literals;

/// A header's titles without case, blanks and punctuation, in which versions differ, and with their units set apart:
/// "Total Time (ns)" is "totaltime" in "ns", and "AverageNs" is "average" in "ns".
class ProfileTitles {
 public:
  using Stems = std::initializer_list<std::string_view>;

  explicit ProfileTitles(const TableRow& header) {
    for (const std::string& cell : header.cells) {
      const std::string title = to_lower(plain_typography(cell));
      const std::size_t open = std::min(title.find_first_of("(["), title.size());
      std::string stem = title.substr(0, open);
      std::erase_if(stem, [](unsigned char letter) { return std::isalnum(letter) == 0; });
      std::string unit(trim(title.substr(std::min(open + 1, title.size()), title.find_first_of(")]") - open - 1)));
      if (title.find('%') != std::string::npos) stem += '%';
      for (const std::string_view timed : {"totalduration", "duration", "average", "median", "begin", "end"}) {
        if (!stem.starts_with(timed) || !units_per_second(stem.substr(timed.size()))) continue;
        unit = stem.substr(timed.size());
        stem = timed;
      }
      stems_.push_back(std::move(stem));
      units_.push_back(std::move(unit));
    }
  }

  /// The column of the first of these that is there.
  std::optional<std::size_t> find(Stems wanted) const {
    const std::vector<std::size_t> found = all(wanted);
    return found.empty() ? std::nullopt : std::optional(found.front());
  }

  std::vector<std::size_t> all(Stems wanted) const {
    std::vector<std::size_t> columns;
    for (const std::string_view stem : wanted) {
      const auto found = std::find(stems_.begin(), stems_.end(), stem);
      if (found != stems_.end()) columns.push_back(found - stems_.begin());
    }
    return columns;
  }

  std::string unit(std::optional<std::size_t> column) const { return column ? units_[*column] : ""; }

 private:
  std::vector<std::string> stems_;
  std::vector<std::string> units_;
};

bool lay_out_nsight_compute(const ProfileTitles& titles, ProfileTable& table) {
  const auto raw_duration = titles.find({"gputimedurationsum"});
  const auto value = titles.find({"metricvalue", "average"});
  table.metric_name = titles.find({"metricname"});
  if (!titles.find({"kernelname"}) || (!raw_duration && !(table.metric_name && value))) return false;
  table.tool = "nsight-compute";
  table.kind = raw_duration ? ProfileTable::Kind::durations : ProfileTable::Kind::metrics;
  table.time = raw_duration.value_or(value.value_or(0));
  table.metric_unit = titles.find({"metricunit"});
  table.compute_capability = titles.find({"cc"});
  if (raw_duration) return true;
  table.calls = titles.find({"invocations"});
  if (!titles.find({"metricvalue"})) table.statistic = "mean";
  table.repeats = titles.find({"sectionname", "metricname"});
  table.identity = titles.all({"id", "processid", "hostname", "kernelname", "gridsize", "blocksize"});
  return true;
}

bool lay_out_trace(const ProfileTitles& titles, ProfileTable& table) {
  const auto begin = titles.find({"starttimestamp", "begin"});
  const auto end = titles.find({"endtimestamp", "end"});
  const bool is_of_api = titles.find({"function"}) && titles.find({"domain"});
  if (begin && end && (titles.find({"kernelname"}) || is_of_api) &&
      (titles.unit(end) == "ns" || titles.find({"endtimestamp"}))) {
    table.tool = "rocprof";
    table.kind = ProfileTable::Kind::timestamps;
    table.is_of_kernels = !is_of_api;
    table.start = begin;
    table.time = *end;
    table.unit = titles.unit(end).empty() ? "ns" : titles.unit(end);
    table.repeats = titles.find({"countername"});
    table.identity = titles.all({"dispatchid", "processid", "starttimestamp"});
    return true;
  }
  const auto duration = titles.find({"kerneldur", "duration"});
  table.start = titles.find({"kernelstart", "start"});
  if (!table.start || !duration || !titles.find({"corrid", "correlationid", "kerneldur", "grdx", "gridx"}))
    return false;
  table.tool = titles.find({"gridx"}) ? "nvprof" : "nsight-systems";
  table.kind = ProfileTable::Kind::durations;
  table.is_of_kernels = !titles.find({"result"});
  table.time = *duration;
  table.device = titles.find({"device"});
  return true;
}

bool lay_out_summary(const ProfileTitles& titles, ProfileTable& table) {
  const auto total = titles.find({"totaltime", "totalduration"});
  const auto median = titles.find({"kmed", "med", "median"});
  const auto mean = titles.find({"kavg", "avg", "average"});
  table.calls = titles.find({"kerninst", "instances", "calls", "numcalls", "count", "operations"});
  const bool is_profile = titles.find({"time%", "percentage", "totalduration", "kavg", "kmed", "kerninst"}) ||
                          (total && titles.find({"instances"}));
  if (!is_profile || !table.calls || (!total && !median && !mean)) return false;
  table.tool = titles.find({"percentage", "totalduration"}) ? "rocprof"
               : total || !titles.find({"type"})            ? "nsight-systems"
                                                            : "nvprof";
  table.is_of_kernels =
      !titles.find({"numcalls", "range", "operations"}) && !(titles.find({"operation"}) && titles.find({"count"}));
  table.time = median.value_or(mean.value_or(total.value_or(0)));
  table.statistic = median ? "median" : mean ? "mean" : "total";
  table.unit = titles.unit(total);
  table.implies_nanoseconds = titles.find({"time%"}) && titles.find({"totaltime"});
  table.activity = titles.find({"type"});
  table.start.reset();
  return true;
}

/// Whether the cell ends in a word that profilers use for their column of names.
bool ends_in_name_title(std::string_view cell) {
  while (!cell.empty() && (cell.back() == '"' || cell.back() == ' ')) cell.remove_suffix(1);
  for (const std::string_view word : {"name"sv, "range"sv, "operation"sv, "function"sv}) {
    if (cell.size() >= word.size() && strncasecmp(&cell[cell.size() - word.size()], word.data(), word.size()) == 0)
      return true;
  }
  return false;
}

/// The separator of a line that could be a header: it has a title for names, and no cell after the first is a number.
/// Every line of a log goes through here, so it allocates nothing.
std::optional<char> header_separator(std::string_view line) {
  for (const char separator : {',', ';', '\t'}) {
    std::size_t cells = 1;
    std::size_t start = 0;
    bool has_names = false;
    for (std::size_t at = line.find(separator); at != std::string_view::npos; at = line.find(separator, start)) {
      has_names = has_names || ends_in_name_title(line.substr(start, at - start));
      start = at + 1;
      const std::size_t first = line.find_first_not_of(" \"", start);
      if (first != std::string_view::npos && line[first] >= '0' && line[first] <= '9') return std::nullopt;
      ++cells;
    }
    if (cells >= 3 && (has_names || ends_in_name_title(line.substr(start)))) return separator;
  }
  return std::nullopt;
}

/// The header in the line, if it has a column of names.
std::optional<ProfileTable> named_header(std::string_view line, std::size_t number) {
  constexpr std::size_t longest_header = 5'000'000;
  const std::optional<char> separator = line.size() <= longest_header ? header_separator(line) : std::nullopt;
  if (!separator) return std::nullopt;
  std::optional<TableRow> header = parse_line(line, number, *separator);
  if (!header) return std::nullopt;
  const auto name = ProfileTitles(*header).find({"kernelname", "name", "range", "operation", "function"});
  if (!name) return std::nullopt;
  return ProfileTable{.header = std::move(*header), .separator = *separator, .name = *name};
}

/// False if the header is not a profiler's, or is of a table without times.
bool lay_out(ProfileTable& table) {
  const ProfileTitles titles(table.header);
  if (!lay_out_nsight_compute(titles, table) && !lay_out_trace(titles, table) && !lay_out_summary(titles, table))
    return false;
  if (!titles.unit(table.time).empty()) table.unit = titles.unit(table.time);
  table.grid = titles.all({"gridsize", "gridxyz", "grd", "gridsizex", "gridsizey", "gridsizez", "grdx", "grdy", "grdz",
                           "gridx", "gridy", "gridz"});
  table.block = titles.all({"blocksize", "blockxyz", "wgr", "workgroupsize", "workgroupsizex", "workgroupsizey",
                            "workgroupsizez", "blkx", "blky", "blkz", "blockx", "blocky", "blockz"});
  return true;
}

}  // namespace

std::vector<ProfileTable> find_profile_tables(std::string_view text, Collector& collector) {
  std::vector<ProfileTable> tables;
  bool is_open = false;
  for (Lines lines(text); lines.advance();) {
    std::optional<ProfileTable> table = named_header(lines.line(), lines.number());
    if (!table) continue;
    const bool is_known = lay_out(*table);
    if (is_open) {
      std::string_view& body = tables.back().body;
      body = body.substr(0, lines.line().data() - body.data());
      if (!is_known)
        collector.note(fmt::format("left out the table at line {}, which is no profile of times", lines.number()));
    }
    is_open = is_known;
    if (!is_known) continue;
    collector.limit(tables.size() + 1, 10'000, "tables");
    table->body = lines.rest();
    tables.push_back(std::move(*table));
  }
  return tables;
}

}  // namespace stencilbench::inline results
