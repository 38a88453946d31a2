#include "optimizer/codegen/bundling.hpp"
#include "optimizer/every_back_end.hpp"
#include "optimizer/loops/lower.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench {
namespace {

ir::Program optimized_for_cpu(const ir::Program& written, const ScheduleChoices& choices = {}) {
  ir::Program program = optimize(written, {.vector_unit = host_vector_unit()});
  for (Schedule& schedule : program.schedules) schedule = with_choices(schedule, choices);
  return program;
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// Validates the code at level counts that leave none, some and all of its vectors to each loop, and returns it.
std::string validated_source(const std::string& text, const ScheduleChoices& choices) {
  const Stencil stencil = short_stencil(text);
  const ir::Program written = short_program(text);
  const Executable code =
      Compiler().build(generate_cpu_bundle(optimized_for_cpu(written, choices), host_vector_unit()), "the kernels");
  const Mesh& mesh = small_mesh("lam:60");
  const Team team;
  for (const int nlev : {3, 19, 64, 85}) {
    const RandomInputs inputs(
        stencil, mesh, resolve_scalars(stencil, stencil.variants[0], mesh, nlev, InputSet::test, {}), InputSet::test);
    Validator validator(written, inputs, team);
    validator.expect_from_interpreter();
    EXPECT_EQ(validator.check(code).value_or("none"), "none") << nlev << " levels";
  }
  return code.bundle.files.at(code.bundle.source);
}

constexpr const char* piece_loop = "for (; k + ";
/// x is ready first, but must keep its old values until y has read them.
constexpr const char* long_body =
    "in cell,K a b\ninout cell,K x\nout cell,K y\n"
    "x[c,k] <- a[c,k]*b[c,k] + 1\n"
    "y[c,k] <- sqrt(1 + abs(sqrt(1 + abs(sqrt(abs(a[c,k]*3 + b[c,k]))*b[c,k]))*a[c,k]))*x[c,k]\n";

TEST(Loops, ABodyIsCutIntoLoopsThatPassValuesOnInBuffers) {
  const std::string whole = validated_source(long_body, {});
  const std::string cut = validated_source(long_body, {{"loops_per_body", "3"}});
  EXPECT_EQ(occurrences(cut, piece_loop), 3 * occurrences(whole, piece_loop));
  EXPECT_THAT(cut, HasSubstr("sb::load(passed_on + k)"));
  EXPECT_EQ(occurrences(cut, "sb::sqrt("), occurrences(whole, "sb::sqrt("));
  EXPECT_EQ(occurrences(cut, "sb::prefetch<"), occurrences(whole, "sb::prefetch<"));
}

// Without hoisting, a column of the ring may be computed between two loops of its reader.
TEST(Loops, AStepOnDemandHasBuffersOfItsOwn) {
  const char* text =
      "in cell,K a b\nout cell,K y\nt[c,k] = sqrt(1 + abs(sqrt(abs(a[c,k]*3 + b[c,k]))*b[c,k]))/(2 + a[c,k]*a[c,k])\n"
      "y[c,k] <- sqrt(1 + abs(sqrt(abs(a[c,k]))*b[c,k]))*sum_j(t[C2E2CO[c,j],k])\n";
  EXPECT_THAT(validated_source(text, {{"loops_per_body", "2"}, {"hoist", "false"}}),
              AllOf(HasSubstr("t_cache.slot_of("), HasSubstr("passed_on_2")));
}

TEST(Loops, AnUnrolledLoopIsFollowedByOneForTheRest) {
  const std::string source = validated_source(long_body, {{"vectors_per_turn", "3"}});
  EXPECT_EQ(occurrences(source, "k + 3*sb::lanes <= "), 1U);
  // Three copies, the rest, and the masked body.
  EXPECT_EQ(occurrences(source, "sb::sqrt("), 3U * 5);
}

TEST(Loops, EachKernelHasItsOwnVectorWidth) {
  const char* text =
      "in float cell,K a\nin half cell,K h\nin edge,K d\nout float cell,K y\nout edge,K z\n"
      "y[c,k] <- floor(exp(a[c,k])) + float(h[c,k])\n"
      "on edge[0, num_edges), K[0, nlev)\nz[e,k] <- floor(exp(d[e,k])) + double(h[E2C[e,0],k])\n";
  std::set<bool> widths;
  for (const Schedule& schedule : optimized_for_cpu(short_program(text)).schedules) widths.insert(schedule.float_lanes);
  EXPECT_EQ(widths.size(), 2U);
  EXPECT_EQ(occurrences(validated_source(text, {}), "#define SB_LANES"), 2U);
}

TEST(Loops, AScanCarriesAPlainCopyOfAnInput) {
  EXPECT_THAT(validated_source("in cell,K a\nout cell,K y\nscan down {\n last[c,k] = a[c,k]  initially 0\n"
                               " s[c,k] = last[c,k-1] + 0.5*s[c,k-1]  initially 0\n}\ny[c,k] <- s[c,k]\n",
                               {}),
              HasSubstr("last_previous = "));
}

TEST(Loops, SharedValuesAreNamedOutsideBodiesToo) {
  std::string text = "in cell,K x\nout cell,K y\nscalar int s = 1\nlet a0 = s\n";
  for (int i = 1; i <= 16; ++i) text += fmt::format("let a{0} = max(a{1}, s) - min(a{1}, 0)\n", i, i - 1);
  text += "y[c,k] <- x[c,k] + x[c,a16] where c > a16 or k > 1";
  EXPECT_LT(validated_source(text, {{"hoist", "false"}}).size(), 40'000U);
}

TEST(Loops, TheListingShowsEachRewrite) {
  const std::string listing =
      codegen::loop_listing(optimized_for_cpu(short_program("in cell,K a\nout cell,K y\ny[c,k] <- 2*a[c,k]")));
  EXPECT_THAT(listing,
              AllOf(HasSubstr("-- loops of compute_y, build-nest\n"), HasSubstr("k < ve; ++k) {"),
                    HasSubstr("y[c,k] = 2*a[c,k];"), HasSubstr("cut-bodies: no change"), HasSubstr("sb::stream(")));
}

TEST(Loops, TheVerifierNamesEachKindOfFault) {
  using namespace loops;
  const ir::Program program = optimized_for_cpu(short_program("in cell,K a\nout cell,K y\ny[c,k] <- 2*a[c,k]"));
  const auto fault_with = [&](const Block& more, Stage stage = Stage::formulas) {
    ProgramScope shared(program);
    Nest nest(shared, program.scheduled_kernels().at(0));
    build_nest(nest);
    append(nest.body, more);
    return first_fault(nest, stage).value_or("none");
  };
  const Value x = variable("x", {}, Varies::always);
  const Value wide_x = variable("x", {.is_vector = true}, Varies::always);
  const If small{less(1, 2)};
  EXPECT_EQ(fault_with({Let{x, 1, true}, {small, {Store{x, x + 1}}}, Barrier{}}), "none");
  EXPECT_EQ(fault_with({}, Stage::flat), "a formula is left");
  EXPECT_EQ(fault_with({{small, {Let{x, 1}}}, run(call("f", {}, {x}))}), "x is used where it is not declared");
  EXPECT_EQ(fault_with({Let{x, formula(ir::level())}}), "k is used where it is not declared");
  EXPECT_EQ(fault_with({Let{x, 1}, {small, {Let{x, 2}}}}), "x is declared twice");
  EXPECT_EQ(fault_with({Let{x, 1}, Store{x, 2}}), "x is assigned to, but constant");
  EXPECT_EQ(fault_with({Let{x, 1}, run(call("f", {}, {wide_x}))}), "x is used both as a vector and as one value");
  EXPECT_EQ(fault_with({Let{wide_x, 1}}), "x differs from its value in being a vector");
  EXPECT_EQ(fault_with({Let{x, read(1, 2)}}), "a read is of no pointer");
  EXPECT_EQ(fault_with({If{1}}), "a condition is not one bool");
  EXPECT_EQ(fault_with({If{small.condition, true}}), "an else follows no if");
  EXPECT_EQ(fault_with({Continue{}}), "a continue stands in no loop");
  EXPECT_EQ(fault_with({{small, {Barrier{}}}}), "some threads may miss a barrier");
  EXPECT_THAT(fault_with({{Together{}, {Let{x, 1}}}}), HasSubstr("stands among stores"));
}

}  // namespace
}  // namespace stencilbench
