#include "driver/bundle_changes.hpp"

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

}  // namespace
}  // namespace stencilbench
