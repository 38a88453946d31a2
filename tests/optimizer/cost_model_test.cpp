#include "optimizer/ir/compulsory_work.hpp"
#include "optimizer/pipeline.hpp"
#include "optimizer/random_call.hpp"
#include "optimizer/short_stencil.hpp"

namespace stencilbench {
namespace {

std::vector<double> bytes_in(const ir::Program& program, const std::string& pass, const std::string& proposal = "") {
  std::vector<double> figures;
  for (const Decision& decision : program.decisions) {
    if (decision.pass == pass && decision.proposal == proposal) figures.push_back(decision.figures.at("bytes"));
  }
  return figures;
}

TEST(CostModel, NeverCountsFewerBytesThanAreCompulsory) {
  const Mesh& mesh = small_mesh("R2B0");
  for (const Stencil& stencil : shipped_stencils()) {
    const ir::Program program = stencil.instantiate(stencil.variants[0]);
    const Scalars scalars = resolve_scalars(stencil, stencil.variants[0], mesh, 80, InputSet::model, {});
    const double points = 80.0 * static_cast<double>(mesh.counts[*program.domain.elements]);
    const auto compulsory =
        static_cast<double>(ir::compulsory_work(with_switches_folded(program), mesh, scalars).bytes());
    const ir::Program optimized =
        optimize(program, {.vector_unit = vector_unit_named("avx2"), .mesh = &mesh, .scalars = scalars});
    EXPECT_GE(bytes_in(optimized, "estimate").at(0), compulsory / points) << stencil.name();
  }
}

TEST(CostModel, CountsTheOutputsOfWritesThatShareTheirSources) {
  const ir::Program optimized =
      optimize(short_program("in cell,K a b d f g\nout cell,K y z\nt[c,k] = a[c,k]*b[c,k]*d[c,k]*f[c,k]*g[c,k]\n"
                             "y[c,k] <- 2*t[c,k]\nz[c,k] <- 3*t[c,k]\n"),
               {.vector_unit = vector_unit_named("avx2")});
  EXPECT_EQ(bytes_in(optimized, "parallel-fusion", "y with z"), std::vector<double>{24});
}

TEST(CostModel, SplitsALoopWithTooManyStreams) {
  std::string text = "in cell,K a\n";
  for (int i = 0; i < 6; ++i) text += fmt::format("in cell,K x{0}\nout cell,K y{0}\n", i);
  for (int i = 0; i < 6; ++i) text += fmt::format("y{0}[c,k] <- a[c,k]*x{0}[c,k]\n", i);
  OptimizerOptions options{.vector_unit = vector_unit_named("avx2")};
  EXPECT_EQ(optimize(short_program(text), options).maps.size(), 1);
  options.cpu_tuning.concurrent_streams = 4;
  EXPECT_GT(optimize(short_program(text), options).maps.size(), 1);
}

TEST(TileFusion, JoinsTheKernelsThatReadOneStep) {
  const char* text =
      "in cell,K a b\nout cell,K y z\nscan down {\n s[c,k] = a[c,k] + s[c,k-1]  initially 0\n}\n"
      "y[c,k] <- 2*s[c,k]\nz[c,k] <- s[c,k]*b[c,k]\n";
  OptimizerOptions options{.without = {"parallel-fusion"}, .vector_unit = vector_unit_named("avx2")};
  const ir::Program joined = optimize(short_program(text), options);
  EXPECT_EQ(joined.kernels().size(), 1);
  EXPECT_TRUE(joined.tile_local.contains("s"));
  options.without.insert("tile-fusion");
  EXPECT_EQ(optimize(short_program(text), options).kernels().size(), 3);
}

}  // namespace
}  // namespace stencilbench
