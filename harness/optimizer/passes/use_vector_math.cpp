#include <fmt/core.h>

#include "optimizer/passes/passes.hpp"
#include "support/text.hpp"
#include "target/libraries.hpp"

namespace stencilbench::passes {

Program use_vector_math(Program program, const OptimizerOptions& options) {
  const std::set<std::string> not_in_the_library = {"floor", "ceil", "trunc", "gamma", "fmod"};
  std::set<std::string> functions;
  for (const ir::Map& map : program.maps) {
    for (const ir::Expr& value : ir::distinct_values(map.roots())) {
      if (value->op == ir::Op::math && (value->on_level || map.is_scan()) && !not_in_the_library.contains(value->name))
        functions.insert(value->name);
    }
  }
  if (functions.empty()) return program;
  const std::string names = join({functions.begin(), functions.end()}, ", ");
  if (options.cpu_tuning.has_vector_math) {
    program.preconditions.libraries = {vector_math_library};
    program.note(
        fmt::format("whole vectors go to {} for {}, which becomes a precondition", vector_math_library, names));
  } else {
    program.note(fmt::format("{}: lane by lane, as this machine lacks {}", names, vector_math_library));
  }
  return program;
}

}  // namespace stencilbench::passes
