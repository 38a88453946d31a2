#include "mesh/layout.hpp"

#include <algorithm>
#include <utility>

#include "mesh/poison.hpp"
#include "support/error.hpp"
#include "support/team.hpp"

namespace stencilbench::inline mesh {
namespace {

/// One of three things that stand for the element, the slot and the level.
template <class Thing>
Thing for_index(FieldIndex index, Thing element, Thing slot, Thing level) {
  switch (index) {
    case FieldIndex::element: return element;
    case FieldIndex::slot: return slot;
    case FieldIndex::level: return level;
  }
  unreachable("an unknown index");
}

std::int64_t stored_extent(const Layout& layout, FieldIndex index) {
  return for_index<std::int64_t>(index, layout.row_size, layout.slots, layout.column_size);
}

/// A few elements at a time, so that both sides stay in the cache whichever index is contiguous.
template <class Word>
void convert_words(const void* from, const Layout& from_layout, void* to, const Layout& to_layout, const Team& team) {
  constexpr std::int64_t together = 32;
  const auto* const source = static_cast<const Word*>(from);
  auto* const target = static_cast<Word*>(to);
  team.share((from_layout.elements + together - 1) / together, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t first = begin * together; first < end * together; first += together) {
      const std::int64_t last = std::min(first + together, from_layout.elements);
      for (int level = from_layout.first_level; level < from_layout.end_level; ++level) {
        for (int slot = 0; slot < from_layout.slots; ++slot) {
          for (std::int64_t element = first; element < last; ++element)
            target[to_layout.offset(element, slot, level)] = source[from_layout.offset(element, slot, level)];
        }
      }
    }
  });
}

}  // namespace

bool has_index(const Shape& shape, FieldIndex index) {
  return for_index(index, shape.elements || shape.is_matrix, shape.slots.has_value(), shape.levels.has_value());
}

Layout::Layout(const Shape& of, const ElementCounts& counts, int nlev, const LayoutRule& by) : shape(of), rule(by) {
  const auto stored = [&](FieldIndex index, std::int64_t count) {
    return index == rule.contiguous() ? rule.padded(count) : count;
  };
  if (has_index(shape, FieldIndex::element)) {
    elements = shape.is_matrix ? nlev : counts[*shape.elements];
    row_size = stored(FieldIndex::element, elements);
  }
  if (shape.slots) slots = info(*shape.slots).width;
  if (shape.levels) {
    first_level = shape.levels->first;
    end_level = nlev + shape.levels->past_nlev;
    column_size = rule.levels_before_zero(shape) + stored(FieldIndex::level, end_level);
  }
  std::int64_t stride = 1;
  for (auto index = rule.slowest_first.rbegin(); index != rule.slowest_first.rend(); ++index) {
    if (has_index(shape, *index)) *for_index(*index, &element_stride, &slot_stride, &level_stride) = stride;
    stride *= stored_extent(*this, *index);
  }
  origin = rule.levels_before_zero(shape) * level_stride;
}

Layout Layout::under(const LayoutRule& other) const {
  const int nlev = shape.levels ? end_level - shape.levels->past_nlev : static_cast<int>(elements);
  return {shape, {elements, elements, elements}, nlev, other};
}

Point Layout::point_at(std::int64_t offset) const {
  const auto along = [&](std::int64_t stride, std::int64_t extent) {
    return stride == 0 ? 0 : (offset + origin) / stride % extent;
  };
  return {along(element_stride, row_size), static_cast<int>(along(slot_stride, slots)),
          along(level_stride, column_size) - rule.levels_before_zero(shape)};
}

void convert_layout(ValueType type, const void* from, const Layout& from_layout, void* to, const Layout& to_layout,
                    const Team& team) {
  ensure(from_layout.shape == to_layout.shape && from_layout.elements == to_layout.elements &&
             from_layout.end_level == to_layout.end_level,
         "converting between the layouts of different fields");
  if (size_of(type) == 8) return convert_words<std::uint64_t>(from, from_layout, to, to_layout, team);
  if (size_of(type) == 4) return convert_words<std::uint32_t>(from, from_layout, to, to_layout, team);
  if (size_of(type) == 2) return convert_words<std::uint16_t>(from, from_layout, to, to_layout, team);
  convert_words<std::uint8_t>(from, from_layout, to, to_layout, team);
}

std::optional<Point> first_damaged_padding(ValueType type, const Layout& layout, const std::byte* memory,
                                           std::int64_t start, std::uint64_t poison) {
  if (layout.size() == layout.points()) return std::nullopt;
  const FieldIndex padded = layout.rule.contiguous();
  const std::int64_t run_size = stored_extent(layout, padded);
  const auto begin =
      for_index<std::int64_t>(padded, 0, 0, layout.rule.levels_before_zero(layout.shape) + layout.first_level);
  const std::int64_t end = begin + for_index<std::int64_t>(padded, layout.elements, layout.slots, layout.levels());
  const std::int64_t value_bytes = size_of(type);
  for (std::int64_t run = 0; run < layout.size(); run += run_size) {
    for (const auto& [from, to] : {std::pair(run, run + begin), std::pair(run + end, run + run_size)}) {
      if (const auto at = first_damage(memory, start + from * value_bytes, start + to * value_bytes, poison))
        return layout.point_at((*at - start) / value_bytes - layout.origin);
    }
  }
  return std::nullopt;
}

}  // namespace stencilbench::inline mesh
