#pragma once

#include <string>

#include "optimizer/ir/program.hpp"

namespace stencilbench::ir {

/// "c", "e" or "v".
std::string index_name(ElementKind kind);

/// In the notation of the stencil language, with `kind` naming the element index. Very large ones are cut short.
std::string to_string(const Expr& expr, ElementKind kind = ElementKind::cell);
std::string to_string(const Range& range);
/// "edge [hs, he) x [vs, ve)".
std::string describe_region(const Map& map);
/// The temporaries and maps, with shared values named once.
std::string to_string(const Program& program);

}  // namespace stencilbench::ir
