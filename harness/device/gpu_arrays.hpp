#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "device/gpu.hpp"

namespace stencilbench::inline device {

/// A field's copy on a GPU, with its elements contiguous. Its padding and the guard zones on both sides hold a NaN.
class GpuArray {
 public:
  /// Throws a UserError if the field has too many values for 32-bit offsets.
  GpuArray(Gpu& gpu, const Field& field, const std::string& name);

  void upload(const Field& field, const Team& team);
  /// Returns the first place outside the values that was written since upload(), in words.
  std::optional<std::string> download(Field& field, const Team& team) const;
  void copy_from(const GpuArray& other);

  KernelArgument as(const Argument& declared) const;

 private:
  std::int64_t bytes() const;
  /// The bytes before the value at an offset.
  std::int64_t position_of(std::int64_t offset) const;

  Gpu& gpu_;
  std::string name_;
  Layout layout_;
  ValueType type_;
  std::uint64_t poison_;
  std::unique_ptr<DeviceMemory> memory_;
};

/// The copies of the fields that several implementations use, so that their placement favours none of them.
class GpuArrays {
 public:
  GpuArrays(Gpu& gpu, const Team& team) : gpu_(gpu), team_(team) {}

  Gpu& gpu() const { return gpu_; }
  const Team& team() const { return team_; }
  /// Allocates it when it is first asked for.
  GpuArray& of(const Field& field, const std::string& name) {
    return arrays_.try_emplace(&field, gpu_, field, name).first->second;
  }

 private:
  Gpu& gpu_;
  const Team& team_;
  std::map<const Field*, GpuArray> arrays_;
};

}  // namespace stencilbench::inline device
