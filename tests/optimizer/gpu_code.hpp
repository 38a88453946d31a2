#pragma once

#include <string>

#include "device/emulator/emulator.hpp"
#include "measure/validation/validator.hpp"
#include "optimizer/codegen/gpu.hpp"
#include "optimizer/pipeline.hpp"
#include "optimizer/random_call.hpp"
#include "optimizer/short_stencil.hpp"

namespace stencilbench {

inline constexpr const char* two_chains =
    "in cell,K a\nin edge,K f\nout cell,K y\n"
    "s[c,k] = 2*a[c,k]\nt[e,k] = 2*f[e,k]\ny[c,k] <- s[c,k] + t[C2E[c,0],k]\n";

inline OptimizerOptions on_gpu(int chiplets = 1, Fusion fusion = Fusion::on, const char* model = "mi300a") {
  return {.fusion = fusion, .gpu = GpuOptions{gpu_model_named(model), BlockShape{256, 1}, 8, false, chiplets}};
}

inline Bundle emulated_bundle(const ir::Program& program, const OptimizerOptions& options) {
  Bundle bundle = generate_gpu_bundle(optimize(program, options), *options.gpu);
  bundle.backend = Backend::emulated;
  return bundle;
}

inline Bundle emulated_bundle(const std::string& text, const OptimizerOptions& options) {
  return emulated_bundle(short_program(text), options);
}

inline std::string gpu_decisions(const Bundle& bundle) {
  std::string text;
  for (const Decision& decision : bundle.decisions) text += decision.text + "\n";
  return text;
}

/// What the validator says of the bundle on a torus of 384 cells with 9 levels.
inline std::string emulated_fault(const std::string& text, Bundle bundle, const Scalars& given = {}) {
  const Stencil stencil = short_stencil(text);
  const ir::Program program = short_program(text);
  const Mesh& mesh = small_mesh("torus:16x12");
  const RandomInputs inputs(
      stencil, mesh, resolve_scalars(stencil, stencil.variants[0], mesh, 9, InputSet::model, given), InputSet::test);
  const Team team;
  Emulator emulator;
  Validator validator(program, inputs, team, &emulator);
  validator.expect_from_interpreter();
  return validator.check(Compiler().build(std::move(bundle), "the kernels")).value_or("none");
}

inline Scalars domain_of(int elements, int levels) {
  return {{"horizontal_start", 0},
          {"horizontal_end", elements},
          {"vertical_start", 0},
          {"vertical_end", levels},
          {"border", 3}};
}

inline void replace_in_source(Bundle& bundle, const std::string& old_text, const std::string& new_text) {
  std::string& source = bundle.files.at(bundle.source);
  ASSERT_NE(source.find(old_text), std::string::npos) << source;
  source.replace(source.find(old_text), old_text.size(), new_text);
}

}  // namespace stencilbench
