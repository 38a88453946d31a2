#include <algorithm>
#include <map>

#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

/// A step that waits for its first reader holds no memory until then.
void delay_steps(Program& program) {
  const Overwrites overwrites(program);
  std::map<std::string, int> first_read_in;
  const int last_call = program.maps.back().call;
  for (auto map = program.maps.rbegin(); map != program.maps.rend(); ++map) {
    if (program.is_temporary(map->body[0].field)) {
      map->call = std::min(last_call, overwrites.last_call_for(*map));
      for (const ir::Assignment& step : map->body) {
        if (first_read_in.contains(step.field)) map->call = std::min(map->call, first_read_in.at(step.field));
      }
    }
    for (const std::string& field : map->fields_read()) {
      int& first = first_read_in.try_emplace(field, map->call).first->second;
      first = std::min(first, map->call);
    }
  }
  std::ranges::stable_sort(program.maps, {}, &ir::Map::call);
}

}  // namespace

Program split_calls(Program program, const OptimizerOptions& /*options*/) {
  if (!program.in_calls) return program;
  program.arguments = program.in_calls->arguments;
  program.maps = program.in_calls->maps;
  program.in_calls.reset();
  delay_steps(program);
  return program;
}

}  // namespace stencilbench::passes
