#include "device/gpu_arrays.hpp"

#include <bit>

#include "bundle/bundle.hpp"
#include "mesh/poison.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace stencilbench::inline device {
namespace {

constexpr std::int64_t gpu_guard_bytes = 4096;

/// A huge number and its sign, in each value of a word.
sb::Filling huge_numbers(ValueType type) {
  constexpr sb::Word each_single = 0x0000000100000001;
  constexpr sb::Word each_half = 0x0001000100010001;
  if (type == ValueType::real) return {0, std::bit_cast<sb::Word>(1e30), sb::Word{1} << 63U};
  if (type == ValueType::single) return {0, std::bit_cast<std::uint32_t>(1e30F) * each_single, each_single << 31U};
  if (type == ValueType::half) return {0, std::bit_cast<std::uint16_t>(sb::half(6e4)) * each_half, each_half << 15U};
  return {};
}

}  // namespace

GpuArray::GpuArray(Gpu& gpu, const Field& field, const std::string& name)
    : gpu_(gpu),
      name_(name),
      layout_(field.layout().under(elements_contiguous)),
      type_(field.type()),
      poison_(poison_word_for(field.type(), digest_of(name).low)) {
  if (layout_.size() > most_values_on_gpu)
    fail("{} has {} values, but a field on a GPU is limited to {}", name, layout_.size(), most_values_on_gpu);
  memory_ = gpu.allocate(bytes());
}

std::int64_t GpuArray::bytes() const { return (layout_.size() * size_of(type_) + 7) / 8 * 8 + 2 * gpu_guard_bytes; }

std::int64_t GpuArray::position_of(std::int64_t offset) const {
  return gpu_guard_bytes + (layout_.origin + offset) * size_of(type_);
}

sb::ArrayRows GpuArray::rows() const {
  const sb::Word all = bytes();
  const sb::Word size = size_of(type_);
  const sb::Word end = gpu_guard_bytes + layout_.size() * size;
  if (layout_.size() == layout_.points()) return {all / 8, gpu_guard_bytes, end, all, end - gpu_guard_bytes, poison_};
  return {all / 8, gpu_guard_bytes, end, layout_.row_size * size, layout_.elements * size, poison_};
}

void GpuArray::upload(const Field& field, const Team& team) {
  forget_first_values();
  const std::span<std::byte> staged = gpu_.staging(bytes());
  convert_layout(type_, field.data(), field.layout(), staged.data() + position_of(0), layout_, team);
  gpu_.upload(memory_->address(), staged);
  gpu_.fill(memory_->address(), rows(), {.kept = ~sb::Word{0}});
  first_sum_ = fingerprint().sum;
}

std::optional<std::string> GpuArray::download(Field& field, const Team& team) const {
  const std::span<std::byte> staged = gpu_.staging(bytes());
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

void GpuArray::poison() {
  // Another NaN than that around the values, so that a copy of one into the padding shows.
  std::uint64_t word = poison_;
  for (std::uint64_t tag = digest_of(name_).high; word == poison_; ++tag) word = poison_word_for(type_, tag);
  gpu_.fill(memory_->address(), rows(), {.pattern = word});
}

void GpuArray::scramble() { gpu_.fill(memory_->address(), rows(), huge_numbers(type_)); }

void GpuArray::forget_first_values() {
  first_sum_.reset();
  is_kept_ = false;
}

void GpuArray::keep_first_values() {
  if (is_kept_) return;
  if (!kept_) kept_ = gpu_.allocate(bytes());
  gpu_.copy(kept_->address(), memory_->address(), bytes());
  is_kept_ = true;
}

void GpuArray::copy_back() {
  if (is_kept_) gpu_.copy(memory_->address(), kept_->address(), bytes());
}

bool GpuArray::restore() {
  copy_back();
  // Earlier code may have written anywhere, also into the copy.
  if (first_sum_ && *first_sum_ != fingerprint().sum) forget_first_values();
  return first_sum_.has_value();
}

KernelArgument GpuArray::as(const Argument& declared) const {
  return {&declared,       memory_->address() + position_of(0), layout_.slot_stride, layout_.level_stride,
          -layout_.origin, layout_.size() - layout_.origin};
}

GpuArray& GpuArrays::of(const Argument& argument, const Field& field) {
  if (argument.role == Role::temporary) return of(field, argument.name);
  return of_call_.try_emplace(argument.name, gpu_, field, argument.name).first->second;
}

void GpuArrays::start_call(const std::map<std::string, Digest>& digests) {
  private_.clear();
  for (auto& [name, array] : of_call_) {
    if (digests_[name] != digests.at(name)) array.forget_first_values();
  }
  digests_ = digests;
}

}  // namespace stencilbench::inline device
