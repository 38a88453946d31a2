#include <fmt/core.h>

#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {

Program vectorize_scans(Program program, const OptimizerOptions& options) {
  for (const auto& [kernel, schedule] : program.editable_kernels()) {
    schedule.scan_across_columns = ir::has_scan(kernel);
    for (const ir::Map& map : kernel) {
      if (map.is_scan())
        program.note(fmt::format("{} scans {} columns at once", map.name(), schedule.lanes(options.vector_unit.lanes)));
    }
  }
  return program;
}

}  // namespace stencilbench::passes
