#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "mesh/topology.hpp"

namespace stencilbench::inline mesh {

enum class ValueType : std::uint8_t { real, integer, boolean, single, half, int64 };

/// Throws an InternalError. It follows a switch over the types.
[[noreturn]] void unknown_value_type();

/// "double", "int", "bool", "float", "half" or "int64".
std::string_view name_of(ValueType type);
std::optional<ValueType> find_value_type(std::string_view name);
constexpr int size_of(ValueType type) {
  switch (type) {
    case ValueType::real:
    case ValueType::int64: return 8;
    case ValueType::integer:
    case ValueType::single: return 4;
    case ValueType::half: return 2;
    case ValueType::boolean: return 1;
  }
  unknown_value_type();
}
/// An int or an int64.
constexpr bool is_whole(ValueType type) { return type == ValueType::integer || type == ValueType::int64; }
constexpr bool is_floating(ValueType type) { return !is_whole(type) && type != ValueType::boolean; }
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

}  // namespace stencilbench::inline mesh
