#pragma once

#include <functional>

#include "optimizer/ir/program.hpp"
#include "optimizer/options.hpp"

/// Each pass keeps the results of every valid call that meets the program's preconditions, and notes its decisions.
namespace stencilbench::passes {

using ir::Program;

/// Exchanges the formulas of a file with `then` for its calls, and delays each step until a call needs it.
Program split_calls(Program program, const OptimizerOptions& options);

/// Replaces switches by the variant's values, and drops the writes that they turn off.
Program fold_switches(Program program, const OptimizerOptions& options);

/// On request, replaces sizes and bounds by constants, which become preconditions.
Program specialize_sizes(Program program, const OptimizerOptions& options);

/// Runs the passes after fuse_calls, up to those that settle the kernels and their memory.
using KernelSettler = std::function<Program(Program)>;
/// Makes one call of two in a row, if the second reads the first's results only in their own column, and if trying
/// both ways shows a gain. The other passes fuse within calls, so calls that stay apart get the kernels of their parts.
Program fuse_calls(Program program, const OptimizerOptions& options, const KernelSettler& settle);

/// Drops writes of a field's own value. With fusion, also drops steps that only copy, and computes a step that is
/// only copied to an output straight into that output.
Program remove_copies(Program program, const OptimizerOptions& options);

/// Drops writes whose region is always empty, and steps that no write depends on.
Program remove_dead_code(Program program, const OptimizerOptions& options);

/// Merges independent maps over the same elements. Where their bounds differ, each part keeps its own as a condition.
Program fuse_parallel(Program program, const OptimizerOptions& options);
/// The same, for maps that write outputs only.
Program fuse_parallel_writes(Program program, const OptimizerOptions& options);

/// Computes a step inside the maps that read it, again for each other level or neighbour at which they read it.
Program fuse_serial(Program program, const OptimizerOptions& options);

/// Makes updating in place safe: orders each call's writes after its reads of their field, and copies the field first
/// only where no order helps.
Program double_buffer(Program program, const OptimizerOptions& options);

/// Shrinks each map's region to what its conditions allow and its readers need.
Program infer_extents(Program program, const OptimizerOptions& options);

/// Drops the tests for skip values that the mesh never has in the region, which becomes a precondition.
Program specialize_skip_values(Program program, const OptimizerOptions& options);

/// Recognises sums over levels that are matrix products. On a GPU it tiles them onto a matrix instruction, with warp
/// buffers the size of the logical tiles, and lets the pointwise map that follows join them.
Program tensorize(Program program, const OptimizerOptions& options);

/// Resizes each warp buffer, and every region of it, to the fragment that its instruction takes.
Program align_warp_memory(Program program, const OptimizerOptions& options);

/// Runs a step in its readers' kernel, a few columns at a time, if they read it only in their own column; and if they
/// read it at neighbours, a column at a time on demand, where that pays.
Program fuse_tiles(Program program, const OptimizerOptions& options);

/// Makes one kernel over tiles of those from a step to its last reader, if all read each other only in their own
/// column.
Program join_kernels(Program program, const OptimizerOptions& options);

/// Lets temporaries whose lifetimes do not overlap use the same memory.
Program share_storage(Program program, const OptimizerOptions& options);
/// The same where that is left out, but only for the temporaries of different calls.
Program share_between_calls(Program program, const OptimizerOptions& options);

/// Notes the cost model's figures for the settled kernels, so that they can be held against measurements.
Program estimate(Program program, const OptimizerOptions& options);

/// Turns conditions on the element index into separate maps, and those on the level into pieces of a map.
/// On a CPU whose call is known, it gives each map pieces for the large regions of that call instead.
Program split_regions(Program program, const OptimizerOptions& options);

/// Gives each kernel its schedule, with the sizes of its tiles and blocks. No later pass adds or removes a kernel.
Program start_schedules(Program program, const OptimizerOptions& options);

/// Doubles the lanes of a program whose vectors hold no doubles.
Program use_float_lanes(Program program, const OptimizerOptions& options);

/// Has exp, log and the like computed a vector at a time, by a library that becomes a precondition.
Program use_vector_math(Program program, const OptimizerOptions& options);

/// Makes equal values within a map one value.
Program share_subexpressions(Program program, const OptimizerOptions& options);

/// Marks the branches and conditional stores whose own work is worth skipping when no lane needs it.
Program move_into_branches(Program program, const OptimizerOptions& options);

/// Has whatever does not depend on the level computed once for a whole column.
Program hoist(Program program, const OptimizerOptions& options);

/// Where a level loop would wait for one long chain of operations, has it take several vectors side by side, or cuts it
/// in two.
Program overlap_chains(Program program, const OptimizerOptions& options);

/// Has scans work on one column in each vector lane.
Program vectorize_scans(Program program, const OptimizerOptions& options);

/// Has columns fetched a few elements before they are used.
Program prefetch(Program program, const OptimizerOptions& options);

/// Has the whole cache lines of outputs that are only written stored past the cache, which saves reading their old
/// values.
Program stream_stores(Program program, const OptimizerOptions& options);

// For GPUs.

/// Stores outputs from inside the scan before them, and keeps in registers the steps that nothing else then reads.
Program fuse_scans(Program program, const OptimizerOptions& options);

/// Makes one kernel of the maps from a step to its last reader, if all read each other only in their own column and
/// their steps fit into shared memory. All of a scan but its recurrence then becomes a parallel stage before it.
Program stage_kernels(Program program, const OptimizerOptions& options);

/// Gives each thread several levels, across which it keeps what does not depend on the level, if registers allow.
Program block_levels(Program program, const OptimizerOptions& options);

/// Has block indices remapped so that each chiplet gets one contiguous range of elements. No map's range changes.
Program distribute_chiplets(Program program, const OptimizerOptions& options);

/// Has blocks pass through the levels or the elements first, whichever moves fewer bytes on the mesh.
Program order_blocks(Program program, const OptimizerOptions& options);

/// Puts independent kernels on different streams, and orders the others by events.
Program assign_streams(Program program, const OptimizerOptions& options);

}  // namespace stencilbench::passes
