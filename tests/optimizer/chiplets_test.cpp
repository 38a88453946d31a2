#include "bundle/launch_plan.hpp"
#include "device/gpu_kernels.hpp"
#include "optimizer/gpu_code.hpp"
#include "optimizer/ir/printer.hpp"

namespace stencilbench {
namespace {

TEST(Chiplets, OneGivesTheSourceOfNoPassAtAllAndMoreChangeNoRange) {
  for (const Stencil& stencil : shipped_stencils()) {
    const ir::Program program = stencil.instantiate(stencil.variants[0]);
    OptimizerOptions without = on_gpu(6);
    without.without = {"chiplets"};
    EXPECT_EQ(emulated_bundle(program, on_gpu(1)), emulated_bundle(program, without));
    EXPECT_NE(emulated_bundle(program, on_gpu(6)).files, emulated_bundle(program, without).files);
    EXPECT_EQ(ir::to_string(optimize(program, on_gpu(6))), ir::to_string(optimize(program, without)));
  }
}

TEST(Chiplets, PadTheGridAndMaskThePaddingWhereTheRangeDividesEvenly) {
  const std::string copy = "in cell,K a\nout cell,K y\ny[c,k] <- a[c,k]\n";
  OptimizerOptions options = on_gpu(5);
  options.gpu->block = {32, 1};
  Bundle bundle = emulated_bundle(copy, options);
  EXPECT_THAT(grid_of(bundle, bundle.plan[0], domain_of(384, 9)), ElementsAre(15, 2, 1));
  EXPECT_EQ(emulated_fault(copy, bundle), "none");
  replace_in_source(bundle, " && c < elements.end", "");
  EXPECT_NE(emulated_fault(copy, bundle), "none");
}

/// The chiplet that computes each element, at level 0, if blocks are dealt in turn. Every level must agree with it.
std::vector<double> chiplet_of_each_element(const std::string& text, const OptimizerOptions& options, int dimensions) {
  const Stencil stencil = short_stencil(text);
  Bundle bundle = emulated_bundle(text, options);
  std::string& source = bundle.files.at(bundle.source);
  while (source.find("77.0") != std::string::npos) replace_in_source(bundle, "77.0", "double(sb::linear_block() % 3)");
  const Mesh& mesh = small_mesh("torus:16x12");
  const Scalars scalars = resolve_scalars(stencil, stencil.variants[0], mesh, 33, InputSet::model, {});
  const auto grid = grid_of(bundle, bundle.plan.at(0), scalars);
  EXPECT_EQ(3 - std::count(grid.begin(), grid.end(), 1), dimensions);
  const Team team;
  CallData call = RandomInputs(stencil, mesh, scalars, InputSet::model).make_call(team);
  Emulator emulator;
  Temporaries temporaries(call, team);
  GpuArrays arrays(emulator, team);
  const Executable code = Compiler().build(bundle, "the kernels");
  GpuKernels(code, call, temporaries, arrays).run();
  const Field& y = call.fields.at("y");
  std::vector<double> chiplets;
  for (int cell = 0; cell < 384; ++cell) {
    chiplets.push_back(y.get(y.layout().offset(cell, 0, 0)));
    for (int level = 1; level < y.layout().levels(); ++level)
      EXPECT_EQ(y.get(y.layout().offset(cell, 0, level)), chiplets.back());
  }
  return chiplets;
}

TEST(Chiplets, EachGetsOneRangeAtAllLevelsInGridsOfAnyDimension) {
  OptimizerOptions options = on_gpu(3);
  options.gpu->block = {16, 1};
  options.gpu->model.grid_limits = {10, 4, 100};
  const std::vector<std::string> by_dimension = {
      "out cell y\ny[c] <- 77.0\n", "out cell,K y\ny[c,k] <- 77.0\n",
      "out cell,K y\nscalar int border = 0\ny[c,k] <- -1.0 if c < border else 77.0\n"};
  for (int dimensions = 1; dimensions <= 3; ++dimensions) {
    const std::vector<double> chiplets = chiplet_of_each_element(by_dimension[dimensions - 1], options, dimensions);
    for (int cell = 0; cell < 384; ++cell)
      ASSERT_EQ(chiplets[cell], cell / 128) << dimensions << " dimensions, cell " << cell;
  }
  options.gpu->levels_first = true;
  const std::vector<double> chiplets = chiplet_of_each_element(by_dimension[1], options, 3);
  for (int cell = 0; cell < 384; ++cell) ASSERT_EQ(chiplets[cell], cell / 128) << "levels first, cell " << cell;
}

TEST(Chiplets, AStepCanOptOutAndAPersistentKernelMust) {
  const std::string opted_out = two_chains + std::string("no_chiplets t\n");
  EXPECT_THAT(gpu_decisions(emulated_bundle(opted_out, on_gpu(6, Fusion::off))),
              AllOf(HasSubstr("s: each of 6 chiplets"), HasSubstr("t keeps its grid: the stencil file"),
                    HasSubstr("y: each of 6")));
  EXPECT_EQ(emulated_bundle(opted_out, on_gpu(6, Fusion::greedy)).files,
            emulated_bundle(opted_out, on_gpu(1, Fusion::greedy)).files);
  EXPECT_THAT(user_error_of([] { short_stencil(two_chains + std::string("no_chiplets s, a\n")); }),
              HasSubstr("s.stencil:8:16: 'a' is no step or output"));
  OptimizerOptions persistent = on_gpu(6);
  persistent.gpu->persistent = true;
  EXPECT_THAT(gpu_decisions(emulated_bundle(two_chains, persistent)),
              HasSubstr("y keeps its grid: a persistent block"));
}

TEST(Chiplets, OptingOutCoversTheSumsInAFormula) {
  const std::string text =
      "in K,K A\nin cell,K x\nout cell,K y\nt[c,k] = 2*sum_m(A[k,m]*x[c,m])\ny[c,k] <- t[c,k] + sum_m(x[c,m])\n";
  EXPECT_THAT(gpu_decisions(emulated_bundle(text + "no_chiplets t\n", on_gpu(6, Fusion::off))),
              AllOf(HasSubstr("sum_1 keeps its grid"), HasSubstr("t keeps its grid"), HasSubstr("sum_2: each of 6")));
  EXPECT_THAT(gpu_decisions(emulated_bundle(text + "no_chiplets y\n", on_gpu(6, Fusion::off))),
              AllOf(HasSubstr("sum_1: each of 6"), HasSubstr("sum_2 keeps its grid")));
}

TEST(ShippedStencils, GiveTheSameBitsForEveryChipletCount) {
  const Mesh& mesh = small_mesh("lam:1200");
  const Team team;
  const Compiler compiler;
  const std::vector<int> counts = {2, 3, 6, 8};
  std::size_t turn = 0;
  for (const Stencil& stencil : shipped_stencils()) {
    for (const Variant& variant : stencil.variants) {
      const RandomInputs inputs(stencil, mesh, resolve_scalars(stencil, variant, mesh, 11, InputSet::test, {}),
                                InputSet::test);
      const auto outputs_with = [&](int chiplets) {
        const Executable code =
            compiler.build(emulated_bundle(stencil.instantiate(variant), on_gpu(chiplets)), "the kernels");
        CallData call = inputs.make_call(team);
        Emulator emulator;
        Temporaries temporaries(call, team);
        GpuArrays arrays(emulator, team);
        GpuKernels(code, call, temporaries, arrays).run();
        Hasher all;
        for (const auto& entry : call.fields)
          all.add(digest_of(entry.second.bytes().data(), entry.second.bytes().size()));
        return all.digest();
      };
      const Digest plain = outputs_with(1);
      for (const int chiplets : full_test_run() ? counts : std::vector{counts[turn++ % counts.size()]})
        EXPECT_EQ(outputs_with(chiplets), plain) << stencil.name() << "." << variant.name << ", " << chiplets;
    }
  }
}

}  // namespace
}  // namespace stencilbench
