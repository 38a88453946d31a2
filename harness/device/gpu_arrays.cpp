#include "device/gpu_arrays.hpp"

#include <limits>

#include "mesh/poison.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace stencilbench::inline device {
namespace {

constexpr std::int64_t gpu_guard_bytes = 4096;

}  // namespace

GpuArray::GpuArray(Gpu& gpu, const Field& field, const std::string& name)
    : gpu_(gpu),
      name_(name),
      layout_(field.layout().under(elements_contiguous)),
      type_(field.type()),
      poison_(poison_word_for(field.type(), digest_of(name).low)) {
  constexpr std::int64_t most_values = std::numeric_limits<std::int32_t>::max() - (1 << 20);
  if (layout_.size() > most_values)
    fail("{} has {} values, but a field on a GPU is limited to {}", name, layout_.size(), most_values);
  memory_ = gpu.allocate(bytes());
}

std::int64_t GpuArray::bytes() const { return (layout_.size() * size_of(type_) + 7) / 8 * 8 + 2 * gpu_guard_bytes; }

std::int64_t GpuArray::position_of(std::int64_t offset) const {
  return gpu_guard_bytes + (layout_.origin + offset) * size_of(type_);
}

void GpuArray::upload(const Field& field, const Team& team) {
  std::vector<std::uint64_t> words(bytes() / 8, poison_);
  const std::span<std::byte> staged = std::as_writable_bytes(std::span(words));
  convert_layout(type_, field.data(), field.layout(), staged.data() + position_of(0), layout_, team);
  gpu_.upload(memory_->address(), staged);
}

std::optional<std::string> GpuArray::download(Field& field, const Team& team) const {
  std::vector<std::uint64_t> words(bytes() / 8);
  const std::span<std::byte> staged = std::as_writable_bytes(std::span(words));
  gpu_.download(staged, memory_->address());
  convert_layout(type_, staged.data() + position_of(0), layout_, field.data(), field.layout(), team);

  if (const auto at = first_damage(staged.data(), 0, gpu_guard_bytes, poison_))
    return fmt::format("{} before the start of {}", counted(gpu_guard_bytes - *at, "byte"), name_);
  if (const auto point = first_damaged_padding(type_, layout_, staged.data(), gpu_guard_bytes, poison_))
    return describe_point(name_, field.shape(), *point) + ", which is past its elements";
  const std::int64_t end = position_of(layout_.size() - layout_.origin);
  if (const auto at = first_damage(staged.data(), end, bytes(), poison_))
    return fmt::format("{} past the end of {}", counted(*at - end + 1, "byte"), name_);
  return std::nullopt;
}

void GpuArray::copy_from(const GpuArray& other) { gpu_.copy(memory_->address(), other.memory_->address(), bytes()); }

KernelArgument GpuArray::as(const Argument& declared) const {
  return {&declared,       memory_->address() + position_of(0), layout_.slot_stride, layout_.level_stride,
          -layout_.origin, layout_.size() - layout_.origin};
}

}  // namespace stencilbench::inline device
