#include "report/history/history_report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "report/comparison/comparison_wording.hpp"
#include "report/escaping.hpp"
#include "report/text_table.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

std::string conditions_of(const Series& series) {
  std::vector<std::string> parts;
  const std::string& machine =
      series.machine.description.empty() ? series.machine.fingerprint : series.machine.description;
  parts.push_back(machine.empty() ? "unknown machine" : machine);
  if (series.threads > 0) parts.push_back(counted(series.threads, "thread"));
  if (series.cache) parts.push_back(name_of(*series.cache) + " cache");
  return join(parts, ", ");
}

std::size_t disturbed_runs(const Series& series) {
  return std::ranges::count_if(series.points, &SeriesPoint::disturbed);
}

bool has_enough_runs(const Series& series) {
  return series.points.size() - disturbed_runs(series) >= shortest_sequence;
}

/// Such as "2 disturbed runs left out", or "".
std::string left_out_of(const Series& series) {
  const auto disturbed = static_cast<std::int64_t>(disturbed_runs(series));
  return disturbed == 0 ? "" : counted(disturbed, "disturbed run") + " left out";
}

/// Such as "new code in run 7 (0a1b2c3d4e)", or "".
std::string new_code_text(const HistoryChange& change) {
  constexpr std::size_t most_named = 3;
  if (change.new_code.empty()) return "";
  if (change.new_code.size() > most_named) return "new code in " + counted(std::ssize(change.new_code), "run");
  const auto runs = mapped(change.new_code, [](const SeriesPoint& point) {
    return fmt::format("run {}{}", point.run_id, point.commit.empty() ? "" : " (" + short_commit(point) + ")");
  });
  return "new code in " + join(runs, " and ");
}

/// Such as "0a1b2c3d4e..5f6a7b8c9d", or "".
std::string commit_range(const HistoryChange& change) {
  if (change.from.commit.empty() || change.to.commit.empty()) return "";
  return short_commit(change.from) + ".." + short_commit(change.to);
}

std::vector<std::string> change_row(const Series& series, const HistoryChange& change) {
  return {series.name,
          name_of(change.kind),
          format_change(change.ratio),
          name_of(change.cause),
          commit_range(change),
          fmt::format("{}..{}", change.from.run_id, change.to.run_id),
          change.to.started_at.substr(0, 10),
          new_code_text(change),
          change.relative_to_reference ? "relative to the reference" : ""};
}

/// The series that were measured under the same conditions.
std::string history_section(const std::vector<const SeriesHistory*>& histories) {
  TextTable overview({{"case"},
                      {"runs", Align::right},
                      {"latest", Align::right},
                      {"in run", Align::right},
                      {"commit"},
                      {"changes", Align::right},
                      {""},
                      {""}});
  TextTable changes(
      {{"case"}, {"kind"}, {"change", Align::right}, {"cause"}, {"commits"}, {"runs"}, {"date"}, {""}, {""}});
  for (const SeriesHistory* history : histories) {
    const Series& series = history->series;
    if (series.points.empty()) continue;
    const SeriesPoint& latest = series.points.back();
    overview.add_row({series.name, std::to_string(series.points.size()), format_seconds(latest.seconds),
                      std::to_string(latest.run_id), short_commit(latest),
                      has_enough_runs(series) ? std::to_string(history->changes.size()) : "too few runs",
                      left_out_of(series), latest.has_assumed_inputs ? "assumed inputs" : ""});
    for (const HistoryChange& change : history->changes) changes.add_row(change_row(series, change));
  }
  overview.drop_empty_columns();
  changes.drop_empty_columns();
  const bool searched =
      std::ranges::any_of(histories, [](const SeriesHistory* history) { return has_enough_runs(history->series); });
  const std::string none =
      searched ? "  No change found.\n" : fmt::format("  Finding a change takes {} runs.\n", shortest_sequence);
  return fmt::format("{}\n\n{}\n{}", printable(conditions_of(histories.front()->series)), overview.render("  "),
                     changes.empty() ? none : changes.render("  "));
}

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

std::string short_commit(const SeriesPoint& point) {
  return point.commit.empty() ? "" : point.commit.substr(0, 10) + (point.dirty ? "+" : "");
}

TextTable points_table(const Series& series, const std::vector<std::size_t>& positions, bool dates_only) {
  TextTable table({{"run", Align::right}, {"commit"}, {dates_only ? "date" : "started"}, {"time", Align::right}, {""}});
  for (const std::size_t i : positions) {
    const SeriesPoint& point = series.points.at(i);
    const bool is_new = i > 0 && point.bundle_digest != series.points[i - 1].bundle_digest;
    table.add_row({std::to_string(point.run_id), short_commit(point),
                   dates_only ? point.started_at.substr(0, 10) : point.started_at, format_seconds(point.seconds),
                   join_stated({is_new ? "new code" : "", point.disturbed ? "disturbed" : "",
                                point.has_assumed_inputs ? "assumed inputs" : ""},
                               ", ")});
  }
  table.drop_empty_columns();
  return table;
}

std::string change_sentence(const HistoryChange& change) {
  const std::string since = change.kind == ChangeKind::drift ? change.from.started_at.substr(0, 10) + " to " : "";
  return fmt::format("{} {}{}, {}{}; cause: {}; {}runs {}..{}{}.", format_change(change.ratio), name_of(change.kind),
                     change.relative_to_reference ? " relative to the reference" : "", since,
                     change.to.started_at.substr(0, 10), name_of(change.cause),
                     commit_range(change).empty() ? "" : "commits " + commit_range(change) + "; ", change.from.run_id,
                     change.to.run_id, change.new_code.empty() ? "" : "; " + new_code_text(change));
}

std::string no_change_sentence(const Series& series) {
  const std::string left_out = left_out_of(series).empty() ? "" : " (" + left_out_of(series) + ")";
  if (has_enough_runs(series)) return fmt::format("No lasting change found{}.", left_out);
  return fmt::format("Finding a change takes {} runs{}.", shortest_sequence, left_out);
}

std::size_t position_in(const Series& series, const SeriesPoint& point) {
  return std::find(series.points.begin(), series.points.end(), point) - series.points.begin();
}

std::string history_text(const std::vector<SeriesHistory>& histories, bool with_points) {
  if (histories.empty()) return "No timed case.\n";
  std::map<std::tuple<std::string, int, std::optional<CacheState>>, std::vector<const SeriesHistory*>> by_conditions;
  for (const SeriesHistory& history : histories) {
    const Series& series = history.series;
    by_conditions[{series.machine.fingerprint, series.threads, series.cache}].push_back(&history);
  }
  std::vector<std::string> sections;
  sections.reserve(by_conditions.size());
  for (const auto& [conditions, group] : by_conditions) {
    sections.push_back(history_section(group));
    if (!with_points) continue;
    for (const SeriesHistory* history : group) {
      const Series& series = history->series;
      std::vector<std::size_t> all(series.points.size());
      std::iota(all.begin(), all.end(), 0);
      sections.back() += "\n  " + printable(series.name) + "\n" + points_table(series, all, false).render("    ");
    }
  }
  return join(sections, "\n");
}

std::string history_json(const std::vector<SeriesHistory>& histories) {
  return json_text({{"series", mapped(histories, series_history_json)}});
}

}  // namespace stencilbench::inline report
