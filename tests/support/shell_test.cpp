
#include "support/process.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

TEST(Shell, LeavesPlainWordsAlone) {
  EXPECT_EQ(shell_command({"run", "--db=/a/b-1.db", "lam:10,R2B4", "my file"}),
            "run --db=/a/b-1.db lam:10,R2B4 'my file'");
}

TEST(Shell, AShellReadsBackEveryWord) {
  for (const std::string word : {"", "a b", "it's", "''", "$HOME", "`id`", "*", "~", "a\\", "\"", "#", "a;b", "é\n"})
    EXPECT_EQ(run_process({"sh", "-c", "printf '<%s>' " + shell_quoted(word)}).output, "<" + word + ">");
}

}  // namespace
}  // namespace stencilbench
