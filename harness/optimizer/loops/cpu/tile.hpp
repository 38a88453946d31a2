#pragma once

#include "optimizer/loops/value.hpp"

namespace stencilbench::loops {

/// The elements that pass through all maps of a kernel together.
inline Value tile_variable() { return variable("tile", range_type, Varies::with_element); }
/// Those of one map that the thread has to do now.
inline Value part_variable() { return variable("part", range_type, Varies::with_element); }
inline Value my_part(const Value& all) { return call("my_part", range_type, {all}); }

}  // namespace stencilbench::loops
