// Reads and binds the prototypes in the header that DaCe writes for a program.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bundle/foreign_code.hpp"
#include "driver/foreign/bundle_builder.hpp"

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

/// Binds the parameters in the header of DaCe's program `name`, by the names that GT4Py gives them. Throws a UserError
/// that lists those that cannot be bound.
void bind_dace_header(const std::string& name, const std::string& header, const ForeignCall& call,
                      ForeignBundleBuilder& builder);

}  // namespace stencilbench::inline driver
