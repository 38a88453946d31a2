#include "mesh/field.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "mesh/poison.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline mesh {
namespace {

constexpr std::int64_t line_bytes = 64;
constexpr std::int64_t huge_page_bytes = std::int64_t{2} << 20;
/// A multiple of the page size of every supported system.
constexpr std::int64_t fence_bytes = std::int64_t{64} << 10;

constexpr std::int64_t round_up(std::int64_t value, std::int64_t step) { return (value + step - 1) / step * step; }

/// Covers the readable margin, and the whole of element -1 for code that follows a skip value.
std::int64_t guard_size(ValueType type, const Layout& layout) {
  return round_up((layout.element_stride + readable_margin) * size_of(type), 4096);
}

std::int64_t zone_size(ValueType type, const Layout& layout) {
  return round_up(layout.size() * size_of(type), line_bytes) + 2 * guard_size(type, layout);
}

}  // namespace

std::string describe_point(const std::string& field, const Shape& shape, const Point& point) {
  std::vector<std::string> indices;
  if (shape.elements) indices.push_back(fmt::format("{} {}", name_of(*shape.elements), point.element));
  if (shape.is_matrix) indices.push_back(fmt::format("row {}", point.element));
  if (shape.slots) indices.push_back(fmt::format("slot {}", point.slot));
  if (shape.levels) indices.push_back(fmt::format("level {}", point.level));
  return indices.empty() ? field : fmt::format("{}[{}]", field, join(indices, ", "));
}

void Field::Unmap::operator()(void* mapping) const { munmap(mapping, size); }

Field::Field(ValueType type, const Shape& shape, const ElementCounts& counts, int nlev, std::uint64_t placement)
    : type_(type), shape_(shape), layout_(shape, counts, nlev), guard_bytes_(guard_size(type, layout_)) {
  const std::int64_t size = zone_size(type, layout_);
  // 23 lines apart: consecutive placements then differ in the low address bits that pick a cache set.
  const auto shift = static_cast<std::int64_t>(placement % 1024 * 23 % 1024) * line_bytes;
  const std::int64_t page = size >= huge_page_bytes / 4 ? huge_page_bytes : fence_bytes;
  const std::int64_t accessible = round_up(shift + size, page);
  const auto mapped = static_cast<std::size_t>(accessible + page + 2 * fence_bytes);
  void* mapping = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping != MAP_FAILED) {
    mapping_ = {mapping, Unmap{mapped}};
    const auto address = reinterpret_cast<std::intptr_t>(mapping);
    std::byte* start = static_cast<std::byte*>(mapping) + (round_up(address + fence_bytes, page) - address);
    if (mprotect(start, accessible, PROT_READ | PROT_WRITE) == 0) zone_ = {start + shift, std::size_t(size)};
    pages_ = {start, std::size_t(accessible)};
    madvise(start, accessible, MADV_HUGEPAGE);
  }
  if (zone_.empty()) fail("out of memory for a field of {}", format_bytes(static_cast<double>(size)));
}

double Field::bytes_needed(ValueType type, const Shape& shape, const ElementCounts& counts, int nlev) {
  return static_cast<double>(zone_size(type, Layout(shape, counts, nlev)));
}

void Field::poison(const Team& team, std::uint64_t tag) {
  const std::uint64_t poison_word = poison_word_ = poison_word_for(type_, tag);
  auto* words = reinterpret_cast<std::uint64_t*>(zone_.data());
  team.share(std::ssize(zone_) / 8,
             [&](std::int64_t begin, std::int64_t end) { std::fill(words + begin, words + end, poison_word); });
}

void Field::copy_from(const Field& other, const Team& team) {
  ensure(other.zone_.size() == zone_.size(), "copying between fields of different sizes");
  poison_word_ = other.poison_word_;
  team.share(std::ssize(zone_), [&](std::int64_t begin, std::int64_t end) {
    std::memcpy(zone_.data() + begin, other.zone_.data() + begin, end - begin);
  });
}

std::optional<std::string> Field::find_overrun(const std::string& name) const {
  const std::int64_t value_bytes = size_of(type_);
  const std::int64_t end = guard_bytes_ + layout_.size() * value_bytes;
  const auto damage = [&](std::int64_t from, std::int64_t to) {
    return first_damage(zone_.data(), from, to, poison_word_);
  };
  const std::int64_t lead = zone_.data() - pages_.data();
  auto before = damage(0, guard_bytes_);
  if (!before) before = first_damage(zone_.data(), -lead, 0, 0);
  if (before) return fmt::format("{} before the start of {}", counted(guard_bytes_ - *before, "byte"), name);
  auto after = damage(end, std::ssize(zone_));
  if (!after) after = first_damage(zone_.data(), std::ssize(zone_), std::ssize(pages_) - lead, 0);
  if (after) return fmt::format("{} past the end of {}", counted(*after - end + 1, "byte"), name);
  if (const auto point = first_damaged_padding(type_, layout_, zone_.data(), guard_bytes_, poison_word_))
    return describe_point(name, shape_, *point) + ", which is outside its levels";
  return std::nullopt;
}

}  // namespace stencilbench::inline mesh
