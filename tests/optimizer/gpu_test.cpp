#include "optimizer/codegen/gpu.hpp"

#include "bundle/bundle_format.hpp"
#include "bundle/launch_plan.hpp"
#include "device/emulator/emulator.hpp"
#include "device/gpu_kernels.hpp"
#include "measure/validation/validator.hpp"
#include "optimizer/ir/printer.hpp"
#include "optimizer/ir/verifier.hpp"
#include "optimizer/passes/passes.hpp"
#include "optimizer/pipeline.hpp"
#include "optimizer/random_call.hpp"
#include "optimizer/short_stencil.hpp"
#include "testing/gpu_toolkits.hpp"

namespace stencilbench {
namespace {

/// A small boundary region and a large interior, both updated in place.
constexpr const char* two_regions =
    "in cell,K a\ninout cell,K y\nscalar int border = 3\n"
    "y[c,k] <- y[c,k] + 1 if c < border else 2*y[c,k] + a[C2E2C[c,0],k]\n";
constexpr const char* two_chains =
    "in cell,K a\nin edge,K f\nout cell,K y\n"
    "s[c,k] = 2*a[c,k]\nt[e,k] = 2*f[e,k]\ny[c,k] <- s[c,k] + t[C2E[c,0],k]\n";

OptimizerOptions on_gpu(int chiplets = 1, Fusion fusion = Fusion::on, const char* model = "mi300a") {
  return {.fusion = fusion, .gpu = GpuOptions{gpu_model_named(model), BlockShape{256, 1}, 8, false, chiplets}};
}

Bundle emulated_bundle(const ir::Program& program, const OptimizerOptions& options) {
  Bundle bundle = generate_gpu_bundle(optimize(program, options), *options.gpu);
  bundle.backend = Backend::emulated;
  return bundle;
}

Bundle emulated_bundle(const std::string& text, const OptimizerOptions& options) {
  return emulated_bundle(short_program(text), options);
}

std::string gpu_decisions(const Bundle& bundle) {
  std::string text;
  for (const Decision& decision : bundle.decisions) text += decision.text + "\n";
  return text;
}

/// What the validator says of the bundle on a torus of 384 cells with 9 levels.
std::string emulated_fault(const std::string& text, Bundle bundle, const Scalars& given = {}) {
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

Scalars domain_of(int elements, int levels) {
  return {{"horizontal_start", 0},
          {"horizontal_end", elements},
          {"vertical_start", 0},
          {"vertical_end", levels},
          {"border", 3}};
}

void replace_in_source(Bundle& bundle, const std::string& old_text, const std::string& new_text) {
  std::string& source = bundle.files.at(bundle.source);
  ASSERT_NE(source.find(old_text), std::string::npos) << source;
  source.replace(source.find(old_text), old_text.size(), new_text);
}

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

OptimizerOptions random_gpu_options(std::uint64_t seed, Dice& dice) {
  OptimizerOptions options =
      on_gpu(dice.among({1, 2, 3, 6}), std::array{Fusion::on, Fusion::off, Fusion::greedy}[seed % 3],
             dice.among({"h100", "mi300a", "gfx1100"}));
  GpuOptions& gpu = *options.gpu;
  gpu.block = {dice.among({1, 7, 32, 64}), dice.among({1, 2, 3})};
  gpu.levels_per_thread = dice.among<std::optional<int>>({std::nullopt, 1, 2, 5});
  gpu.levels_first = dice.chance(50);
  gpu.persistent = dice.chance(25);
  gpu.streams = dice.among({1, 2, 3});
  gpu.model.units = 1;
  if (dice.chance(30)) gpu.model.grid_limits = {5, 3, 65535};
  for (int count = dice.among({0, 0, 1, 3}); count > 0; --count)
    options.without.insert(dice.among(optional_passes(true)));
  return options;
}

TEST(RandomPrograms, EmulatedGpuCodeAgreesWithTheInterpreter) {
  const Compiler compiler;
  const Team team;
  const std::vector<std::uint64_t> all = seeds(40, 300);
  std::size_t calls_checked = 0;
  for (const std::uint64_t seed : all) {
    Dice dice(~seed);
    const Stencil stencil = parse_stencil({fmt::format("seed {}", seed), random_stencil(seed)});
    const Variant variant = dice.among(stencil.variants);
    const ir::Program program = stencil.instantiate(variant);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, stencil.source.text));
    std::vector<RandomCall> calls;
    calls.reserve(6);
    for (std::uint64_t i = 0; i < 6; ++i)
      calls.push_back(random_call(stencil, variant, small_grids[i % small_grids.size()], dice));
    OptimizerOptions options = random_gpu_options(seed, dice);
    // Pieces and stages need a call. The code must suit all others that have no more levels.
    if (dice.chance(70))
      options.scalars = std::ranges::max(calls, {}, [](auto& call) { return call.scalars.at("nlev"); }).scalars;
    ir::Program optimized = optimize(program, options);
    for (Schedule& schedule : optimized.schedules) {
      schedule.loads_first = dice.chance(50);
      schedule.carry_inputs = dice.chance(80);
    }
    Bundle bundle = generate_gpu_bundle(optimized, *options.gpu);
    bundle.backend = Backend::emulated;
    const Executable code = compiler.build(bundle, "the kernels");
    for (std::size_t launch = 0; launch < code.bundle.plan.size(); ++launch)
      ASSERT_EQ(launch_fault(code.bundle, launch), std::nullopt);
    for (const RandomCall& call : calls) {
      const RandomInputs inputs(stencil, *call.mesh, call.scalars, InputSet::test);
      Emulator emulator;
      std::optional<Validator> validator;
      user_error_of([&] { validator.emplace(program, inputs, team, &emulator); });
      if (!validator) continue;
      validator->expect_from_interpreter();
      ++calls_checked;
      ASSERT_EQ(validator->check(code).value_or("none"), "none") << call.description;
    }
  }
  EXPECT_GE(calls_checked, 4 * all.size());
}

}  // namespace
}  // namespace stencilbench
