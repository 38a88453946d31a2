// What keeps the optimizer's time near linear must not outlive an edit of the program.

#include "optimizer/ir/ranges.hpp"
#include "optimizer/passes/editing.hpp"
#include "optimizer/short_stencil.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

TEST(Lookups, FindAnArgumentThatHasMovedOrGone) {
  ir::Program program = short_program("in cell,K a b\nout cell,K y\ny[c,k] <- a[c,k] + b[c,k]");
  ASSERT_NE(program.find("a"), nullptr);
  ASSERT_NE(program.find("b"), nullptr);
  std::erase_if(program.arguments, [](const Argument& argument) { return argument.name == "a"; });
  EXPECT_EQ(program.find("a"), nullptr);
  EXPECT_EQ(program.argument("b").name, "b");
}

TEST(Lookups, RangeFactsAreThoseOfTheProgram) {
  const auto proves_bound = [](const std::string& end) {
    const ir::Program program = short_program("scalar int p q = 1\nout cell,K y\non cell[0, " + end + ")\ny[c,k] <- 1");
    return ir::RangeAlgebra(program).at_most(ir::scalar("p"), ir::scalar("num_cells"));
  };
  EXPECT_TRUE(proves_bound("p"));
  EXPECT_FALSE(proves_bound("q"));
  EXPECT_TRUE(proves_bound("p"));
}

TEST(Lookups, ReadersFollowAnInlinedStep) {
  ir::Program program = short_program("in cell,K a\nout cell,K y\nt[c,k] = 2*a[c,k]\ny[c,k] <- t[c,k]");
  passes::ReaderIndex index(program);
  EXPECT_THAT(index.of("a"), ElementsAre(0));
  const ir::Assignment step = program.maps[0].body[0];
  program.maps[1] = passes::with_step_inlined(program.maps[1], step);
  program.maps[0].body.clear();
  index.inherit_reads({1}, step);
  EXPECT_THAT(index.of("a"), ElementsAre(1));
  EXPECT_THAT(index.of("t"), ElementsAre());
}

}  // namespace
}  // namespace stencilbench
