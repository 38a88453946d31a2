#include "optimizer/pipeline.hpp"

#include <algorithm>

#include "optimizer/ir/verifier.hpp"
#include "optimizer/passes/passes.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline optimizer {
namespace {

enum class When : std::uint8_t { always, optional, optional_with_fusion };

enum class Where : std::uint8_t { anywhere, cpu, gpu };

struct Pass {
  const char* name;
  ir::Program (*run)(ir::Program, const OptimizerOptions&);
  When when;
  Where where = Where::anywhere;
};

ir::Program fuse_calls_by_trial(ir::Program program, const OptimizerOptions& options);

constexpr Pass pipeline[] = {
    {"split-calls", passes::split_calls, When::always},
    {"fold-switches", passes::fold_switches, When::always},
    {"specialize-sizes", passes::specialize_sizes, When::always},
    {"call-fusion", fuse_calls_by_trial, When::optional_with_fusion},
    {"remove-copies", passes::remove_copies, When::optional},
    {"remove-dead-code", passes::remove_dead_code, When::always},
    // Writes merge first, so that a step which several of them read has one reader and is computed once.
    {"parallel-fusion", passes::fuse_parallel_writes, When::optional_with_fusion},
    {"serial-fusion", passes::fuse_serial, When::optional_with_fusion},
    // The same again for the steps that stay.
    {"parallel-fusion", passes::fuse_parallel, When::optional_with_fusion},
    {"serial-fusion", passes::fuse_serial, When::optional_with_fusion},
    // Fusion moves reads, so only now is it known which of them race with a store.
    {"double-buffer", passes::double_buffer, When::always},
    {"infer-extents", passes::infer_extents, When::always},
    // Needs the final regions.
    {"skip-values", passes::specialize_skip_values, When::optional},
    {"tensorize", passes::tensorize, When::optional},
    {"align-warp-memory", passes::align_warp_memory, When::always, Where::gpu},
    {"tile-fusion", passes::fuse_tiles, When::optional_with_fusion, Where::cpu},
    {"tile-fusion", passes::join_kernels, When::optional_with_fusion, Where::cpu},
    {"scan-fusion", passes::fuse_scans, When::optional_with_fusion, Where::gpu},
    {"tile-fusion", passes::stage_kernels, When::optional_with_fusion, Where::gpu},
    // Lifetimes are counted in kernels, which tiling has just settled.
    {"share-storage", passes::share_storage, When::optional_with_fusion},
    {"share-between-calls", passes::share_between_calls, When::always},
    {"estimate", passes::estimate, When::always},
    {"split-regions", passes::split_regions, When::optional},
    // The kernels are settled. The passes from here on arrange each of them, mostly by filling in its schedule.
    {"start-schedules", passes::start_schedules, When::always},
    {"hoist", passes::hoist, When::optional, Where::cpu},
    {"level-blocking", passes::block_levels, When::optional, Where::gpu},
    {"cse", passes::share_subexpressions, When::optional},
    // Work belongs to one branch alone only once equal values are shared.
    {"if-moving", passes::move_into_branches, When::optional},
    {"float-vectors", passes::use_float_lanes, When::optional, Where::cpu},
    {"vector-math", passes::use_vector_math, When::optional, Where::cpu},
    {"overlap-chains", passes::overlap_chains, When::optional, Where::cpu},
    {"vectorize-scans", passes::vectorize_scans, When::optional, Where::cpu},
    {"prefetch", passes::prefetch, When::optional, Where::cpu},
    {"streaming-stores", passes::stream_stores, When::optional, Where::cpu},
    {"chiplets", passes::distribute_chiplets, When::optional, Where::gpu},
    // What a cache must hold depends on the tiles and on the chiplets' shares.
    {"block-order", passes::order_blocks, When::always, Where::gpu},
    {"streams", passes::assign_streams, When::always, Where::gpu},
};

bool applies(const Pass& pass, bool on_gpu) { return pass.where != (on_gpu ? Where::cpu : Where::gpu); }

bool runs(const Pass& pass, const OptimizerOptions& options) {
  if (!applies(pass, options.gpu.has_value())) return false;
  if (pass.when == When::always) return true;
  return !options.without.contains(pass.name) && (pass.when == When::optional || options.fusion != Fusion::off);
}

ir::Program fuse_calls_by_trial(ir::Program program, const OptimizerOptions& options) {
  return passes::fuse_calls(std::move(program), options, [&](ir::Program trial) {
    const Pass* pass = std::ranges::find(pipeline, &fuse_calls_by_trial, &Pass::run);
    for (++pass; pass->run != passes::estimate; ++pass) {
      if (runs(*pass, options)) trial = pass->run(std::move(trial), options);
    }
    return trial;
  });
}

}  // namespace

Fusion fusion_named(const std::string& name) {
  require_choice("fusion mode", name, {"off", "on", "greedy"});
  return name == "off" ? Fusion::off : name == "on" ? Fusion::on : Fusion::greedy;
}

std::vector<std::string> optional_passes(bool on_gpu) {
  std::vector<std::string> names;
  for (const Pass& pass : pipeline) {
    if (pass.when != When::always && applies(pass, on_gpu) &&
        std::find(names.begin(), names.end(), pass.name) == names.end())
      names.emplace_back(pass.name);
  }
  return names;
}

ir::Program optimize(ir::Program program, const OptimizerOptions& options, const PassObserver& observe) {
  for (const Pass& pass : pipeline) {
    if (!runs(pass, options)) continue;
    program = pass.run(std::move(program), options);
    for (Decision& decision : program.decisions) {
      if (decision.pass.empty()) decision.pass = pass.name;
    }
    try {
      ir::verify(program);
    } catch (const InternalError& error) {
      throw InternalError(fmt::format("after the pass {}, {}", pass.name, error.what()));
    }
    if (observe) observe(pass.name, program);
  }
  ir::verify_warp_memory(program);
  return program;
}

ir::Program with_switches_folded(ir::Program program) {
  return passes::remove_dead_code(passes::fold_switches(std::move(program), {}), {});
}

}  // namespace stencilbench::inline optimizer
