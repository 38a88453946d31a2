#pragma once

#include <string>

#include "optimizer/every_back_end.hpp"

namespace stencilbench {

/// The compiler makes any width from this CPU's, so all are tested whatever it is.
inline OptimizerOptions options_with_lanes(int doubles, const Scalars& scalars = {}) {
  return {.vector_unit = {"generic", doubles, 16}, .scalars = scalars};
}

inline Executable built(const ir::Program& program, const OptimizerOptions& options) {
  return Compiler().build(generate_cpu_bundle(optimize(program, options), options.vector_unit), "the kernels");
}

inline RandomInputs test_inputs(const Stencil& stencil, int nlev, const Scalars& given = {}) {
  const Mesh& mesh = small_mesh("lam:60");
  return {stencil, mesh, resolve_scalars(stencil, stencil.variants[0], mesh, nlev, InputSet::test, given),
          InputSet::test};
}

inline std::string fault_of(const Executable& code, const ir::Program& program, const Inputs& inputs) {
  const Team team;
  Validator validator(program, inputs, team);
  validator.expect_from_interpreter();
  return validator.check(code).value_or("none");
}

}  // namespace stencilbench
