#include "cli/cli_fixture.hpp"

namespace stencilbench {
namespace {

TEST_F(Cli, AnInstallationUsesItsOwnFilesWhereverItIsMoved) {
  const std::string build = std::filesystem::path(STENCILBENCH_PROGRAM).parent_path();
  const Reply installed =
      shell(fmt::format("'" STENCILBENCH_CMAKE "' --install '{}' --prefix \"$PWD/first\" && mv first 'moved here' && "
                        "ln -s \"$(find 'moved here' -type f -name stencilbench)\" link && "
                        "echo 0123abc > \"$(find 'moved here' -name revision.txt)\"",
                        build));
  ASSERT_EQ(installed.status, 0) << installed;
  EXPECT_THAT(shell("./link doctor").out, ContainsRegex("ok +stencils +[0-9]+ variants in [^\n]*/moved here/"));
  const Reply reply = shell("./link run calculate_nabla4" + quick);
  EXPECT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.out, HasSubstr("reference"));
  EXPECT_THAT(fine("runs"), HasSubstr(" 0123abc "));
}

}  // namespace
}  // namespace stencilbench
