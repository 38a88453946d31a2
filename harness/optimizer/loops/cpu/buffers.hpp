#pragma once

#include "optimizer/loops/nest.hpp"

// The variables by which rewrites for a CPU find tiles and rings.
namespace stencilbench::loops {

/// The elements that pass through all maps of a kernel together.
inline Value tile_variable() { return variable("tile", range_type, Varies::with_element); }
/// Those of one map that the thread has to do now.
inline Value part_variable() { return variable("part", range_type, Varies::with_element); }
inline Value my_part(const Value& all) { return call("my_part", range_type, {all}); }

/// The variables of a map that runs on demand.
struct Ring {
  /// Knows which elements' columns the ring holds.
  Value cache;
  /// Functions: one computes an element's column into a slot of the ring, and one fetches what that will read.
  Value compute;
  Value prefetch;
};

inline Ring ring_of(Nest& nest, const ir::Map& on_demand) {
  const auto named = [&](const char* ending) { return nest.once(on_demand.body[0].field + ending, object_type); };
  return {named("_cache"), named("_compute"), named("_prefetch")};
}

/// Stands in formulas for the slot in which the ring holds an element's column.
inline ir::Expr slot_in_ring(const ir::Map& on_demand, const ir::Expr& element) {
  return ir::load(on_demand.body[0].field + " slot", ValueType::integer, element, 0, ir::integer(0));
}

inline Value slot_variable() { return variable("slot", index_type, Varies::with_element); }

}  // namespace stencilbench::loops
