#include "optimizer/gpu_code.hpp"
#include "optimizer/ir/printer.hpp"
#include "optimizer/ir/verifier.hpp"
#include "optimizer/passes/passes.hpp"
#include "testing/gpu_toolkits.hpp"

namespace stencilbench {
namespace {

std::string product_of(const char* operands, const char* sum, const char* rest = "y[c,k] <- 2*t[c,k]\n") {
  return fmt::format("in {0} K,K A\nin {0} cell,K x\ninout {1} cell,K y\nt[c,k] = sum_m({1}(A[k,m])*{1}(x[c,m]))\n{2}",
                     operands, sum, rest);
}

TEST(MatrixCores, EachInstructionIsChosenByTypeAndRunsOnTheEmulator) {
  for (const MatrixInstruction& instruction : matrix_instructions()) {
    const std::string text =
        product_of(name_of(instruction.fragments[0].type).data(), name_of(instruction.fragments[2].type).data());
    const Bundle bundle = emulated_bundle(text, on_gpu(6, Fusion::on, instruction.architectures[0].data()));
    EXPECT_THAT(gpu_decisions(bundle), AllOf(HasSubstr(instruction.name), HasSubstr("y follows in the same kernel")));
    EXPECT_EQ(bundle.plan.size(), 1);
    EXPECT_EQ(emulated_fault(text, bundle, {{"horizontal_start", 3}, {"horizontal_end", 378}, {"vertical_start", 2}}),
              "none")
        << instruction.name;
  }
}

TEST(MatrixCores, TheVendorsCompilersEmitEachInstructionWithoutSpills) {
  for (const MatrixInstruction& instruction : matrix_instructions()) {
    for (const std::string_view architecture : instruction.architectures) {
      const OptimizerOptions options = on_gpu(1, Fusion::on, architecture.data());
      SKIP_WITHOUT_GPU_TOOLKIT(options.gpu->model.backend());
      Bundle bundle = emulated_bundle(
          product_of(name_of(instruction.fragments[0].type).data(), name_of(instruction.fragments[2].type).data()),
          options);
      bundle.backend = options.gpu->model.backend();
      EXPECT_THAT(Compiler().assembly(bundle), HasSubstr(instruction.name)) << architecture;
      EXPECT_EQ(Compiler().compile(bundle).kernels.at(0).spill_bytes, 0) << architecture;
    }
  }
}

TEST(MatrixCores, AnythingElseFallsBackAndSaysWhy) {
  const auto decisions = [](const std::string& text, const char* arch) {
    const Bundle bundle = emulated_bundle(text, on_gpu(1, Fusion::on, arch));
    EXPECT_EQ(emulated_fault(text, bundle), "none");
    return gpu_decisions(bundle);
  };
  EXPECT_THAT(decisions(product_of("double", "double"), "gfx1100"),
              HasSubstr("on gfx1100 sums double operands in double"));
  EXPECT_THAT(decisions("in K,K A\nin cell,K x\nout cell,K y\ny[c,k] <- sum_m(max(A[k,m], x[c,m]))\n", "h100"),
              HasSubstr("its term is not a factor of the level times a factor of the element"));
  // Other warps would still be reading the column.
  EXPECT_THAT(decisions("in K,K A\ninout cell,K y\ny[c,k] <- sum_m(A[m,k]*y[c,m])\n", "h100"),
              AllOf(HasSubstr("tiled onto mma.sync"), Not(HasSubstr("follows in the same kernel"))));
}

TEST(MatrixCores, TheVerifierRejectsWarpBuffersThatWereNotAligned) {
  const OptimizerOptions options = on_gpu(1, Fusion::on, "gfx1100");
  const auto complaint = [](const ir::Program& program) -> std::string {
    try {
      ir::verify_warp_memory(program);
    } catch (const InternalError& error) {
      return error.what();
    }
    return "none";
  };
  const ir::Program logical = passes::tensorize(short_program(product_of("half", "float")), options);
  EXPECT_THAT(
      complaint(logical),
      testing::StartsWith(
          "the map of t allocates the warp buffer A as half[16,16], but the fragment of v_wmma_f32_16x16x16_f16 is "
          "half[32,16] (harness/"));
  ir::Program aligned = passes::align_warp_memory(logical, options);
  EXPECT_EQ(complaint(aligned), "none");
  EXPECT_THAT(ir::to_string(aligned), HasSubstr("half[32,16] half[32,16] float[32,8]"));
  aligned.warp_products.at("t").regions.back().extent = {16, 16};
  EXPECT_THAT(complaint(aligned), HasSubstr("uses the warp buffer C as float[16,16]"));
}

}  // namespace
}  // namespace stencilbench
