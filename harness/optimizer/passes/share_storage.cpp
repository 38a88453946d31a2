#include <fmt/core.h>

#include <algorithm>

#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {

Program share_storage(Program program, const OptimizerOptions& /*options*/) {
  struct Lifetime {
    const Argument* field;
    std::size_t first_kernel;
    std::size_t last_kernel;
  };
  std::vector<Lifetime> lifetimes;
  const auto kernels = program.kernels();
  for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    for (const ir::Map& map : kernels[kernel]) {
      const std::set<std::string> read = map.fields_read();
      for (Lifetime& lifetime : lifetimes) {
        if (read.contains(lifetime.field->name)) lifetime.last_kernel = kernel;
      }
      for (const ir::Assignment& step : map.body) {
        if (program.is_temporary(step.field) && !program.tile_local.contains(step.field))
          lifetimes.push_back({&program.argument(step.field), kernel, kernel});
      }
    }
  }

  std::vector<Lifetime> memories;
  for (const Lifetime& lifetime : lifetimes) {
    const auto free = std::find_if(memories.begin(), memories.end(), [&](const Lifetime& memory) {
      return memory.last_kernel < lifetime.first_kernel && memory.field->type == lifetime.field->type &&
             memory.field->shape == lifetime.field->shape;
    });
    if (free == memories.end()) {
      memories.push_back(lifetime);
      continue;
    }
    free->last_kernel = lifetime.last_kernel;
    program.stored_in[lifetime.field->name] = free->field->name;
    program.note(fmt::format("{} reuses the memory of {}", lifetime.field->name, free->field->name));
  }
  return program;
}

}  // namespace stencilbench::passes
