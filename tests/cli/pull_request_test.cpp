#include "cli/scripts_fixture.hpp"

namespace stencilbench {
namespace {

/// Commits are tagged with their subjects.
class CliPullRequest : public CliScripts {
 protected:
  void SetUp() override {
    CliScripts::SetUp();
    if (IsSkipped() || !find_program("git")) GTEST_SKIP() << "needs git and cmake on PATH";
    shell("git -C repo init && echo /build > repo/.gitignore");
    commit("base");
  }

  void commit(const std::string& subject) const {
    const Reply reply =
        shell(fmt::format("cd repo && export GIT_CONFIG_GLOBAL=/dev/null && git add -A && "
                          "git -c user.name=Test -c user.email=test@example.invalid commit -m {0} && git tag {0}",
                          subject));
    ASSERT_EQ(reply.status, 0) << reply;
  }

  Reply compare_pr(int status, const std::string& revisions, const std::string& options = decisive) const {
    Reply reply =
        shell("STENCILBENCH_BUILDS=builds repo/scripts/compare-pr.sh --out out " + revisions + " --" + options);
    EXPECT_EQ(reply.status, status) << revisions << "\n" << reply;
    return reply;
  }
};

TEST_F(CliPullRequest, ExitsWithTheVerdictAndLeavesTheWorkingTreeAlone) {
  write("repo/stencils/mine.stencil", slow_stencil());
  commit("slow");
  write("repo/stencils/mine.stencil", "work in progress");
  const std::string state = "git -C repo status; git -C repo worktree list; git -C repo for-each-ref";
  const std::string before = shell(state).out;

  const Reply slow = compare_pr(1, "base --no-gpu");
  EXPECT_THAT(slow.out, AllOf(::testing::StartsWith("## Regression: 1 regressed"),
                              ContainsRegex("`mine.default[^\n]*paired \\| mine.stencil:6: scalar weight = 0")));
  EXPECT_THAT(slow.err, AllOf(HasSubstr("building the base"), HasSubstr("reusing an earlier build for the head"),
                              HasSubstr("uncommitted changes are left out")));
  EXPECT_EQ(read("out/report.md"), slow.out);
  EXPECT_THAT(read("out/junit.xml"), HasSubstr("<failure "));
  EXPECT_THAT(compare_pr(0, "slow slow", " --grid R2B1 --fusion on --processes 1 --rounds 3").err,
              Not(HasSubstr("building the")));
  EXPECT_EQ(shell(state).out, before);
}

TEST_F(CliPullRequest, BuildsInNoFolderOfTheUsers) {
  write("builds/checkout/CMakeLists.txt", "a day's work");
  EXPECT_THAT(compare_pr(2, "base --no-gpu").err, HasSubstr("stencilbench did not make this folder"));
  EXPECT_EQ(read("builds/checkout/CMakeLists.txt"), "a day's work");
}

TEST_F(CliPullRequest, AChangeThatItsReferenceContradictsFails) {
  for (const std::string file :
       {"stencils/calculate_nabla4.stencil", "references/calculate_nabla4.cpp", "references/reference.hpp"})
    write("repo/" + file, read_text_file(STENCILBENCH_SOURCE_DIR "/" + file, 1'000'000));
  commit("right");
  write("repo/stencils/calculate_nabla4.stencil",
        replaced(read("repo/stencils/calculate_nabla4.stencil"), "<- ", "<- 1 + "));
  commit("wrong");
  EXPECT_THAT(compare_pr(3, "right --no-gpu", " calculate_nabla4" + quick).out,
              AllOf(HasSubstr("## Failed: 1 failed"), HasSubstr("wrong points")));
  EXPECT_THAT(compare_pr(0, "wrong right --no-gpu", quick).out, HasSubstr("it failed in the base"));
}

TEST_F(CliPullRequest, AHeadThatCannotBeComparedStillLeavesAReport) {
  write("repo/stencils/mine.stencil", fast_stencil() + "oops\n");
  commit("typo");
  write("repo/CMakeLists.txt", cmake_lists + "message(FATAL_ERROR no)\n");
  commit("unbuildable");
  compare_pr(2, "base --no-gpu", quick);
  EXPECT_THAT(read("out/report.md"), HasSubstr("the checkout does not build"));
  write("repo/CMakeLists.txt", cmake_lists);
  compare_pr(2, "base typo --no-gpu", quick);
  shell("git -C repo checkout CMakeLists.txt");
  EXPECT_THAT(read("out/report.md"), AllOf(HasSubstr("the head could not be run"), HasSubstr("mine.stencil:8:")));
  compare_pr(2, "base --no-gpu", quick);
  EXPECT_THAT(read("out/report.md"), AllOf(HasSubstr("the head does not build"), HasSubstr("    CMake Error")));
  EXPECT_THAT(compare_pr(2, "nowhere").err, HasSubstr("there is no commit 'nowhere'"));
  EXPECT_FALSE(has("out/report.md"));
}

}  // namespace
}  // namespace stencilbench
