#pragma once

#include <span>

namespace stencilbench::inline compare {

/// The customary CI alert, which `calibrate` scores beside the paired verdict: whether `latest` is more than `margin`
/// above the mean of `earlier`. False if there is nothing earlier.
bool exceeds_earlier_mean(double latest, std::span<const double> earlier, double margin = 0.10);

}  // namespace stencilbench::inline compare
