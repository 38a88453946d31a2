#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "report/comparison/comparison_wording.hpp"
#include "report/escaping.hpp"
#include "report/history/history_report.hpp"
#include "report/html/case_entry.hpp"
#include "report/html/markup.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

/// Times against positions 0 to count - 1. Lines stretch with the page, while text and circles keep their size.
class TimeChart {
 public:
  TimeChart(std::size_t count, const std::vector<double>& seconds)
      : count_(static_cast<double>(count)),
        low_(*std::ranges::min_element(seconds) * 0.98),
        high_(*std::ranges::max_element(seconds) * 1.02) {
    for (const double height : {0.0, 0.5, 1.0}) {
      const double time = std::lerp(low_, high_, height);
      body_ += fmt::format(R"(<path class="grid" d="M0 {}H{}"/>)", y(time), right);
      overlay_ += fmt::format(R"(<text x="-6" y="{}" text-anchor="end">{}</text>)", y(time) + 4, format_seconds(time));
    }
  }

  void dots(const std::vector<std::pair<std::size_t, double>>& points, const char* style) {
    std::string path;
    for (const auto& [place, seconds] : points) path += fmt::format("M{} {}h0", x(place), y(seconds));
    body_ += fmt::format(R"(<path class="{}" d="{}"/>)", style, path);
  }

  void line(const std::vector<double>& seconds) {
    std::string points;
    for (std::size_t i = 0; i < seconds.size(); ++i) points += fmt::format("{},{} ", x(i), y(seconds[i]));
    body_ += fmt::format(R"(<polyline class="line" points="{}"/>)", points);
  }

  void ring(std::size_t place, double seconds) {
    overlay_ += fmt::format(R"(<circle class="ring" cx="{}" cy="{}" r="6"/>)", share(x(place)), y(seconds));
  }

  void point(std::size_t place, double seconds, const std::string& hint) {
    overlay_ += fmt::format(R"(<circle class="point" cx="{}" cy="{}" r="2.5">{}</circle>)", share(x(place)), y(seconds),
                            html_element("title", hint));
  }

  void divider_before(std::size_t place) {
    body_ += fmt::format(R"(<path class="grid" d="M{} {}V{}"/>)", (x(place - 1) + x(place)) / 2, top, bottom);
  }

  void change(std::size_t from, std::size_t to, const std::string& label) {
    body_ += fmt::format(R"(<path class="band" d="M{0} {2}H{1}V{3}H{0}z"/><path class="change" d="M{1} {2}V{3}"/>)",
                         x(from), x(to), top, bottom);
    text(x(to), top - 5, x(to) > right * 9 / 10 ? "end" : "middle", label);
  }

  std::string finish(const std::string& title, const std::string& under_left, const std::string& under_right) && {
    text(0, bottom + 18, "start", under_left);
    text(right, bottom + 18, "end", under_right);
    return fmt::format(R"(<svg class="chart" height="190" role="img" aria-label="{}">)"
                       R"(<svg viewBox="0 0 {} 190" preserveAspectRatio="none">{}</svg>{}</svg>)",
                       title, right, body_, overlay_);
  }

 private:
  static constexpr int right = 1000;
  static constexpr int top = 20;
  static constexpr int bottom = 165;

  static std::string share(int at_x) { return fmt::format("{:.1f}%", 100.0 * at_x / right); }
  int x(std::size_t place) const {
    return static_cast<int>(std::lround((static_cast<double>(place) + 0.5) / count_ * right));
  }
  int y(double seconds) const {
    return bottom - static_cast<int>(std::lround((seconds - low_) / (high_ - low_) * (bottom - top)));
  }
  void text(int at_x, int at_y, const char* anchor, const std::string& words) {
    overlay_ +=
        fmt::format(R"(<text x="{}" y="{}" text-anchor="{}">{}</text>)", share(at_x), at_y, anchor, xml_text(words));
  }

  double count_;
  double low_;
  double high_;
  std::string body_;
  std::string overlay_;
};

}  // namespace

std::string samples_chart(const CaseResult& result) {
  const std::vector<Sample> replayed = result.replay ? result.replay->base_samples : std::vector<Sample>();
  std::map<std::pair<int, int>, std::size_t> places;
  std::vector<double> seconds;
  for (const auto* samples : {&result.samples, &replayed}) {
    for (const Sample& sample : *samples) {
      places[{sample.process, sample.round}];
      seconds.push_back(sample.seconds);
    }
  }
  TimeChart chart(places.size(), seconds);
  std::size_t next = 0;
  int process = places.begin()->first.first;
  for (auto& [when, place] : places) {
    place = next++;
    if (when.first != process) chart.divider_before(place);
    process = when.first;
  }
  for (const auto* samples : {&replayed, &result.samples}) {
    std::vector<std::pair<std::size_t, double>> points;
    for (const Sample& sample : *samples)
      points.emplace_back(places.at({sample.process, sample.round}), sample.seconds);
    if (!points.empty()) chart.dots(points, samples == &replayed ? "dots base" : "dots");
  }
  return std::move(chart).finish("Samples", "by process and round", "");
}

std::vector<std::size_t> named_points(const SeriesHistory& history, std::int64_t run_id) {
  constexpr std::size_t latest = 20;
  const std::vector<SeriesPoint>& points = history.series.points;
  std::set<std::size_t> places;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (i + latest >= points.size() || points[i].run_id == run_id) places.insert(i);
  }
  for (const HistoryChange& change : history.changes)
    places.insert({position_in(history.series, change.from), position_in(history.series, change.to)});
  return {places.begin(), places.end()};
}

std::string history_chart(const SeriesHistory& history, std::int64_t run_id) {
  const std::vector<SeriesPoint>& points = history.series.points;
  const std::vector<double> seconds = mapped(points, &SeriesPoint::seconds);
  TimeChart chart(points.size(), seconds);
  for (const HistoryChange& change : history.changes) {
    chart.change(position_in(history.series, change.from), position_in(history.series, change.to),
                 format_change(change.ratio));
  }
  chart.line(seconds);
  for (const std::size_t i : named_points(history, run_id)) {
    const SeriesPoint& point = points[i];
    chart.point(i, point.seconds,
                fmt::format("run {}{}{}: {}", point.run_id, point.commit.empty() ? "" : ", commit ",
                            short_commit(point), format_seconds(point.seconds)));
    if (point.run_id == run_id) chart.ring(i, point.seconds);
  }
  const auto end_label = [](const SeriesPoint& point) {
    return fmt::format("run {}, {:.10}", point.run_id, point.started_at);
  };
  return std::move(chart).finish("History", end_label(points.front()), end_label(points.back()));
}

}  // namespace stencilbench::inline report
