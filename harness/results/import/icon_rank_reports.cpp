// The timer report that each rank of ICON prints for itself, with profiling_output = 2 or 3. The ranks are added up as
// in ICON's usual report: the first thread's total over all ranks, divided by their calls.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <functional>
#include "results/case_facts.hpp"
#include "results/import/formats.hpp"
#include "results/import/icon_tables.hpp"
#include "results/import/lines.hpp"
#include "results/stated_method.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

struct RankRow {
  std::string_view prefix;
  std::int64_t thread = 0;
  std::size_t indent = 0;
  std::string_view name;
  /// NaN where the row does not tell.
  double calls = 0;
  double seconds = 0;
};

/// "00  L nh_solve  200  0.03900s  0.04000s  0.05200s  8.0000s  8.00000", behind a prefix like `model`.
std::optional<RankRow> parse_rank_row(std::string_view line, std::string_view model) {
  const std::optional<std::size_t> start = prefix_end(line, model);
  std::string_view rest = trim(line.substr(start.value_or(line.size())));
  const std::string_view total = take_last_word(rest);
  // From the right: t_total, t_max, t_average and t_min.
  std::array<std::optional<IconTime>, 4> times;
  for (std::optional<IconTime>& time : times) {
    time = parse_icon_time(take_last_word(rest));
    if (!time) return std::nullopt;
  }
  // The calls have six places, which may touch the name, and are stars if that is too few.
  rest = trim(rest);
  const std::size_t digits = std::min<std::size_t>(6, rest.size() - (rest.find_last_not_of("0123456789*") + 1));
  std::string_view front = rest;
  std::string_view calls = take_last_word(front);
  if (!parse_integer(calls)) calls = rest.substr(rest.size() - digits);
  rest.remove_suffix(calls.size());
  const std::size_t gap = std::min(rest.find_first_of(" \t"), rest.size());
  const std::optional<std::int64_t> thread = parse_integer(rest.substr(0, gap));
  const std::string_view name = trim(rest.substr(gap));
  if (!thread || name.empty() || calls.empty() || (!parse_real(total) && !total.starts_with('*'))) return std::nullopt;

  const IconTime& average = *times[2];
  const double sum = parse_real(total).value_or(times[0]->seconds);
  RankRow row{line.substr(0, *start),
              *thread,
              rest.substr(gap).find_first_not_of(" \t"),
              name.starts_with("L ") ? trim(name.substr(2)) : name,
              parse_real(calls).value_or(average.seconds > 0 ? sum / average.seconds : std::nan("")),
              average.seconds};
  // The total has more digits, unless the log was edited or the line cut.
  if (const double finer = sum / row.calls; finer >= average.least && finer <= average.most) row.seconds = finer;
  return row;
}

/// A name, and which of the rank's timers of that name it is. ICON cuts long names short.
using RankTimerKey = std::pair<std::string_view, int>;

struct RankTimer {
  RankTimerKey key;
  RankTimerKey parent;
  std::size_t line = 0;
  double calls = 0;
  double seconds = 0;
};

struct RankTable {
  /// As its title says, or "".
  std::string_view rank;
  std::string_view prefix;
  std::vector<RankTimer> timers;
  std::map<std::string_view, int> name_uses;
  std::vector<std::pair<std::size_t, RankTimerKey>> enclosing;
  std::optional<RankRow> last;

  void add(const RankRow& row, std::size_t line) {
    const bool is_further_thread = last && last->name == row.name && last->thread < row.thread;
    last = row;
    if (is_further_thread) return;
    while (!enclosing.empty() && enclosing.back().first >= row.indent) enclosing.pop_back();
    const RankTimerKey key(row.name, name_uses[row.name]++);
    timers.push_back({key, enclosing.empty() ? RankTimerKey() : enclosing.back().second, line, row.calls, row.seconds});
    enclosing.emplace_back(row.indent, key);
  }
};

/// A line's prefix without any time of day: the rank's label, if the launcher adds one.
std::string label_in_prefix(std::string_view prefix) {
  std::vector<std::string> words = split(trim(prefix), ' ');
  std::erase_if(words, [](const std::string& word) { return word.empty() || split(word, ':').size() > 2; });
  return join(words, " ");
}

/// The prefix, if the line is "th name # calls t_min t_average t_max t_total".
std::optional<std::string_view> rank_header_prefix(std::string_view line) {
  for (const char* title : {"t_total", "t_max", "t_average", "t_min", "calls", "#", "name", "th"}) {
    if (take_last_word(line) != title) return std::nullopt;
  }
  return trim(line);
}

/// The ranks print in turn, but a launcher may mix their lines.
std::vector<RankTable> find_rank_tables(std::string_view log, Collector& collector) {
  constexpr std::string_view title = "Timer report of PE";
  constexpr std::size_t most_rows = 2'000'000;
  std::vector<RankTable> tables;
  std::map<std::string, std::string_view> titled_rank;
  std::map<std::string, std::size_t> open;
  std::size_t rows = 0;
  for (Lines lines(log); lines.advance();) {
    const std::string_view line = lines.line();
    if (const std::size_t at = line.find(title); at != std::string_view::npos) {
      titled_rank[label_in_prefix(line.substr(0, at))] = trim(line.substr(at + title.size()));
    } else if (const auto prefix = rank_header_prefix(line)) {
      open[label_in_prefix(*prefix)] = tables.size();
      tables.push_back({std::exchange(titled_rank[label_in_prefix(*prefix)], ""), *prefix});
      ++rows;
    } else if (tables.empty()) {
      continue;
    } else if (const std::optional<RankRow> row = parse_rank_row(line, tables.back().prefix)) {
      const auto own = open.find(label_in_prefix(row->prefix));
      (own == open.end() ? tables.back() : tables[own->second]).add(*row, lines.number());
      ++rows;
    } else if (resembles_icon_row(line)) {
      collector.note(fmt::format("left out the damaged row in line {}", lines.number()));
    }
    if (rows > most_rows) collector.refuse(fmt::format("more than the limit of {} rows of timers", most_rows));
  }
  std::erase_if(tables, [](const RankTable& table) { return table.timers.empty(); });
  return tables;
}

using RankGroup = std::vector<const RankTable*>;

/// An I/O rank has other timers than a working rank, and its `total` means something else.
bool does_same_work(const RankTable& one, const RankTable& other) {
  const std::size_t shared =
      std::ranges::count_if(one.name_uses, [&](const auto& use) { return other.name_uses.contains(use.first); });
  return 2 * shared > std::max(one.name_uses.size(), other.name_uses.size());
}

/// The largest first. A rank that reports again starts another group.
std::vector<RankGroup> groups_of_ranks(const std::vector<RankTable>& tables, const Collector& collector) {
  constexpr std::size_t most_groups = 1000;
  std::vector<RankGroup> groups;
  std::set<std::pair<const RankTable*, std::string_view>> members;
  for (const RankTable& table : tables) {
    auto group = std::ranges::find_if(groups, [&](const RankGroup& known) {
      return !members.contains({known.front(), table.rank}) && does_same_work(*known.front(), table);
    });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back(&table);
    members.emplace(group->front(), table.rank);
    if (groups.size() > most_groups) collector.refuse(fmt::format("more than the limit of {} reports", most_groups));
  }
  std::ranges::stable_sort(groups, std::greater(), [](const RankGroup& group) {
    return std::pair(group.size(), group.front()->timers.size());
  });
  return groups;
}

void collect_rank_group(const RankGroup& group, Collector& collector) {
  std::vector<RankTimer> merged;
  std::map<RankTimerKey, std::size_t> places;
  for (const RankTable* table : group) {
    for (const RankTimer& timer : table->timers) {
      const auto [place, is_new] = places.try_emplace(timer.key, merged.size());
      RankTimer& mean = is_new ? merged.emplace_back(timer) : merged[place->second];
      if (is_new) continue;
      mean.calls += timer.calls;
      if (timer.seconds != mean.seconds) mean.seconds += (timer.seconds - mean.seconds) * timer.calls / mean.calls;
    }
  }
  std::map<RankTimerKey, std::string> names;
  for (const RankTimer& timer : merged) {
    collector.move_to(fmt::format("line {}", timer.line));
    const std::string& name = names[timer.key] = collector.distinct_name(timer.key.first);
    if (timer.seconds > 0) {
      collector.add_summary(name, {timer.seconds, "s"}, "mean");
    } else {
      collector.set_status(name, CaseStatus::untimed, timer.seconds == 0 ? too_short_message : "its time is no number");
    }
    collector.state_method(name, "timers", "ICON timers");
    collector.state_method(name, "rank counts", std::to_string(group.size()));
    if (std::isfinite(timer.calls)) collector.case_named(name).metrics[calls_metric] = timer.calls;
    if (names.contains(timer.parent)) collector.case_named(name).details[fact::within] = names.at(timer.parent);
  }
}

}  // namespace

bool read_icon_rank_reports(std::string_view log, Collector& collector) {
  if (log.find("t_average") == std::string_view::npos) return false;
  const std::vector<RankTable> tables = find_rank_tables(log, collector);
  if (tables.empty()) return false;
  date_from_icon_prefix(tables.front().prefix, collector);
  for (const RankGroup& group : groups_of_ranks(tables, collector)) collect_rank_group(group, collector);
  return true;
}

}  // namespace stencilbench::inline results
