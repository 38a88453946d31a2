#pragma once

#include <string>
#include <vector>

#include "device/emulator/emulator.hpp"
#include "measure/validation/validator.hpp"
#include "optimizer/codegen/cpu.hpp"
#include "optimizer/codegen/gpu.hpp"
#include "optimizer/pipeline.hpp"
#include "optimizer/random_call.hpp"
#include "optimizer/short_stencil.hpp"

namespace stencilbench {

/// Cells 0 and 1 share edge 2. The other edges are on the boundary.
inline const Mesh& pair_of_cells() {
  static const Mesh pair = [] {
    Mesh mesh{.counts = {2, 5, 4}};
    mesh.table(Table::C2E) = {0, 1, 2, 2, 3, 4};
    mesh.table(Table::E2C) = {0, -1, 0, -1, 0, 1, 1, -1, 1, -1};
    mesh.table(Table::C2E2C) = {-1, -1, 1, 0, -1, -1};
    return mesh;
  }();
  return pair;
}

inline RandomInputs inputs_on_pair_of_cells(const Stencil& stencil, const Scalars& given) {
  return {stencil, pair_of_cells(),
          resolve_scalars(stencil, stencil.variants[0], pair_of_cells(), 3, InputSet::model, given), InputSet::model};
}

/// What the interpreter leaves in an output, column by column, on two cells with three levels.
inline std::vector<double> values_of(const std::string& text, const char* output = "y", const Scalars& given = {}) {
  const Stencil stencil = short_stencil(text);
  const RandomInputs inputs = inputs_on_pair_of_cells(stencil, given);
  Fields outputs = inputs.make_call(Team()).fields;
  ir::interpret(stencil.instantiate(stencil.variants[0]), inputs.make_call(Team()), outputs, Team());
  const Field& field = outputs.at(output);
  std::vector<double> values;
  for (int element = 0; element < field.layout().elements; ++element) {
    for (int level = 0; level < field.layout().levels(); ++level)
      values.push_back(field.get(field.layout().offset(element, 0, level)));
  }
  return values;
}

/// Why that call is refused.
inline std::string refusal_of(const std::string& text, const Scalars& given = {}) {
  return user_error_of([&] {
    const Stencil stencil = short_stencil(text);
    ir::check_call(stencil.instantiate(stencil.variants[0]), inputs_on_pair_of_cells(stencil, given).make_call(Team()),
                   Team());
  });
}

/// Validates code for the CPU and for the GPU emulator against the interpreter.
inline void expect_back_ends_agree(const Stencil& stencil, const std::vector<Fusion>& modes = {Fusion::on}) {
  const ir::Program program = stencil.instantiate(stencil.variants[0]);
  const Mesh& mesh = small_mesh("lam:60");
  const RandomInputs inputs(stencil, mesh, resolve_scalars(stencil, stencil.variants[0], mesh, 19, InputSet::test, {}),
                            InputSet::test);
  const Team team;
  Emulator emulator;
  Validator validator(program, inputs, team, &emulator);
  validator.expect_from_interpreter();
  for (const Fusion fusion : modes) {
    OptimizerOptions options{.fusion = fusion, .vector_unit = host_vector_unit()};
    const Bundle on_cpu = generate_cpu_bundle(optimize(program, options), options.vector_unit);
    EXPECT_EQ(validator.check(Compiler().build(on_cpu, "the kernels")).value_or("none"), "none");
    options.gpu = {gpu_model_named("h100")};
    Bundle emulated = generate_gpu_bundle(optimize(program, options), *options.gpu);
    emulated.backend = Backend::emulated;
    EXPECT_EQ(validator.check(Compiler().build(emulated, "the kernels")).value_or("none"), "none");
  }
}

}  // namespace stencilbench
