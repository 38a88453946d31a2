#include "compare/segmentation.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

namespace stencilbench::inline compare {
namespace {

constexpr std::size_t shortest_slope = 8;
/// Below 1, so that two stairs of a drift are joined even where noise favours the cut between them.
constexpr double slope_penalty_share = 0.8;

class Segmenter {
 public:
  Segmenter(const std::vector<double>& values, double penalty) : penalty_(penalty) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double value = values[i] - values[0];
      sums_.push_back(sums_.back() + value);
      moments_.push_back(moments_.back() + value * static_cast<double>(i));
    }
  }

  std::vector<Piece> pieces() const {
    std::vector<std::size_t> bounds = cut_into_levels();
    do {
      for (std::size_t i = 1; i + 1 < bounds.size(); ++i) bounds[i] = best_cut({bounds[i - 1], bounds[i + 1]});
    } while (remove_weakest_cut(bounds));
    std::vector<Piece> result;
    for (std::size_t i = 1; i < bounds.size(); ++i) result.push_back(fit({bounds[i - 1], bounds[i]}));
    return result;
  }

 private:
  double flat_cost(IndexRange range) const {
    const double sum = sums_[range.end] - sums_[range.begin];
    return -sum * sum / static_cast<double>(range.size());
  }

  Piece fit(IndexRange range) const {
    const auto count = static_cast<double>(range.size());
    const double sum = sums_[range.end] - sums_[range.begin];
    const Piece flat{range, sum / count, 0, flat_cost(range)};
    if (range.size() < shortest_slope) return flat;
    const double middle = static_cast<double>(range.begin + range.end - 1) / 2;
    const double moment = moments_[range.end] - moments_[range.begin] - middle * sum;
    const double slope = moment / (count * (count * count - 1) / 12);
    const Piece sloping{range, flat.mean, slope * (count - 1),
                        flat.cost - slope * moment + slope_penalty_share * penalty_};
    return sloping.cost < flat.cost ? sloping : flat;
  }

  double cost_with_cut(IndexRange range, std::size_t cut) const {
    return fit({range.begin, cut}).cost + fit({cut, range.end}).cost + penalty_;
  }

  std::size_t best_cut(IndexRange range) const {
    std::size_t best = range.begin + shortest_piece;
    double least = cost_with_cut(range, best);
    for (std::size_t cut = best + 1; cut + shortest_piece <= range.end; ++cut) {
      const double cost = cost_with_cut(range, cut);
      if (cost < least) std::tie(least, best) = std::pair(cost, cut);
    }
    return best;
  }

  /// The clearest step in any of a set of overlapping windows, if it is worth a cut. The whole range alone would
  /// miss a level that is left and later regained.
  std::optional<std::size_t> clearest_step(IndexRange range) const {
    std::optional<std::size_t> best;
    double most = penalty_;
    for (std::size_t width = range.size(); width >= 2 * shortest_piece; width /= 2) {
      for (std::size_t start = range.begin; start + width / 2 < range.end; start += width / 2) {
        const IndexRange window{std::min(start, range.end - width), std::min(start + width, range.end)};
        const double uncut = flat_cost(window);
        for (std::size_t cut = window.begin + shortest_piece; cut + shortest_piece <= window.end; ++cut) {
          const double gain = uncut - flat_cost({window.begin, cut}) - flat_cost({cut, window.end});
          if (gain > most) std::tie(most, best) = std::pair(gain, cut);
        }
      }
    }
    return best;
  }

  /// The bounds of flat pieces, both ends included. A drift comes out as a staircase.
  std::vector<std::size_t> cut_into_levels() const {
    std::vector<std::size_t> bounds = {0, sums_.size() - 1};
    for (std::size_t i = 1; i < bounds.size();) {
      if (const auto cut = clearest_step({bounds[i - 1], bounds[i]})) {
        bounds.insert(bounds.begin() + static_cast<std::ptrdiff_t>(i), *cut);
      } else {
        ++i;
      }
    }
    return bounds;
  }

  /// False if every cut pays for itself.
  bool remove_weakest_cut(std::vector<std::size_t>& bounds) const {
    std::size_t weakest = 0;
    double most = 0;
    for (std::size_t i = 1; i + 1 < bounds.size(); ++i) {
      const IndexRange joined{bounds[i - 1], bounds[i + 1]};
      const double saving = cost_with_cut(joined, bounds[i]) - fit(joined).cost;
      if (saving > most) std::tie(most, weakest) = std::pair(saving, i);
    }
    if (weakest > 0) bounds.erase(bounds.begin() + static_cast<std::ptrdiff_t>(weakest));
    return weakest > 0;
  }

  double penalty_;
  /// Running sums of the values, and of the values times their indices.
  std::vector<double> sums_ = {0};
  std::vector<double> moments_ = {0};
};

}  // namespace

std::vector<Piece> segment(const std::vector<double>& values, double penalty) {
  return Segmenter(values, penalty).pieces();
}

}  // namespace stencilbench::inline compare
