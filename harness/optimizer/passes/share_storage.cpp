#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

/// From the first period that uses an array to the last.
struct Lifetime {
  const Argument* array;
  std::size_t first;
  std::size_t last;
};

std::vector<Lifetime> lifetimes_of_arrays(const Program& program, const std::vector<std::span<ir::Map>>& periods) {
  std::vector<Lifetime> lifetimes;
  std::map<std::string, std::size_t> places;
  for (std::size_t period = 0; period < periods.size(); ++period) {
    const auto use = [&](const std::string& field) {
      if (!program.is_temporary(field) || program.tile_local.contains(field)) return;
      const auto [place, is_new] = places.emplace(program.storage_of(field), lifetimes.size());
      if (is_new) lifetimes.push_back({&program.argument(place->first), period, period});
      lifetimes[place->second].last = period;
    };
    for (const ir::Map& map : periods[period]) {
      for (const ir::Assignment& step : map.body) use(step.field);
      for (const std::string& field : map.fields_read()) use(field);
    }
  }
  return lifetimes;
}

void share_arrays(Program& program, const std::vector<std::span<ir::Map>>& periods) {
  std::vector<Lifetime> memories;
  for (const Lifetime& lifetime : lifetimes_of_arrays(program, periods)) {
    const auto free = std::find_if(memories.begin(), memories.end(), [&](const Lifetime& memory) {
      return memory.last < lifetime.first && memory.array->type == lifetime.array->type &&
             memory.array->shape == lifetime.array->shape;
    });
    if (free == memories.end()) {
      memories.push_back(lifetime);
      continue;
    }
    free->last = lifetime.last;
    program.stored_in[lifetime.array->name] = free->array->name;
    program.note(fmt::format("{} reuses the memory of {}", lifetime.array->name, free->array->name));
  }
}

}  // namespace

Program share_storage(Program program, const OptimizerOptions& /*options*/) {
  share_arrays(program, program.kernels());
  return program;
}

Program share_between_calls(Program program, const OptimizerOptions& /*options*/) {
  // What shares by kernels is shared as far as it can be.
  if (program.stored_in.empty()) share_arrays(program, program.calls());
  return program;
}

}  // namespace stencilbench::passes
