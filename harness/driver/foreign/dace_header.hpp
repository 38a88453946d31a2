// Reads the prototypes in the header that DaCe writes for a program.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bundle/foreign_code.hpp"

namespace stencilbench::inline driver {

struct DaceParameter {
  std::string name;
  /// As written, without qualifiers and stars.
  std::string type_name;
  /// Nothing for a type that cannot be passed.
  std::optional<NativeType> type;
  bool is_pointer = false;
};

/// The NAME of `__program_NAME`, or "" if the header declares none.
std::string dace_program_in(const std::string& header);

/// Throws a UserError if the function is not declared, or a parameter has no name.
std::vector<DaceParameter> parameters_of(const std::string& function, const std::string& header);

}  // namespace stencilbench::inline driver
