#include <nlohmann/json.hpp>

#include "report/escaping.hpp"
#include "report/history/history_report.hpp"
#include "support/lists.hpp"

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

nlohmann::ordered_json history_change_json(const HistoryChange& change) {
  return {{"kind", name_of(change.kind)},
          {"ratio", change.ratio},
          {"cause", name_of(change.cause)},
          {"relative_to_reference", change.relative_to_reference},
          {"from", history_point_json(change.from)},
          {"to", history_point_json(change.to)},
          {"new_code", mapped(change.new_code, history_point_json)}};
}

nlohmann::ordered_json series_history_json(const SeriesHistory& history) {
  const Series& series = history.series;
  return {{"name", series.name},
          {"machine", series.machine.description},
          {"threads", series.threads},
          {"cache", series.cache ? name_of(*series.cache) : ""},
          {"runs", series.points.size()},
          {"latest", series.points.empty() ? nlohmann::ordered_json() : history_point_json(series.points.back())},
          {"changes", mapped(history.changes, history_change_json)},
          {"points", mapped(series.points, history_point_json)}};
}

}  // namespace

std::string history_json(const std::vector<SeriesHistory>& histories) {
  return json_text({{"series", mapped(histories, series_history_json)}});
}

}  // namespace stencilbench::inline report
