#include "report/plots/figure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "report/escaping.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {

bool Figure::has_values() const {
  return std::ranges::any_of(series, [](const FigureSeries& one) {
    return std::ranges::any_of(one.points, [](const FigurePoint& point) { return point.figure.has_value(); });
  });
}

bool Figure::has_intervals() const {
  return std::ranges::any_of(series, [](const FigureSeries& one) {
    return std::ranges::any_of(one.points,
                               [](const FigurePoint& point) { return point.figure && point.figure->interval; });
  });
}

int Figure::colour_for(const std::string& series_name) const {
  // In the order of the palette in layout.cpp.
  constexpr std::array reserved = {"fusion=on", "fusion=off", "fusion=greedy", "reference"};
  for (std::size_t i = 0; i < reserved.size(); ++i) {
    if (series_name == reserved[i] || series_name.ends_with(std::string(" ") + reserved[i])) return static_cast<int>(i);
  }
  int next = reserved.size();
  for (const FigureSeries& one : series) next = std::max(next, one.colour + 1);
  return next;
}

FigureSeries& Figure::series_named(const std::string& series_name) {
  return find_or_add(series, &FigureSeries::name, {series_name, colour_for(series_name)});
}

std::string figure_csv(const Figure& figure) {
  const Conditions& conditions = figure.conditions;
  const std::string shared = fmt::format(
      "{},{},{},{},{},{}\r\n", csv_text(figure.value_label), conditions.is_modelled() ? "modelled" : "measured",
      csv_text(conditions.is_modelled() ? conditions.arch : conditions.device), csv_text(conditions.grid),
      conditions.levels > 0 ? std::to_string(conditions.levels) : "",
      csv_text(std::string(trim(join(figure.origin, " ") + " " + figure.warning))));
  const bool bars = figure.kind == Figure::Kind::bars;
  std::string text = "place,series,value,ci_low,ci_high,case,note,quantity,evidence,device,grid,levels,origin\r\n";
  for (const FigureSeries& series : figure.series) {
    for (const FigurePoint& point : series.points) {
      const std::string place = bars ? csv_text(figure.ticks.at(static_cast<std::size_t>(point.place)).label)
                                     : fmt::format("{}", point.place);
      const Interval* interval = point.figure && point.figure->interval ? &*point.figure->interval : nullptr;
      text += fmt::format("{},{},{},{},{},{},{}", place, csv_text(series.name),
                          point.figure ? fmt::format("{:.6g}", point.figure->value) : "",
                          interval != nullptr ? fmt::format("{:.6g},{:.6g}", interval->low, interval->high) : ",",
                          csv_text(point.case_name), csv_text(point.note), shared);
    }
  }
  for (const FigureMark& mark : figure.marks) {
    const std::string at = fmt::format("{:.6g}", mark.to);
    text += fmt::format("{},mark,{},,,,{},{}", bars ? "" : at, bars ? at : "", csv_text(mark.label), shared);
  }
  return text;
}

}  // namespace stencilbench::inline report
