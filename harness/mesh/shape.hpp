#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "mesh/topology.hpp"

namespace stencilbench {

enum class ValueType : std::uint8_t { real, integer, boolean, single, half };

/// "double", "int", "bool", "float" or "half".
std::string_view name_of(ValueType type);
std::optional<ValueType> find_value_type(std::string_view name);
constexpr int size_of(ValueType type) { return std::array{8, 4, 1, 4, 2}[static_cast<std::size_t>(type)]; }
constexpr bool is_floating(ValueType type) { return type != ValueType::integer && type != ValueType::boolean; }
/// A float or a half.
constexpr bool is_narrow(ValueType type) { return is_floating(type) && type != ValueType::real; }
/// The nearest value of a narrow type. Any other type leaves it as it is.
double rounded_to(ValueType type, double value);

/// The levels [first, nlev + past_nlev). Only temporaries go beyond K and K+1.
struct LevelExtent {
  int first = 0;
  int past_nlev = 0;

  auto operator<=>(const LevelExtent&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// How far a temporary may reach above level 0 or below level nlev.
inline constexpr int max_level_margin = 64;
inline constexpr int min_levels = 3;
inline constexpr int max_levels = 2048;

/// The indices of a field, in this order. A scalar has none.
struct Shape {
  std::optional<ElementKind> elements;
  std::optional<Table> slots;
  std::optional<LevelExtent> levels;
  /// Has a row for each of the nlev levels, where another field has its elements.
  bool is_matrix = false;

  bool operator==(const Shape&) const = default;
};

/// "edge,E2C2V", "cell,K+1", "K,K" for a matrix, "" for a scalar, or "cell,-1:K" for a temporary that starts above
/// level 0.
std::string to_string(const Shape& shape);
std::optional<Shape> parse_shape(std::string_view text);

/// Columns are padded to a multiple of this many levels, so that level 0 of doubles starts a cache line.
inline constexpr int column_alignment = 8;

constexpr std::int64_t padded_levels(std::int64_t levels) {
  return (levels + column_alignment - 1) / column_alignment * column_alignment;
}

/// Where the values of a field lie on a CPU: levels contiguous, then slots, then elements.
/// An index that the shape lacks has the one value 0 and the stride 0.
struct Layout {
  Layout(const Shape& shape, const ElementCounts& counts, int nlev);

  std::int64_t elements = 1;
  int slots = 1;
  int first_level = 0;
  int end_level = 1;
  std::int64_t element_stride = 0;
  std::int64_t slot_stride = 0;
  std::int64_t level_stride = 0;
  /// Values in a column, with its padding.
  std::int64_t column_size = 1;
  /// Values in a column before its level 0.
  std::int64_t origin = 0;

  int levels() const { return end_level - first_level; }
  /// Values with padding.
  std::int64_t size() const { return elements * slots * column_size; }
  /// Values without padding.
  std::int64_t points() const { return elements * slots * levels(); }
  std::int64_t offset(std::int64_t element, int slot, std::int64_t level) const {
    return element * element_stride + slot * slot_stride + level * level_stride;
  }
};

}  // namespace stencilbench
