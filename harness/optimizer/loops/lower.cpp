#include "optimizer/loops/lower.hpp"

#include "optimizer/loops/rewrites.hpp"
#include "support/error.hpp"

namespace stencilbench::loops {
namespace {

enum class RunsOn : std::uint8_t { both, cpu, gpu };

struct Rewrite {
  const char* name;
  void (*run)(Nest&);
  RunsOn device;
  Stage leaves = Stage::formulas;
};

constexpr Rewrite rewrites[] = {
    {"build-nest", build_nest, RunsOn::both},
    {"carry-levels", carry_levels, RunsOn::both},
    {"vectorize-levels", vectorize_levels, RunsOn::cpu},
    {"split-pieces", split_pieces, RunsOn::cpu},
    {"scan-across-columns", scan_across_columns, RunsOn::cpu},
    {"stream-lines", stream_lines, RunsOn::cpu},
    {"place-prefetches", place_prefetches, RunsOn::cpu},
    // This copies the loops of pieces, so their ranges and prefetches must be settled.
    {"cut-bodies", cut_bodies, RunsOn::cpu},
    {"compute-on-demand", compute_on_demand, RunsOn::cpu},
    {"add-scalar-loops", add_scalar_loops, RunsOn::cpu},
    {"tile-columns", tile_columns, RunsOn::cpu},
    {"multiply-in-registers", multiply_in_registers, RunsOn::cpu},
    {"branch-to-pieces", branch_to_pieces, RunsOn::gpu},
    {"run-in-stages", run_in_stages, RunsOn::gpu},
    {"tile-regions", tile_regions, RunsOn::gpu},
    {"multiply-in-warps", multiply_in_warps, RunsOn::gpu},
    {"assign-threads", assign_threads, RunsOn::gpu},
    {"flatten", flatten_for_cpu, RunsOn::cpu, Stage::flat},
    {"flatten", flatten_for_gpu, RunsOn::gpu, Stage::flat},
    {"choose-first", choose_first, RunsOn::gpu, Stage::flat},
    {"choose-last", choose_last, RunsOn::cpu, Stage::flat},
    {"hoist-values", hoist_values, RunsOn::both, Stage::flat},
    {"widen-values", widen_values, RunsOn::cpu, Stage::flat},
    {"name-values", name_values, RunsOn::both, Stage::printable},
    {"remove-unused", remove_unused, RunsOn::both, Stage::printable},
    {"interleave-vectors", interleave_vectors, RunsOn::cpu, Stage::printable},
};

}  // namespace

Routine lower(ProgramScope& shared, const ir::Kernel& kernel, const RewriteObserver& observe) {
  Nest nest(shared, kernel);
  for (const Rewrite& rewrite : rewrites) {
    if (rewrite.device == (nest.is_on_gpu() ? RunsOn::cpu : RunsOn::gpu)) continue;
    rewrite.run(nest);
    if (const auto fault = first_fault(nest, rewrite.leaves))
      throw InternalError(
          fmt::format("after the rewrite {} of {}, {}", rewrite.name, kernel.maps.back().name(), *fault));
    if (observe && rewrite.leaves == Stage::formulas) observe(rewrite.name, nest);
  }
  return std::move(static_cast<Routine&>(nest));
}

}  // namespace stencilbench::loops
