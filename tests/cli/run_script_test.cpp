#include "cli/scripts_fixture.hpp"

namespace stencilbench {
namespace {

class CliRunScript : public CliScripts {
 protected:
  Reply run_script(const std::string& arguments) const {
    return shell("repo/scripts/run.sh mine.stencil --levels 4 --fusion on --threads 1 --processes 1 --rounds 3 " +
                 arguments);
  }

  /// The real set-up, on a machine where nothing can be installed. `changes` are shell commands.
  Reply set_up_without_root(const std::string& variables, const std::string& changes) const {
    write("set-up.sh", "source '" STENCILBENCH_SOURCE_DIR
                       "/scripts/common.sh'\ninstall_with_apt() { return 1; }\noptional_needs=()\n" +
                           changes + "\nset_up\n");
    return shell(variables + " bash -euo pipefail set-up.sh");
  }
};

TEST_F(CliRunScript, CoversTwoGridsSavesABaselineAndWritesTheReportIntoTheCheckout) {
  const Reply first = run_script("--backend cpu");
  EXPECT_EQ(first.status, 0) << first;
  EXPECT_THAT(first.out, AllOf(HasSubstr("On R2B4"), HasSubstr("On lam:10000"), HasSubstr("saved as the baseline"),
                               HasSubstr("repo/results/report/index.html")));
  EXPECT_TRUE(has("repo/results/stencilbench.db"));
  EXPECT_FALSE(has("results"));
}

TEST_F(CliRunScript, KeepsStandardOutputForJsonAndReportsOnTheGivenDatabase) {
  const Reply reply = run_script("--grid=R2B1 --json - --db 'my own.db'");
  EXPECT_EQ(reply.status, 0) << reply;
  EXPECT_EQ(json::parse(reply.out).at("benchmarks").size(), 3);
  EXPECT_THAT(read("repo/results/report/index.html"), HasSubstr("my own.db"));
  EXPECT_FALSE(has("repo/results/stencilbench.db"));
}

TEST_F(CliRunScript, HelpBuildsNothing) {
  EXPECT_THAT(run_script("--help").out, HasSubstr("Usage: scripts/run.sh"));
  EXPECT_FALSE(has("repo/build"));
}

TEST_F(CliRunScript, ConfiguresAgainWhenAnOptionalPackageArrives) {
  write("repo/CMakeLists.txt",
        cmake_lists + "file(APPEND configured.txt x)\nfile(TOUCH build/compile_commands.json)\n");
  const std::string build =
      "bash -c '. repo/scripts/common.sh; optional_needs=($PWD/extra=extra); build stencilbench';";
  shell(build + build);
  EXPECT_EQ(read("repo/configured.txt"), "x");
  shell("touch extra && chmod +x extra; " + build + build);
  EXPECT_EQ(read("repo/configured.txt"), "xx");
}

TEST_F(CliRunScript, WithoutRootSetUpNamesExactlyWhatIsMissing) {
  const std::string needs = "build_needs=('<stdio.h>=libc6-dev' '<absent.h>=libabsent-dev' \"${build_needs[0]}\")";
  const Reply header = set_up_without_root("CXX=\"env ${CXX:-g++}\"", needs);
  EXPECT_EQ(header.status, 2);
  EXPECT_THAT(header.err, AllOf(HasSubstr("installed: libabsent-dev\n"), HasSubstr("conda env create")));
  EXPECT_THAT(set_up_without_root("CXX=", needs + "; ln -s \"$(command -v cat)\" tmp; PATH=$PWD/tmp").err,
              HasSubstr("installed: libabsent-dev g++\n"));
  EXPECT_THAT(set_up_without_root("CXX=nowhere++", needs).err, HasSubstr("CXX is 'nowhere++'"));
}

}  // namespace
}  // namespace stencilbench
