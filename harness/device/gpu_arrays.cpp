#include "device/gpu_arrays.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "mesh/poison.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

constexpr std::int64_t gpu_guard_bytes = 4096;

/// As sb::pitch. There is always some padding, so that element -1 is never another row's value.
std::int64_t pitch_for(const Field& field) {
  return field.shape().elements || field.shape().is_matrix ? (field.layout().elements + 32) / 32 * 32 : 1;
}

}  // namespace

GpuArray::GpuArray(Gpu& gpu, const Field& field, const std::string& name)
    : gpu_(gpu),
      name_(name),
      layout_(field.layout()),
      value_bytes_(size_of(field.type())),
      pitch_(pitch_for(field)),
      rows_(std::int64_t{layout_.slots} * layout_.levels()),
      poison_(poison_word_for(field.type(), digest_of(name).low)) {
  constexpr std::int64_t most_values = std::numeric_limits<std::int32_t>::max() - (1 << 20);
  if (rows_ * pitch_ > most_values)
    fail("{} has {} values, but a field on a GPU is limited to {}", name, rows_ * pitch_, most_values);
  memory_ = gpu.allocate(bytes());
}

std::int64_t GpuArray::bytes() const { return (rows_ * pitch_ * value_bytes_ + 7) / 8 * 8 + 2 * gpu_guard_bytes; }

template <class Move>
void GpuArray::for_each_value(std::byte* staged, const Field& field, const Team& team, Move move) const {
  const auto walk = [&](auto word) {
    auto* const device = reinterpret_cast<decltype(word)*>(staged + gpu_guard_bytes);
    auto* const host = static_cast<decltype(word)*>(field.data());
    constexpr std::int64_t together = 32;
    team.share((layout_.elements + together - 1) / together, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t first = begin * together; first < end * together; first += together) {
        for (std::int64_t row = 0; row < rows_; ++row) {
          const auto slot = static_cast<int>(row % layout_.slots);
          const std::int64_t level = row / layout_.slots + layout_.first_level;
          for (std::int64_t element = first; element < std::min(first + together, layout_.elements); ++element)
            move(device[row * pitch_ + element], host[layout_.offset(element, slot, level)]);
        }
      }
    });
  };
  value_bytes_ == 8   ? walk(std::uint64_t{})
  : value_bytes_ == 4 ? walk(std::uint32_t{})
  : value_bytes_ == 2 ? walk(std::uint16_t{})
                      : walk(std::uint8_t{});
}

void GpuArray::upload(const Field& field, const Team& team) {
  std::vector<std::uint64_t> words(bytes() / 8, poison_);
  const std::span<std::byte> staged = std::as_writable_bytes(std::span(words));
  for_each_value(staged.data(), field, team, [](auto& device, auto host) { device = host; });
  gpu_.upload(memory_->address(), staged);
}

std::optional<std::string> GpuArray::download(Field& field, const Team& team) const {
  std::vector<std::uint64_t> words(bytes() / 8);
  const std::span<std::byte> staged = std::as_writable_bytes(std::span(words));
  gpu_.download(staged, memory_->address());
  for_each_value(staged.data(), field, team, [](auto device, auto& host) { host = device; });

  const auto start_of = [&](std::int64_t row) { return gpu_guard_bytes + row * pitch_ * value_bytes_; };
  if (const auto at = first_damage(staged.data(), 0, gpu_guard_bytes, poison_))
    return fmt::format("{} before the start of {}", counted(gpu_guard_bytes - *at, "byte"), name_);
  for (std::int64_t row = 0; row < rows_; ++row) {
    const auto at =
        first_damage(staged.data(), start_of(row) + layout_.elements * value_bytes_, start_of(row + 1), poison_);
    if (!at) continue;
    const Point point{(*at - start_of(row)) / value_bytes_, static_cast<int>(row % layout_.slots),
                      row / layout_.slots + layout_.first_level};
    return describe_point(name_, field.shape(), point) + ", which is past its elements";
  }
  if (const auto at = first_damage(staged.data(), start_of(rows_), bytes(), poison_))
    return fmt::format("{} past the end of {}", counted(*at - start_of(rows_) + 1, "byte"), name_);
  return std::nullopt;
}

void GpuArray::copy_from(const GpuArray& other) { gpu_.copy(memory_->address(), other.memory_->address(), bytes()); }

KernelArgument GpuArray::as(const Argument& declared) const {
  const std::int64_t level_stride = pitch_ * layout_.slots;
  const std::int64_t first = layout_.first_level * level_stride;
  return {&declared,
          memory_->address() + gpu_guard_bytes - first * value_bytes_,
          declared.shape.slots ? pitch_ : 0,
          declared.shape.levels ? level_stride : 0,
          first,
          first + rows_ * pitch_};
}

}  // namespace stencilbench
