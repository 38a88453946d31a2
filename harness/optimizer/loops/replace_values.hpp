#pragma once

#include <functional>

#include "optimizer/loops/statement.hpp"

namespace stencilbench::loops {

/// Rebuilds what the stores of a Together store, from the leaves up, and keeps shared values shared. The rule gets each
/// operation with its new operands, and returns a replacement, which inherits the name, or null.
void replace_values(Block& stores, const std::function<Value(const Value&)>& rule);

}  // namespace stencilbench::loops
