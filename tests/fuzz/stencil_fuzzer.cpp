// Any text must either be refused with a UserError, or go through the optimizer and the code generator.

#include <optional>

#include "optimizer/codegen/cpu.hpp"
#include "optimizer/ir/printer.hpp"
#include "optimizer/language/stencil.hpp"
#include "optimizer/pipeline.hpp"
#include "support/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace stencilbench;
  std::optional<Stencil> stencil;
  try {
    stencil = parse_stencil({"fuzz.stencil", {reinterpret_cast<const char*>(data), size}});
  } catch (const UserError&) {
    return 0;
  }
  // The size picks the options, so that an input stays a plain stencil file.
  const OptimizerOptions options{.fusion = static_cast<Fusion>(size % 3), .vector_unit = vector_unit_named("avx2")};
  const Variant& variant = stencil->variants[size / 3 % stencil->variants.size()];
  const ir::Program program = optimize(stencil->instantiate(variant), options);
  ir::to_string(program);
  generate_cpu_bundle(program, options.vector_unit);
  return 0;
}
