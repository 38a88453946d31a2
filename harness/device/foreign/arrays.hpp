// Copies of a call's fields and tables, laid out as foreign code expects them.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "bundle/foreign_code.hpp"
#include "device/gpu_arrays.hpp"
#include "mesh/field.hpp"

namespace stencilbench::inline device {

/// One such copy. Its memory is that of any field, and its guard zones also cover one step of its slowest index.
class ForeignCopy {
 public:
  /// `original` is null for an array that stands for no argument. Throws a UserError if the two do not fit.
  ForeignCopy(const ForeignArray& array, const Argument* argument, Field* original, std::uint64_t placement);

  const ForeignArray& array() const { return array_; }
  const std::string& name() const { return argument_.name; }
  bool is_output() const { return argument_.is_output(); }
  /// Code may write all its values.
  bool is_writable() const { return is_output() || argument_.role == Role::temporary; }
  /// A temporary of the bundle, whose original gets other values between calls.
  bool is_scratch() const { return argument_.role == Role::temporary && original_ != nullptr; }
  bool is_copy_of(const Field* field) const { return field == original_; }
  /// All of it, guard zones included, as one run of values.
  Field& memory() { return memory_; }
  /// From the start of memory() to what the routine is given.
  std::int64_t lead_bytes() const { return margin_ * size_of(memory_.type()); }
  void* values() { return static_cast<std::byte*>(memory_.data()) + lead_bytes(); }

  /// Takes the original's values, and poisons all around them.
  void load(const Team& team);
  /// Gives the original these values.
  void store(const Team& team) const;
  /// Throws a UserError if anything but the values of an output has changed since load().
  void require_unharmed(const Team& team) const;

  /// The sum in the fingerprint that memory() had on a GPU, when it last went there or came from there.
  std::optional<std::uint64_t> sum_on_gpu;

 private:
  template <class Visit>
  void for_each_value(const Team& team, Visit visit) const;
  void require_poison_around_values() const;

  ForeignArray array_;
  Argument argument_;
  Field* original_;
  /// The values in each guard zone.
  std::int64_t margin_;
  Field memory_;
};

/// The copies that several implementations use. Those with the same layout share them, so that their placement favours
/// none.
class ForeignArrays {
 public:
  /// With `on_gpu`, the routines get addresses on that device.
  ForeignArrays(const Team& team, std::uint64_t placement, GpuArrays* on_gpu = nullptr)
      : team_(team), placement_(placement), on_gpu_(on_gpu) {}

  const Team& team() const { return team_; }
  GpuArrays* on_gpu() const { return on_gpu_; }
  /// Allocates it when it is first asked for.
  ForeignCopy& of(const ForeignArray& array, const Argument* argument, Field* original);

 private:
  const Team& team_;
  std::uint64_t placement_;
  GpuArrays* on_gpu_;
  std::deque<ForeignCopy> copies_;
};

}  // namespace stencilbench::inline device
