#include "cli/cli_fixture.hpp"
#include "support/process.hpp"

namespace stencilbench {
namespace {

TEST_F(Cli, ExplainPrintsTheSchedulesThatItStoresAsJson) {
  const json cases =
      json::parse(fine("explain mine.stencil --grid R2B0 --without none,prefetch --show schedule")).at("cases");
  ASSERT_EQ(cases.size(), 2);
  EXPECT_GT(cases[0].at("kernels").at(0).at("schedule").at("prefetch_distance"), 0);
  EXPECT_EQ(cases[1].at("kernels").at(0).at("schedule").at("prefetch_distance"), 0);

  const json emitted =
      json::parse(fine("explain mine.stencil --grid R2B0 --arch mi300a --chiplets 6 --show schedule --emit out"));
  const json& schedule = emitted.at("cases").at(0).at("kernels").at(0).at("schedule");
  EXPECT_EQ(schedule.at("chiplets"), 6);
  EXPECT_EQ(schedule, json::parse(read("out/bundle.json")).at("plan").at(0).at("schedule"));

  EXPECT_THAT(fine("explain mine.stencil --grid R2B0 --show schedule,source"),
              AllOf(HasSubstr("\n-- schedule\n["), HasSubstr("\n-- source\n")));
}

TEST_F(Cli, ExplainQuotesTheFolderInTheCommandThatItPrints) {
  EXPECT_THAT(fine("explain mine.stencil --grid R2B0 --emit \"it's mine\""),
              HasSubstr("run --bundle " + shell_quoted("it's mine")));
}

}  // namespace
}  // namespace stencilbench
