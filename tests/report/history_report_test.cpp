#include "report/history/history_report.hpp"

#include <nlohmann/json.hpp>

#include "testing/testing.hpp"

namespace stencilbench {
namespace {

std::vector<SeriesHistory> example_histories() {
  const SeriesPoint before{.run_id = 7, .commit = "aaaaaaaaaaaaaaaa", .seconds = 1};
  const SeriesPoint after{.run_id = 8, .started_at = "2026-01-31T23:59:59Z", .commit = "bbbb", .seconds = 1.25};
  return {{{"slow", {"m", "Zen 5"}, 2, CacheState::cold, std::vector(9, after)},
           {{ChangeKind::step, ChangeCause::code, before, after, 1.25, false, {after}}}},
          {{.name = "young\x1b", .points = {before}}, {}}};
}

TEST(HistoryReport, TextNamesTheCommitRange) {
  EXPECT_EQ(history_text(example_histories()), R"(unknown machine

  case    runs  latest  in run  commit           changes
  young?     1  1.00 s       7  aaaaaaaaaa  too few runs

  Finding a change takes 6 runs.

Zen 5, 2 threads, cold cache

  case  runs  latest  in run  commit  changes
  slow     9  1.25 s       8  bbbb          1

  case  kind  change  cause  commits           runs  date
  slow  step  +25.0%  code   aaaaaaaaaa..bbbb  7..8  2026-01-31  new code in run 8 (bbbb)
)");
  EXPECT_THAT(history_text(example_histories(), true), HasSubstr("  8  bbbb    2026-01-31T23:59:59Z  1.25 s\n"));
  EXPECT_EQ(history_text({}), "No timed case.\n");
}

TEST(HistoryReport, JsonHasBothEndsOfAChange) {
  const auto series = nlohmann::json::parse(history_json(example_histories())).at("series");
  const auto& change = series.at(0).at("changes").at(0);
  EXPECT_EQ(change.at("kind"), "step");
  EXPECT_EQ(change.at("cause"), "code");
  EXPECT_EQ(change.at("ratio"), 1.25);
  EXPECT_EQ(change.at("from").at("commit"), "aaaaaaaaaaaaaaaa");
  EXPECT_EQ(change.at("to").at("run"), 8);
  EXPECT_EQ(change.at("new_code").at(0).at("run"), 8);
  EXPECT_EQ(series.at(1).at("points").at(0).at("run"), 7);
  EXPECT_EQ(series.at(1).at("changes"), nlohmann::json::array());
}

}  // namespace
}  // namespace stencilbench
