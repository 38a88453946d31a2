#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "report/comparison/comparison_wording.hpp"
#include "report/history/history_report.hpp"
#include "report/plots/sections.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

double largest_change(const SeriesHistory& history) {
  double largest = 0;
  for (const HistoryChange& change : history.changes) largest = std::max(largest, std::abs(std::log(change.ratio)));
  return largest;
}

std::string history_origin(const Series& series, const CaseResult& result, const Conditions& conditions) {
  const bool reference_ran =
      result.is(ImplementationKind::reference) || !result.config ||
      std::ranges::any_of(series.points, [](const SeriesPoint& point) { return point.reference_seconds.has_value(); });
  return fmt::format("Measured in {}, from {} to {}. {}", counted(std::ssize(series.points), "run"),
                     series.points.front().started_at.substr(0, 10), series.points.back().started_at.substr(0, 10),
                     !reference_ran                  ? "No reference ran."
                     : conditions.directives.empty() ? "Directives: not stated."
                                                     : "The reference ran under " + conditions.directives + ".");
}

Figure history_figure(const RunInfo& info, const CaseResult& result, const SeriesHistory& history) {
  const std::vector<SeriesPoint>& points = history.series.points;
  Figure figure{.kind = Figure::Kind::history,
                .name = "history-" + history.series.name,
                .title = "History of " + history.series.name,
                .conditions = case_conditions(info, result),
                .value_label = "median time in ms",
                .place_label = "runs, in the order of their dates",
                .series = {{"median"}}};
  figure.origin = {history_origin(history.series, result, figure.conditions)};
  if (std::ranges::any_of(points, &SeriesPoint::has_assumed_inputs))
    figure.warning = "ASSUMED INPUTS: nobody described this call.";
  if (result.config) figure.series[0].colour = figure.colour_for(side_name(result));
  constexpr std::size_t most_ticks = 11;
  const std::size_t stride = (points.size() + most_ticks - 1) / most_ticks;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const SeriesPoint& point = points[i];
    const auto place = static_cast<double>(i);
    figure.series[0].points.push_back(
        {place, Measured{point.seconds * 1e3}, history.series.name,
         run_label(
             {.id = point.run_id, .started_at = point.started_at, .commit = point.commit, .dirty = point.dirty})});
    if (i % stride == 0) {
      figure.ticks.push_back(
          {place, fmt::format("run {}\n{}\n{}", point.run_id, point.started_at.substr(0, 10), short_commit(point))});
    }
  }
  for (const HistoryChange& change : history.changes) {
    const std::size_t number = figure.marks.size() + 1;
    figure.marks.push_back({static_cast<double>(position_in(history.series, change.from)),
                            static_cast<double>(position_in(history.series, change.to)),
                            fmt::format("({}) {}", number, format_change(change.ratio)), true});
    figure.notes.push_back(fmt::format("({}) {}", number, change_sentence(change)));
  }
  if (history.changes.empty()) figure.notes = {no_change_sentence(history.series)};
  return figure;
}

}  // namespace

void add_history_figures(const FigureSources& sources, FigureSet& set) {
  const std::vector<CaseResult>& cases = sources.run.cases;
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < sources.histories.size(); ++i) {
    const SeriesHistory* history = sources.histories[i];
    if (history == nullptr || history->series.points.size() < 2) continue;
    if (sources.wants_history ? sources.wants_history(history->series.name)
                              : !cases[i].is(ImplementationKind::reference))
      chosen.push_back(i);
  }
  if (chosen.empty()) set.left_out.emplace_back("history: no case has times from two runs on this machine");
  constexpr std::size_t most_by_default = 6;
  if (!sources.wants_history && chosen.size() > most_by_default) {
    std::ranges::stable_sort(chosen, std::greater(),
                             [&](std::size_t i) { return largest_change(*sources.histories[i]); });
    set.left_out.push_back(fmt::format("history of {}, whose changes are no larger: choose any with `plot --history`",
                                       counted(std::ssize(chosen) - std::int64_t{most_by_default}, "more case")));
    chosen.resize(most_by_default);
  }
  for (const std::size_t i : chosen)
    set.figures.push_back(history_figure(sources.run.info, cases[i], *sources.histories[i]));
}

}  // namespace stencilbench::inline report
