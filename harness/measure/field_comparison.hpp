#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "mesh/field.hpp"

namespace stencilbench {

/// The largest finite magnitude among the points marked in `only`, or among all if that is empty.
double largest_magnitude(const Field& field, std::span<const std::uint8_t> only, const Team& team);

Point point_at(const Layout& layout, std::int64_t offset);

/// What two fields must have in common.
struct Agreement {
  /// These points must be finite and within `tolerance`. All others, or all if this is empty, must have the same bits.
  std::span<const std::uint8_t> written;
  double tolerance = 0;
  /// Leaves the written points out.
  bool unwritten_only = false;
  /// If not 0, a written point that is off by more than this share of the magnitudes around it is in doubt.
  double relative = 0;
  /// The tolerance of a point in doubt, or nothing when no more points can be afforded. If there are very many, it is
  /// asked about a sample of them, by one thread.
  std::function<std::optional<double>(std::int64_t offset)> settle_doubt;
  /// If set, it is asked about the points that disagree, the worst first: whether rounding alone can give the actual
  /// value. Nothing when no more points can be afforded.
  std::function<std::optional<bool>(std::int64_t offset)> is_rounding;
};

/// The worst point where the fields disagree, with both values and the number of such points, if there is one.
std::optional<std::string> find_disagreement(const std::string& name, const Field& actual, const Field& expected,
                                             const Agreement& agreement, const Team& team);

}  // namespace stencilbench
