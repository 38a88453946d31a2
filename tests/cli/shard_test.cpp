#include "cli/jobs_fixture.hpp"

namespace stencilbench {
namespace {

class CliShards : public CliJobs {
 protected:
  static std::string shard(int index, int count, const std::string& factors = "1,2,3") {
    return fmt::format("run mine.stencil --set factor={2} --shard {0}/{1} --db s{0}.db{3}", index, count, factors,
                       quick);
  }
};

TEST_F(CliShards, JoinIntoOneRunThatNamesTheMissingOnes) {
  for (const int index : {1, 2, 3}) fine(shard(index, 3));
  EXPECT_THAT(expect(3, "merge s1.db s3.db"), HasSubstr("Run 1 joins 2 of 3 shards. Missing or unfinished: 2/3.\n"));
  EXPECT_THAT(fine("runs"), HasSubstr("unfinished, shards=3, missing_shards=2"));
  EXPECT_THAT(expect(3, "compare 1 1"), HasSubstr("Incomplete"));
  EXPECT_THAT(refusal("baseline accept main --reason x"), HasSubstr("unfinished"));
  EXPECT_THAT(fine("merge s2.db"), HasSubstr("Run 1 joins 3 of 3 shards.\n"));
  EXPECT_THAT(fine("merge s3.db s2.db s1.db"), HasSubstr("Run 1 joins 3 of 3 shards.\n"));
  EXPECT_EQ(stored_runs(), 1);
  EXPECT_THAT(fine("runs"), Not(HasSubstr("unfinished")));

  auto expected = times("--db s1.db");
  for (const char* other : {"--db s2.db", "--db s3.db"}) expected.merge(times(other));
  EXPECT_EQ(expected.size(), 3);
  EXPECT_EQ(times(), expected);
  // Its bundles came along.
  EXPECT_THAT(fine("run mine.stencil --baseline 1 --replay --trust-baseline" + decisive), HasSubstr("(paired)"));
}

TEST_F(CliShards, OfAnotherMatrixOrAnotherNightStayApart) {
  fine(shard(1, 2));
  fine(shard(2, 2, "1,2,4"));
  const Reply reply = call("merge s1.db s2.db --db mixed.db");
  EXPECT_EQ(reply.status, 3);
  EXPECT_THAT(reply.out, AllOf(HasSubstr("unfinished: 1/2."), HasSubstr("unfinished: 2/2.")));
  EXPECT_THAT(reply.err, HasSubstr("join only if they agree"));

  std::filesystem::remove(path("s2.db"));
  fine(shard(2, 2));
  fine("merge s1.db s2.db");
  fine(shard(1, 2));
  EXPECT_THAT(expect(3, "merge s1.db s2.db"),
              HasSubstr("Run 1 joins 2 of 2 shards.\nRun 2 joins 1 of 2 shards. Missing or unfinished: 2/2."));
}

TEST_F(CliShards, MayBeEmptyAndIgnoreTheBaselinesOtherCases) {
  fine("run mine.stencil --set factor=1,2" + quick);
  fine("baseline save main");
  fine("baseline export main main.db");
  for (const int index : {1, 2, 3}) {
    fine(fmt::format("baseline import main.db --db s{}.db", index));
    fine(shard(index, 3, "1,2") + " --baseline main");
  }
  EXPECT_THAT(fine("merge s2.db s3.db --db s1.db"), HasSubstr("joins 3 of 3"));
  fine("merge s1.db");
  EXPECT_EQ(stored_runs(), 2);
  EXPECT_THAT(fine("compare main"), HasSubstr("No regression: 2 unchanged."));
  for (const std::string bad : {"0/2", "3/2", "1", "1/2/3", "a/b", "1/10001"})
    EXPECT_THAT(refusal("run --shard " + bad), HasSubstr("I from 1 to N")) << bad;
}

TEST_F(CliShards, AKilledOneIsResumedAndCompletesTheJoinedRun) {
  write("first.stencil", fast_stencil("first"));
  emit_fuse();
  const std::string command = "run first.stencil mine.stencil --bundle fuse --resume --shard 1/1 --db s.db" + quick;
  write("armed", "");
  expect(128 + SIGKILL, command);
  const auto before = times("--db s.db");
  ASSERT_EQ(before.size(), 1);
  EXPECT_THAT(expect(3, "merge s.db"), HasSubstr("unfinished: 1/1."));

  EXPECT_THAT(call(command).err, HasSubstr("resuming run 1, which has 1 of its 3 cases"));
  EXPECT_THAT(fine("merge s.db"), HasSubstr("Run 1 joins 1 of 1 shard."));
  EXPECT_THAT(times(), AllOf(::testing::SizeIs(3), ::testing::Contains(*before.begin())));
  EXPECT_THAT(fine(command), HasSubstr("Stored as run 2"));
}

TEST_F(CliShards, ChangedCodeIsNotResumed) {
  write("first.stencil", fast_stencil("first"));
  emit_fuse();
  const std::string command = "run first.stencil mine.stencil --bundle fuse --resume" + quick;
  write("armed", "");
  expect(128 + SIGKILL, command);
  write("first.stencil", replaced(fast_stencil("first"), "+ 1", "+ 2"));
  const Reply reply = call(command);
  EXPECT_THAT(reply.out, HasSubstr("Stored as run 2"));
  EXPECT_THAT(reply.err, HasSubstr("run 1 is unfinished, but differs"));
}

}  // namespace
}  // namespace stencilbench
