#pragma once

#include "optimizer/loops/statement.hpp"

namespace stencilbench::loops {

/// Has each region of a finished routine say which of the program's maps it belongs to, as loop_marks.hpp does that.
/// Each thread then does only the first of `shares` equal shares of its elements.
void mark_loops(Routine& routine, const ir::Program& program, int shares);

}  // namespace stencilbench::loops
