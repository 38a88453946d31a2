#include "compare/mean_rule.hpp"

#include <numeric>

namespace stencilbench::inline compare {

bool exceeds_earlier_mean(double latest, std::span<const double> earlier, double margin) {
  if (earlier.empty()) return false;
  const double mean = std::accumulate(earlier.begin(), earlier.end(), 0.0) / static_cast<double>(earlier.size());
  return latest > mean * (1 + margin);
}

}  // namespace stencilbench::inline compare
