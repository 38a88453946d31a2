// The shapes of a CPU's loops: borders, vectors side by side, rings within rings, and the windows of scans.

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "device/kernels.hpp"
#include "optimizer/cpu_code.hpp"
#include "optimizer/ir/compulsory_work.hpp"
#include "optimizer/ir/printer.hpp"
#include "optimizer/ir/scopes.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench {
namespace {

Scalars whole_columns(int nlev) { return {{"vertical_start", 0}, {"vertical_end", nlev}}; }

TEST(Borders, ReadOnlyWhatTheirVectorNeedsAndServeOtherCallsToo) {
  const Stencil stencil = short_stencil(
      "in cell,K a top bottom\nout cell,K y\n"
      "y[c,k] <- top[c,k] if k < 2 else bottom[c,k]*a[c,k-1] if k == ve-1 else a[c,k-1] + a[c,k+1]\n");
  const ir::Program program = stencil.instantiate(stencil.variants[0]);
  const OptimizerOptions options = options_with_lanes(8, test_inputs(stencil, 33, whole_columns(33)).scalars());
  const ir::Map map = optimize(program, options).maps.at(0);
  std::map<std::string, std::set<std::string>> read;
  for (const ir::LevelPiece& border : map.borders)
    read[ir::to_string(*border.in_call)] = ir::Map{.body = border.body}.fields_read();
  EXPECT_EQ(read, (decltype(read){{"[0, 8)", {"a", "top"}}, {"[32, 40)", {"a", "bottom"}}}));

  const Executable code = built(program, options);
  for (const int nlev : {3, 8, 9, 33, 38}) {
    for (const int first : {0, 1, nlev - 1}) {
      const RandomInputs inputs = test_inputs(stencil, nlev, {{"vertical_start", first}, {"vertical_end", nlev}});
      EXPECT_EQ(fault_of(code, program, inputs), "none") << nlev << " levels from " << first;
    }
  }
}

Stencil newton_steps(int steps) {
  std::string text = "in cell,K a  test [1, 2]\nout cell,K y\nx0[c,k] = a[c,k]\n";
  for (int i = 1; i <= steps; ++i)
    text += fmt::format("x{}[c,k] = 0.5*(x{}[c,k] + a[c,k]/x{}[c,k])\n", i, i - 1, i - 1);
  return short_stencil(text + fmt::format("y[c,k] <- x{0}[c,k] + (exp(a[c,k]) if a[c,k] > 1.9 else 0)\n", steps));
}

TEST(OverlappedChains, TakeMoreVectorsTheLongerTheyAre) {
  for (const auto& [steps, vectors] : {std::pair(1, 1), {10, 2}, {16, 5}}) {
    const Stencil stencil = newton_steps(steps);
    const ir::Program program = stencil.instantiate(stencil.variants[0]);
    const Executable code =
        built(program, options_with_lanes(4, test_inputs(stencil, 40, whole_columns(40)).scalars()));
    EXPECT_EQ(code.bundle.plan.at(0).schedule.at("vectors_per_turn"), std::to_string(vectors));
    EXPECT_EQ(fault_of(code, program, test_inputs(stencil, 55)), "none") << steps;
  }
}

TEST(OverlappedChains, AreCutWhereCoefficientsFillTheRegisters) {
  const ir::Program program = short_program(
      "in cell,K a\nin cell,C2E2C2E2C u v\nout cell,K y\n"
      "y[c,k] <- sqrt(abs(sum_j(u[c,j]*a[C2E2C2E2C[c,j],k])*sum_j(v[c,j]*a[C2E2C2E2C[c,j],k])))\n");
  const auto loops = [&](const char* unit, bool stays_cached) {
    OptimizerOptions options{.vector_unit = vector_unit_named(unit)};
    options.stays_cached = stays_cached;
    return optimize(program, options).schedules.at(0).loops_per_body;
  };
  EXPECT_EQ(loops("avx2", false), 2);
  EXPECT_EQ(loops("avx512", false), 1);
  EXPECT_EQ(loops("avx512", true), 2);
}

TEST(Choices, ThatWaitForASumAreMadeAfterIt) {
  const Stencil stencil = short_stencil(
      "in cell,K mass a b\nout cell,K y\n"
      "rest[c,k] = mass[c,k] - (a[c,k] if a[c,k] <= mass[c,k] else 0)\n"
      "y[c,k] <- rest[c,k] + (b[c,k] if b[c,k] <= rest[c,k] and a[c,k] > 0 else 0)\n");
  const ir::Program program = stencil.instantiate(stencil.variants[0]);
  OptimizerOptions options = options_with_lanes(4);
  options.without = {"if-moving"};
  const Executable code = built(program, options);
  EXPECT_THAT(code.bundle.files.at("kernels.cpp"), AllOf(HasSubstr(" - 0.0;"), HasSubstr(" + 0.0;")));
  EXPECT_EQ(fault_of(code, program, test_inputs(stencil, 21)), "none");
}

TEST(NestedRings, KeepTheColumnsThatAReaderHoldsWhileOthersAreFilled) {
  const Stencil stencil = short_stencil(
      "in cell,K q\nout cell,K y\n"
      "a[c,k] = q[c,k]*q[c,k]\nb[c,k] = sum_j(a[C2E2C2E2C[c,j],k])\nd[c,k] = sum_j(b[C2E2C2E2C[c,j],k])\n"
      "y[c,k] <- sum_j(a[C2E2CO[c,j],k]) + sum_j(d[C2E2C2E2C[c,j],k])\n");
  const ir::Program program = stencil.instantiate(stencil.variants[0]);
  const Mesh& mesh = small_mesh("lam:300");
  const RandomInputs inputs(stencil, mesh, resolve_scalars(stencil, stencil.variants[0], mesh, 9, InputSet::test, {}),
                            InputSet::test);
  const OptimizerOptions options{
      .fusion = Fusion::greedy, .without = {"serial-fusion"}, .vector_unit = host_vector_unit()};
  ir::Program optimized = optimize(program, options);
  ASSERT_EQ(optimized.schedules.size(), 1);
  EXPECT_EQ(std::ranges::count_if(optimized.maps, &ir::Map::on_demand), 3);
  optimized.schedules[0].ring_columns = 32;
  for (const bool hoist : {true, false}) {
    optimized.schedules[0].hoist = hoist;
    const Executable code = Compiler().build(generate_cpu_bundle(optimized, options.vector_unit), "the kernels");
    EXPECT_EQ(fault_of(code, program, inputs), "none") << hoist;
  }
}

TEST(ScanWindows, HoldEveryLevelThatIsReadInEitherDirection) {
  const Stencil stencil = short_stencil(
      "in cell,K a b\nout cell,K y\n"
      "scan down {\n s[c,k] = 0.5*s[c,k-1] + (a[c,k-9] if k >= 9 else 0) + (b[c,k+2] if k+2 < nlev else 0)  initially "
      "0\n}\n"
      "scan up {\n r[c,k] = 0.5*r[c,k+1] + s[c,k] + (a[c,k-1] if k >= 1 else 0) + (b[c,k+7] if k+7 < nlev else 0)"
      "  initially 0\n}\ny[c,k] <- r[c,k]\n");
  const ir::Program program = stencil.instantiate(stencil.variants[0]);
  for (const int doubles : {2, 4, 8}) {
    const Executable code = built(program, options_with_lanes(doubles));
    EXPECT_THAT(code.bundle.files.at("kernels.cpp"), HasSubstr("block_to_lanes<11>"));
    for (const auto& [first, end] : {std::pair(0, 70), {13, 64}, {15, 17}, {8, 41}}) {
      const RandomInputs inputs = test_inputs(stencil, 70, {{"vertical_start", first}, {"vertical_end", end}});
      EXPECT_EQ(fault_of(code, program, inputs), "none") << doubles << " lanes from " << first << " to " << end;
    }
  }
}

TEST(Tiles, HoldMoreStepsWhereColumnsAreShort) {
  std::string text = "in cell,K a\nout cell,K y\n";
  std::string sum = "0";
  for (int i = 0; i < 20; ++i) {
    text += fmt::format("s{0}[c,k] = a[c,k] + {0}\n", i);
    sum += fmt::format(" + s{}[c,k]", i);
  }
  const Stencil stencil = short_stencil(text + "y[c,k] <- " + sum + "\n");
  const ir::Program program = stencil.instantiate(stencil.variants[0]);
  const auto optimized = [&](int nlev) {
    return passes::join_kernels(program, options_with_lanes(4, test_inputs(stencil, nlev).scalars()));
  };
  EXPECT_EQ(optimized(80).tile_local.size(), 20);
  EXPECT_EQ(optimized(80).preconditions.most_levels, 256);
  EXPECT_EQ(optimized(300).tile_local.size(), 16);
  EXPECT_EQ(optimized(300).preconditions.most_levels, std::nullopt);
}

TEST(LibraryCalls, ThatTwoChoicesShareAreSkippedWithThem) {
  const auto is_skipped = [](const std::string& other_test) {
    const Stencil stencil = short_stencil(
        "in cell,K a b\nout cell,K y z\nlet t[c,k] = exp(b[c,k])\n"
        "y[c,k] <- t[c,k] if a[c,k] > 0 else 0\nz[c,k] <- 2*t[c,k] if " +
        other_test + " else b[c,k]\n");
    expect_back_ends_agree(stencil);
    const ir::Program program = optimize(stencil.instantiate(stencil.variants[0]), options_with_lanes(4));
    const auto scopes = ir::scopes_of(program.maps.at(0).body, ir::Branches::lazy);
    return std::ranges::none_of(scopes.nodes(), [&](const ir::Expr& value) {
      return value->op == ir::Op::math && scopes.scope_of(value) == 0;
    });
  };
  EXPECT_TRUE(is_skipped("a[c,k] > 0 and b[c,k] > 0"));
  EXPECT_FALSE(is_skipped("a[c,k] > 0 or b[c,k] > 0"));
}

std::vector<std::pair<double, double>> operands_of_powers(std::size_t count) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double special[] = {0.0,  -0.0,   1,      -1,    -2,       0.5,       3,           32,
                            1000, 5e-324, 1e-300, 1e300, infinity, -infinity, std::nan("")};
  std::vector<std::pair<double, double>> all;
  for (const double x : special) {
    for (const double y : special) all.emplace_back(x, y);
  }
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> unit(-1, 1);
  for (std::size_t i = 0; all.size() < count; ++i)
    all.emplace_back(std::exp(std::array{0.4, 20.0, 700.0}[i % 3] * unit(random)),
                     std::array{1.0, 34.0}[i % 2] * unit(random));
  return all;
}

TEST(Powers, AreRightTo4UnitsInTheLastPlaceForAllOperands) {
  constexpr int nlev = 256;
  const Stencil stencil = short_stencil("in cell,K x y  test [1, 2]\nout cell,K z\nz[c,k] <- x[c,k]^y[c,k]\n");
  Scalars given = whole_columns(nlev);
  given.insert({{"horizontal_start", 0}, {"horizontal_end", 60}});
  const RandomInputs inputs = test_inputs(stencil, nlev, given);
  const auto operands = operands_of_powers(std::size_t{60} * nlev);
  const Team team;
  for (const int doubles : {2, 4, 8}) {
    if (doubles > host_vector_unit().lanes) continue;
    CallData call = inputs.make_call(team);
    const auto values = [&](const char* name) { return static_cast<double*>(call.fields.at(name).data()); };
    for (std::size_t i = 0; i < operands.size(); ++i) std::tie(values("x")[i], values("y")[i]) = operands[i];
    Temporaries temporaries(call, team);
    CpuKernels(built(stencil.instantiate(stencil.variants[0]), options_with_lanes(doubles)), call, temporaries).run();
    for (std::size_t i = 0; i < operands.size(); ++i)
      ASSERT_THAT(values("z")[i], testing::NanSensitiveDoubleEq(std::pow(operands[i].first, operands[i].second)))
          << operands[i].first << "^" << operands[i].second << " in " << doubles << " lanes";
  }
}

TEST(CompulsoryWork, CountsEachOperationOnceAndTellsReadsFromWrites) {
  const Stencil stencil = short_stencil(
      "in cell,K a\nin K,K A\ninout cell,K y\nout cell,K z\nlet t[c,k] = a[c,k]*a[c,k]\n"
      "p[c,k] = sum_m(A[k,m]*a[c,m])\ny[c,k] <- y[c,k] + t[c,k]\nz[c,k] <- p[c,k]/t[c,k]\n");
  const ir::CompulsoryWork work = ir::compulsory_work(stencil.instantiate(stencil.variants[0]), pair_of_cells(),
                                                      inputs_on_pair_of_cells(stencil, {}).scalars());
  EXPECT_EQ(work.operations, 6 * (1 + 2 * 3 + 1 + 16));
  EXPECT_EQ(work.written_share(), 12.0 / (12 + 12 + 9));
}

}  // namespace
}  // namespace stencilbench
