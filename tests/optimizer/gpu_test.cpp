#include "bundle/bundle_format.hpp"
#include "bundle/launch_plan.hpp"
#include "optimizer/gpu_code.hpp"

namespace stencilbench {
namespace {

/// A small boundary region and a large interior, both updated in place.
constexpr const char* two_regions =
    "in cell,K a\ninout cell,K y\nscalar int border = 3\n"
    "y[c,k] <- y[c,k] + 1 if c < border else 2*y[c,k] + a[C2E2C[c,0],k]\n";

TEST(GpuRegions, ShareALaunchAndEachKeepsItsGuard) {
  Bundle bundle = emulated_bundle(two_regions, on_gpu());
  ASSERT_EQ(bundle.plan.size(), 1);
  // The first region is three elements wide and needs one block of 256, but the second asks for two.
  EXPECT_THAT(grid_of(bundle, bundle.plan[0], domain_of(384, 8)), ElementsAre(3, 1, 1));
  for (const double border : {0, 3, 256, 384, 1000})
    EXPECT_EQ(emulated_fault(two_regions, bundle, {{"border", border}}), "none");
  EXPECT_THAT(grid_of(bundle, bundle.plan[0], domain_of(0, 8))[0], 0);
  EXPECT_THAT(grid_of(bundle, bundle.plan[0], domain_of(384, 0))[0], 0);

  Bundle no_tile_guard = bundle;
  replace_in_source(no_tile_guard, " && c < elements.end", "");
  EXPECT_THAT(emulated_fault(two_regions, no_tile_guard), HasSubstr("has been written already"));
  replace_in_source(bundle, "if (block < region.end)", "if (true)");
  EXPECT_NE(emulated_fault(two_regions, bundle), "none");
}

TEST(GpuStreams, IndependentKernelsPartAndMeetAgainThroughAnEvent) {
  OptimizerOptions options = on_gpu(1, Fusion::off);
  options.gpu->streams = 4;
  Bundle bundle = emulated_bundle(two_chains, options);
  EXPECT_EQ(bundle.streams, 2);
  EXPECT_NE(bundle.plan[0].gpu->stream, bundle.plan[1].gpu->stream);
  EXPECT_EQ(emulated_fault(two_chains, bundle), "none");
  bundle.plan[2].gpu->after.clear();
  EXPECT_NE(emulated_fault(two_chains, bundle), "none");
}

TEST(GpuScans, StoreTheirOutputsThemselves) {
  const std::string sum =
      "in cell,K a\nout cell,K y\nscan down {\n s[c,k] = a[c,k] + (0 if k == vs else s[c,k-1])\n}\n";
  const Bundle fused = emulated_bundle(sum + "y[c,k] <- 2*s[c,k]\n", on_gpu());
  EXPECT_EQ(fused.plan.size(), 1);
  EXPECT_THAT(fused.plan[0].gpu->arguments, Not(::testing::Contains("s")));
  EXPECT_EQ(emulated_bundle(sum + "y[c,k] <- s[c,ve-1]\n", on_gpu()).plan.size(), 2);
}

/// For the call that emulated_fault() makes, but perhaps with other levels.
OptimizerOptions for_call_of(const std::string& text, int levels = 9) {
  const Stencil stencil = short_stencil(text);
  OptimizerOptions options = on_gpu(1, Fusion::on, "h100");
  options.scalars =
      resolve_scalars(stencil, stencil.variants[0], small_mesh("torus:16x12"), levels, InputSet::model, {});
  return options;
}

constexpr const char* two_sweeps =
    "in cell,K a b\ninout cell,K y\n"
    "scan down {\n s[c,k] = a[c,k]/(3 + abs(b[C2E2C[c,0],k]*s[c,k-1]))  initially 0\n}\n"
    "scan up {\n r[c,k] = s[c,k] + 0.5*r[c,k+1]  initially 0\n}\n"
    "y[c,k] <- r[c,k] + (0 if k == vs else r[c,k-1] + y[c,k-1])\n";

TEST(GpuStages, TwoSweepsAndTheirReaderAreOneKernelWithNoTemporary) {
  const Bundle bundle = emulated_bundle(two_sweeps, for_call_of(two_sweeps));
  EXPECT_EQ(bundle.plan.size(), 1);
  EXPECT_EQ(std::ranges::count(bundle.arguments, Role::temporary, &Argument::role), 0);
  // The two inputs of the recurrence make room for the sweeps' results and the copy of y.
  EXPECT_THAT(gpu_decisions(bundle), HasSubstr("144 bytes of shared memory a column"));
  EXPECT_EQ(emulated_fault(two_sweeps, bundle, {{"horizontal_start", 19}, {"horizontal_end", 371}}), "none");
  Bundle without_barrier = bundle;
  replace_in_source(without_barrier, "sb::barrier();", "");
  EXPECT_NE(emulated_fault(two_sweeps, without_barrier), "none");
}

TEST(GpuStages, TheirRoomIsAPreconditionAndLongColumnsStayInMemory) {
  const Bundle small = emulated_bundle(two_sweeps, for_call_of(two_sweeps, 8));
  EXPECT_EQ(emulated_fault(two_sweeps, bundle_from_json(bundle_to_json(small), "stored")),
            "it has room for 8 levels, but here are 9");
  EXPECT_EQ(emulated_fault(two_sweeps, emulated_bundle(two_sweeps, for_call_of(two_sweeps, 300))), "none");
  EXPECT_GT(emulated_bundle(two_sweeps, for_call_of(two_sweeps, 1000)).plan.size(), 1);
}

TEST(GpuStages, TheEmulatorSeesAnAccessOutsideATile) {
  Bundle bundle = emulated_bundle(two_sweeps, for_call_of(two_sweeps, 8));
  bundle.preconditions.most_levels = 9;
  EXPECT_THAT(emulated_fault(two_sweeps, bundle), HasSubstr("outside a tile in shared memory"));
}

TEST(GpuStages, KeepAll64BitsOfAProductOfInts) {
  const std::string text =
      "in int cell,K a b test [100000, 900000]\nout int cell,K y\n"
      "scan down {\n int s[c,k] = (s[c,k-1] + a[c,k]*b[c,k]) % 1000003  initially 0\n}\n"
      "y[c,k] <- s[c,k] + s[c,ve-1]\n";
  const Bundle bundle = emulated_bundle(text, for_call_of(text));
  EXPECT_THAT(gpu_decisions(bundle), HasSubstr("become the stages"));
  EXPECT_EQ(emulated_fault(text, bundle), "none");
}

TEST(GpuStages, OneThatStartsAtTheLargestIntDoesNothing) {
  const std::string text =
      "inout cell,K y\nout cell,K z\nscalar int from = 3\n"
      "scan down {\n s[c,k] = s[c,k-1] + y[c,k]  initially 0\n}\n"
      "z[c,k] <- s[c,k] + s[c,ve-1]\ny[c,k] <- y[c,k-1] + s[c,k] where k >= from and k > 0\n";
  const Bundle bundle = emulated_bundle(text, for_call_of(text));
  EXPECT_EQ(bundle.plan.size(), 1);
  for (const double from : {3, 2147483647}) EXPECT_EQ(emulated_fault(text, bundle, {{"from", from}}), "none");
}

TEST(GpuStages, AStepOfManyFieldsIsKeptForTheReaderAfterAScan) {
  const std::string text =
      "in cell,K a b d f g\nout cell,K y\nt[c,k] = a[c,k] + b[c,k] + d[c,k] + f[c,k] + g[c,k]\n"
      "scan down {\n s[c,k] = t[c,k] + 0.5*s[c,k-1]  initially 0\n}\ny[c,k] <- t[c,k] + s[c,ve-1]\n";
  const Bundle bundle = emulated_bundle(text, for_call_of(text));
  EXPECT_THAT(gpu_decisions(bundle), AllOf(HasSubstr("t stays"), HasSubstr("t and its readers become the stages")));
  EXPECT_EQ(emulated_fault(text, bundle), "none");
}

TEST(GpuScans, LoadEachLevelOfAnInputOnce) {
  for (const char* direction : {"down", "up"}) {
    const std::string text = fmt::format(
        "in cell,K rho\nout cell,K y\nscan {} {{\n s[c,k] = s[c,k{}1] + (rho[c,k-1]*rho[c,k] - rho[c,k+1] if vs < k "
        "and "
        "k < ve-1 else 1)  initially 0\n}}\ny[c,k] <- s[c,k]\n",
        direction, direction[0] == 'd' ? '-' : '+');
    const Bundle bundle = emulated_bundle(text, on_gpu());
    const std::string& source = bundle.files.at(bundle.source);
    EXPECT_EQ(source.find("rho[", source.find("for (")), source.rfind("rho[")) << source;
    EXPECT_EQ(emulated_fault(text, bundle, {{"vertical_start", 2}}), "none");
  }
}

TEST(GpuBlocks, PassThroughTheLevelsFirstWhereTablesOutgrowTheCacheAndNeighboursAreNear) {
  const ir::Program program = short_program(
      "in cell,K a b\nin edge,E2C w\nout edge,K y\ny[e,k] <- sum_j(w[e,j]*(a[E2C[e,j],k] + b[E2C[e,j],k]))\n");
  const auto takes_levels_first = [&](const char* grid, int l2_mib) {
    OptimizerOptions options{.mesh = &small_mesh(grid),
                             .gpu = GpuOptions{gpu_model_named("h100"), BlockShape{256, 1}, 1}};
    options.gpu->model.l2_mib = l2_mib;
    return optimize(program, options).schedules.at(0).levels_first;
  };
  EXPECT_TRUE(takes_levels_first("R2B4", 1));
  EXPECT_FALSE(takes_levels_first("R2B4", 50));
  EXPECT_FALSE(takes_levels_first("lam:20000", 2));
}

TEST(GpuPieces, TheInteriorHasNoTestOfTheLevelAndOtherBoundsStayRight) {
  const std::string text =
      "in cell,K a\nout cell,K y\nscalar int top = 2\ny[c,k] <- 77*a[c,k] if k < top else a[c,k-1]\n";
  const Bundle bundle = emulated_bundle(text, for_call_of(text));
  EXPECT_THAT(gpu_decisions(bundle), HasSubstr("which are 78% of this call"));
  for (const double top : {1, 2, 7, 20}) EXPECT_EQ(emulated_fault(text, bundle, {{"top", top}}), "none");
}

TEST(GpuChoices, TheUpwindCellIsChosenBeforeItIsGathered) {
  const std::string text =
      "in cell,K rho\nin cell area\nin edge,K vn\nout edge,K y\n"
      "y[e,k] <- area[E2C[e,0]]*rho[E2C[e,0],k] if vn[e,k] >= 0 else area[E2C[e,1]]*rho[E2C[e,1],k]\n";
  const Bundle bundle = emulated_bundle(text, on_gpu());
  const std::string& source = bundle.files.at(bundle.source);
  for (const char* gather : {"rho[", "area["}) {
    EXPECT_NE(source.find(gather), std::string::npos) << source;
    EXPECT_EQ(source.find(gather), source.rfind(gather)) << source;
  }
  EXPECT_EQ(emulated_fault(text, bundle), "none");
}

TEST(GpuFusion, DeclinesWhereOccupancyWouldBeLost) {
  std::string fields = "in cell,K";
  std::string product = "1";
  std::string sum = "0";
  for (int i = 0; i < 120; ++i) {
    fields += fmt::format(" a{}", i);
    product += fmt::format("*a{}[c,k]", i);
    sum += fmt::format(" + a{}[c,k]", i);
  }
  const std::string text = fmt::format("{}\nout cell,K y z\ny[c,k] <- {}\nz[c,k] <- {}\n", fields, product, sum);
  EXPECT_THAT(gpu_decisions(emulated_bundle(text, on_gpu(1, Fusion::on, "h100"))), HasSubstr("no, as lost occupancy"));
  EXPECT_EQ(emulated_bundle(text, on_gpu(1, Fusion::greedy, "h100")).plan.size(), 1);
}

TEST(GpuFusion, RecomputesAtNeighboursWhereThatHalvesTheTraffic) {
  const Bundle bundle = emulated_bundle(
      "in cell,K w\nin cell,C2E2CO weight\nout cell,K y\n"
      "laplacian[c,k] = sum_j(weight[c,j]*w[C2E2CO[c,j],k])\n"
      "y[c,k] <- sum_j(weight[c,j]*laplacian[C2E2CO[c,j],k])\n",
      on_gpu(1, Fusion::on, "h100"));
  EXPECT_THAT(gpu_decisions(bundle), HasSubstr("halves the traffic"));
  EXPECT_EQ(bundle.plan.size(), 1);
}

}  // namespace
}  // namespace stencilbench
