#include "optimizer/codegen/cpu/cpu.hpp"

#include "mesh/half_header.hpp"
#include "optimizer/codegen/bundling.hpp"
#include "optimizer/codegen/call_check.hpp"
#include "optimizer/codegen/cpu/map_writer.hpp"
#include "optimizer/codegen/cpu/scan_writer.hpp"
#include "optimizer/codegen/cpu/sum_writer.hpp"
#include "optimizer/codegen/cpu/value_writer.hpp"
#include "optimizer/ir/printer.hpp"
#include "optimizer/ir/ranges.hpp"
#include "support/error.hpp"
#include "target/cpu_tuning.hpp"

namespace stencilbench::inline optimizer {
namespace {

using codegen::Code;

constexpr std::pair<const char*, const char*> prelude_files[] = {
    {
        "prelude.hpp",
#include "prelude.hpp.inc"
    },
    {
        "columns.hpp",
#include "columns.hpp.inc"
    },
    {
        "vectors.hpp",
#include "vectors.hpp.inc"
    },
    {
        "vector_math.hpp",
#include "vector_math.hpp.inc"
    },
    {
        "loads_and_stores.hpp",
#include "loads_and_stores.hpp.inc"
    },
    {
        "prefetches.hpp",
#include "prefetches.hpp.inc"
    },
    {
        "streaming.hpp",
#include "streaming.hpp.inc"
    },
    {
        "products.hpp",
#include "products.hpp.inc"
    },
    {
        "transposes.hpp",
#include "transposes.hpp.inc"
    },
};

void write_loops(codegen::KernelFrame& frame, const ir::Map& map, Code& code) {
  switch (map.order) {
    case ir::Order::parallel: return codegen::write_map(frame, map, code);
    case ir::Order::summed: return codegen::write_sum(frame, map, code);
    case ir::Order::downward:
    case ir::Order::upward: return codegen::write_scan(frame, map, code);
  }
  unreachable("an unknown order");
}

Code write_thread_work(codegen::KernelFrame& frame) {
  const Schedule& schedule = frame.schedule();
  std::span<const ir::Map> kernel = frame.maps();
  Code loops;
  codegen::ValueWriter bounds(frame, kernel.back(), codegen::LaneAxis::none);
  for (; kernel.front().on_demand; kernel = kernel.subspan(1)) {
    loops.line("// {}, on demand: {}", kernel.front().name(), ir::describe_region(kernel.front()));
    codegen::write_map_on_demand(frame, kernel.front(), loops);
  }
  for (const ir::Map& map : kernel) {
    if (map.product) codegen::write_matrix_packing(frame, map, loops);
  }
  const bool tiled = schedule.tile_columns > 0;
  if (tiled) {
    const ir::RangeAlgebra ranges(frame.program());
    ir::Range all = kernel[0].elements;
    for (const ir::Map& map : kernel) all = ranges.hull(all, map.elements);
    loops.line("const sb::range mine = sb::my_part({});", bounds.range(all));
    loops.open("for (sb::range tile{{0, mine.begin}}; tile.end < mine.end;)");
    // One scan hands its results to the next in buffers that hold one vector of columns.
    const std::string columns = schedule.scan_across_columns
                                    ? fmt::format("sb::min({}, sb::lanes)", schedule.tile_columns)
                                    : std::to_string(schedule.tile_columns);
    loops.line("tile = {{tile.end, sb::min(tile.end + {}, mine.end)}};", columns);
  }
  for (const ir::Map& map : kernel) {
    loops.line("// {}: {}", map.name(), ir::describe_region(map));
    loops.open("");
    loops.line("const sb::range part = sb::{}{});", tiled ? "overlap(tile, " : "my_part(", bounds.range(map.elements));
    write_loops(frame, map, loops);
    loops.close();
  }
  if (tiled) loops.close();
  if (!schedule.streamed_outputs.empty()) loops.line("sb::finish_streaming();");

  Code work = frame.head();
  work.line("");
  work.append(loops);
  return work;
}

}  // namespace

Bundle bundle_with_prelude(const std::string& source, const VectorUnit& unit) {
  const std::string tuning =
      fmt::format("#define SB_PREFETCH_CACHE_LEVEL {}\n", host_cpu_tuning().prefetch_cache_level);
  Bundle bundle = bundle_of_source("kernels.cpp", tuning + source, timed_cpu_flags());
  for (const auto& [name, text] : prelude_files) bundle.files[name] = text;
  bundle.files["half.hpp"] = half_header();
  bundle.files["layout.hpp"] = codegen::layout_header(levels_contiguous);
  bundle.preconditions.vector_unit = unit.name;
  return bundle;
}

Bundle generate_cpu_bundle(const ir::Program& program, const VectorUnit& unit) {
  Bundle bundle = bundle_with_prelude("", unit);
  Code code = codegen::start_bundle(program, bundle);
  const Schedule first = program.schedules.empty() ? Schedule() : program.schedules[0];
  code.line("#define SB_LANES {}", first.lanes(unit.lanes));
  if (first.float_lanes) code.line("#define SB_FLOAT_LANES");
  bundle.preconditions.libraries = program.preconditions.libraries;
  if (!bundle.preconditions.libraries.empty()) code.line("#define SB_LIBMVEC");
  code.line("#include \"prelude.hpp\"");
  codegen::include_more_math(program, bundle, code);
  code.line(codegen::call_check_include);

  codegen::Identifiers names;
  codegen::ProgramScope shared(program, bundle.arguments);
  for (const ir::Kernel& kernel : program.scheduled_kernels()) {
    const std::string& name = bundle.plan.emplace_back(codegen::launch_of(kernel, names)).kernel;
    code.line("");
    code.open("static void thread_of_{}(const sb_call* call)", name);
    codegen::KernelFrame frame(program, kernel, shared);
    code.append(write_thread_work(frame));
    code.close();
    code.line("");
    code.open("extern \"C\" void {}(const sb_call* call)", name);
    code.line(codegen::call_check_statement);
    code.line("#pragma omp parallel");
    code.line("thread_of_{}(call);", name);
    code.close();
  }
  codegen::add_call_check(bundle);
  bundle.files[bundle.source] = code.text();
  return bundle;
}

}  // namespace stencilbench::inline optimizer
