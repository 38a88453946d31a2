#pragma once

#include <optional>
#include <span>
#include <string>

#include "mesh/field.hpp"

namespace stencilbench {

/// The largest finite magnitude among the points marked in `only`, or among all if that is empty.
double largest_magnitude(const Field& field, std::span<const std::uint8_t> only, const Team& team);

/// What two fields must have in common.
struct Agreement {
  /// These points must be finite and within `tolerance`. All others, or all if this is empty, must have the same bits.
  std::span<const std::uint8_t> written;
  double tolerance = 0;
  /// Leaves the written points out.
  bool unwritten_only = false;
};

/// The worst point where the fields disagree, with both values and the number of such points, if there is one.
std::optional<std::string> find_disagreement(const std::string& name, const Field& actual, const Field& expected,
                                             const Agreement& agreement, const Team& team);

}  // namespace stencilbench
