// The axis --precision. A .stencil file is read again with other types, and a GT4Py program is translated again.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "driver/planning/plan.hpp"

namespace stencilbench::inline driver {

/// As in Source::precision. Double comes first, so that the others can be timed beside its validated code.
std::vector<std::string> precisions_of(const Matrix& matrix);

/// For a .stencil file that declares the precision. Throws a UserError if its formulas do not fit those types.
SelectedVariant in_precision(const SelectedVariant& in_double, const std::string& precision);

/// Gives the GT4Py programs of a selection in another precision.
using Translator = std::function<Selection(const std::string& precision)>;

/// Each variant in each of the precisions that it has. `left_out` gets a message for each variant, or field,
/// that lacks one.
Selection in_precisions(const Selection& in_double, const std::vector<std::string>& precisions,
                        const Translator& translate, std::vector<std::string>& left_out);

/// Gives each pending case the code of the same case in double, if that is among `groups` and has been timed.
void attach_double_twins(Group& group, std::span<const Group> groups);

}  // namespace stencilbench::inline driver
