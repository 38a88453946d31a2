#pragma once

#include "optimizer/loops/nest.hpp"

// The rewrites of a kernel's statements, each in a file of its name. lower.cpp has their order. One that the schedule
// does not ask for changes nothing.
namespace stencilbench::loops {

/// A Region for each map, with a plain loop over its elements, one over its levels, and for a sum one over its terms.
void build_nest(Nest& nest);
/// The stores of a body, for a rewrite that builds a loop of its own.
Statement stores_of(const Nest& nest, const ir::Body& body);
/// A scan keeps in a variable each step that it reads one level back, and if asked each level of an input that it has
/// read.
void carry_levels(Nest& nest);

// On a CPU.

/// Level loops of parallel maps and sums take aligned vectors, with a mask for the lanes outside their range.
void vectorize_levels(Nest& nest);
/// Whole vectors inside a piece of a map get a loop of their own, with the piece's body and no mask. Each border gets
/// a branch.
void split_pieces(Nest& nest);
/// A scan takes one column in each lane, and works on transposed buffers.
void scan_across_columns(Nest& nest);
/// Streamed outputs are stored past the cache in the lines that they fill, and pieces shrink to those lines.
void stream_lines(Nest& nest);
/// Fetches rows and the columns of neighbours before the level loop, and lines of the own columns within it.
void place_prefetches(Nest& nest);
/// Cuts the body of each piece into several loops, which pass values on in column buffers.
void cut_bodies(Nest& nest);
/// A parallel map with few levels takes them one by one, with the prefetches of its vector loop.
void add_scalar_loops(Nest& nest);
/// A map on demand becomes a function that fills one column of a ring.
void compute_on_demand(Nest& nest);
/// Each thread takes a contiguous part of the elements, and passes them through all maps tile by tile.
void tile_columns(Nest& nest);
/// A matrix product packs its matrix, and then takes a block of columns at a time.
void multiply_in_registers(Nest& nest);
/// Replaces formulas by arithmetic, and by reads of arrays, tiles and rings.
void flatten_for_cpu(Nest& nest);
/// `a - (c ? x : 0)` becomes `c ? a - x : a - 0` where c waits for a, so that the subtraction need not wait for c.
void choose_last(Nest& nest);
/// In vector loops, what depends on the lane becomes a vector, and a read of it a load or a gather.
void widen_values(Nest& nest);

// On a GPU.

/// A point within a piece of a map takes the piece's body.
void branch_to_pieces(Nest& nest);
/// The maps of a kernel with stages become one region, in which a block's threads share out the levels of each in turn.
void run_in_stages(Nest& nest);
/// Each block finds its region, and its tile within that.
void tile_regions(Nest& nest);
/// A warp computes its part of a matrix product, and of the map that follows it.
void multiply_in_warps(Nest& nest);
/// Each thread takes one element of its tile, and some of the levels.
void assign_threads(Nest& nest);
/// Replaces formulas by arithmetic, and by reads that never leave their array, even where unused.
void flatten_for_gpu(Nest& nest);
/// A choice between like values at two neighbours becomes that value at the chosen neighbour.
void choose_first(Nest& nest);

// On both, once formulas are gone.

/// Moves what does not depend on the level out of level loops: on a CPU all of it, if the schedule says so, and on a
/// GPU what no branch would skip.
void hoist_values(Nest& nest);
/// Gives variables to shared and long values, and branches to lazy ones. That dissolves each Together.
void name_values(Nest& nest);
/// Drops the constants and the memory that nothing uses.
void remove_unused(Nest& nest);
/// On a CPU, each turn of a piece's loop does several vectors side by side, while that many are left.
void interleave_vectors(Nest& nest);

}  // namespace stencilbench::loops
