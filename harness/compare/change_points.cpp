#include "compare/change_points.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "compare/noise.hpp"
#include "compare/statistics.hpp"

namespace stencilbench::inline compare {
namespace {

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
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  const bool is_scattered = values.size()<longest_scattered_burst&& * high - *low> scattered_range * spread;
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
