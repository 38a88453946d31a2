#include "measure/field_comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <mutex>

#include "support/text.hpp"

namespace stencilbench {
namespace {

struct Faults {
  std::int64_t count = 0;
  double worst_error = -1;
  std::int64_t worst_offset = 0;

  void add(const Faults& other) {
    count += other.count;
    // Ties go to the first point, so that the message does not depend on the thread count.
    if (other.worst_error > worst_error || (other.worst_error == worst_error && other.worst_offset < worst_offset)) {
      worst_error = other.worst_error;
      worst_offset = other.worst_offset;
    }
  }
};

/// Calls `visit(state, offset)` for every point, with one state for each thread, and `merge(state)` for each of those.
template <class State, class Visit, class Merge>
void reduce_points(const Layout& layout, const Team& team, Visit visit, Merge merge) {
  std::mutex merging;
  team.share(layout.elements * layout.slots, [&](std::int64_t begin, std::int64_t end) {
    State state{};
    for (std::int64_t column = begin; column < end; ++column) {
      for (int level = 0; level < layout.levels(); ++level) visit(state, column * layout.column_size + level);
    }
    const std::scoped_lock lock(merging);
    merge(state);
  });
}

}  // namespace

double largest_magnitude(const Field& field, std::span<const std::uint8_t> only, const Team& team) {
  double largest = 0;
  reduce_points<double>(
      field.layout(), team,
      [&](double& own, std::int64_t offset) {
        const double magnitude = std::fabs(field.get(offset));
        if (magnitude > own && std::isfinite(magnitude) && (only.empty() || only[offset] != 0)) own = magnitude;
      },
      [&](double own) { largest = std::max(largest, own); });
  return largest;
}

std::optional<std::string> find_disagreement(const std::string& name, const Field& actual, const Field& expected,
                                             const Agreement& agreement, const Team& team) {
  const auto is_written = [&](std::int64_t offset) {
    return !agreement.written.empty() && agreement.written[offset] != 0;
  };
  Faults faults;
  reduce_points<Faults>(
      actual.layout(), team,
      [&](Faults& own, std::int64_t offset) {
        const double found = actual.get(offset);
        const double wanted = expected.get(offset);
        const double error = std::fabs(found - wanted);
        const bool agrees = is_written(offset)
                                ? agreement.unwritten_only || error <= agreement.tolerance
                                : std::bit_cast<std::uint64_t>(found) == std::bit_cast<std::uint64_t>(wanted);
        if (!agrees) own.add({1, std::isnan(error) ? std::numeric_limits<double>::infinity() : error, offset});
      },
      [&](const Faults& own) { faults.add(own); });
  if (faults.count == 0) return std::nullopt;

  const Layout& layout = actual.layout();
  const std::int64_t offset = faults.worst_offset;
  const std::int64_t column = offset / layout.column_size;
  const Point point{column / layout.slots, static_cast<int>(column % layout.slots), offset % layout.column_size};
  const std::string cause =
      !is_written(offset) ? "this point must not change"
      : !std::isfinite(expected.get(offset))
          ? "the expected value is not finite"
          : fmt::format("error {:.3g}, tolerance {:.3g}", faults.worst_error, agreement.tolerance);
  return fmt::format("{}: expected {}, actual {} ({}; worst of {})", describe_point(name, actual.shape(), point),
                     expected.get(offset), actual.get(offset), cause, counted(faults.count, "wrong point"));
}

}  // namespace stencilbench
