// Turns the rows of ICON's timer reports into times per call.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "results/case_facts.hpp"
#include "results/import/formats.hpp"
#include "results/import/icon_tables.hpp"
#include "results/import/lines.hpp"
#include "results/import/table.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

/// Returns the case's name. `ranks` is 0 if it is not known.
std::string add_icon_case(std::string_view timer, std::size_t line, double ranks, Collector& collector) {
  collector.move_to(fmt::format("line {}", line));
  std::string name = collector.distinct_name(timer);
  collector.state_method(name, "timers", "ICON timers");
  if (ranks > 0) collector.state_method(name, "rank counts", fmt::format("{}", ranks));
  return name;
}

void add_icon_time(const std::string& name, double seconds, double calls, std::string_view if_unreadable,
                   Collector& collector) {
  collector.set_calls(name, calls);
  if (seconds > 0) return collector.add_summary(name, {seconds, "s"}, "mean");
  if (seconds == 0) return collector.set_negligible(name, too_short_message);
  collector.set_status(name, CaseStatus::untimed, if_unreadable);
}

/// NaN if there is none.
double icon_number(const IconTimer& timer, std::string_view title) {
  return parse_real(timer.cell(title)).value_or(std::numeric_limits<double>::quiet_NaN());
}

/// The time per call that follows from the total, if it agrees with `t_avg`. In some tables of I/O ranks it does not,
/// since ICON divides their totals by the number of the working ranks.
std::optional<double> time_from_total(const IconTimer& timer, const IconTime& average, double ranks) {
  if (timer.cells.contains("# PEs")) ranks = icon_number(timer, "# PEs");
  const double total = icon_number(timer, "total avg (s)");
  const double seconds = total * ranks / icon_number(timer, "# calls");
  constexpr double slack = 1e-9;
  if (!(seconds > 0 && seconds >= average.least * (1 - slack) && seconds <= average.most * (1 + slack)))
    return std::nullopt;
  // Any small time agrees with 0.00000s, so there the other totals must vouch for it.
  if (average.seconds == 0 && total < icon_number(timer, "total min (s)")) return std::nullopt;
  return std::isfinite(seconds) ? std::optional(seconds) : std::nullopt;
}

/// Older tables do not say. Of the counts that the log offers, it is the one with which most rows add up.
double ranks_of(const IconTable& table, std::set<double> offered) {
  double stated = 0;
  for (const IconTimer& timer : table.timers) stated = std::fmax(stated, icon_number(timer, "# PEs"));
  if (stated > 0) return stated;
  const auto has_rank = [](const IconTimer& timer) { return timer.cells.contains("min rank"); };
  if (std::ranges::none_of(table.timers, has_rank)) return 1;
  // Each rank calls this timer once.
  if (table.timers.front().name == "total" && icon_number(table.timers.front(), "# calls") > 0) {
    offered.insert(icon_number(table.timers.front(), "# calls"));
  }
  const auto agreeing_rows = [&](double ranks) {
    return std::ranges::count_if(table.timers, [&](const IconTimer& timer) {
      const std::optional<IconTime> average = parse_icon_time(timer.cell("t_avg"));
      return average && average->seconds > 0 && time_from_total(timer, *average, ranks);
    });
  };
  const auto best = std::ranges::max_element(offered, {}, agreeing_rows);
  return best == offered.end() || (offered.size() > 1 && agreeing_rows(*best) == 0) ? 0 : *best;
}

void collect_icon_time(const IconTimer& timer, const std::string& name, double ranks, Collector& collector) {
  const std::optional<IconTime> average = parse_icon_time(timer.cell("t_avg"));
  if (!average) return collector.set_status(name, CaseStatus::untimed, "it was started, but never stopped");
  double seconds = average->seconds;
  if (const std::optional<double> from_total = time_from_total(timer, *average, ranks)) {
    // Totals have three decimals, so with few calls they are the coarser of the two.
    const double step = 1e-3 * *from_total / icon_number(timer, "total avg (s)");
    if (step <= average->most - average->least || seconds == 0) seconds = *from_total;
  }
  add_icon_time(name, seconds, icon_number(timer, "# calls"), fmt::format("its time reads '{}'", timer.cell("t_avg")),
                collector);
}

void collect_icon_table(const IconTable& table, double ranks, Collector& collector) {
  std::vector<std::pair<std::size_t, std::string>> enclosing;
  for (const IconTimer& timer : table.timers) {
    const std::string name = add_icon_case(timer.name, timer.line, ranks, collector);
    collect_icon_time(timer, name, ranks, collector);
    while (!enclosing.empty() && enclosing.back().first >= timer.indent) enclosing.pop_back();
    if (!enclosing.empty()) collector.case_named(name).details[fact::within] = enclosing.back().second;
    enclosing.emplace_back(timer.indent, name);
  }
}

// The report that each rank prints for itself, with profiling_output = 2 or 3. The ranks are added up as in the usual
// report: the first thread's total over all ranks, divided by their calls.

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
    collector.limit(rows, 2'000'000, "rows of timers");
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
  std::vector<RankGroup> groups;
  std::set<std::pair<const RankTable*, std::string_view>> members;
  for (const RankTable& table : tables) {
    auto group = std::ranges::find_if(groups, [&](const RankGroup& known) {
      return !members.contains({known.front(), table.rank}) && does_same_work(*known.front(), table);
    });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back(&table);
    members.emplace(group->front(), table.rank);
    collector.limit(groups.size(), 1000, "reports");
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
    const std::string& name = names[timer.key] =
        add_icon_case(timer.key.first, timer.line, static_cast<double>(group.size()), collector);
    add_icon_time(name, timer.seconds, timer.calls, "its time is no number", collector);
    if (names.contains(timer.parent)) collector.case_named(name).details[fact::within] = names.at(timer.parent);
  }
}

bool read_icon_rank_reports(std::string_view log, Collector& collector) {
  if (log.find("t_average") == std::string_view::npos) return false;
  const std::vector<RankTable> tables = find_rank_tables(log, collector);
  if (tables.empty()) return false;
  date_from_icon_prefix(tables.front().prefix, collector);
  for (const RankGroup& group : groups_of_ranks(tables, collector)) collect_rank_group(group, collector);
  return true;
}

}  // namespace

bool read_icon_timers(std::string_view log, Collector& collector) {
  // A log that was copied from a web page has no-break spaces.
  const std::string retyped = log.find("\u00A0") == std::string_view::npos ? "" : plain_typography(log);
  if (!retyped.empty()) log = retyped;
  const IconReport report = find_icon_report(log, collector);
  if (report.tables.empty()) return read_icon_rank_reports(log, collector);
  auto tables = mapped(report.tables,
                       [&](const IconTable& table) { return std::pair(ranks_of(table, report.rank_counts), &table); });
  // The working ranks' table gets the plain names, although the tables come in no fixed order.
  std::ranges::stable_sort(tables, std::greater(),
                           [](const auto& one) { return std::pair(one.first, one.second->timers.size()); });
  date_from_icon_prefix(tables.front().second->prefix, collector);
  for (const auto& [ranks, table] : tables) collect_icon_table(*table, ranks, collector);
  return true;
}

}  // namespace stencilbench::inline results
