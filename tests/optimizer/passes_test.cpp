#include <algorithm>

#include "bundle/bundle_format.hpp"
#include "measure/inputs/scalars.hpp"
#include "mesh/grid.hpp"
#include "optimizer/codegen/cpu.hpp"
#include "optimizer/ir/printer.hpp"
#include "optimizer/ir/ranges.hpp"
#include "optimizer/pipeline.hpp"
#include "optimizer/short_stencil.hpp"
#include "support/text.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

using ir::Op;
using ir::Program;

constexpr const char* usual_fields =
    "in cell,K+1 a b\nin edge,K f\nin cell,C2E w\nin cell area\nin bool cell,K mask\nscalar int first last = 5\n";
constexpr const char* one_output = "out cell,K y\n";
constexpr const char* two_outputs = "out cell,K y z\n";
constexpr const char* running_sum = "scan down {\n s[c,k] = a[c,k] + (0 if k == vs else s[c,k-1])\n}\n";

OptimizerOptions options_for(Fusion fusion, std::set<std::string> without = {}) {
  return {.fusion = fusion, .without = std::move(without), .vector_unit = vector_unit_named("avx2")};
}

Program optimized(const std::string& outputs, const std::string& formulas, Fusion fusion = Fusion::on,
                  std::set<std::string> without = {}) {
  return optimize(short_program(usual_fields + outputs + formulas), options_for(fusion, std::move(without)));
}

/// "t | u, y+z" is a kernel for t, then one with a map for u and a map for y and z.
std::string kernels_of(const Program& program) {
  std::string text;
  for (const ir::Map& map : program.maps) text += (text.empty() ? "" : map.joins_previous ? ", " : " | ") + map.name();
  return text;
}

/// The temporaries that need an array of their own.
std::string arrays_of(const Program& program) {
  std::vector<std::string> names;
  for (const Argument& field : program.arguments) {
    if (field.role == Role::temporary && !program.tile_local.contains(field.name) &&
        !program.stored_in.contains(field.name))
      names.push_back(field.name);
  }
  return join(names, " ");
}

std::string decisions_of(const Program& program, const std::string& pass) {
  std::string text;
  for (const Decision& decision : program.decisions) text += decision.pass == pass ? decision.text + "\n" : "";
  return text;
}

int count_of(const ir::Body& body, Op op) {
  const std::vector<ir::Expr> nodes = ir::all_nodes(roots_of(body));
  return std::count_if(nodes.begin(), nodes.end(), [&](const ir::Expr& node) { return node->op == op; });
}

bool tests_an_index(const ir::Body& body) {
  const std::vector<ir::Expr> nodes = ir::all_nodes(roots_of(body));
  return std::any_of(nodes.begin(), nodes.end(), [](const ir::Expr& node) { return ir::as_index_test(node); });
}

TEST(FusionOff, KeepsOneKernelAndOneTemporaryForEachStep) {
  const Program chain = optimized(
      two_outputs, "t[c,k] = 2*a[c,k]\nu[c,k] = t[c,k]\nr[c,k] = u[c,k] + 1\ny[c,k] <- r[c,k]\nz[c,k] <- a[c,k]",
      Fusion::off);
  EXPECT_EQ(kernels_of(chain), "t | u | r | y | z");
  EXPECT_EQ(arrays_of(chain), "t u r");
  std::vector<std::string> dropped;
  for (const Stencil& stencil : shipped_stencils()) {
    for (const Variant& variant : stencil.variants) {
      const Program off = optimize(stencil.instantiate(variant), options_for(Fusion::off));
      EXPECT_TRUE(off.tile_local.empty() && off.stored_in.empty()) << stencil.name();
      std::set<std::string> kernels;
      for (const auto kernel : off.kernels()) {
        for (const ir::Map& map : kernel) EXPECT_EQ(map.name(), kernel[0].name());
        EXPECT_TRUE(kernels.insert(kernel[0].name()).second);
      }
      for (const ir::Map& map : with_switches_folded(stencil.instantiate(variant)).maps) {
        if (!kernels.contains(map.name())) dropped.push_back(variant.name + " " + map.name());
      }
    }
  }
  // That variant writes only where it does not select this step.
  EXPECT_THAT(dropped, ElementsAre("no_lam vn_outer"));
}

TEST(FirstPasses, FoldSwitchesAndRemoveWhatTheyLeaveUnused) {
  const Stencil stencil = short_stencil(
      "in cell,K a b\nout cell,K y z\nswitch int step\nvariant one: step = 1\nvariant two: step = 2\n"
      "t[c,k] = 2*a[c,k]\nu[c,k] = 3*b[c,k]\ny[c,k] <- t[c,k] if step == 1 else u[c,k]\nz[c,k] <- t[c,k] where step < "
      "2");
  const auto variant = [&](const char* name) {
    return optimize(stencil.instantiate(stencil.variant(name)), options_for(Fusion::off));
  };
  EXPECT_EQ(kernels_of(variant("one")), "t | y | z");
  EXPECT_EQ(kernels_of(variant("two")), "u | y");
  EXPECT_THAT(decisions_of(variant("two"), "fold-switches"), HasSubstr("does not write z"));
  EXPECT_THAT(decisions_of(variant("two"), "remove-dead-code"), HasSubstr("removed t: nothing reads it"));
}

TEST(FirstPasses, ComputeAStepOnlyWhereItIsRead) {
  const std::pair<const char*, const char*> cases[] = {
      {"y[c,k] <- t[c,k]", "cell [hs, he) x [vs, ve)"},
      {"y[c,k] <- t[c,k] + t[c,k+1]", "cell [hs, he) x [vs, ve+1)"},
      {"y[c,k] <- t[C2E2C[c,0],k]", "cell [0, num_cells) x [vs, ve)"},
      {"y[c,k] <- t[c,k] if c < last else 0", "cell [hs, min(he, last)) x [vs, ve)"},
      {"y[c,k] <- 1 where t[c,k] > 0 and k >= 2", "cell [hs, he) x [max(vs, 2), ve)"},
  };
  for (const auto& [write, region] : cases) {
    const Program program = optimized(one_output, std::string("t[c,k] = 2*a[c,k]\n") + write, Fusion::off);
    EXPECT_EQ(ir::describe_region(program.maps[0]), region) << write;
  }
}

TEST(SerialFusion, RecomputesThroughPointsLevelShiftsAndNeighbours) {
  const std::tuple<const char*, Fusion, std::size_t> cases[] = {
      {"t[c,k] = a[c,k]*b[c,k]\nu[c,k] = t[c,k] + 1\ny[c,k] <- 2*u[c,k]", Fusion::on, 2},
      {"t[c,k] = a[c,k]*b[c,k]\ny[c,k] <- t[c,k+1] - t[c,k]", Fusion::greedy, 4},
      {"t[e,k] = 2*f[e,k]\ny[c,k] <- sum_j(t[C2E[c,j],k])", Fusion::on, 3},
  };
  for (const auto& [formulas, fusion, loads] : cases) {
    const Program program = optimized(one_output, formulas, fusion);
    ASSERT_EQ(kernels_of(program), "y") << formulas;
    EXPECT_EQ(program.maps[0].loads().size(), loads) << formulas;
    EXPECT_EQ(arrays_of(program), "");
    EXPECT_NE(arrays_of(optimized(one_output, formulas, fusion, {"serial-fusion", "tile-fusion"})), "");
  }
}

TEST(SerialFusion, KeepsADearStepOrAScanInATile) {
  const std::string dear = "t[c,k] = exp(a[c,k])\ny[c,k] <- t[c,k+1] - t[c,k]";
  EXPECT_EQ(kernels_of(optimized(one_output, dear)), "t, y");
  EXPECT_EQ(arrays_of(optimized(one_output, dear)), "");
  EXPECT_THAT(decisions_of(optimized(one_output, dear), "tile-fusion"), HasSubstr("computes t, then y"));
  const std::string scan = running_sum + std::string("y[c,k] <- 2*s[c,k]");
  EXPECT_THAT(optimized(one_output, scan).tile_local, ElementsAre("s"));
  EXPECT_EQ(arrays_of(optimized(one_output, scan, Fusion::on, {"tile-fusion"})), "s");
}

TEST(ParallelFusion, MergesIndependentMapsAndSplitsWhereTheirBoundsDiffer) {
  const std::string shared = "y[c,k] <- 2*a[c,k]\nz[c,k] <- 3*a[c,k]";
  EXPECT_EQ(kernels_of(optimized(two_outputs, shared)), "y+z");
  EXPECT_EQ(kernels_of(optimized(two_outputs, shared, Fusion::on, {"parallel-fusion"})), "y | z");

  const Program split = optimized(two_outputs, shared + " where c >= first");
  ASSERT_EQ(kernels_of(split), "y, y+z");
  EXPECT_EQ(ir::to_string(split.maps[0].elements), "[hs, min(he, first))");
  EXPECT_EQ(ir::to_string(split.maps[1].elements), "[max(hs, first), he)");

  // Not over other elements, and not with what depends on it.
  EXPECT_EQ(kernels_of(optimized(
                one_output, "t[c,k] = 2*a[c,k]\nu[e,k] = 2*a[E2C[e,0],k]\ny[c,k] <- t[C2E2C[c,0],k] + u[C2E[c,0],k]",
                Fusion::greedy, {"serial-fusion", "tile-fusion"})),
            "t | u | y");
}

TEST(FusionCriterion, OnDeclinesWithFiguresWhereGreedyFuses) {
  const std::tuple<const char*, const char*, const char*, const char*> cases[] = {
      {one_output, "t[c,k] = exp(sin(a[c,k]))\ny[c,k] <- sum_j(t[C2E2CO[c,j],k])", "serial-fusion",
       "added work outweighs"},
      {two_outputs, "y[c,k] <- 2*a[c,k]\nz[c,k] <- 2*b[c,k]", "parallel-fusion", "saves no traffic"},
      {"inout cell,K y z\n", "y[c,k] <- 2*y[c,k]\nz[c,k] <- y[C2E2C[c,0],k]", "parallel-fusion", "would need a copy"},
  };
  for (const auto& [outputs, formulas, pass, reason] : cases) {
    EXPECT_THAT(decisions_of(optimized(outputs, formulas), pass),
                AllOf(HasSubstr("? no"), HasSubstr(reason), HasSubstr("bytes"), Not(HasSubstr("? yes"))));
    EXPECT_THAT(decisions_of(optimized(outputs, formulas, Fusion::greedy), pass),
                AllOf(HasSubstr("? yes"), HasSubstr("intensity"), HasSubstr("registers"), Not(HasSubstr("? no"))));
  }
}

TEST(FusionCriterion, DeclinesWhatWouldSpillOnTheTarget) {
  // Both writes use the same 60 products in opposite orders, so together they keep all of them live.
  std::string forwards = "0";
  std::string backwards = "0";
  for (int i = 0; i < 60; ++i) {
    forwards += fmt::format(" + p[c,k]*{}.5", i);
    backwards += fmt::format(" - p[c,k]*{}.5", 59 - i);
  }
  const Program program =
      short_program(fmt::format("in cell,K p\nout cell,K y z\ny[c,k] <- {}\nz[c,k] <- {}", forwards, backwards));
  OptimizerOptions options = options_for(Fusion::on);
  EXPECT_THAT(decisions_of(optimize(program, options), "parallel-fusion"), HasSubstr("no, as register pressure"));
  options.vector_unit.registers = 128;
  EXPECT_EQ(kernels_of(optimize(program, options)), "y+z");
}

TEST(CopyRemoval, LeavesNoCopyAndNoEmptyMap) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"t[c,k] = a[c,k]\nu[c,k] = t[c,k]\ny[c,k] <- 2*u[c,k]", "y", "2*a[c,k]"},
      {"t[c,k] = 2*a[c,k]\nu[c,k] = t[c,k]\nr[c,k] = u[c,k]\ny[c,k] <- r[c,k]", "y", "2*a[c,k]"},
      {"t[c,k] = a[c,k+1]\nu[c,k] = t[C2E2C[c,1],k]\ny[c,k] <- u[c,k-1] where c < last", "y", "a[C2E2C[c,1],k]"},
      {"t[c,k] = 2*a[c,k]\ny[c,k] <- t[c,k] where k >= first", "y", "2*a[c,k]"},
      {"y[c,k] <- y[c,k] if k < first else a[c,k]", "y", "a[c,k]"},
      {"y[c,k] <- y[c,k]", "", ""},
      {"t[c,k] = y[c,k]\ny[c,k] <- t[c,k]", "", ""},
      {"t[c,k] = 2*a[c,k]\ny[c,k] <- t[c,k] where k < vs", "", ""},
      {"y[c,k] <- a[c,k] where 7 <= k < 3", "", ""},
      {"y[c,k] <- a[c,k] where he <= c", "", ""},
  };
  for (const auto& [formulas, kernels, value] : cases) {
    const Program program = optimized("inout cell,K y\n", formulas, Fusion::on, {"serial-fusion", "tile-fusion"});
    EXPECT_EQ(kernels_of(program), kernels) << formulas;
    EXPECT_EQ(program.maps.empty() ? "" : ir::to_string(program.maps[0].body[0].value), value) << formulas;
    EXPECT_EQ(arrays_of(program), "") << formulas;
  }
  EXPECT_EQ(kernels_of(optimized("inout cell,K y\n", "y[c,k] <- y[c,k]", Fusion::on, {"remove-copies"})), "y");
}

TEST(RegionSplitting, TurnsTestsOfIndicesIntoBounds) {
  const std::string by_element = "y[c,k] <- a[c,k] if first <= c < last else b[c,k]";
  const Program columns = optimized(one_output, by_element);
  EXPECT_EQ(kernels_of(columns), "y, y, y");
  for (const ir::Map& map : columns.maps) EXPECT_FALSE(tests_an_index(map.body));
  EXPECT_TRUE(tests_an_index(optimized(one_output, by_element, Fusion::on, {"split-regions"}).maps[0].body));

  const ir::Map levels = optimized(one_output, "y[c,k] <- a[c,k] if k < first else b[c,k]").maps.at(0);
  ASSERT_EQ(levels.pieces.size(), 2);
  EXPECT_EQ(ir::to_string(levels.pieces[0].levels), "[vs, min(ve, first))");
  EXPECT_EQ(ir::to_string(levels.pieces[0].body[0].value), "a[c,k]");
  EXPECT_EQ(ir::to_string(levels.pieces[1].levels), "[max(vs, first), ve)");
  EXPECT_EQ(ir::to_string(levels.pieces[1].body[0].value), "b[c,k]");

  const ir::Map write = optimized(one_output, "y[c,k] <- a[c,k] where first <= c and k >= 1").maps.at(0);
  EXPECT_EQ(ir::describe_region(write), "cell [max(hs, first), he) x [max(vs, 1), ve)");
  EXPECT_FALSE(tests_an_index(write.body));
}

TEST(IfMoving, MovesWhatOnlyOneBranchNeedsAndKeepsBlocking) {
  const std::string formulas = "t[c,k] = exp(b[c,k])*sqrt(area[c])\ny[c,k] <- a[c,k] + t[c,k] if mask[c,k] else a[c,k]";
  const Program program = optimized(one_output, formulas);
  const ir::Expr choice = program.maps.at(0).body[0].value;
  EXPECT_TRUE(choice->is_lazy(1));
  EXPECT_FALSE(choice->is_lazy(2));
  EXPECT_THAT(decisions_of(program, "if-moving"), HasSubstr("every load of b run only where mask[c,k] is true"));
  EXPECT_THAT(decisions_of(program, "hoist"), HasSubstr("blocks of 4"));
  EXPECT_EQ(optimized(one_output, formulas, Fusion::on, {"if-moving"}).maps[0].body[0].value->lazy_operands, 0);

  EXPECT_TRUE(optimized(one_output, "y[c,k] <- exp(a[c,k]) where mask[c,k]").maps[0].body[0].lazy);
  const Program needed_anyway = optimized(one_output, "y[c,k] <- -exp(a[c,k]) if mask[c,k] else exp(a[c,k])");
  EXPECT_EQ(needed_anyway.maps[0].body[0].value->lazy_operands, 0);
}

TEST(Hoisting, ComputesWhatDoesNotDependOnTheLevelOnceAColumn) {
  const std::string formula = "y[c,k] <- sqrt(area[c])*f[C2E[c,0],k]";
  EXPECT_TRUE(optimized(one_output, formula).schedules.at(0).hoist);
  EXPECT_THAT(decisions_of(optimized(one_output, formula), "hoist"),
              HasSubstr("y: 3 values computed once for each column"));
  EXPECT_FALSE(optimized(one_output, formula, Fusion::on, {"hoist"}).schedules.at(0).hoist);
}

TEST(InsideAKernel, EqualValuesAreComputedOnceAndReductionsShareTheirLoads) {
  const std::string twice = "y[c,k] <- sqrt(a[c,k] + b[c,k])/(1 + sqrt(a[c,k] + b[c,k]))";
  EXPECT_EQ(count_of(optimized(one_output, twice).maps[0].body, Op::sqrt), 1);
  EXPECT_EQ(count_of(optimized(one_output, twice, Fusion::on, {"cse"}).maps[0].body, Op::sqrt), 2);

  const Program sums = optimized(two_outputs, "y[c,k] <- sum_j(w[c,j]*f[C2E[c,j],k])\nz[c,k] <- max_j(f[C2E[c,j],k])");
  ASSERT_EQ(kernels_of(sums), "y+z");
  EXPECT_EQ(count_of(sums.maps[0].body, Op::neighbour), 3);
  EXPECT_EQ(count_of(sums.maps[0].body, Op::load), 3 + 3);
}

Program optimized_on(const std::string& text, const Mesh& mesh, bool specialize, std::set<std::string> without = {}) {
  const Stencil stencil = short_stencil(text);
  OptimizerOptions options = options_for(Fusion::on, std::move(without));
  options.specialize = specialize;
  options.mesh = &mesh;
  options.scalars = resolve_scalars(stencil, stencil.variants[0], mesh, 9, InputSet::model, {});
  return optimize(stencil.program, options);
}

TEST(Specialisation, FixesSizesAndBoundsOnlyOnRequest) {
  const Mesh mesh = load_grid("R2B0");
  const std::string text =
      "domain cell[3, n), K[1, nlev)\nin cell,K a\nout cell,K y\ny[c,k] <- a[c,k] where k < nlev-2";
  const Program fixed = optimized_on(text, mesh, true);
  EXPECT_EQ(ir::describe_region(fixed.maps.at(0)), "cell [3, 80) x [1, 7)");
  EXPECT_EQ(generate_cpu_bundle(fixed, vector_unit_named("avx2")).preconditions.fixed.at("nlev"), 9);
  EXPECT_THAT(optimized_on(text, mesh, false).preconditions.fixed, testing::IsEmpty());
}

TEST(Specialisation, DropsSkipTestsOnlyWhereTheRegionHasNoSkipValues) {
  const std::string vertices = "in edge,K f\nout vertex,K y\ny[v,k] <- sum_j(f[V2E[v,j],k])";
  const std::string cells = "in cell,K a\nout cell,K y\ny[c,k] <- sum_j(a[C2E2C[c,j],k])";
  const std::tuple<std::string, const char*, int, std::size_t> cases[] = {
      {vertices, "torus:4x4", 0, 6},
      {vertices, "R2B0", 1, 5},
      {"domain cell[row(2), n), K\n" + cells, "lam:300", 0, 3},
  };
  for (const auto& [text, grid, tests_left, preconditions] : cases) {
    const Program program = optimized_on(text, load_grid(grid), false);
    EXPECT_EQ(count_of(program.maps.at(0).body, Op::not_equal), tests_left) << grid;
    EXPECT_EQ(program.preconditions.skip_free.size(), preconditions) << grid;
  }
  EXPECT_GT(count_of(optimized_on(cells, load_grid("lam:300"), false).maps[0].body, Op::not_equal), 0);
  EXPECT_EQ(count_of(optimized_on(cells, load_grid("R2B0"), false, {"skip-values"}).maps[0].body, Op::not_equal), 3);
}

TEST(DoubleBuffering, CopiesOnlyWhatIsReadAtAnotherPointAndCannotBeOrdered) {
  const std::pair<const char*, const char*> cases[] = {
      {"y[c,k] <- 2*y[c,k]\nz[c,k] <- 2*z[c,k]", "y | z"},
      {"y[c,k] <- 2*y[c,k]\nz[c,k] <- y[C2E2C[c,0],k]", "z | y"},
      {"t[c,k] = 2*y[c,k-1]\ny[c,k] <- t[c,k]\nz[c,k] <- 1", "t | y | z"},
      {"y[c,k] <- y[C2E2C[c,0],k]\nz[c,k] <- 1", "y_on_entry | y | z"},
      {"y[c,k] <- y[c,k-1]\nz[c,k] <- 1", "y_on_entry | y | z"},
      {"y[c,k] <- z[c,k]\nz[c,k] <- y[c,k]", "y_on_entry | y | z"},
  };
  for (const auto& [formulas, kernels] : cases)
    EXPECT_EQ(kernels_of(optimized("inout cell,K y z\n", formulas, Fusion::off)), kernels) << formulas;
  EXPECT_EQ(kernels_of(optimized("inout cell,K y z\n", "y[c,k] <- z[c,k]\nz[c,k] <- y[c,k]", Fusion::greedy)), "y+z");
}

TEST(StorageSharing, ReusesMemoryOnlyAfterItsLastRead) {
  const std::string chain =
      "t[c,k] = 2*a[c,k]\nu[c,k] = 2*t[c,k]\nr[c,k] = 2*u[c,k]\nq[c,k] = 2*r[c,k]\ny[c,k] <- 2*q[c,k]";
  std::set<std::string> without = {"serial-fusion", "tile-fusion"};
  EXPECT_EQ(arrays_of(optimized(one_output, chain, Fusion::on, without)), "t u");
  EXPECT_EQ(arrays_of(optimized(one_output, chain + " + t[c,k]", Fusion::on, without)), "t u r");
  without.insert("share-storage");
  EXPECT_EQ(arrays_of(optimized(one_output, chain, Fusion::on, without)), "t u r q");
}

TEST(CpuTuning, PrefetchesStreamsAndScansAcrossColumnsUnlessLeftOut) {
  const std::string outputs = "out cell,K y\ninout cell,K z\n";
  const std::string formulas = running_sum + std::string("y[c,k] <- 2*s[c,k]\nz[c,k] <- z[c,k] + s[c,k]");
  const Schedule tuned = optimized(outputs, formulas).schedules.at(0);
  EXPECT_GT(tuned.prefetch_distance, 0);
  EXPECT_TRUE(tuned.scan_across_columns);
  EXPECT_THAT(tuned.streamed_outputs, ElementsAre("y"));
  const Schedule plain =
      optimized(outputs, formulas, Fusion::on, {"prefetch", "streaming-stores", "vectorize-scans"}).schedules.at(0);
  EXPECT_EQ(plain.prefetch_distance, 0);
  EXPECT_FALSE(plain.scan_across_columns);
  EXPECT_THAT(plain.streamed_outputs, testing::IsEmpty());
}

TEST(Pipeline, RunsEachOptionalPassUnlessItIsLeftOut) {
  const Program program = short_program("out cell,K y\ny[c,k] <- 1");
  const auto passes_run = [&](std::set<std::string> without) {
    std::set<std::string> names;
    optimize(program, options_for(Fusion::on, std::move(without)),
             [&](const std::string& pass, const Program&) { names.insert(pass); });
    return names;
  };
  for (const std::string& pass : optional_passes()) {
    std::set<std::string> others = passes_run({});
    EXPECT_EQ(others.erase(pass), 1);
    EXPECT_EQ(passes_run({pass}), others);
  }
  EXPECT_THAT(user_error_of([] { fusion_named("gredy"); }), HasSubstr("Did you mean 'greedy'?"));
}

/// The two copies of each stencil lie at other addresses, so an order that follows pointers would show.
TEST(Pipeline, GivesTheSameBytesEveryTimeWhateverTheStencilIsCalled) {
  const std::vector<Stencil> first = shipped_stencils();
  const std::vector<Stencil> second = shipped_stencils();
  for (std::size_t i = 0; i < first.size(); ++i) {
    for (const Fusion fusion : {Fusion::off, Fusion::on, Fusion::greedy}) {
      const OptimizerOptions options = options_for(fusion);
      const auto bytes = [&](const Stencil& stencil, const std::string& name) {
        Program program = stencil.instantiate(stencil.variants.back());
        program.stencil = name;
        program = optimize(program, options);
        program.stencil = stencil.name();
        return ir::to_string(program) + bundle_to_json(generate_cpu_bundle(program, options.vector_unit));
      };
      EXPECT_TRUE(bytes(first[i], first[i].name()) == bytes(second[i], "unknown")) << first[i].name();
    }
  }
}

}  // namespace
}  // namespace stencilbench
