// Floats, streamed stores and vector maths in CPU code, at every width of vector.

#include <cmath>
#include <cstring>
#include <regex>

#include "device/kernels.hpp"
#include "optimizer/cpu_code.hpp"
#include "support/process.hpp"
#include "target/libraries.hpp"
#include "testing/scoped_variable.hpp"

namespace stencilbench {
namespace {

bool has_float_lanes(const std::string& text) {
  return optimize(short_program(text), options_with_lanes(4)).schedules.at(0).float_lanes;
}

TEST(FloatLanes, AreUsedUnlessAVectorNeeds64Bits) {
  const std::string fields =
      "in float cell,K a\nin cell area\nin int cell,K n\nscalar int top = 3\nout float cell,K y\n";
  EXPECT_TRUE(has_float_lanes(fields + "y[c,k] <- a[c,k]*float(area[c]*area[c]) if k < 2*top else 0"));
  EXPECT_TRUE(has_float_lanes(fields + "y[c,k] <- a[c,k + n[c,k]] + n[c,k]"));
  EXPECT_FALSE(has_float_lanes(fields + "y[c,k] <- float(double(a[c,k])*area[c])"));
  EXPECT_FALSE(has_float_lanes(fields + "y[c,k] <- a[c,k] if n[c,k]*n[c,k] > 2 else 0"));
  EXPECT_FALSE(has_float_lanes(fields + "y[c,k] <- a[c,k] if n[c,k] > 2*top else 0"));
  EXPECT_FALSE(has_float_lanes("in cell,K a\nout cell,K y\ny[c,k] <- a[c,k]"));
}

TEST(FloatLanes, ConvertOnlyWhereTheProgramCasts) {
  const auto casts_in = [](const std::string& formula) {
    const OptimizerOptions options{.without = {"split-regions"}, .vector_unit = vector_unit_named("avx2")};
    const ir::Program program = short_program("in float cell,K a b\nin cell,K d\nout float cell,K y\n" + formula);
    const std::string source =
        generate_cpu_bundle(optimize(program, options), options.vector_unit).files.at("kernels.cpp");
    const std::regex cast("sb::(as_float|real)\\(");
    return std::distance(std::sregex_iterator(source.begin(), source.end(), cast), std::sregex_iterator());
  };
  EXPECT_EQ(casts_in("y[c,k] <- 0.1*a[c,k] + sqrt(abs(b[c,k]))/3"), 0);
  EXPECT_EQ(casts_in("y[c,k] <- 0.1*a[c,k] + float(d[c,k]*double(b[c,k]*b[c,k]))"), 2);
}

std::string in_floats(std::string text) {
  for (const auto& [from, to] :
       {std::pair("double\\(", "float("), std::pair(" tolerance 1e-10", ""),
        std::pair("scalar weight", "scalar float weight"), std::pair("\n(in|out|inout| ) double ", "\n$1 float ")})
    text = std::regex_replace(text, std::regex(from), to);
  return text;
}

TEST(FloatLanes, RandomProgramsAgreeWithTheInterpreter) {
  const std::vector<std::uint64_t> all = seeds(12, 150);
  std::size_t checked = 0;
  std::size_t with_float_lanes = 0;
  for (const std::uint64_t seed : all) {
    Dice dice(~seed);
    std::optional<Stencil> stencil;
    // A step that is only a constant stays a double, which the others then cannot take.
    user_error_of([&] { stencil = parse_stencil({"random", in_floats(random_stencil(seed))}); });
    if (!stencil) continue;
    const ir::Program program = stencil->instantiate(stencil->variants[0]);
    const RandomCall call = random_call(*stencil, stencil->variants[0], small_grids[seed % small_grids.size()], dice);
    const RandomInputs inputs(*stencil, *call.mesh, call.scalars, InputSet::test);
    bool is_valid = false;
    user_error_of([&] { is_valid = (ir::check_call(program, inputs.make_call(Team()), Team()), true); });
    if (!is_valid) continue;
    const Executable code = built(program, options_with_lanes(std::array{4, 2, 4, 8}[seed % 4], call.scalars));
    EXPECT_EQ(fault_of(code, program, inputs), "none") << "seed " << seed << ", " << call.description << "\n"
                                                       << stencil->source.text;
    ++checked;
    with_float_lanes += code.bundle.plan.empty() || code.bundle.plan[0].schedule.at("float_lanes") == "false" ? 0 : 1;
  }
  EXPECT_GE(checked, all.size() / 3);
  EXPECT_GE(with_float_lanes, all.size() / 12);
}

TEST(FloatLanes, ScansRingsProductsAndGathersAgreeWithTheInterpreter) {
  const Stencil stencil = short_stencil(
      "in float cell,K a\nin float cell,K+1 b\nin half K,K A\nin half cell,K h\nin bool cell,K mask\nin float cell "
      "area\n"
      "in int cell,K n  valid [-k, nlev-1-k]  test [max(-2, -k), min(1, nlev-1-k)]\n"
      "out float cell,K x y z\nout half cell,K w\nout int cell,K count\nout bool cell,K positive\n"
      "t[c,k] = exp(a[c,k])/(2 + b[c,k+1]*b[c,k])*area[c]\n"
      "x[c,k] <- sum_j(t[C2E2CO[c,j],k]) + a[c,k + n[c,k]]\n"
      "scan down {\n float s[c,k] = b[c,k]*area[c] + 0.5*s[c,k-1]  initially 0\n}\n"
      "y[c,k] <- s[c,k] where mask[c,k]\n"
      "p[c,k] = sum_m(float(A[k,m])*a[c,m])\nz[c,k] <- 2*p[c,k]\n"
      "w[c,k] <- h[c,k]*h[c,k] + half(a[c,k])\ncount[c,k] <- max(n[c,k], k - 5)\npositive[c,k] <- a[c,k] > 0\n");
  const ir::Program program = stencil.instantiate(stencil.variants[0]);
  for (const int doubles : {2, 4, 8}) {
    const Executable code = built(program, options_with_lanes(doubles, test_inputs(stencil, 40).scalars()));
    EXPECT_EQ(code.bundle.plan.at(0).schedule.at("float_lanes"), "true");
    for (const int nlev : {7, 24, 41})
      EXPECT_EQ(fault_of(code, program, test_inputs(stencil, nlev)), "none") << doubles << " " << nlev;
  }
}

TEST(FloatLanes, AStepThatStartsAboveLevel0IsAValidArgument) {
  expect_back_ends_agree(
      short_stencil("in float cell,K a\nout float cell,K y\nt[c,k] = a[c,0]*k\ny[c,k] <- t[c,k-1]\n"), {Fusion::off});
}

/// For code whose streamed stores have been made to write NaN.
void expect_only_whole_lines_streamed(const Field& output, const std::function<bool(int element, int level)>& written) {
  const Layout& layout = output.layout();
  const std::int64_t line = 64 / size_of(output.type());
  for (int element = 0; element < layout.elements; ++element) {
    for (int level = 0; level < layout.levels(); ++level) {
      const std::int64_t first = level - layout.offset(element, 0, level) % line;
      bool whole = first >= 0 && first + line <= layout.levels();
      for (std::int64_t other = first; whole && other < first + line; ++other) whole = written(element, int(other));
      ASSERT_EQ(std::isnan(output.get(layout.offset(element, 0, level))), whole) << element << " " << level;
    }
  }
}

TEST(StreamedStores, GoToEveryWholeLineAndNoOther) {
  for (const auto& [type, doubles] : {std::pair("double", 4), {"float", 2}, {"float", 4}, {"float", 8}}) {
    const Stencil stencil = short_stencil(
        fmt::format("in {0} cell,K a\nout {0} cell,K p q r s t\nscalar int top = 3\n"
                    "p[c,k] <- a[c,k]\nq[c,k] <- 2*a[c,k] where k >= top\nr[c,k] <- 3*a[c,k] where c < 20\n"
                    "s[c,k] <- 4*a[c,k] where c < 20 and k < 35 or c >= 20 and k > 9\nt[c,k] <- 5*a[c,k]\n",
                    type));
    const ir::Program program = stencil.instantiate(stencil.variants[0]);
    const Executable code = built(program, options_with_lanes(doubles, test_inputs(stencil, 47).scalars()));
    EXPECT_EQ(code.bundle.plan.at(0).schedule.at("whole_line_stores"), "true");
    Bundle marking = code.bundle;
    std::string& header = marking.files.at("streaming.hpp");
    const std::string start = "void stream(T* to, Vector v) {";
    header.insert(header.find(start) + start.size(), "v += __builtin_nanf(\"\");");
    const Executable marked = Compiler().build(marking, "the kernels");
    for (const auto& [nlev, first] : {std::pair(47, 0), {40, 0}, {64, 0}, {85, 13}}) {
      SCOPED_TRACE(fmt::format("{} {}, {} levels from {}", doubles, type, nlev, first));
      const RandomInputs inputs = test_inputs(
          stencil, nlev,
          {{"vertical_start", first}, {"vertical_end", nlev}, {"horizontal_start", 0}, {"horizontal_end", 60}});
      EXPECT_EQ(fault_of(code, program, inputs), "none");
      const Team team;
      CallData call = inputs.make_call(team);
      for (const char* name : {"p", "q", "r", "s"}) {
        Field& output = call.fields.at(name);
        std::memset(output.data(), 0, output.layout().size() * size_of(output.type()));
      }
      Temporaries temporaries(call, team, 0);
      CpuKernels(marked, call, temporaries).run();
      const int start_level = first;
      expect_only_whole_lines_streamed(call.fields.at("p"), [&](int, int k) { return k >= start_level; });
      expect_only_whole_lines_streamed(call.fields.at("q"), [&](int, int k) { return k >= std::max(start_level, 3); });
      expect_only_whole_lines_streamed(call.fields.at("r"), [&](int c, int k) { return k >= start_level && c < 20; });
      expect_only_whole_lines_streamed(call.fields.at("s"),
                                       [&](int c, int k) { return k >= start_level && (c < 20 ? k < 35 : k > 9); });
    }
  }
}

TEST(VectorMath, IsAPreconditionAndKeepsTheTolerance) {
  for (const char* type : {"double", "float"}) {
    const Stencil stencil = short_stencil(fmt::format(
        "in {0} cell,K a  test [0.1, 0.9]\nout {0} cell,K y\n"
        "y[c,k] <- exp(a[c,k]) - log(a[c,k]) + a[c,k]^a[c,k] + sin(a[c,k]) + tanh(a[c,k]) + arctan(a[c,k])\n",
        type));
    const ir::Program program = stencil.instantiate(stencil.variants[0]);
    OptimizerOptions options{.vector_unit = host_vector_unit()};
    const Executable code = built(program, options);
    EXPECT_EQ(fault_of(code, program, test_inputs(stencil, 19)), "none");
    if (host_has_library(vector_math_library)) {
      EXPECT_EQ(code.bundle.preconditions.libraries, std::vector<std::string>{vector_math_library});
      EXPECT_THAT(Compiler().assembly(code.bundle), HasSubstr("vv_pow"));
    }
    options.cpu_tuning.has_vector_math = false;
    Bundle plain = generate_cpu_bundle(optimize(program, options), options.vector_unit);
    EXPECT_TRUE(plain.preconditions.libraries.empty());
    plain.preconditions.libraries = {"libnone.so"};
    EXPECT_THAT(unmet_precondition(plain, pair_of_cells(), {}).value_or(""), HasSubstr("it needs libnone.so"));
  }
}

TEST(StreamedStores, ClangStreamsEveryVectorOfALineThatWasHeldBack) {
  if (!find_program("clang++") || !host_supports("avx2")) GTEST_SKIP() << "it needs clang++ and AVX2";
  const ScopedVariable clang("STENCILBENCH_CXX", "clang++");
  const OptimizerOptions options{.vector_unit = vector_unit_named("avx2")};
  ir::Program program = optimize(short_program("in cell,K a\nout cell,K y\ny[c,k] <- 2*a[c,k]\n"), options);
  const auto streamed_stores = [&](bool whole_lines) {
    program.schedules.at(0).whole_line_stores = whole_lines;
    const std::string assembly = Compiler().assembly(generate_cpu_bundle(program, options.vector_unit));
    const std::regex store("vmovntp");
    return std::distance(std::sregex_iterator(assembly.begin(), assembly.end(), store), std::sregex_iterator());
  };
  EXPECT_GT(streamed_stores(false), 0);
  EXPECT_EQ(streamed_stores(true), 2 * streamed_stores(false));
}

TEST(ScalarLevels, ServeACallOfOneLevelAndLeaveOthersTheirVectors) {
  const Stencil stencil = short_stencil("in cell,K a\nout cell,K y\ny[c,k] <- 2*a[c,k] + a[C2E2CO[c,0],k]\n");
  const ir::Program program = stencil.instantiate(stencil.variants[0]);
  const RandomInputs one_level = test_inputs(stencil, 19, {{"vertical_start", 18}, {"vertical_end", 19}});
  const RandomInputs many_levels = test_inputs(stencil, 19);
  const Executable code = built(program, options_with_lanes(4, one_level.scalars()));
  EXPECT_EQ(code.bundle.plan.at(0).schedule.at("scalar_levels"), "1");
  EXPECT_EQ(fault_of(code, program, one_level), "none");
  EXPECT_EQ(fault_of(code, program, many_levels), "none");
  EXPECT_EQ(optimize(program, options_with_lanes(4, many_levels.scalars())).schedules.at(0).scalar_levels, 0);
}

}  // namespace
}  // namespace stencilbench
