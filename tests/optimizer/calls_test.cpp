// Programs of many calls update their fields in place, and get at worst the kernels of their parts.

#include <algorithm>

#include "bundle/bundle_format.hpp"
#include "optimizer/every_back_end.hpp"
#include "optimizer/ir/printer.hpp"

namespace stencilbench {
namespace {

constexpr const char* wave_fields =
    "inout vertex,K height\ninout edge,K flow\ninout cell,K heat\nout cell,K seen\nin vertex,V2E share\nin edge slope\n"
    "in cell,K source\nin bool cell,K wet\nscalar int rim = 3\nscalar int lid = 2\n";

/// Each is repeated with a number in place of {0}.
struct Round {
  const char* formulas;
  int most_temporaries;
};

constexpr Round rounds[] = {
    {"on edge[rim, num_edges)\nflow[e,k] <- flow[e,k] - 0.1*slope[e]*(height[E2V[e,1],k] - height[E2V[e,0],k])\nthen\n"
     "on vertex[1, num_vertices)\nheight[v,k] <- height[v,k] - 0.1*sum_j(share[v,j]*flow[V2E[v,j],k])",
     0},
    {"on cell[rim, num_cells)\nheat[c,k] <- 0.3*sum_j(heat[C2E2C[c,j],k])", 1},
    {"on cell, K[1, nlev - 1)\nheat[c,k] <- 0.4*(heat[c,k-1] + heat[c,k+1])", 1},
    {"on cell\nheat[c,k] <- heat[c,k]*source[c,k] + 0.5 where wet[c,k] and heat[c,k] < 0.{0}", 0},
    {"scan down K[0, nlev) {{\n s{0}[c,k] = 0.5*s{0}[c,k-1] + 0.4*heat[c,k] initially 0\n}}\n"
     "on cell, K[lid, nlev)\nheat[c,k] <- s{0}[c,k]",
     1},
    {"on cell[0, rim + {0})\nseen[c,k] <- heat[c,k]\nthen\non cell, K[0, lid)\nheat[c,k] <- 0.5*heat[c,k] + "
     "source[c,k]",
     0},
    {"t{0}[e,k] = sum_j(heat[E2C[e,j],k])\non cell\nheat[c,k] <- 0.1*sum_j(t{0}[C2E[c,j],k])", 1},
};

std::string repeated(const Round& round, int times) {
  std::string text = std::string(wave_fields) +
                     "on vertex, K[0, 1)\nheight[v,k] <- 1\non edge, K[0, 1)\nflow[e,k] <- 1\n"
                     "on cell, K[0, 1)\nheat[c,k] <- 1\nseen[c,k] <- 1\n";
  for (int i = 1; i <= times; ++i) text += "then\n" + fmt::format(fmt::runtime(round.formulas), i) + "\n";
  return text;
}

std::vector<OptimizerOptions> every_target() {
  std::vector<OptimizerOptions> all;
  for (const Fusion fusion : {Fusion::off, Fusion::on, Fusion::greedy}) {
    all.push_back({.fusion = fusion, .vector_unit = vector_unit_named("avx2")});
    all.push_back({.fusion = fusion, .gpu = GpuOptions{gpu_model_named("h100")}});
  }
  return all;
}

Bundle bundle_for(const ir::Program& written, const OptimizerOptions& options) {
  const ir::Program program = optimize(written, options);
  return options.gpu ? generate_gpu_bundle(program, *options.gpu) : generate_cpu_bundle(program, options.vector_unit);
}

double values_in(const ir::Program& program) {
  std::size_t values = 0;
  for (const ir::Map& map : program.maps) values += ir::all_nodes(map.roots()).size();
  return static_cast<double>(values);
}

TEST(ManyCalls, NeedFewTemporariesAndLinearCode) {
  for (const Round& round : rounds) {
    SCOPED_TRACE(round.formulas);
    const ir::Program few = short_program(repeated(round, 12));
    const ir::Program many = short_program(repeated(round, 36));
    EXPECT_LT(values_in(many), 3.3 * values_in(few));
    for (const OptimizerOptions& options : every_target()) {
      const auto lines = [](const Bundle& bundle) { return std::ranges::count(bundle.files.at(bundle.source), '\n'); };
      const Bundle bundle = bundle_for(many, options);
      EXPECT_LE(std::ranges::count(bundle.arguments, Role::temporary, &Argument::role), round.most_temporaries);
      EXPECT_LT(lines(bundle), 3.3 * lines(bundle_for(few, options)));
    }
  }
}

TEST(ManyCalls, AgreeWithCompiledCode) {
  std::string text = repeated(rounds[0], 4);
  for (const Round& round : rounds) text += "then\n" + fmt::format(fmt::runtime(round.formulas), 5) + "\n";
  expect_back_ends_agree(short_stencil(text), {Fusion::off, Fusion::on});
}

TEST(ManyCalls, GiveValuesWorkedOutByHand) {
  std::string text = "inout cell,K y test 1 + k\nlet first[c,k] = y[c,k]\non cell, K[0, 2)\n";
  for (int call = 0; call < 5; ++call) text += "y[c,k] <- y[c,k] + y[c,k+1]\nthen\n";
  // From (1, 2, 3) by (3, 5, 3), (8, 8, 3), (16, 11, 3) and (27, 14, 3) to (41, 17, 3).
  text += "on cell\ny[c,k] <- y[c,k] + 100*first[c,k] where y[c,k] > 3";
  EXPECT_EQ(values_of(text), (std::vector<double>{141, 217, 3, 141, 217, 3}));
  expect_back_ends_agree(short_stencil(text));
}

/// The maps and pieces for a grid with a boundary.
std::string kernels_on_lam(const std::string& text) {
  const Stencil stencil = short_stencil(text);
  const Mesh& mesh = small_mesh("lam:300");
  const ir::Program program =
      optimize(stencil.instantiate(stencil.variants[0]),
               {.vector_unit = vector_unit_named("avx2"),
                .mesh = &mesh,
                .scalars = resolve_scalars(stencil, stencil.variants[0], mesh, 80, InputSet::model, {})});
  return ir::to_string(program);
}

TEST(JoinedCalls, KeepTheKernelsOfTheirPartsIfNeighboursReadAResult) {
  const std::string head =
      "in edge,K old push\nin edge,E2C2EO w\nscalar int inner = row(edge, 4)\nscalar int outer = row(edge, 3)\n";
  const std::string first = "on edge[inner, num_edges)\nwind[e,k] <- old[e,k] + sum_j(w[e,j]*push[E2C2EO[e,j],k])\n";
  const std::string second = "on edge[outer, num_edges)\nmean[e,k] <- sum_j(w[e,j]*wind[E2C2EO[e,j],k])\n";
  const std::string joined = kernels_on_lam(head + "inout edge,K wind\nout edge,K mean\n" + first + "then\n" + second);
  EXPECT_EQ(joined, kernels_on_lam(head + "out edge,K wind\n" + first) + "then\n" +
                        kernels_on_lam(head + "in edge,K wind\nout edge,K mean\n" + second));
  EXPECT_THAT(joined, HasSubstr("# streaming"));
  EXPECT_THAT(joined, testing::Not(HasSubstr("!= -1")));
}

TEST(JoinedCalls, BecomeOneOnlyWhereThatGains) {
  const std::string head = "in cell,K a b\ninout cell,K y z\non cell\ny[c,k] <- y[c,k] + a[c,k]\nthen\n";
  EXPECT_THAT(kernels_on_lam(head + "z[c,k] <- y[c,k]*a[c,k]"), testing::Not(HasSubstr("then")));
  EXPECT_THAT(kernels_on_lam(head + "z[c,k] <- z[c,k]*b[c,k]"), HasSubstr("then"));
}

TEST(JoinedCalls, NeedTheirOwnRowsToHaveEveryNeighbour) {
  const Stencil stencil = short_stencil(
      "inout cell,K y z\nscalar int rim = row(cell, 2)\non cell[rim, num_cells)\ny[c,k] <- "
      "sum_j(z[C2E2C[c,j],k])\nthen\n"
      "on cell\nz[c,k] <- sum_j(y[C2E2C[c,j],k])");
  const Mesh& mesh = small_mesh("lam:300");
  Scalars scalars = resolve_scalars(stencil, stencil.variants[0], mesh, 9, InputSet::model, {});
  const Bundle made = bundle_for(stencil.instantiate(stencil.variants[0]),
                                 {.vector_unit = host_vector_unit(), .mesh = &mesh, .scalars = scalars});
  const Bundle stored = bundle_from_json(bundle_to_json(made), "stored");
  EXPECT_EQ(stored.preconditions.skip_free, made.preconditions.skip_free);
  EXPECT_EQ(unmet_precondition(stored, mesh, scalars), std::nullopt);
  scalars["rim"] = 0;
  EXPECT_THAT(unmet_precondition(stored, mesh, scalars).value_or(""), HasSubstr("assumes no skip value"));
}

}  // namespace
}  // namespace stencilbench
