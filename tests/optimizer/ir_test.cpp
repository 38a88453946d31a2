#include <algorithm>
#include <functional>

#include "measure/inputs/inputs.hpp"
#include "optimizer/every_back_end.hpp"
#include "optimizer/ir/compulsory_work.hpp"
#include "optimizer/ir/interpreter.hpp"
#include "optimizer/ir/printer.hpp"
#include "optimizer/ir/ranges.hpp"
#include "optimizer/ir/verifier.hpp"
#include "optimizer/pipeline.hpp"
#include "optimizer/short_stencil.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

using ir::Op;

/// A stencil on two triangles with three levels.
struct HandCase {
  explicit HandCase(const std::string& text, const Scalars& given = {})
      : stencil(short_stencil(text)),
        program(stencil.instantiate(stencil.variants[0])),
        scalars(resolve_scalars(stencil, stencil.variants[0], mesh, 3, InputSet::model, given)) {}

  CallData call() const { return RandomInputs(stencil, mesh, scalars, InputSet::model).make_call(Team()); }

  /// The output y, column by column.
  std::vector<double> y() const {
    Fields outputs = call().fields;
    ir::interpret(program, call(), outputs, Team());
    const Layout& layout = outputs.at("y").layout();
    std::vector<double> values;
    for (int element = 0; element < layout.elements; ++element) {
      for (int level = 0; level < layout.levels(); ++level)
        values.push_back(outputs.at("y").get(layout.offset(element, 0, level)));
    }
    return values;
  }

  Mesh mesh = pair_of_cells();
  Stencil stencil;
  ir::Program program;
  Scalars scalars;
};

TEST(Interpreter, GivesTheValuesWorkedOutByHand) {
  const std::string head =
      "in cell,K+1 h test 1 + k*k\nin cell,C2E2C w test 2\nin int cell,K up test -k\ninout cell,K y test 100 + k\n"
      "t[c,k] = 10*c + k\nu[e,k] = 10*e + k\n";
  const std::pair<const char*, std::vector<double>> cases[] = {
      {"y[c,k] <- h[c,k+1] - h[c,k]", {1, 3, 5, 1, 3, 5}},
      {"y[c,k] <- t[c,k-1]", {-1, 0, 1, 9, 10, 11}},
      {"y[c,k] <- h[c,k-1] if k > 0 else 7", {7, 1, 2, 7, 1, 2}},
      {"y[c,k] <- 1 where h[c,k-1] > 1 and k > 0", {100, 101, 1, 100, 101, 1}},
      {"y[c,k] <- t[c,k + up[c,k] + 1]", {1, 1, 1, 11, 11, 11}},
      {"y[c,k] <- sum_j(u[C2E[c,j],k])", {30, 33, 36, 90, 93, 96}},
      {"y[c,k] <- sum_j(w[c,j]*t[C2E2C[c,j],k])", {20, 22, 24, 0, 2, 4}},
      {"y[c,k] <- sum_j(w[c,j])", {2, 2, 2, 2, 2, 2}},
      {"y[c,k] <- max_j(-u[C2E[c,j],k]) + min_j(t[C2E2C[c,j],0])", {10, 9, 8, -20, -21, -22}},
      {"y[c,k] <- sum_j(sum_i(t[E2C[C2E[c,j],i],0]))", {10, 10, 10, 30, 30, 30}},
      {"let f[c,j,k] = j*u[C2E[c,j],k]\ny[c,k] <- sum_j(f[c,j,k]) - f[c,1,0]", {40, 43, 46, 80, 83, 86}},
      {"y[c,k] <- y[c,2-k]", {102, 101, 100, 102, 101, 100}},
      {"y[c,k] <- 1 where k < 2\ny[c,k] <- y[c,k] + 1 where k == 1 and c == 1", {1, 1, 102, 1, 102, 102}},
      {"scan down {\n s[c,k] = t[c,k] + (0 if k == vs else s[c,k-1])\n}\ny[c,k] <- s[c,k]", {0, 1, 3, 10, 21, 33}},
      {"scan up {\n s[c,k] = 1 if k == ve-1 else r[c,k+1]\n r[c,k] = 3*s[c,k]\n}\ny[c,k] <- s[c,k]",
       {9, 3, 1, 9, 3, 1}},
      {"y[c,k] <- k/2 - 2^2 * -c^2", {0, 0.5, 1, 4, 4.5, 5}},
      {"y[c,k] <- 2^3^2 - 8 - 4 + 2^-1*k", {500, 500.5, 501, 500, 500.5, 501}},
      {"y[c,k] <- 1 if 0 < k < 2 or not c == 0 and k == 0 else 0", {0, 1, 0, 1, 1, 0}},
      {"y[c,k] <- 1 if 1/(-k) > 0 else 0", {1, 0, 0, 1, 0, 0}},
      {"y[c,k] <- min(k, 1, 5) + abs(-c) + sqrt(4) + exp(0) + log(1) + pow(c, 2)", {3, 4, 4, 5, 6, 6}},
  };
  for (const auto& [formulas, expected] : cases) EXPECT_EQ(HandCase(head + formulas).y(), expected) << formulas;
}

TEST(Interpreter, WritesOnlyInsideTheDomain) {
  const std::string text = "out cell,K+1 y test -1\ny[c,k] <- k";
  EXPECT_THAT(HandCase(text, {{"horizontal_start", 1}, {"vertical_start", 1}, {"vertical_end", 3}}).y(),
              ElementsAre(-1, -1, -1, -1, -1, 1, 2, -1));
  EXPECT_THAT(HandCase(text, {{"horizontal_end", 0}}).y(), testing::Each(-1));
  EXPECT_THAT(HandCase("out cell y test -1\ny[c] <- c").y(), ElementsAre(0, 1));
  EXPECT_THAT(HandCase("out cell y test -1\ny[c] <- c", {{"vertical_end", 0}}).y(), ElementsAre(-1, -1));
}

TEST(Interpreter, RefusesACallThatNeedsWhatHasNoValue) {
  const std::string head = "in cell,K x\nin int cell,K far test 2\nout cell,K y\n";
  const std::tuple<std::string, Scalars, const char*> cases[] = {
      {head + "y[c,k] <- x[c,k-1]", {}, "y[cell 0, level 0] needs x[c,k-1], but that level is outside the field"},
      {head + "t[c,k] = x[c,k+1]\ny[c,k] <- t[c,k]", {}, "y[cell 0, level 2] needs x[c,k+1], but that level"},
      {head + "y[c,k] <- x[c,k + far[c,k]]", {}, "y[cell 0, level 1] needs x[c,k + far[c,k]], but that level"},
      {head + "y[c,k] <- x[C2E2C[c,2],k]",
       {},
       "y[cell 1, level 0] needs x[C2E2C[c,2],k], but that neighbour is missing"},
      {head + "y[c,k] <- 1 where x[c,k-1] > 0", {}, "y[cell 0, level 0] needs x[c,k-1]"},
      {head + "scan down {\n s[c,k] = s[c,k-1]\n}\ny[c,k] <- s[c,k]",
       {{"vertical_start", 1}},
       "y[cell 0, level 1] needs the result of a scan outside the domain's levels"},
      {"domain cell, K+1\n" + head + "y[c,k] <- 1",
       {},
       "y[cell 0, level 3] would be written, but the field has no such"},
      {head + "t[c,k] = far[c,k]*2000000000\ny[c,k] <- t[c,k]", {}, "needs an int that does not fit in 32 bits"},
      {"out int cell y\ny[c] <- 2147483647 + c", {}, "y[cell 1] needs an int that does not fit in 32 bits"},
      {head + "y[c,k] <- 1", {{"horizontal_end", 3}}, "<= 2, the number of cells"},
      {head + "y[c,k] <- 1", {{"horizontal_start", -1}}, "horizontal_start = -1 and horizontal_end = 2"},
      {head + "y[c,k] <- 1", {{"vertical_start", 2}, {"vertical_end", 1}}, "vertical_start = 2 and vertical_end = 1"},
      {head + "y[c,k] <- 1", {{"vertical_end", 4}}, "<= 3, the number of levels"},
  };
  for (const auto& [text, given, message] : cases) {
    const HandCase bad(text, given);
    EXPECT_THAT(user_error_of([&] { bad.y(); }), HasSubstr(message));
    EXPECT_THAT(user_error_of([&] { ir::check_call(bad.program, bad.call(), Team()); }), HasSubstr(message));
  }
}

TEST(Interpreter, ChecksACallInWhichAStepBranchesOnAnInoutField) {
  const HandCase hand("inout cell,K y\nt[c,k] = 1.0 if y[c,k] > 0 else 2.0\ny[c,k] <- t[c,k] where k > 0");
  const std::vector<std::uint8_t> written = ir::check_call(hand.program, hand.call(), Team()).at("y");
  EXPECT_EQ(std::count(written.begin(), written.end(), 1), 4);
}

TEST(Interpreter, NamesThePlaceOfTheBadRead) {
  try {
    HandCase("in cell,K x\nout cell,K y\nt[c,k] = 1 + x[c,k-1]\ny[c,k] <- t[c,k]").y();
    FAIL() << "the call is invalid";
  } catch (const ir::InvalidCall& error) {
    EXPECT_EQ(std::pair(error.place.line, error.place.column), std::pair(4, 14));
  }
}

TEST(CompulsoryBytes, MatchTheCountByHand) {
  const std::string head =
      "in cell,K+1 a b\nin edge,K f\nin cell,C2E w\nin cell area\nin K profile\nin bool cell,K mask\n"
      "in int cell,K shift\nswitch bool extra = false\ninout cell,K y\n";
  constexpr int y = 6 * 8;
  const std::pair<const char*, int> cases[] = {
      {"y[c,k] <- 1", y},
      {"y[c,k] <- y[c,k] + 1", 2 * y},
      {"y[c,k] <- a[c,k]*a[c,k]", y + 6 * 8},
      {"y[c,k] <- a[c,k] + a[c,k+1]", y + 8 * 8},
      {"t[c,k] = 2*a[c,k]\nunused[c,k] = b[c,k]\ny[c,k] <- t[c,k+1]", y + 6 * 8},
      {"y[c,k] <- area[c]*profile[k] + a[c,0]", y + (2 + 3 + 2) * 8},
      {"y[c,k] <- sum_j(w[c,j]*f[C2E[c,j],k])", y + (6 + 5 * 3) * 8 + 6 * 4},
      {"y[c,k] <- a[c,k] where c == 1 and k >= 1", 2 * 8 + 2 * 8},
      {"y[c,k] <- a[c,k] if k == 0 else b[c,k]", y + (2 + 4) * 8},
      {"y[c,k] <- a[c,k] + b[c,k] if extra else a[c,k]", y + 6 * 8},
      {"y[c,k] <- a[c,k] + b[c,k] if mask[c,k] else a[c,k]", y + 6 * 8 + 6},
      {"y[c,k] <- a[c,k] where mask[c,k]", 6},
      {"y[c,k] <- a[c,k] where mask[c,k] and k == 2", 2},
      {"y[c,k] <- a[c,k + shift[c,k]]", y + 6 * 8 + 6 * 4},
      {"scan down {\n s[c,k] = a[c,k] + (0 if k == vs else s[c,k-1])\n}\ny[c,k] <- s[c,k] where k == 2", 2 * 8 + 6 * 8},
  };
  for (const auto& [formulas, bytes] : cases) {
    const HandCase hand(head + formulas);
    EXPECT_EQ(ir::compulsory_work(with_switches_folded(hand.program), hand.mesh, hand.scalars).bytes(), bytes)
        << formulas;
  }
  const HandCase part(head + "y[c,k] <- a[c,k]", {{"horizontal_start", 1}, {"vertical_end", 2}});
  EXPECT_EQ(ir::compulsory_work(with_switches_folded(part.program), part.mesh, part.scalars).bytes(), 2 * 8 + 2 * 8);
}

TEST(Verifier, RejectsEachKindOfBrokenProgram) {
  using ir::Program;
  const Program sound = short_program(
      "in cell,K x\ninout cell,K y\nt[c,k] = 2*x[c,k]\nu[c,k] = t[C2E2C[c,0],k]\n"
      "scan down {\n s[c,k] = t[c,k] if k == vs else s[c,k-1]\n}\ny[c,k] <- s[c,k] + u[c,k] + y[c,k-1]");
  const auto real_at = [](const char* field, const ir::Expr& element) {
    return ir::load(field, ValueType::real, element, 0, ir::level());
  };
  const auto first_value = [](Program& program) -> ir::Expr& { return program.maps[0].body[0].value; };
  const std::pair<std::function<void(Program&)>, const char*> cases[] = {
      {[](Program& p) { std::swap(p.maps[0], p.maps[1]); }, "reads a temporary before it is written"},
      {[](Program& p) { p.maps[0].body[0].field = "x"; }, "writes an input"},
      {[](Program& p) { p.maps[0].body[0].field = "nothing"; }, "'nothing' is not declared"},
      {[](Program& p) { p.maps[0].kind = ElementKind::edge; }, "writes a field of another shape"},
      {[](Program& p) { p.maps[0].levels.end = ir::level(); }, "has a bound that is no int scalar"},
      {[](Program& p) { p.maps[0].body[0].condition = ir::real(1); }, "has a condition that is no bool"},
      {[](Program& p) { p.maps[1].joins_previous = true; }, "reads a result of its own kernel in another column"},
      {[](Program& p) { p.maps[2].order = ir::Order::upward; }, "reads a level that the scan has not reached"},
      {[](Program& p) { p.stored_in["u"] = "t"; }, "reads a temporary whose memory was reused"},
      {[](Program& p) { p.tile_local = {"s"}; }, "reads the tile of another kernel"},
      {[](Program& p) { p.in_place = true; }, "may read a value that was already updated in place"},
      {[&](Program& p) { first_value(p) = ir::level(); }, "stores a value of another type"},
      {[&](Program& p) { first_value(p) = ir::scalar("nlev", ValueType::real); }, "misuses a scalar"},
      {[&](Program& p) {
         first_value(p) = ir::make(Op::add, {ir::level(), first_value(p)});
       },
       "operands of the wrong type"},
      {[&](Program& p) { first_value(p) = real_at("x", ir::neighbour(Table::C2E2C, ir::element(), 3)); },
       "misuses a table"},
      {[&](Program& p) { first_value(p) = real_at("x", ir::neighbour(Table::C2E, ir::element(), 0)); },
       "reads a field against its declaration"},
  };
  EXPECT_NO_THROW(ir::verify(sound));
  for (const auto& [damage, message] : cases) {
    Program broken = sound;
    damage(broken);
    EXPECT_THAT([&] { ir::verify(broken); }, testing::ThrowsMessage<InternalError>(HasSubstr(message)));
  }
}

TEST(Expressions, MoveToAnotherLevelExactlyOnce) {
  const ir::Expr above = ir::load("x", ValueType::real, ir::element(), 0, plus(ir::level(), -1));
  for (const int shift : {-1, 0, 1, 2})
    EXPECT_EQ(ir::level_shift(ir::moved_to(above, ir::element(), plus(ir::level(), shift))), shift - 1);
}

TEST(RangeAlgebra, ProvesWhatHoldsInEveryCallAndNothingElse) {
  const ir::RangeAlgebra ranges(short_program("out cell,K y\ny[c,k] <- 1"));
  const ir::Expr vs = ir::scalar("vertical_start");
  const ir::Expr ve = ir::scalar("vertical_end");
  const ir::Expr nlev = ir::scalar("nlev");
  const ir::Expr other = ir::scalar("other");
  EXPECT_TRUE(ranges.at_most(ir::integer(0), vs));
  EXPECT_TRUE(ranges.at_most(plus(vs, -1), nlev));
  EXPECT_TRUE(ranges.at_most(ir::make(Op::min, {other, ve}), ir::make(Op::max, {nlev, ir::integer(7)})));
  EXPECT_TRUE(ranges.is_empty({ve, vs}));
  EXPECT_FALSE(ranges.at_most(plus(vs, 1), ve));
  EXPECT_FALSE(ranges.at_most(nlev, ve));
  EXPECT_FALSE(ranges.at_most(ir::make(Op::max, {other, vs}), nlev));
}

TEST(Printer, WritesTheNotationOfTheLanguage) {
  EXPECT_EQ(ir::to_string(short_program("in cell,K x\nout edge,K y\nt[c,k] = (x[c,k] - 1)*-x[c,k+1]\n"
                                        "y[e,k] <- t[E2C[e,1],k] if k > 0 else 0.5 where e < he-2")),
            "temporary double cell,K t\n"
            "map cell [0, num_cells) x [0, nlev)\n  t[c,k] = (x[c,k] - 1)*-x[c,k+1]\n"
            "map edge [hs, he) x [vs, ve)\n  y[e,k] <- t[E2C[e,1],k] if 0 < k else 0.5 where e < he-2\n");
}

}  // namespace
}  // namespace stencilbench
