#include "cli/cli_fixture.hpp"

namespace stencilbench {
namespace {

/// A user's repository, with work in progress, whose commits are tagged with their subjects.
class CliBisect : public Cli {
 protected:
  void SetUp() override {
    if (!find_program("git")) GTEST_SKIP() << "git is not installed";
    make_folder(path("repo"));
    git("init");
    commit("empty", "notes", "");
    commit("fast", "mine.stencil", fast_stencil());
    commit("comment", "mine.stencil", fast_stencil() + "# a comment\n");
    commit("typo", "mine.stencil", fast_stencil() + "oops\n");
    commit("repair", "mine.stencil", fast_stencil());
    commit("slow", "mine.stencil", slow_stencil(1));
    commit("later", "notes", "later");
    write("repo/mine.stencil", "work in progress");
    write("repo/untracked", "");
    write("repo/.git/hooks/post-checkout", "#!/bin/sh\ntouch '" + path("hook-ran").string() + "'\n");
    std::filesystem::permissions(path("repo/.git/hooks/post-checkout"), std::filesystem::perms::owner_all);
    before_ = state();
  }

  void TearDown() override {
    if (IsSkipped()) return;
    EXPECT_EQ(state(), before_);
    EXPECT_FALSE(has("hook-ran"));
    EXPECT_TRUE(std::filesystem::is_empty(path("tmp")));
  }

  static std::string bisect(const std::string& arguments) {
    return "bisect " + arguments + " repo/mine.stencil" + decisive;
  }

 private:
  std::string git(const std::string& arguments) const {
    const Reply reply = shell(
        "GIT_CONFIG_GLOBAL=/dev/null git -C repo -c user.name=Test -c user.email=test@example.invalid " + arguments);
    EXPECT_EQ(reply.status, 0) << reply;
    return reply.out;
  }

  void commit(const std::string& subject, const std::string& file, const std::string& text) const {
    write("repo/" + file, text);
    git("add " + file);
    git("commit -m " + subject);
    git("tag " + subject);
  }

  std::string state() const {
    return git("status") + git("worktree list") + git("for-each-ref") + git("reflog") + read("repo/mine.stencil");
  }

  std::string before_;
};

TEST_F(CliBisect, FindsTheSlowCommitPastOneThatDoesNotParse) {
  EXPECT_THAT(fine(bisect("fast slow")), AllOf(ContainsRegex("skip +[0-9a-f]+ typo: mine.stencil:8:"),
                                               ContainsRegex("good +[0-9a-f]+ repair: the code is the same"),
                                               ContainsRegex("The first bad commit is\n  [0-9a-f]+ slow\n$")));
  EXPECT_THAT(fine(bisect("repair later")), ContainsRegex("The first bad commit is\n  [0-9a-f]+ slow\n$"));
}

TEST_F(CliBisect, NamesEverySuspectIfOneDoesNotBuild) {
  const std::string build = "echo >>notes; git describe --tags | grep -v slow || { echo error: no luck; exit 1; }";
  EXPECT_THAT(fine(bisect("repair later --build '" + build + "'")),
              AllOf(ContainsRegex("skip +[0-9a-f]+ slow: the build exited with status 1: error: no luck"),
                    ContainsRegex("It is one of\n  [0-9a-f]+ later\n  [0-9a-f]+ slow\n$")));
}

TEST_F(CliBisect, TakesTheCodeFromAProgramThatTheBuildLeaves) {
  write("optimizer", "#!/bin/sh\necho error: no code today; exit 2\n");
  std::filesystem::permissions(path("optimizer"), std::filesystem::perms::owner_all);
  const auto leaving = [](const std::string& program) {
    return bisect("repair slow --build 'mkdir -p build && ln -sf \"" + program + "\" build/stencilbench'");
  };
  EXPECT_THAT(fine(leaving(STENCILBENCH_PROGRAM)), ContainsRegex("The first bad commit is\n  [0-9a-f]+ slow\n$"));
  EXPECT_THAT(refusal(leaving(path("optimizer"))),
              HasSubstr("its optimizer exited with status 2: error: no code today"));
}

TEST_F(CliBisect, RefusesEndsThatGiveNothingToSearch) {
  const std::vector<std::pair<std::string, std::string>> table = {
      {"fast repair", "repair is not slower than fast, so there is nothing to bisect: the code is the same"},
      {"slow fast", "slow is not an ancestor of fast"},
      {"fast nowhere", "there is no commit 'nowhere'"},
      {"empty slow", "cannot measure empty: mine.stencil: cannot read"},
      {"fast typo", "cannot measure typo: mine.stencil:8:"},
      {"fast slow --repo absent", "absent: not in a git repository"}};
  for (const auto& [arguments, message] : table) EXPECT_THAT(refusal(bisect(arguments)), HasSubstr(message));
}

TEST_F(CliBisect, CleansUpWhenInterrupted) {
  for (const int signal : {SIGINT, SIGTERM}) {
    const std::string build =
        fmt::format("if git describe --tags | grep typo; then kill -{} $PPID; exec sleep 1000; fi", signal);
    EXPECT_THAT(expect(128 + signal, bisect("fast slow --build '" + build + "'")), Not(HasSubstr("skip")));
  }
}

}  // namespace
}  // namespace stencilbench
