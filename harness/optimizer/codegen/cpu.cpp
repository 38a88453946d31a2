#include "optimizer/codegen/cpu.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "mesh/half_header.hpp"
#include "optimizer/codegen/bundling.hpp"
#include "optimizer/loops/cpu/mark_loops.hpp"
#include "optimizer/loops/lower.hpp"
#include "optimizer/print/printer.hpp"
#include "target/cpu_tuning.hpp"

namespace stencilbench::inline optimizer {
namespace {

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
        "powers.hpp",
#include "powers.hpp.inc"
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

constexpr const char* call_check_header =
#include "call_check.hpp.inc"
    ;

constexpr const char* loop_marks_header =
#include "loop_marks.hpp.inc"
    ;

/// -1 if no kernel needs to know.
std::string levels_in_call(const Bundle& bundle) {
  const auto& fixed = bundle.preconditions.fixed;
  if (fixed.contains(builtin::nlev)) return std::to_string(fixed.at(builtin::nlev));
  const auto passed = std::find_if(bundle.arguments.begin(), bundle.arguments.end(),
                                   [](const Argument& argument) { return argument.name == builtin::nlev; });
  if (passed == bundle.arguments.end()) return "-1";
  return fmt::format("*(const int32_t*)call->arguments[{}].data", passed - bundle.arguments.begin());
}

/// Code for a CPU is compiled for one layout, so it checks what it is given. The bundle must have all its arguments.
void add_call_check(Bundle& bundle) {
  std::string rows;
  for (const Argument& argument : bundle.arguments) {
    const Shape& shape = argument.shape;
    rows +=
        fmt::format("    {{\"{}\", {:d}, {}, {:d}, {}, {}}},\n", argument.name, has_index(shape, FieldIndex::element),
                    shape.slots ? info(*shape.slots).width : 0, shape.levels.has_value(),
                    levels_contiguous.levels_before_zero(shape), shape.levels ? shape.levels->past_nlev : 0);
  }
  bundle.files["call_check.hpp"] = call_check_header;
  bundle.files["expected_arguments.hpp"] = fmt::format(
      "// The arguments in bundle.json, for call_check.hpp. Keep the two alike, but for arguments added at the end.\n"
      "static const expected_argument expected_arguments[] = {{\n{}    {{}}}};\n\n"
      "static inline int64_t levels_of(const sb_call* call) {{ return {}; }}\n",
      rows, levels_in_call(bundle));
}

std::string vector_prelude(const VectorUnit& unit, bool float_lanes) {
  return fmt::format("#define SB_LANES {}\n{}#include \"prelude.hpp\"\n",
                     Schedule{.float_lanes = float_lanes}.lanes(unit.lanes),
                     float_lanes ? "#define SB_FLOAT_LANES\n" : "");
}

/// Kernels of each vector width get a prelude of their own, in a namespace if there are two.
std::string with_preludes(const std::map<bool, std::string>& kernels, const VectorUnit& unit,
                          const std::string& includes) {
  std::string source = kernels.size() > 1 ? "#include <omp.h>\n#include \"half.hpp\"\n" : "";
  for (const auto& [float_lanes, text] : kernels) {
    const std::string all = vector_prelude(unit, float_lanes).append(includes).append(text);
    source += kernels.size() == 1 ? all
                                  : fmt::format("\nnamespace {} {{\n{}\n#undef SB_LANES\n}}\n",
                                                float_lanes ? "float_lanes" : "double_lanes", all);
  }
  return source;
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

namespace {

Bundle cpu_bundle_of(const ir::Program& program, const VectorUnit& unit, std::optional<int> marked_shares) {
  Bundle bundle = bundle_with_prelude("", unit);
  std::string source = codegen::start_bundle(program, bundle);
  bundle.preconditions.libraries = program.preconditions.libraries;
  if (!bundle.preconditions.libraries.empty()) source += "#define SB_LIBMVEC\n";

  loops::Identifiers names;
  loops::ProgramScope shared(program);
  std::map<bool, std::string> kernels;
  for (const ir::Kernel& kernel : program.scheduled_kernels()) {
    const std::string& name = bundle.plan.emplace_back(codegen::launch_of(kernel, names)).kernel;
    loops::Routine routine = loops::lower(shared, kernel);
    if (marked_shares) loops::mark_loops(routine, program, *marked_shares);
    kernels[kernel.schedule.float_lanes] += "\n" + print::cpu_kernel(name, routine);
  }
  bundle.arguments = shared.arguments;
  add_call_check(bundle);
  std::string includes = codegen::include_more_math(program, bundle);
  if (marked_shares) {
    bundle.files["loop_marks.hpp"] = loop_marks_header;
    includes += "#include \"loop_marks.hpp\"\n";
    source += "extern \"C\" {\nvolatile int sb_current_loop = -1;\n}\n";
  }
  bundle.files[bundle.source] = source + "#include \"call_check.hpp\"\n" + with_preludes(kernels, unit, includes);
  return bundle;
}

}  // namespace

Bundle generate_cpu_bundle(const ir::Program& program, const VectorUnit& unit) {
  return cpu_bundle_of(program, unit, std::nullopt);
}

Bundle generate_marked_cpu_bundle(const ir::Program& program, const VectorUnit& unit, int shares) {
  return cpu_bundle_of(program, unit, shares);
}

}  // namespace stencilbench::inline optimizer
