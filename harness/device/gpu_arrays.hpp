#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "device/gpu.hpp"
#include "mesh/field.hpp"
#include "support/hash.hpp"

namespace stencilbench::inline device {

/// A field's copy on a GPU, with its elements contiguous. Its padding and the guard zones on both sides hold a NaN.
/// Only upload() and download() move it between the device and the host.
class GpuArray {
 public:
  /// Throws a UserError if the field has too many values for 32-bit offsets.
  GpuArray(Gpu& gpu, const Field& field, const std::string& name);

  /// These become its first values.
  void upload(const Field& field, const Team& team);
  /// Returns the first place outside the values that has been written, in words.
  std::optional<std::string> download(Field& field, const Team& team) const;
  /// Fills it with a NaN.
  void poison();
  /// Fills it with huge numbers of both signs, or with zeros if it is not floating.
  void scramble();
  sb::Fingerprint fingerprint() const { return gpu_.examine(memory_->address(), rows()); }

  /// The sum in the fingerprint of its first values, if it has any.
  std::optional<std::uint64_t> first_sum() const { return first_sum_; }
  void forget_first_values();
  /// Copies its first values, which it must hold unless that has been done, to other memory of the device.
  void keep_first_values();
  /// Copies those back, if they were kept.
  void copy_back();
  /// The same, and tells whether it then holds its first values. If not, it forgets them.
  bool restore();
  /// Where the kept copy of the byte at an address lies.
  DeviceAddress kept_address_of(DeviceAddress address) const {
    return kept_->address() + (address - memory_->address());
  }

  KernelArgument as(const Argument& declared) const;

 private:
  std::int64_t bytes() const;
  /// The bytes before the value at an offset.
  std::int64_t position_of(std::int64_t offset) const;
  sb::ArrayRows rows() const;

  Gpu& gpu_;
  std::string name_;
  Layout layout_;
  ValueType type_;
  std::uint64_t poison_;
  std::unique_ptr<DeviceMemory> memory_;
  std::optional<std::uint64_t> first_sum_;
  std::unique_ptr<DeviceMemory> kept_;
  bool is_kept_ = false;
};

/// The copies of the fields that several implementations use, so that their placement favours none of them, and each
/// goes to the device once. An array is allocated when it is first asked for.
class GpuArrays {
 public:
  GpuArrays(Gpu& gpu, const Team& team) : gpu_(gpu), team_(team) {}

  Gpu& gpu() const { return gpu_; }
  const Team& team() const { return team_; }
  /// For memory that belongs to an implementation, and not to the call.
  GpuArray& of(const Field& field, const std::string& name) {
    return private_.try_emplace(&field, gpu_, field, name).first->second;
  }
  /// The call's fields and tables are known by name, so their arrays can serve other calls of the same sizes.
  GpuArray& of(const Argument& argument, const Field& field);
  /// Frees the arrays of implementations, and has those of the call forget their first values, unless the digest of
  /// their field is the same as it was the last time.
  void start_call(const std::map<std::string, Digest>& digests);

 private:
  Gpu& gpu_;
  const Team& team_;
  std::map<const Field*, GpuArray> private_;
  std::map<std::string, GpuArray> of_call_;
  std::map<std::string, Digest> digests_;
};

}  // namespace stencilbench::inline device
