#include "report/html/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "report/comparison_wording.hpp"
#include "report/history_report.hpp"
#include "report/html/markup.hpp"
#include "results/summary.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

/// Times against positions 0 to count - 1.
class TimeChart {
 public:
  TimeChart(std::size_t count, const std::vector<double>& seconds)
      : count_(static_cast<double>(count)),
        low_(*std::min_element(seconds.begin(), seconds.end()) * 0.98),
        high_(*std::max_element(seconds.begin(), seconds.end()) * 1.02) {
    for (const double share : {0.0, 0.5, 1.0}) {
      const double time = std::lerp(low_, high_, share);
      body_ += fmt::format(R"(<path class="grid" d="M{} {}H{}"/>)", left, y(time), right);
      text(left - 6, y(time) + 4, "end", format_seconds(time));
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
    body_ += fmt::format(R"(<circle class="ring" cx="{}" cy="{}" r="5"/>)", x(place), y(seconds));
  }

  void divider_before(std::size_t place) {
    body_ += fmt::format(R"(<path class="grid" d="M{} {}V{}"/>)", (x(place - 1) + x(place)) / 2, top, bottom);
  }

  void change(std::size_t from, std::size_t to, const std::string& label) {
    body_ += fmt::format(R"(<path class="band" d="M{0} {2}H{1}V{3}H{0}z"/><path class="change" d="M{1} {2}V{3}"/>)",
                         x(from), x(to), top, bottom);
    text(std::min(x(to), right - 20), top - 5, "middle", label);
  }

  std::string finish(const std::string& title, const std::string& under_left, const std::string& under_right) && {
    text(left, bottom + 18, "start", under_left);
    text(right, bottom + 18, "end", under_right);
    return fmt::format(R"(<svg class="chart" viewBox="0 0 620 190" role="img" aria-label="{}">{}</svg>)", title, body_);
  }

 private:
  static constexpr int left = 76;
  static constexpr int right = 612;
  static constexpr int top = 20;
  static constexpr int bottom = 165;

  int x(std::size_t place) const {
    return left + static_cast<int>(std::lround((static_cast<double>(place) + 0.5) / count_ * (right - left)));
  }
  int y(double seconds) const {
    return bottom - static_cast<int>(std::lround((seconds - low_) / (high_ - low_) * (bottom - top)));
  }
  void text(int at_x, int at_y, const char* anchor, const std::string& words) {
    body_ += fmt::format(R"(<text x="{}" y="{}" text-anchor="{}">{}</text>)", at_x, at_y, anchor, html_text(words));
  }

  double count_;
  double low_;
  double high_;
  std::string body_;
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
  return std::move(chart).finish("Samples", "by process and round",
                                 replayed.empty() ? "" : "dots: this run; squares: the baseline, replayed");
}

std::string history_chart(const SeriesHistory& history, std::int64_t run_id) {
  const std::vector<SeriesPoint>& points = history.series.points;
  std::vector<double> seconds(points.size());
  std::transform(points.begin(), points.end(), seconds.begin(), [](const SeriesPoint& point) { return point.seconds; });
  TimeChart chart(points.size(), seconds);
  for (const HistoryChange& change : history.changes) {
    chart.change(position_in(history.series, change.from), position_in(history.series, change.to),
                 format_change(change.ratio));
  }
  chart.line(seconds);
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (points[i].run_id == run_id) chart.ring(i, seconds[i]);
  }
  return std::move(chart).finish("History", points.front().started_at.substr(0, 10),
                                 points.back().started_at.substr(0, 10));
}

}  // namespace stencilbench
