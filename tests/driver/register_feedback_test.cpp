#include "driver/sources/register_feedback.hpp"

#include <functional>

#include "driver/sources/sources.hpp"
#include "driver/tuning_fixture.hpp"
#include "optimizer/pipeline.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "testing/gpu_toolkits.hpp"

namespace stencilbench {
namespace {

class Spills : public TuningFixture {
 protected:
  /// What is left of the feedback when a made-up compiler spills so many bytes of compute_b.
  std::string settled(const std::function<int(const Bundle&)>& spill_bytes, const Matrix& matrix = on_emulator()) {
    const Case usual = planned(matrix);
    const OptimizeFunction none;
    RegisterFeedback feedback(*usual.recipe, mesh_, none);
    while (feedback.respond({{"compute_b", 64, 0, spill_bytes(feedback.draft().bundle())}, {"compute_w", 20}})) {
    }
    return describe_tuning(feedback.draft().tuning());
  }

  static int of_b(const Bundle& code, const char* choice) { return std::stoi(choice_in(code, "compute_b", choice)); }
};

TEST_F(Spills, TheKernelThatSpillsGivesUpLevelsThenLaunchBoundsThenFusion) {
  EXPECT_EQ(settled([](const Bundle&) { return 0; }), "");
  EXPECT_EQ(settled([](const Bundle& code) { return of_b(code, "levels_per_thread") > 1 ? 8 : 0; }),
            "compute_b: levels_per_thread 1");
  EXPECT_EQ(settled([](const Bundle& code) { return of_b(code, "least_resident") > 2 ? 8 : 0; }),
            "compute_b: least_resident 2, levels_per_thread 1");
  EXPECT_EQ(settled([](const Bundle& code) { return code.plan.size() < 3 ? 8 : 0; }),
            "without parallel-fusion+scan-fusion+serial-fusion+tile-fusion");
}

TEST_F(Spills, WhereNothingEndsThemTheFirstCodeWithTheFewestStays) {
  EXPECT_EQ(settled([](const Bundle&) { return 8; }), "");
  EXPECT_EQ(settled([](const Bundle& code) { return of_b(code, "least_resident") > 3 ? 80 : 8; }),
            "compute_b: least_resident 3, levels_per_thread 1");
}

TEST_F(Spills, WhatTheUserAskedForStays) {
  Matrix matrix = on_emulator();
  matrix[axis::levels_per_thread] = {"4"};
  matrix[axis::fusion] = {"greedy"};
  EXPECT_EQ(
      settled([](const Bundle& code) { return code.plan.size() < 3 ? 8 * of_b(code, "least_resident") : 0; }, matrix),
      "compute_b: least_resident 1");
}

TEST_F(Spills, PlanningBacksOffWhatNvrtcSpills) {
  SKIP_WITHOUT_GPU_TOOLKIT(Backend::cuda);
  // The product needs the sum of all 40 values, which so stay live together.
  std::string sum = "a[c,k]";
  std::string product = "1";
  for (int level = 0; level < 40; ++level) {
    sum += fmt::format(" + a[c,{}]", level);
    product = fmt::format("({})*(s[c,k] + a[c,{}])", product, level);
  }
  write_stencil(fmt::format("stencil pair\nin cell,K a\nout cell,K b\nlet s[c,k] = {}\nb[c,k] <- {}\n", sum, product));
  Matrix matrix{.compile_only = true};
  matrix[axis::arch] = {"h100"};
  const Case settled = planned(matrix);
  EXPECT_THAT(case_detail(settled.result, fact::backed_off), HasSubstr("compute_b: least_resident"));
  const Compiler compiler;
  EXPECT_GT(spill_bytes_of(compiler.compile(Draft(*settled.recipe, mesh_, {}).bundle()).kernels), 0);
  const Compiled compiled = compiler.compile(bundle_in(settled));
  ASSERT_EQ(compiled.kernels.size(), 1);
  EXPECT_EQ(compiled.kernels[0].spill_bytes, 0);
}

using CompiledOnly = TuningFixture;

TEST_F(CompiledOnly, GivesTheCodeThatWouldRunOnTheGrid) {
  write_stencil(
      "stencil pair\ndomain vertex[200, n), K[0, nlev)\nin edge,K u\nout vertex,K b\nb[v,k] <- sum_j(u[V2E[v,j],k])\n");
  const auto digest = [&](bool compile_only) {
    Matrix matrix = on_emulator();
    matrix.compile_only = compile_only;
    matrix[axis::grid] = {"R2B3"};
    return planned(matrix).result.bundle_digest;
  };
  EXPECT_EQ(digest(true), digest(false));
}

}  // namespace
}  // namespace stencilbench
