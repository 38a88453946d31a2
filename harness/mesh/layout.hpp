#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "mesh/shape.hpp"
#include "support/team.hpp"

// Where the values of a field lie in memory. Fields, their copies on a GPU and generated code all take it from here.
namespace stencilbench::inline mesh {

/// The rows of a matrix count as its elements.
enum class FieldIndex : std::uint8_t { element, slot, level };

bool has_index(const Shape& shape, FieldIndex index);

/// How a device stores any field.
struct LayoutRule {
  /// As a bundle's preconditions give it.
  std::string_view name;
  /// The last is contiguous, and it alone is padded.
  std::array<FieldIndex, 3> slowest_first;
  /// In values, and a power of two.
  int alignment = 1;
  int least_padding = 0;

  constexpr FieldIndex contiguous() const { return slowest_first.back(); }
  constexpr std::int64_t aligned(std::int64_t count) const { return (count + alignment - 1) / alignment * alignment; }
  constexpr std::int64_t padded(std::int64_t count) const { return aligned(count + least_padding); }
  /// The levels that are stored before level 0, with their padding.
  constexpr std::int64_t levels_before_zero(const Shape& shape) const {
    const std::int64_t levels = shape.levels ? -shape.levels->first : 0;
    return contiguous() == FieldIndex::level ? aligned(levels) : levels;
  }
};

/// On a CPU. Level 0 of a column of doubles starts a cache line.
inline constexpr LayoutRule levels_contiguous{
    "levels-contiguous", {FieldIndex::element, FieldIndex::slot, FieldIndex::level}, 8, 0};
/// On a GPU. There is always some padding, so that element -1 is never another row's value.
inline constexpr LayoutRule elements_contiguous{
    "elements-contiguous", {FieldIndex::level, FieldIndex::slot, FieldIndex::element}, 32, 1};

struct Point {
  std::int64_t element = 0;
  int slot = 0;
  std::int64_t level = 0;

  bool operator==(const Point&) const = default;
};

/// A rule applied to one field. An index that the shape lacks has the one value 0 and the stride 0.
struct Layout {
  Layout(const Shape& of, const ElementCounts& counts, int nlev, const LayoutRule& by = levels_contiguous);
  /// The same field under another rule.
  Layout under(const LayoutRule& other) const;

  Shape shape;
  LayoutRule rule;
  std::int64_t elements = 1;
  int slots = 1;
  int first_level = 0;
  int end_level = 1;
  std::int64_t element_stride = 0;
  std::int64_t slot_stride = 0;
  std::int64_t level_stride = 0;
  /// The elements, and the levels, with their padding.
  std::int64_t row_size = 1;
  std::int64_t column_size = 1;
  /// Values before the one at element 0, slot 0 and level 0, from which offsets count.
  std::int64_t origin = 0;

  int levels() const { return end_level - first_level; }
  /// Values with padding.
  std::int64_t size() const { return row_size * slots * column_size; }
  /// Values without padding.
  std::int64_t points() const { return elements * slots * levels(); }
  std::int64_t offset(std::int64_t element, int slot, std::int64_t level) const {
    return element * element_stride + slot * slot_stride + level * level_stride;
  }
  /// The inverse of offset(). In the padding, an index lies outside its range.
  Point point_at(std::int64_t offset) const;
};

/// Copies every value of a field, bit for bit, from one layout to another, and leaves the padding alone. Both pointers
/// are to offset 0.
void convert_layout(ValueType type, const void* from, const Layout& from_layout, void* to, const Layout& to_layout,
                    const Team& team);

/// The first point of the padding that no longer holds the poison with which all of `memory` was filled. The field,
/// with its padding, starts `start` bytes into it.
std::optional<Point> first_damaged_padding(ValueType type, const Layout& layout, const std::byte* memory,
                                           std::int64_t start, std::uint64_t poison);

}  // namespace stencilbench::inline mesh
