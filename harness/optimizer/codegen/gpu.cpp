#include "optimizer/codegen/gpu.hpp"

#include <algorithm>
#include <array>

#include "mesh/half_header.hpp"
#include "optimizer/codegen/bundling.hpp"
#include "optimizer/ir/stream_order.hpp"
#include "optimizer/loops/gpu/tiling.hpp"
#include "optimizer/loops/lower.hpp"
#include "optimizer/print/printer.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline optimizer {
namespace {

constexpr const char* gpu_prelude =
#include "gpu_prelude.hpp.inc"
    ;

using loops::Tiling;

/// Bools are 0 and 1 in a formula.
std::string formula_of(const ir::Expr& expr) {
  using ir::Op;
  std::vector<std::string> operands;
  for (const ir::Expr& operand : expr->operands) operands.push_back(formula_of(operand));
  const auto call = [&](const std::string& function) { return function + "(" + join(operands, ", ") + ")"; };
  switch (expr->op) {
    case Op::constant: return fmt::format("{}", expr->value);
    case Op::scalar: return expr->name;
    case Op::negate: return "subtract(0, " + operands[0] + ")";
    case Op::abs: return call("abs");
    case Op::add: return call("add");
    case Op::subtract: return call("subtract");
    case Op::multiply: return call("multiply");
    case Op::divide: return call("quotient");
    case Op::min:
    case Op::logical_and: return call("min");
    case Op::max:
    case Op::logical_or: return call("max");
    case Op::less: return call("less");
    case Op::less_equal: return call("less_equal");
    case Op::equal: return call("equal");
    case Op::not_equal: return "subtract(1, " + call("equal") + ")";
    case Op::logical_not: return "subtract(1, " + operands[0] + ")";
    case Op::select: return call("select");
    case Op::to_int: return operands[0];
    default: break;
  }
  unreachable("a bound depends on more than int and bool scalars");
}

std::string tiles_of(const ir::Range& range, int size, int alignment = 1) {
  if (alignment == 1)
    return fmt::format("ceil_div({}, {})", formula_of(ir::make(ir::Op::subtract, {range.end, range.begin})), size);
  return fmt::format("ceil_div(subtract({0}, multiply(quotient({1}, {2}), {2})), {3})", formula_of(range.end),
                     formula_of(range.begin), alignment, size);
}

std::string tiles_across(const Tiling::Extent& region, const Tiling& tiling) {
  const std::string rounds = tiles_of(region.elements, tiling.tile.elements * tiling.chiplets, tiling.alignment);
  return tiling.chiplets == 1 ? rounds : fmt::format("multiply({}, {})", rounds, tiling.chiplets);
}

std::string tiles_down(const Tiling::Extent& region, const Tiling& tiling) {
  return tiling.cuts_levels ? tiles_of(region.levels, tiling.tile.levels)
                            : "min(" + tiles_of(region.levels, 1) + ", 1)";
}

/// The blocks to launch, as the formulas of a launch plan.
std::array<std::string, 3> grid_formulas(const Tiling& tiling, const GpuModel& model) {
  if (!tiling.is_linear) return {tiles_across(tiling.regions[0], tiling), tiles_down(tiling.regions[0], tiling), "1"};
  std::string total;
  for (const Tiling::Extent& region : tiling.regions) {
    const std::string tiles = fmt::format("multiply({}, {})", tiles_across(region, tiling), tiles_down(region, tiling));
    total = total.empty() ? tiles : fmt::format("add({}, {})", total, tiles);
  }
  if (tiling.persistent_blocks > 0) return {fmt::format("min({}, {})", total, tiling.persistent_blocks), "1", "1"};
  // What one dimension cannot hold goes on in the next.
  const std::int64_t row = model.most_blocks(0, tiling.block.elements);
  const std::int64_t rows = model.most_blocks(1, tiling.block.levels);
  return {fmt::format("min({}, {})", total, row), fmt::format("min(ceil_div({}, {}), {})", total, row, rows),
          fmt::format("ceil_div({}, {})", total, row * rows)};
}

/// Scalars, then tables and inputs, then what is written.
void sort_parameters(std::vector<loops::Parameter>& parameters) {
  const auto rank = [](const loops::Parameter& parameter) {
    return parameter.variable->is_number() ? 0 : parameter.is_written ? 2 : 1;
  };
  std::stable_sort(parameters.begin(), parameters.end(),
                   [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
}

}  // namespace

Bundle bundle_with_gpu_prelude(const std::string& source, const GpuModel& model) {
  return {.backend = model.backend(),
          .arch = model.name,
          .files = {{"kernels.cu", source},
                    {"gpu_prelude.hpp", gpu_prelude},
                    {"half.hpp", half_header()},
                    {"layout.hpp", codegen::layout_header(elements_contiguous)}},
          .source = "kernels.cu",
          .flags = {"-std=c++17"}};
}

Bundle generate_gpu_bundle(const ir::Program& program, const GpuOptions& gpu) {
  Bundle bundle = bundle_with_gpu_prelude("", gpu.model);
  std::string source = codegen::start_bundle(program, bundle) + "#include \"gpu_prelude.hpp\"\n";
  source += codegen::include_more_math(program, bundle);
  loops::Identifiers names;
  loops::ProgramScope shared(program);
  const ir::StreamOrder order(program);
  for (const ir::Kernel& kernel : program.scheduled_kernels()) {
    const Schedule& schedule = kernel.schedule;
    const Tiling tiling(program, kernel);
    loops::Routine routine = loops::lower(shared, kernel);
    sort_parameters(routine.parameters);
    const std::vector<int> awaited = order.awaited_by(static_cast<int>(bundle.plan.size()));
    Launch& launch = bundle.plan.emplace_back(codegen::launch_of(kernel, names));
    launch.gpu = {grid_formulas(tiling, gpu.model),
                  {tiling.block.elements, tiling.block.levels, 1},
                  {},
                  schedule.stream,
                  awaited,
                  kernel.maps[0].call};
    for (const loops::Parameter& parameter : routine.parameters) launch.gpu->arguments.push_back(parameter.argument);
    bundle.streams = std::max(bundle.streams, schedule.stream + 1);
    source += "\n" + print::gpu_kernel(launch.kernel, routine, tiling.block.threads(), schedule.least_resident);
  }
  bundle.arguments = shared.arguments;
  bundle.files[bundle.source] = source;
  return bundle;
}

}  // namespace stencilbench::inline optimizer
