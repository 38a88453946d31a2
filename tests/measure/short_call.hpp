#pragma once

#include <string>

#include "measure/validation/validator.hpp"
#include "mesh/grid.hpp"

namespace stencilbench {

/// The first variant of a stencil that is given without its first line, with the test inputs and the interpreter's
/// results.
struct ShortCall {
  explicit ShortCall(const std::string& text, const std::string& grid = "torus:6x5", int nlev = 11)
      : stencil(parse_stencil({"short.stencil", "stencil short\n" + text + "\n"})),
        mesh(load_grid(grid)),
        inputs(stencil, mesh, resolve_scalars(stencil, stencil.variants[0], mesh, nlev, InputSet::test, {}),
               InputSet::test) {
    validator.expect_from_interpreter();
  }

  Stencil stencil;
  Mesh mesh;
  RandomInputs inputs;
  ir::Program program = stencil.instantiate(stencil.variants[0]);
  Team team;
  Validator validator{program, inputs, team};
};

}  // namespace stencilbench
