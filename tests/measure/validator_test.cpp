#include "measure/validation/validator.hpp"

#include "measure/sample_call.hpp"

namespace stencilbench {
namespace {

struct HandKernel {
  std::string name;
  std::string statements;
  /// What the validator must say with the test inputs, as a regular expression; "" if the tests below decide.
  std::string complaint;
};

// With the test inputs, the domain is cells [3, 56) of 60 and levels [1, 11).
const std::vector<HandKernel> hand_kernels = {
    {"reference", "right();"},
    {"within_tolerance", "right(); b(9, 4) += 1e-14;"},
    {"two_wrong", "right(); b(4, 2) += 0.001; b(9, 4) = 100;"},
    {"model_factor", "factor = 2; right();"},

    {"just_wrong", "right(); b(9, 4) += 1e-10;", R"(^b\[cell 9, level 4\]: expected .*, actual .*error 1e-10, tol)"},
    {"last_point", "right(); w(55, 10) += 1;", R"(^w\[cell 55, level 10\]: .*worst of 1 wrong point\))"},
    {"not_a_number", "right(); b(9, 4) = __builtin_nan(\"\"); b(3, 1) = 1e9;",
     R"(^b\[cell 9, level 4\]: .*actual nan)"},
    {"infinite", "right(); w(9, 4) = __builtin_inf();", R"(^w\[cell 9, level 4\]: .*actual inf)"},
    {"unwritten", "double old = b(9, 4); right(); b(9, 4) = old;", R"(^b\[cell 9, level 4\]: expected)"},
    {"nothing", "", "^b.*worst of 530 wrong points"},
    {"applied_twice", "right(); right();", R"(^w\[)"},
    {"adds_to_output", "double old = b(9, 4); right(); b(9, 4) += old;", R"(^b\[cell 9, level 4\])"},

    {"ignores_start", "cells.begin = 2; right();", R"(^b\[cell 2, .*must not change)"},
    {"ignores_end", "cells.end = n - 2; right();", R"(^b\[cell 5[67], .*must not change)"},
    {"ignores_top", "levels.begin = 0; right();", R"(^b\[cell [0-9]+, level 0\].*must not change)"},
    {"last_half_level", "right(); w(9, nlev) = 0;", R"(^w\[cell 9, level 11\].*must not change)"},
    {"one_bit_outside", "right(); b(0, 0) *= 1 + 0x1p-52;", R"(^b\[cell 0, level 0\].*must not change)"},

    {"changes_input", "right(); a(1, 2) = 7;", R"(^it changed the input a\[cell 1, level 2\]: expected .*actual 7$)"},
    {"changes_mask", "right(); mask(1, 2) ^= 1;", R"(^it changed the input mask\[cell 1, level 2\])"},
    {"changes_table", "right(); C2E(5, 1) = 777;", R"(^it changed the input C2E\[cell 5, slot 1\]: .*actual 777)"},
    {"changes_scalar", "right(); args.per_element<int32_t>(\"horizontal_end\")(0) = 3;",
     "^it changed the scalar horizontal_end"},

    {"before_output", "right(); b(0, -1) = 0;", "^overrun: it wrote 8 bytes before the start of b$"},
    {"after_output", "right(); b(n, 0) = 0;", "^overrun: it wrote 1 byte past the end of b$"},
    {"beyond_guard", "right(); b(n + 40, 0) = 0.1;", "^overrun: it wrote 5121 bytes past the end of b$"},
    {"before_input", "right(); a(-1, 3) = 0;", "^overrun: .* before the start of a$"},
    {"after_temporary", "right(); t(n, 3) = 0;", "^overrun: .* past the end of t$"},
    {"in_padding", "right(); b(9, nlev) = 0;", R"(^overrun: it wrote b\[cell 9, level 11\], which is outside)"},
    {"computes_padding", "right(); w(9, 12) += a(9, 12);", R"(^overrun: it wrote w\[cell 9, level 12\])"},
    {"copies_padding", "right(); b(9, nlev) = a(9, nlev);", R"(^overrun: it wrote b\[cell 9, level 11\])"},
    {"step_too_deep", "++levels.end; step(); --levels.end; write();", R"(^overrun: it wrote t\[cell 3, level 11\])"},
    {"reads_padding", "right(); b(9, 4) += 0 * a(9, nlev);", R"(^b\[cell 9, level 4\]: .*actual -?nan)"},
    {"reads_skip_value", "right(); b(9, 4) += 0 * a(-1, 4);", R"(^b\[cell 9, level 4\]: .*actual -?nan)"},

    {"reads_too_early", "write(); step();", R"(^b\[cell 3, level 1\]: .*actual -?nan)"},
    {"swallows_nan", "right(); for (int k = 0; k < nlev; ++k) b(9, 4) = max(b(9, 4), t(0, k));",
     R"(^on a second call.* b\[cell 9, level 4\]: .*actual 1e\+30)"},
    {"trusts_leftovers", "if (t(9, 4) != t(9, 4)) step(); write();", R"(^on a second call.* b\[)"},
    {"first_call_only", "static int calls = 0; if (calls++ == 0) right();", R"(^on a second call.* b\[)"},
};

class ValidatorTest : public ::testing::Test, protected SampleCall {
 protected:
  ValidatorTest() {
    std::string kernels;
    for (const HandKernel& entry : hand_kernels) kernels += "KERNEL(" + entry.name + ", " + entry.statements + ")\n";
    all_kernels_ = Compiler().build(bundle(kernels), "the test's kernels");
  }

  Executable kernel(const std::string& name) const {
    Executable one = all_kernels_;
    one.bundle.plan = {{name}};
    return one;
  }

  std::string verdict_on(const Executable& executable) { return validator_.check(executable).value_or("right"); }

  const RandomInputs harsh_ = inputs(InputSet::test);
  Validator validator_{program, harsh_, team};

 private:
  Executable all_kernels_;
};

TEST_F(ValidatorTest, RefusesEveryWrongKernelAndBlamesNoOther) {
  ASSERT_EQ(validator_.expect_from_oracle(kernel("reference")), std::nullopt);
  for (const HandKernel& entry : hand_kernels) {
    if (entry.complaint.empty()) continue;
    SCOPED_TRACE(entry.name);
    const std::string verdict = verdict_on(kernel(entry.name));
    EXPECT_THAT(verdict, AllOf(::testing::ContainsRegex(entry.complaint), Not(HasSubstr("disagree"))));
    EXPECT_EQ(verdict_on(kernel("within_tolerance")), "right");
  }
}

TEST_F(ValidatorTest, NamesTheWorstPointWithBothValues) {
  validator_.expect_from_interpreter();
  const double expected = value_at(validator_.expected().at("b"), 9, 4);
  EXPECT_THAT(verdict_on(kernel("two_wrong")),
              AllOf(HasSubstr(fmt::format("b[cell 9, level 4]: expected {}, actual 100 (", expected)),
                    HasSubstr("worst of 2 wrong points")));
  EXPECT_EQ(verdict_on(kernel("reference")), "right");
}

TEST_F(ValidatorTest, TheTestInputsCatchWhatTheModelInputsLetPass) {
  const RandomInputs model = inputs(InputSet::model);
  Validator lenient(program, model, team);
  lenient.expect_from_interpreter();
  validator_.expect_from_interpreter();
  for (const char* name : {"model_factor", "ignores_start", "ignores_end"}) {
    EXPECT_EQ(lenient.check(kernel(name)), std::nullopt) << name;
    EXPECT_THAT(verdict_on(kernel(name)), HasSubstr("b[cell ")) << name;
  }
}

TEST_F(ValidatorTest, HoldsTheOracleToTheRulesToo) {
  const auto complaint = [&](const char* name) { return validator_.expect_from_oracle(kernel(name)).value_or(""); };
  EXPECT_THAT(complaint("changes_input"), HasSubstr("it changed the input a["));
  EXPECT_THAT(complaint("after_temporary"), HasSubstr("past the end of t"));
  EXPECT_THAT(complaint("ignores_top"), HasSubstr("must not change"));
  ASSERT_EQ(complaint("infinite"), "");
  EXPECT_THAT(verdict_on(kernel("infinite")), HasSubstr("the expected value is not finite"));
}

TEST_F(ValidatorTest, SaysWhenTheReferenceAndTheFormulasDisagree) {
  ASSERT_EQ(validator_.expect_from_oracle(kernel("two_wrong")), std::nullopt);
  EXPECT_THAT(verdict_on(kernel("reference")),
              AllOf(HasSubstr("expected 100, actual"), HasSubstr("that file and its reference disagree")));
}

TEST_F(ValidatorTest, RunsNoBundleThatDoesNotSuitTheCall) {
  validator_.expect_from_interpreter();
  Executable specialized = kernel("reference");
  specialized.bundle.preconditions.fixed["nlev"] = 80;
  EXPECT_EQ(verdict_on(specialized), "it was built for nlev = 80, but here it is 11");
  Executable foreign = kernel("reference");
  foreign.bundle.arguments.push_back({"vn", Role::in});
  EXPECT_EQ(verdict_on(foreign), "it takes 'vn', which the stencil does not have");
  EXPECT_THAT(user_error_of([&] { verdict_on(kernel("absent")); }), HasSubstr("no extern \"C\" function 'absent'"));
}

TEST(ReferenceBundle, ReadsTheDeclaredTemporaries) {
  const SampleCall sample;
  for (const char* line : {"// temporary: u edge,K+1", "  //temporary:\tu  edge, K + 1 "}) {
    const Argument declared = sample.bundle(line).arguments.back();
    EXPECT_EQ(declared, (Argument{"u", Role::temporary, ValueType::real, *parse_shape("edge,K+1")})) << line;
  }
  for (const char* line : {"// temporary:", "// temporary: u", "// temporary: u K", "// temporary: u edges,K"}) {
    EXPECT_THAT(user_error_of([&] { sample.bundle(line); }),
                AllOf(HasSubstr("sample.cpp:"), HasSubstr("a temporary is declared as")))
        << line;
  }
}

}  // namespace
}  // namespace stencilbench
