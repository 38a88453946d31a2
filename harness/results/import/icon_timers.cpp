// Turns the rows of ICON's timer report into times per call.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <functional>
#include "results/case_facts.hpp"
#include "results/import/formats.hpp"
#include "results/import/icon_tables.hpp"
#include "results/import/time_column.hpp"
#include "results/stated_method.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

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
  if (seconds > 0) {
    collector.add_summary(name, {seconds, "s"}, "mean");
  } else {
    collector.set_status(
        name, CaseStatus::untimed,
        seconds == 0 ? std::string(too_short_message) : fmt::format("its time reads '{}'", timer.cell("t_avg")));
  }
  const double calls = icon_number(timer, "# calls");
  if (std::isfinite(calls)) collector.case_named(name).metrics[calls_metric] = calls;
}

void collect_icon_table(const IconTable& table, double ranks, Collector& collector) {
  std::vector<std::pair<std::size_t, std::string>> enclosing;
  for (const IconTimer& timer : table.timers) {
    collector.move_to(fmt::format("line {}", timer.line));
    const std::string name = collector.distinct_name(timer.name);
    collect_icon_time(timer, name, ranks, collector);
    collector.state_method(name, "timers", "ICON timers");
    if (ranks > 0) collector.state_method(name, "rank counts", fmt::format("{}", ranks));
    while (!enclosing.empty() && enclosing.back().first >= timer.indent) enclosing.pop_back();
    if (!enclosing.empty()) collector.case_named(name).details[fact::within] = enclosing.back().second;
    enclosing.emplace_back(timer.indent, name);
  }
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
