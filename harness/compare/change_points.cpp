#include "compare/change_points.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "compare/statistics.hpp"
#include "results/summary.hpp"

namespace stencilbench::inline compare {
namespace {

/// The noise of a sequence of logarithms of times, measured between neighbours so that steps do not inflate it.
struct Noise {
  /// The standard deviation of one value.
  double spread = 0;
  /// The same, enlarged so that it gives the error of a long mean even if neighbours are correlated.
  double long_run_spread = 0;
};

/// For normal noise, five median gaps are 3.4 standard deviations of a gap, which one gap in 1300 exceeds.
constexpr double largest_gap_in_medians = 5;
/// Rounded or repeated times can agree exactly, and no machine is steadier than 0.1%.
constexpr double least_noise = 0.001;
/// Beyond this, the long-run spread grows without bound (here it is threefold), and would hide real drifts.
constexpr double largest_correlation = 0.8;
/// A step that passes as noise adds up to this many gaps' worth to the variance at lag 2 over that at lag 1.
constexpr double gaps_added_by_steps = 4;
/// In standard deviations. Normal noise exceeds it once in 2000 values.
constexpr double outlier_distance = 3.5;
/// A median of nine is not moved by four outliers, which is the longest run that does not count as a level.
constexpr std::size_t widest_radius = 4;
/// A median of five at an end lets a new level of three values stand.
constexpr std::size_t narrowest_radius = 2;
/// A side's median needs three values to outvote one outlier. With more than seven it would reach past short levels.
constexpr std::ptrdiff_t fewest_on_a_side = 3;
constexpr std::ptrdiff_t most_on_a_side = 7;

/// Half the mean square difference of values `lag` apart, leaving out differences that noise does not explain.
double variance_at_lag(const std::vector<double>& values, std::size_t lag) {
  std::vector<double> gaps;
  gaps.reserve(values.size());
  for (std::size_t i = lag; i < values.size(); ++i) gaps.push_back(std::abs(values[i] - values[i - lag]));
  const double largest_gap = largest_gap_in_medians * median(gaps);
  std::erase_if(gaps, [&](double gap) { return gap > largest_gap; });
  double squares = 0;
  for (const double gap : gaps) squares += gap * gap;
  return std::max(squares / (2 * static_cast<double>(gaps.size())), least_noise * least_noise);
}

/// The median of nine values around `index`, or of as few as five near an end.
double local_median(const std::vector<double>& values, std::size_t index) {
  const std::size_t centre = std::clamp<std::size_t>(index, narrowest_radius, values.size() - 1 - narrowest_radius);
  const std::size_t radius = std::min({widest_radius, centre, values.size() - 1 - centre});
  return median({values.begin() + centre - radius, values.begin() + centre + radius + 1});
}

/// Needs at least five values.
Noise measure_noise(const std::vector<double>& values) {
  const double near = variance_at_lag(values, 1);
  // Under first-order autoregression the two lags give the correlation. A short sequence shows some by chance (one
  // standard error is 1/sqrt(n)), or through its steps, so that much is taken off.
  const double measured = variance_at_lag(values, 2) / near - 1;
  const double correlation =
      std::clamp(measured - 1 / std::sqrt(values.size()) - gaps_added_by_steps / static_cast<double>(values.size()),
                 0.0, largest_correlation);
  const double variance = near / (1 - correlation);
  return {std::sqrt(variance), std::sqrt(variance * (1 + correlation) / (1 - correlation))};
}

/// Marks each value that is far from the median of its neighbours, which the values beside a step are not.
/// Needs at least five values.
std::vector<bool> find_outliers(const std::vector<double>& values) {
  const double limit = outlier_distance * std::sqrt(variance_at_lag(values, 1));
  std::vector<bool> outliers(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto value = values.begin() + static_cast<std::ptrdiff_t>(i);
    const auto is_near = [&](double level) { return std::abs(*value - level) <= limit; };
    if (is_near(local_median(values, i))) continue;
    // Beside a step, the local median is the extreme of one level, so each side is asked too.
    const auto before = std::min<std::ptrdiff_t>(value - values.begin(), most_on_a_side);
    const auto after = std::min<std::ptrdiff_t>(values.end() - value - 1, most_on_a_side);
    outliers[i] = !(before >= fewest_on_a_side && is_near(median({value - before, value}))) &&
                  !(after >= fewest_on_a_side && is_near(median({value + 1, value + 1 + after})));
  }
  return outliers;
}

/// Squared differences of neighbours overlap: n of them vary as 2n/3 independent ones would. Dropping the largest
/// costs a little more.
constexpr double freedom_per_value = 0.6;
/// A change at one place may go up or down, and be a step or the start of a drift.
constexpr double tries_per_place = 4;

/// A level that the series leaves again must outlast a long weekend of a busy machine, in nightly runs.
constexpr std::size_t shortest_excursion = 5;
/// Fewer than a dozen normal values span five standard deviations in about one case of 60, so a short piece that does
/// is not one level.
constexpr std::size_t longest_scattered_burst = 12;
constexpr double scattered_range = 5;
/// Skewed or correlated noise makes excursions of some weeks that only just pass as significant. An excursion takes two
/// changes and not one, so it must show twice the squared distance: about 1.4 times the distance.
constexpr std::size_t longest_faint_burst = 40;
constexpr double excursion_margin = 1.4;

/// The distance that noise exceeds at no place in the sequence, but with a chance of `risk`.
double significant_distance(const Noise& noise, std::size_t count, double risk) {
  const double freedom = freedom_per_value * static_cast<double>(count);
  const double tries = tries_per_place * static_cast<double>(count);
  return error_bound({0, noise.long_run_spread, freedom}, risk / tries);
}

std::vector<LevelChange> changes_between(const std::vector<Piece>& pieces, double significant) {
  std::vector<LevelChange> changes;
  const Piece* previous = nullptr;
  for (const Piece& piece : pieces) {
    const auto [begin, end] = piece.range;
    if (previous != nullptr) {
      const double jump = piece.first() - previous->last();
      // Where a drift sets in, the pieces meet without a step.
      if (std::abs(jump) > significant * std::sqrt(previous->end_variance() + piece.end_variance())) {
        changes.push_back({ChangeKind::step, begin - 1, begin, jump, previous->range, piece.range});
      }
    }
    if (piece.rise != 0) {
      // The outer thirds stand for a drift's ends: far enough apart to differ, and long enough to average.
      const std::size_t third = piece.range.size() / 3;
      changes.push_back({ChangeKind::drift, begin, end - 1, piece.rise, {begin, begin + third}, {end - third, end}});
    }
    previous = &piece;
  }
  return changes;
}

/// Whether a piece that departs from both its neighbours, by up to `height`, is a burst of noise rather than a level.
bool is_burst(std::span<const double> values, double height, double spread, double significant) {
  const auto [low, high] = std::ranges::minmax(values);
  const bool is_scattered = (values.size() < longest_scattered_burst) && (high - low > scattered_range * spread);
  const bool is_faint =
      values.size() < longest_faint_burst && height * std::sqrt(values.size()) < excursion_margin * significant;
  return values.size() < shortest_excursion || is_scattered || is_faint;
}

std::vector<bool> find_bursts(const std::vector<double>& values, double spread, double significant) {
  const std::vector<Piece> pieces = segment(values, significant * significant);
  std::vector<bool> bursts(values.size());
  for (std::size_t i = 1; i + 1 < pieces.size(); ++i) {
    const IndexRange range = pieces[i].range;
    const double over_previous = pieces[i].mean - pieces[i - 1].last();
    const double over_next = pieces[i].mean - pieces[i + 1].first();
    const double height = std::max(std::abs(over_previous), std::abs(over_next));
    if (over_previous * over_next > 0 && is_burst({&values[range.begin], range.size()}, height, spread, significant)) {
      std::fill(bursts.begin() + range.begin, bursts.begin() + range.end, true);
    }
  }
  return bursts;
}

/// Some of the values of a sequence, with their indices in it.
struct Subsequence {
  std::vector<double> values;
  std::vector<std::size_t> places;

  Subsequence without(const std::vector<bool>& dropped) const {
    Subsequence rest;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (dropped[i]) continue;
      rest.values.push_back(values[i]);
      rest.places.push_back(places[i]);
    }
    return rest;
  }

  LevelChange in_whole(const LevelChange& change) const {
    const auto placed = [&](IndexRange range) { return IndexRange{places[range.begin], places[range.end - 1] + 1}; };
    return {change.kind, places[change.from],   places[change.to],
            change.size, placed(change.before), placed(change.after)};
  }
};

}  // namespace

LevelChanges find_level_changes(const std::vector<double>& values, double least_size, double risk) {
  Subsequence kept;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) continue;
    kept.values.push_back(values[i]);
    kept.places.push_back(i);
  }
  if (kept.values.size() >= shortest_sequence) kept = kept.without(find_outliers(kept.values));
  if (kept.values.size() < shortest_sequence) return {std::numeric_limits<double>::infinity(), {}};

  const Noise noise = measure_noise(kept.values);
  const double significant = significant_distance(noise, kept.values.size(), risk);
  kept = kept.without(find_bursts(kept.values, noise.spread, significant));

  LevelChanges result{noise.spread, {}};
  for (const LevelChange& change : changes_between(segment(kept.values, significant * significant), significant)) {
    if (std::abs(change.size) >= least_size) result.changes.push_back(kept.in_whole(change));
  }
  return result;
}

}  // namespace stencilbench::inline compare
