#include "optimizer/codegen/loop_listing.hpp"

#include <fmt/core.h>

#include "optimizer/codegen/bundling.hpp"
#include "optimizer/loops/lower.hpp"
#include "optimizer/print/dialects.hpp"

namespace stencilbench::inline optimizer {

std::string loop_listing(const ir::Program& program) {
  std::string listing;
  loops::Identifiers names;
  loops::ProgramScope shared(program);
  for (const ir::Kernel& kernel : program.scheduled_kernels()) {
    const std::string name = codegen::launch_of(kernel, names).kernel;
    const bool on_gpu = kernel.schedule.device == Schedule::Device::gpu;
    std::string shown;
    loops::lower(shared, kernel, [&](const std::string& rewrite, const loops::Routine& routine) {
      const std::string now = print::lines_of(routine, on_gpu ? print::gpu_dialect : print::cpu_dialect);
      listing += fmt::format("\n-- loops of {}, {}{}", name, rewrite, now == shown ? ": no change\n" : "\n" + now);
      shown = now;
    });
  }
  return listing;
}

}  // namespace stencilbench::inline optimizer
