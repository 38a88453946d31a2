#pragma once

#include <string>

#include "mesh/field.hpp"
#include "optimizer/language/stencil.hpp"

namespace stencilbench::inline measure {

enum class InputSet : std::uint8_t {
  /// Harsh values that make every term and branch count, on a domain cut short at both ends.
  test,
  /// Values and bounds like a model run's.
  model,
};

/// nlev and the element counts.
Scalars size_scalars(const ElementCounts& counts, int nlev);

/// The values of a stencil's scalars, bounds, properties and switches on a mesh. Those in `given` stay as they are,
/// and the others follow from them.
Scalars resolve_scalars(const Stencil& stencil, const Variant& variant, const Mesh& mesh, int nlev, InputSet inputs,
                        const Scalars& given);

/// Adds, for each derived bound that is given, the scalar that it follows, unless that is given too or there is none.
Scalars with_scalars_behind_bounds(const Stencil& stencil, Scalars given);

/// Whether a scalar of this type can have the value. Scalars are held as doubles, so an int64 has only 53 bits.
bool fits_scalar(ValueType type, double value);

bool has_empty_domain(const Scalars& scalars);

/// Reads the value of --set for a scalar, property or switch. Throws a UserError if it is not of that type.
double parse_setting(const ScalarSetup& setup, const std::string& text);
/// The one spelling that case names use.
std::string format_setting(const ScalarSetup& setup, double value);

}  // namespace stencilbench::inline measure
