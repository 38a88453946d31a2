#include "device/foreign/arrays.hpp"

#include <algorithm>
#include <array>
#include <type_traits>

#include "device/kernels.hpp"
#include "mesh/poison.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline device {
namespace {

std::int64_t margin_of(const ForeignArray& array) {
  const std::int64_t block = array.block_stride < array.size ? array.block_stride : 0;
  const std::int64_t step = std::max({block, array.element_stride, array.slot_stride, array.level_stride});
  return (step / readable_margin + 2) * readable_margin;
}

Field run_of_values(ValueType type, std::int64_t count, std::uint64_t placement) {
  return {type, {ElementKind::cell}, {count, count, count}, min_levels, placement};
}

std::int64_t whole_blocks_of(const ForeignArray& array, const Layout& layout) {
  return (layout.elements + array.block_size - 1) / array.block_size * array.block_size;
}

/// A stored description is not taken on trust.
const ForeignArray& checked_against(const ForeignArray& array, const Field* original) {
  bool fits = array.block_size > 0 && array.size > 0 &&
              std::min({array.block_stride, array.element_stride, array.slot_stride, array.level_stride}) >= 0;
  if (fits && original != nullptr) {
    const Layout& layout = original->layout();
    const std::int64_t last = array.offset_of_element(whole_blocks_of(array, layout) - 1) +
                              (layout.slots - 1) * array.slot_stride + (layout.levels() - 1) * array.level_stride;
    fits = last < array.size && can_pass_as(original->type(), array.type);
  }
  if (!fits) fail("its layout of {} does not fit this call", array.argument);
  return array;
}

std::int64_t entry_for_neighbour(const ForeignArray& array, std::int64_t neighbour) {
  if (neighbour == skip_value) return array.first_index - 1;
  switch (array.content) {
    case ForeignArray::Content::values: return array.first_index + neighbour;
    case ForeignArray::Content::indices: return array.first_index + neighbour % array.block_size;
    case ForeignArray::Content::blocks: return array.first_index + neighbour / array.block_size;
  }
  unreachable("an array has no known content");
}

}  // namespace

ForeignCopy::ForeignCopy(const ForeignArray& array, const Argument* argument, Field* original, std::uint64_t placement)
    : array_(checked_against(array, original)),
      argument_(argument != nullptr ? *argument : Argument{"an unused parameter"}),
      original_(original),
      margin_(margin_of(array)),
      memory_(run_of_values(container_of(array.type), array.size + 2 * margin_, placement)) {}

/// Calls `visit(ours, theirs, what theirs is for ours)` with integers, so that every bit is kept. It takes a few
/// elements at a time, so that both sides stay in the cache.
template <class Visit>
void ForeignCopy::for_each_value(const Team& team, Visit visit) const {
  constexpr std::int64_t together = 32;
  const Layout& layout = original_->layout();
  const bool is_table = argument_.role == Role::table;
  const auto walk = [&]<class Ours, class Theirs>(Ours* ours, Theirs* theirs) {
    team.share((layout.elements + together - 1) / together, [&](std::int64_t begin, std::int64_t end) {
      std::array<std::int64_t, together> starts{};
      for (std::int64_t first = begin * together; first < end * together; first += together) {
        const std::int64_t count = std::min(together, layout.elements - first);
        for (std::int64_t i = 0; i < count; ++i) starts[i] = margin_ + array_.offset_of_element(first + i);
        for (int level = 0; level < layout.levels(); ++level) {
          for (int slot = 0; slot < layout.slots; ++slot) {
            Ours* own = ours + layout.offset(first, slot, layout.first_level + level);
            Theirs* row = theirs + slot * array_.slot_stride + level * array_.level_stride;
            for (std::int64_t i = 0; i < count; ++i, own += layout.element_stride)
              visit(*own, row[starts[i]], static_cast<Theirs>(is_table ? entry_for_neighbour(array_, *own) : *own));
          }
        }
      }
    });
  };
  const auto walk_as = [&](auto ours, auto theirs) {
    walk(static_cast<decltype(ours)*>(original_->data()), static_cast<decltype(theirs)*>(memory_.data()));
  };
  const int our_size = size_of(original_->type());
  const bool is_wider = size_of(memory_.type()) > our_size;
  if (our_size == 8) return walk_as(std::int64_t(), std::int64_t());
  if (our_size == 4 && is_wider) return walk_as(std::int32_t(), std::int64_t());
  if (our_size == 4) return walk_as(std::int32_t(), std::int32_t());
  if (our_size == 2) return walk_as(std::int16_t(), std::int16_t());
  if (is_wider) return walk_as(std::uint8_t(), std::int32_t());
  walk_as(std::uint8_t(), std::uint8_t());
}

void ForeignCopy::load(const Team& team) {
  memory_.poison(team, digest_of(name()).low);
  if (original_ != nullptr) return for_each_value(team, [](auto&, auto& theirs, auto value) { theirs = value; });
  team.share(array_.size, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) memory_.set(margin_ + i, static_cast<double>(i));
  });
}

void ForeignCopy::store(const Team& team) const {
  for_each_value(team, []<class Ours>(Ours& ours, auto theirs, auto) {
    // Some Fortran compilers store -1 for true.
    const bool is_true_logical = std::is_same_v<Ours, std::uint8_t> && static_cast<std::int64_t>(theirs) == -1;
    ours = is_true_logical ? 1 : static_cast<Ours>(theirs);
  });
}

void ForeignCopy::require_poison_around_values() const {
  const std::int64_t bytes = size_of(memory_.type());
  const std::uint64_t poison = poison_word_for(memory_.type(), digest_of(name()).low);
  const auto damage = [&](std::int64_t from, std::int64_t to) {
    return first_damage(static_cast<const std::byte*>(memory_.data()), (margin_ + from) * bytes, (margin_ + to) * bytes,
                        poison);
  };
  if (const auto at = damage(-margin_, 0))
    throw Overrun(fmt::format("{} before the start of {}", counted(lead_bytes() - *at, "byte"), name()));
  if (const auto at = damage(array_.size, array_.size + margin_)) {
    throw Overrun(
        fmt::format("{} past the end of {}", counted(*at - (margin_ + array_.size) * bytes + 1, "byte"), name()));
  }
  if (memory_.find_overrun(name())) throw Overrun(fmt::format("far outside {}", name()));
  if (original_ == nullptr) return;
  const Layout& layout = original_->layout();
  for (std::int64_t element = layout.elements; element < whole_blocks_of(array_, layout); ++element) {
    for (int level = 0; level < layout.levels(); ++level) {
      for (int slot = 0; slot < layout.slots; ++slot) {
        const std::int64_t at =
            array_.offset_of_element(element) + slot * array_.slot_stride + level * array_.level_stride;
        if (!damage(at, at + 1)) continue;
        throw Overrun(fmt::format("{}, in the {}",
                                  describe_point(name(), layout.shape, {element, slot, layout.first_level + level}),
                                  array_.block_stride == 0 ? "padding" : "unused part of the last block"));
      }
    }
  }
}

void ForeignCopy::require_unharmed(const Team& team) const {
  require_poison_around_values();
  if (original_ == nullptr || is_writable()) return;
  for_each_value(team, [&]<class Ours>(const Ours& ours, auto theirs, auto value) {
    if (theirs == value) return;
    const Point point = original_->layout().point_at(&ours - static_cast<const Ours*>(original_->data()));
    fail("it changed the input {}", describe_point(name(), original_->shape(), point));
  });
}

ForeignCopy& ForeignArrays::of(const ForeignArray& array, const Argument* argument, Field* original) {
  const auto same = std::find_if(copies_.begin(), copies_.end(), [&](const ForeignCopy& copy) {
    return copy.array() == array && copy.is_copy_of(original);
  });
  return same != copies_.end() ? *same : copies_.emplace_back(array, argument, original, placement_ + copies_.size());
}

}  // namespace stencilbench::inline device
