#include "bundle/bundle_format.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

/// A stencil with an increment too small to see, and a reference that refuses anything but whole columns.
class WholeColumns : public ::testing::Test {
 protected:
  WholeColumns() {
    write_file(folder_ / "nudge.stencil",
               "stencil nudge\nin cell,K a test [1, 2]\nin cell,K push test [0, 1e-14]\nout cell,K y\n"
               "y[c,k] <- a[c,k] + push[c,k]\n");
    write_file(folder_ / "nudge.cpp", source("reference", "0", "nlev", "if (vs != 0 || ve != nlev) __builtin_trap();"));
  }

  static std::string source(const std::string& name, const char* first, const char* end, const char* guard = "") {
    return fmt::format(R"(#include "reference.hpp"
      extern "C" void {}(const sb_call* call) {{
        const stencilbench::references::Arguments args(call);
        const int vs = args.vertical().begin, ve = args.vertical().end, nlev = args.integer("nlev");
        {}
        for (int c = args.horizontal().begin; c < args.horizontal().end; ++c)
          for (int k = {}; k < {}; ++k) args.field("y")(c, k) = args.field("a")(c, k);
      }})",
                       name, guard, first, end);
  }

  /// Validates generated code, the reference, and a bundle that loops over these levels.
  ProcessResult validate(const char* first, const char* end, const std::map<std::string, std::int64_t>& fixed = {}) {
    Bundle bundle =
        bundle_of_source("kernels.cpp", source("edited", first, end), {"-std=c++17", "-DSB_LEVELS_CONTIGUOUS"});
    bundle.files["reference.hpp"] = read_file(STENCILBENCH_SOURCE_DIR "/references/reference.hpp", 100'000);
    bundle.stencil = "nudge";
    bundle.variant = "default";
    bundle.plan = {{"edited"}};
    bundle.preconditions.fixed = fixed;
    bundle.arguments = {{"a", Role::in, ValueType::real, *parse_shape("cell,K")},
                        {"y", Role::out, ValueType::real, *parse_shape("cell,K")},
                        {builtin::nlev, Role::scalar, ValueType::integer}};
    for (const char* bound : builtin::bounds) bundle.arguments.push_back({bound, Role::scalar, ValueType::integer});
    write_bundle_folder(bundle, "", folder_ / "edited", true);
    return run_process({STENCILBENCH_PROGRAM, "validate", folder_ / "nudge.stencil", "--bundle", folder_ / "edited",
                        "--grid", "torus:6x5", "--levels", "11", "--fusion", "on", "--threads", "1"});
  }

  const ScratchFolder folder_;
};

TEST_F(WholeColumns, AReferenceMayAssumeThemAndABlindSpotIsNamed) {
  const ProcessResult result = validate("vs", "ve");
  EXPECT_EQ(result.exit_status, 0) << result.output;
  EXPECT_THAT(result.output, AllOf(HasSubstr("3 cases passed"),
                                   HasSubstr("nudge.default with 11 levels: the check is blind to push:")));
}

TEST_F(WholeColumns, ABundleMayAssumeOnlyTheBoundsThatItDeclares) {
  const auto complaint = [](const char* levels, const char* level) {
    return ::testing::ContainsRegex(fmt::format(R"(levels cut to \[{}\), y\[cell [0-9]+, level {}\])", levels, level));
  };
  const ProcessResult from_the_top = validate("0", "ve");
  EXPECT_EQ(from_the_top.exit_status, 3);
  EXPECT_THAT(from_the_top.output, complaint("3, 8", "[0-2]"));
  EXPECT_EQ(validate("0", "ve", {{builtin::vertical_start, 0}}).exit_status, 0);
  EXPECT_THAT(validate("0", "nlev", {{builtin::vertical_start, 0}}).output, complaint("0, 8", "(8|9|10)"));
}

}  // namespace
}  // namespace stencilbench
