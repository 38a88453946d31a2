#include <nlohmann/json.hpp>

#include "report/history/history_report.hpp"

namespace stencilbench::inline report {
namespace {

nlohmann::ordered_json history_point_json(const SeriesPoint& point) {
  return {{"run", point.run_id},
          {"started_at", point.started_at},
          {"commit", point.commit},
          {"dirty", point.dirty},
          {"seconds", point.seconds},
          {"disturbed", point.disturbed},
          {"assumed_inputs", point.has_assumed_inputs}};
}

nlohmann::ordered_json history_points_json(const std::vector<SeriesPoint>& points) {
  auto list = nlohmann::ordered_json::array();
  for (const SeriesPoint& point : points) list.push_back(history_point_json(point));
  return list;
}

nlohmann::ordered_json series_history_json(const SeriesHistory& history) {
  auto changes = nlohmann::ordered_json::array();
  for (const HistoryChange& change : history.changes) {
    changes.push_back({{"kind", name_of(change.kind)},
                       {"ratio", change.ratio},
                       {"cause", name_of(change.cause)},
                       {"relative_to_reference", change.relative_to_reference},
                       {"from", history_point_json(change.from)},
                       {"to", history_point_json(change.to)},
                       {"new_code", history_points_json(change.new_code)}});
  }
  const Series& series = history.series;
  return {{"name", series.name},
          {"machine", series.machine.description},
          {"threads", series.threads},
          {"cache", series.cache ? name_of(*series.cache) : ""},
          {"runs", series.points.size()},
          {"latest", series.points.empty() ? nlohmann::ordered_json() : history_point_json(series.points.back())},
          {"changes", std::move(changes)},
          {"points", history_points_json(series.points)}};
}

}  // namespace

std::string history_json(const std::vector<SeriesHistory>& histories) {
  nlohmann::ordered_json document = {{"series", nlohmann::ordered_json::array()}};
  for (const SeriesHistory& history : histories) document["series"].push_back(series_history_json(history));
  return document.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

}  // namespace stencilbench::inline report
