// The inputs that decide how much work a call is: bounds, masks, offsets, and what its conditions compare.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

namespace stencilbench::inline results {

struct WorkInput {
  enum class Origin : std::uint8_t {
    described,
    /// Nobody gave its values.
    assumed,
    /// The same of a floating field. Any values make about the same work, as long as its conditions stay the same.
    assumed_data,
  };

  Origin origin = Origin::described;
  /// Equal for equal values, and of `assumed_data` only if the conditions are equal too.
  std::string digest;

  bool operator==(const WorkInput&) const = default;
};

constexpr auto names_of(WorkInput::Origin /*any*/) { return std::array{"described", "assumed", "assumed_data"}; }

/// By the names that users know.
using WorkInputs = std::map<std::string, WorkInput>;

/// As a case's detail.
std::string work_inputs_text(const WorkInputs& inputs);
WorkInputs parse_work_inputs(const std::string& text);

}  // namespace stencilbench::inline results
