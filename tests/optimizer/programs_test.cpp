// What the language has for programs of several calls. Values are worked out by hand, on two cells with three levels.

#include <cmath>

#include "optimizer/every_back_end.hpp"
#include "optimizer/ir/compulsory_work.hpp"

namespace stencilbench {
namespace {

using Values = std::vector<double>;

constexpr const char* column_fields = "in cell,K+1 h test 1 + k*k\ninout cell,K y test 100 + k\nscalar int two = 2\n";

void expect_values(const std::string& head, std::initializer_list<std::pair<const char*, Values>> cases) {
  for (const auto& [formulas, expected] : cases) EXPECT_EQ(values_of(head + formulas), expected) << formulas;
}

TEST(OwnDomains, BoundTheWritesBelowThem) {
  expect_values(column_fields,
                {
                    {"on cell[1, two), K[1, two)\ny[c,k] <- 7", {100, 101, 102, 100, 7, 102}},
                    {"on cell\ny[c,k] <- k", {0, 1, 2, 0, 1, 2}},
                    {"on K[two, nlev)\ny[c,k] <- 7 where c == 0", {100, 101, 7, 100, 101, 102}},
                    {"on K[two, 1)\ny[c,k] <- 7", {100, 101, 102, 100, 101, 102}},
                    {"on cell[0, 1)\ny[c,k] <- 1\non K[1, two)\ny[c,k] <- 2", {1, 2, 1, 100, 2, 102}},
                    {"y[c,k] <- 1 where k == vs\non K[ve - 1, ve)\ny[c,k] <- 2", {1, 101, 2, 1, 101, 2}},
                    {"switch bool low = true\nlet first = two if low else 0\non K[first, end_level(y))\ny[c,k] <- 7",
                     {100, 101, 7, 100, 101, 7}},
                });
}

TEST(OwnDomains, LetOutputsDifferInKind) {
  const std::string text =
      "out cell y\nout int edge z test -1\nout bool K+1 low\non cell\ny[c] <- c\non edge[1, 4)\nz[e] <- e\n"
      "on K\nlow[k] <- k >= 2";
  EXPECT_EQ(values_of(text), (Values{0, 1}));
  EXPECT_EQ(values_of(text, "z"), (Values{-1, 1, 2, 3, -1}));
  EXPECT_EQ(values_of(text, "low"), (Values{0, 0, 1, 1}));
}

TEST(OwnDomains, MustLieWithinTheMeshAndTheColumn) {
  const std::string text = column_fields + std::string("on cell[0, two), K[two - 2, two + 1)\ny[c,k] <- 1");
  EXPECT_EQ(refusal_of(text), "(no error)");
  EXPECT_THAT(refusal_of(text, {{"two", 3}}), HasSubstr("y is written on cell[0, two), which is [0, 3) here"));
  EXPECT_THAT(refusal_of(text, {{"two", 1}}), HasSubstr("which is [-1, 2) here, but both ends must lie from 0 to 3"));
}

TEST(OwnDomains, AreCutForValidationAndGiveTheBuiltInBounds) {
  const Stencil stencil = short_stencil(
      "out edge,K+1 y z\nout cell a b\nscalar int first = row(edge, 2)\nscalar int last = num_edges - 1\n"
      "scalar int vertical_end = nlev + 1\nscalar int middle = interior(cell)\n"
      "on edge[first, last + 1), K[1, vertical_end)\ny[e,k] <- 1\nz[e,k] <- 2\n"
      "on cell[0, middle)\na[c] <- 1\non cell[middle, num_cells)\nb[c] <- 1");
  const Mesh& mesh = small_mesh("lam:2000");
  const auto resolved = [&](InputSet set, const Scalars& given) {
    return resolve_scalars(stencil, stencil.variants[0], mesh, 9, set, given);
  };
  const Scalars model = resolved(InputSet::model, {});
  const Scalars test = resolved(InputSet::test, {});
  EXPECT_EQ(model.at("horizontal_start"), mesh.zones(ElementKind::edge).row(2));
  EXPECT_EQ(model.at("horizontal_end"), mesh.counts.edges);
  EXPECT_EQ(model.at("vertical_start"), 1);
  EXPECT_EQ(test.at("first"), model.at("first") + 1);
  EXPECT_EQ(test.at("last"), model.at("last") - 2);
  EXPECT_EQ(test.at("horizontal_end"), mesh.counts.edges - 2);
  EXPECT_EQ(test.at("middle"), mesh.zones(ElementKind::cell).interior());
  EXPECT_EQ(test.at("vertical_end"), 10);
  EXPECT_EQ(resolved(InputSet::test, {{"horizontal_end", 500}}).at("last"), 499);
}

TEST(Phases, ReadWhatEarlierOnesWrote) {
  expect_values(
      column_fields,
      {
          {"y[c,k] <- k where k > 0\nthen\ny[c,k] <- y[c,k] + 10", {110, 11, 12, 110, 11, 12}},
          {"y[c,k] <- k\ny[c,k] <- y[c,k] + 10", {110, 111, 112, 110, 111, 112}},
          {"on K[2, 3)\ny[c,k] <- c\nthen\non K[0, 2)\ny[c,k] <- y[c,k+1]", {101, 0, 0, 101, 1, 1}},
          {"on cell[0, 1)\ny[c,k] <- 5\nthen\non cell\ny[c,k] <- sum_j(y[C2E2C[c,j],k])", {100, 101, 102, 5, 5, 5}},
          {"let old[c,k] = y[c,k]\nt[c,k] = y[c,k]\ny[c,k] <- 1\nthen\ny[c,k] <- old[c,k] + t[c,k] + y[c,k]",
           {201, 203, 205, 201, 203, 205}},
          {"y[c,k] <- 1\nthen\ny[c,k] <- y[c,k] + 1 where k < 2\nthen\ny[c,k] <- 10*y[c,k]", {20, 20, 10, 20, 20, 10}},
          {"inout K a test 7\na[k] <- k where k > 0\nthen\ny[c,k] <- a[2-k]", {2, 1, 7, 2, 1, 7}},
      });
}

TEST(PartsOfColumns, HaveValuesOnlyAtTheirLevels) {
  const std::string head = "in cell,K[nlev-2, nlev) q test 10*k\nout cell,K[2, nlev+1) y test -1\non cell\n";
  EXPECT_EQ(values_of(head + "y[c,k] <- q[c,k-1] + first_level(q)"), (Values{-1, -1, 11, 21, -1, -1, 11, 21}));
  EXPECT_THAT(refusal_of(head + "y[c,k] <- q[c,k-2]"), HasSubstr("y[cell 0, level 2] needs q[c,k-2], but that level"));
  EXPECT_THAT(refusal_of(head + "on K[1, 3)\ny[c,k] <- 1"), HasSubstr("level 1] would be written"));
  EXPECT_THAT(refusal_of("out cell,K[nlev-4, nlev) y\non cell\ny[c,k] <- 1"),
              HasSubstr("[-1, 3) is no part of a column"));
}

TEST(Scans, HaveTypesLevelsAndInitialValues) {
  expect_values(
      column_fields,
      {
          {"scan down K[1, 9) {\n s[c,k] = s[c,k-1] + h[c,k] initially 10\n}\ny[c,k] <- s[c,k+1]",
           {12, 17, 27, 12, 17, 27}},
          {"scan up K[-4, two) {\n int s[c,k] = 2*s[c,k+1] initially c + 1\n}\ny[c,k] <- s[c,k] where k < 2",
           {4, 2, 102, 8, 4, 102}},
          {"scan down {\n bool s[c,k] = s[c,k-1] or h[c,k] == 2 initially false\n}\ny[c,k] <- double(s[c,k])",
           {0, 1, 1, 0, 1, 1}},
          {"scan up {\n s[c,k] = s[c,k+2] + 1 initially 5\n}\ny[c,k] <- s[c,k]", {7, 6, 6, 7, 6, 6}},
          {"scan down {\n half s[c,k] = s[c,k-1] + 1 initially 2046\n}\ny[c,k] <- double(s[c,k])",
           {2047, 2048, 2048, 2047, 2048, 2048}},
          {"scan down {\n let g[c,k] = s[c,k-1]\n s[c,k] = g[c,k] + 1 initially 0\n}\ny[c,k] <- g[c,k] where k > 0",
           {100, 1, 2, 100, 1, 2}},
      });
  EXPECT_THAT(refusal_of(column_fields + std::string("scan down K[1, 3) {\n s[c,k] = 1\n}\ny[c,k] <- s[c,k]")),
              HasSubstr("y[cell 0, level 0] needs the result of a scan outside"));
}

TEST(Steps, MayHaveASlotOrOnlyLevels) {
  expect_values(
      column_fields,
      {
          {"t[c, j:C2E, k] = C2E[c,j] + k\ny[c,k] <- sum_j(t[c,j,k]) + 100*t[c,2,0]", {203, 206, 209, 409, 412, 415}},
          {"t[c, j:C2E2C] = 10 + j\ny[c,k] <- sum_j(t[c,j])", {12, 12, 12, 10, 10, 10}},
          {"let t[c, j:C2E2C] = 3\ny[c,k] <- sum_j(t[c,j])", {3, 3, 3, 3, 3, 3}},
          {"t[c, j:C2E2C, k] = h[C2E2C[c,j],k]\ny[c,k] <- max_j(t[c,j,k])", {1, 2, 5, 1, 2, 5}},
          {"t[k] = k*k\ny[c,k] <- t[k+c]", {0, 1, 4, 1, 4, 9}},
      });
}

TEST(Functions, GiveTheirValues) {
  const double pi = std::acos(-1);
  const std::pair<const char*, double> cases[] = {
      {"floor(-x)", -1},
      {"ceil(x)", 1},
      {"trunc(-3*x)", -1},
      {"int(-3*x)", -1},
      {"fmod(-7, 4*x)", -1},
      {"arccos(x)", pi / 3},
      {"arcsin(x)", pi / 6},
      {"arctan(2*x)", pi / 4},
      {"tan(arccos(x))^2", 3},
      {"gamma(x)^2", pi},
      {"cbrt(16*x)", 2},
      {"sinh(log(4*x))", 0.75},
      {"cosh(log(4*x))", 1.25},
      {"exp(arcsinh(1.5*x))", 2},
      {"exp(arccosh(2.5*x))", 2},
      {"exp(2*arctanh(x))", 3},
      {"int(isnan(log(-x))) + 2*int(isinf(x/0)) + 4*int(isfinite(x)) + 8*int(isfinite(log(-x)))", 7},
      {"int(bool(x)) + double(bool(x - 0.5))", 1},
  };
  for (const auto& [formula, expected] : cases) {
    EXPECT_NEAR(values_of(std::string("scalar x = 0.5\nout cell y\ny[c] <- ") + formula)[0], expected, 1e-14)
        << formula;
  }
  for (const char* value : {"1e10*x", "log(-x)"})
    EXPECT_THAT(refusal_of(fmt::format("scalar x = 0.5\nout cell y\ny[c] <- int({})", value)),
                HasSubstr("does not fit in 32 bits"));
}

TEST(LevelExtremes, RunOverTheFullLevels) {
  expect_values(column_fields, {
                                   {"y[c,k] <- max_m(h[c,m]) - 10*min_m(h[c,m] + c)", {-5, -5, -5, -15, -15, -15}},
                                   {"y[c,k] <- min_m(abs(h[c,m] - 2*k))", {1, 0, 1, 1, 0, 1}},
                                   {"y[c,k] <- h[c, min_m(m if h[c,m] > 1 else nlev)]", {2, 2, 2, 2, 2, 2}},
                               });
}

TEST(NewWords, StayFreeAsNames) {
  EXPECT_EQ(values_of("in cell as floor test 2\nout cell y\nscalar initially first_level = 3\n"
                      "on[c] = as[c]\nthen[c] = on[c]*floor[c]\ny[c] <- then[c] + initially + first_level"),
            (Values{10, 10}));
}

TEST(Programs, CountTheBytesOfEachWriteOnce) {
  const Stencil stencil = short_stencil(
      "in cell,K[nlev-1, nlev) q\ninout cell,K+1 y\nout int K z\non cell, K[nlev, nlev + 1)\ny[c,k] <- q[c,k-1]\nthen\n"
      "on cell[0, 1), K[1, nlev)\ny[c,k] <- y[c,k+1]\nz[k] <- k");
  // Two values of q, one of y on entry, four of y written, and two ints.
  EXPECT_EQ(ir::compulsory_work(stencil.instantiate(stencil.variants[0]), pair_of_cells(),
                                inputs_on_pair_of_cells(stencil, {}).scalars())
                .bytes(),
            8 * 7 + 4 * 2);
}

TEST(Programs, GetLoopsOfTheirOwnOnlyForLevelsThatTheCallUses) {
  const Stencil stencil = short_stencil(
      "in cell,K x\nout cell,K y\nscalar int last = num_cells\nscalar int flat = 8\n"
      "on cell[0, last)\ny[c,k] <- x[c,k] if k < flat else 2*x[c,k]");
  const auto pieces = [&](const Scalars& given) {
    const OptimizerOptions options{
        .vector_unit = vector_unit_named("avx2"),
        .scalars = resolve_scalars(stencil, stencil.variants[0], pair_of_cells(), 16, InputSet::model, given)};
    return optimize(stencil.instantiate(stencil.variants[0]), options).maps.at(0).pieces.size();
  };
  EXPECT_EQ(pieces({}), 2);
  EXPECT_EQ(pieces({{"flat", 3}}), 1);
  EXPECT_EQ(pieces({{"last", 0}}), 0);
}

TEST(Programs, AgreeWithCompiledCode) {
  expect_back_ends_agree(short_stencil(R"(in cell,K[nlev-3, nlev) q
in cell,C2E2C2E w
in edge,K f
inout cell,K+1 y
inout int K count test [0, 9]
out edge z
scalar float dt = 0.1
scalar int first = row(cell, 2)
scalar int last = nlev + 1
ring[c, j:C2E2C2E, k] = w[c,j]*f[C2E2C2E[c,j],k]
on cell[first, num_cells), K[last - 1, last)
y[c,k] <- double(dt)*arccos(q[c,k-1]) + min_m(y[c,m])
on K[1, nlev)
count[k] <- count[k-1] + int(floor(k/3))
then
scan up K[1, last - 1) {
  int seen[c,k] = seen[c,k+1] + int(3*y[c,k+1]) initially 0
  total[c,k] = total[c,k+1] + sum_j(ring[c,j,k]) initially y[c,nlev]
}
on cell, K[1, nlev)
y[c,k] <- total[c,k] + count[k] where seen[c,k] > 0
on edge
z[e] <- max_j(fmod(y[E2C[e,j],nlev], 0.3))
)"),
                         {Fusion::off, Fusion::on});
}

}  // namespace
}  // namespace stencilbench
