// No command replaces or removes a file that it did not write, and an edit is compared with what was edited.

#include "cli/cli_fixture.hpp"

namespace stencilbench {
namespace {

using CliUsersFiles = Cli;

TEST_F(CliUsersFiles, ANamedFileIsReplacedOnlyIfItIsOfThatKindAndOurs) {
  const std::string run = "run mine.stencil" + quick;
  write("notes.json", R"({"mine": true})");
  EXPECT_THAT(refusal(run + " --json notes.json"),
              HasSubstr("notes.json: this is no JSON export that stencilbench wrote"));
  EXPECT_EQ(read("notes.json"), R"({"mine": true})");
  write("run.json", "");
  for (int turn = 0; turn < 2; ++turn) fine(run + " --json run.json");
  write("captured.nc", "CDF from the model");
  EXPECT_THAT(refusal("validate mine.stencil --grid R2B0 --write-case captured.nc"), HasSubstr("this is no case file"));
}

TEST_F(CliUsersFiles, AReportLeavesAPageThatIsNotItsOwn) {
  fine("run mine.stencil" + quick);
  write("site/index.html", "my home page");
  EXPECT_THAT(refusal("report --out site"), HasSubstr("site/index.html: stencilbench did not write this file"));
  EXPECT_EQ(read("site/index.html"), "my home page");
  for (int turn = 0; turn < 2; ++turn) fine("report --out fresh");
}

TEST_F(CliUsersFiles, ForceReplacesOnlyTheFilesOfABundle) {
  write("source/kernels.cpp", "my kernels");
  EXPECT_THAT(refusal("explain mine.stencil --emit source --force"), HasSubstr("kernels.cpp is no part of a bundle"));
  EXPECT_EQ(read("source/kernels.cpp"), "my kernels");
}

TEST_F(CliUsersFiles, AnEditedBundleIsTimedBesideTheCodeThatWasEdited) {
  write("mine.stencil", "stencil mine\nin cell,K a\nout cell,K b\nb[c,k] <- sum_j(a[C2E2C[c,j],k])\n");
  fine("explain mine.stencil --emit edit");
  write("edit/kernels.cpp", read("edit/kernels.cpp") + "// Edited.\n");
  // With the options of the emit, that is the generated case.
  const std::string run = "run --bundle edit --processes 1 --rounds 1 --fusion ";
  EXPECT_THAT(fine(run + "on"), AllOf(HasSubstr("over unedited"), Not(HasSubstr("edit.unedited"))));
  EXPECT_THAT(fine(run + "on --grid R2B1 --without prefetch"),
              AllOf(HasSubstr("over unedited"), HasSubstr("bundle=edit.unedited")));
}

}  // namespace
}  // namespace stencilbench
