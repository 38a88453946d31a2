#include "driver/baselines/bundle_changes.hpp"

#include "testing/testing.hpp"

namespace stencilbench {
namespace {

TEST(BundleChanges, LeadWithThePassesThatStoppedOrStartedToAct) {
  Bundle before;
  before.decisions = {{"hoist", "x"}, {"prefetch", "a"}, {"prefetch", "b"}};
  Bundle after;
  after.decisions = {{"hoist", "x"}, {"cse", "y"}};
  EXPECT_THAT(bundle_changes(before, after),
              ElementsAre("the pass prefetch no longer acts", "the pass cse now acts", "decision before, prefetch: a",
                          "decision before, prefetch: b", "decision now, cse: y"));
}

TEST(BundleChanges, ADecisionThatFellTheOtherWayComesBeforeMovedEstimates) {
  Bundle before;
  Bundle after;
  for (int step = 1; step <= 9; ++step) {
    before.decisions.push_back({"fusion", fmt::format("t{}? yes: 8.5 cycles", step), fmt::format("t{}", step), true});
    after.decisions.push_back({"fusion", fmt::format("t{}? {}: 48.6 cycles", step, step == 9 ? "no" : "yes"),
                               fmt::format("t{}", step), step != 9});
  }
  const std::string reversal = "decision reversed, fusion: t9? no: 48.6 cycles";
  EXPECT_THAT(bundle_changes(before, after),
              ElementsAre(reversal, "decision before, fusion: t1? yes: 8.5 cycles", "and 7 more decisions before",
                          "decision now, fusion: t1? yes: 48.6 cycles", "and 7 more decisions now"));
  // An edit of the stencil accounts for the rest.
  EXPECT_THAT(bundle_changes(before, after, true), ElementsAre(reversal));
}

TEST(BundleChanges, AStoredDecisionWithWordsAloneIsComparedByThem) {
  Bundle before;
  before.decisions = {{"fusion", "s? yes"}, {"fusion", "t? yes"}};
  Bundle after;
  after.decisions = {{"fusion", "s? yes", "s", true}, {"fusion", "t? no", "t", false}};
  EXPECT_THAT(bundle_changes(before, after),
              ElementsAre("decision before, fusion: t? yes", "decision now, fusion: t? no"));
}

}  // namespace
}  // namespace stencilbench
