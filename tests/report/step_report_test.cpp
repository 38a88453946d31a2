#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "report/comparison/comparison_report.hpp"
#include "report/html/html_report.hpp"
#include "report/plotted_run.hpp"
#include "report/run/export.hpp"
#include "report/run/run_report.hpp"
#include "report/run/step_cost.hpp"
#include "results/case_facts.hpp"
#include "results/shard.hpp"
#include "results/time_step.hpp"
#include "support/lists.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

/// The memory limit of each call is 0.5 ms. DaCe is faster only in `often`, and gtfn has nothing else.
Run run_of_a_step() {
  Run run{.info = {.uuid = "step", .finished = true, .settings = {{run_setting::step, whole_step}}},
          .bandwidth = {{"triad", 2, CacheState::cold, 2e10}}};
  const auto called = [](CaseResult& result, double calls) { result.metrics[fact::calls_per_step] = calls; };
  called(add_foreign(run, "often", "dace", 0.6e-3), 10);
  called(add_foreign(run, "often", "gtfn", 0.7e-3), 10);
  called(add_foreign(run, awkward_name, "dace", 24e-3), 1);
  called(add_plotted(run, plotted_config("often"), 1e-3), 10);
  called(add_plotted(run, plotted_config(awkward_name), 6e-3), 1);
  add_plotted(run, plotted_config("set_up"), 1);
  return run;
}

TEST(StepCost, AddsUpEachImplementationAndRanksItsPrograms) {
  const auto run = run_of_a_step();
  const std::vector<StepCost> costs = step_costs(run);
  ASSERT_THAT(mapped(costs, &StepCost::implementation), ElementsAre("fusion=on", "foreign=dace", "foreign=gtfn"));
  const StepCost& ours = costs[0];
  EXPECT_NEAR(ours.seconds->value, 16e-3, 1e-9);
  EXPECT_LT(ours.seconds->interval->low, 16e-3);
  EXPECT_GT(ours.seconds->interval->low, 15.9e-3);
  EXPECT_THAT(mapped(ours.programs, &StepProgram::name), ElementsAre("often", awkward_name));
  EXPECT_NEAR(ours.programs[0].share, 0.625, 1e-6);
  EXPECT_NEAR(ours.programs[0].gain_to_memory_limit, 5e-3, 1e-9);
  EXPECT_EQ(ours.ranked_by(&StepProgram::gain_to_memory_limit)[0].name, awkward_name);
  EXPECT_NEAR(ours.total(&StepProgram::gain_to_fastest), 4e-3, 1e-9);
  EXPECT_THAT(ours.programs[0].faster, ElementsAre("foreign=dace"));
  EXPECT_NEAR(costs[1].over_main->value, 30.0 / 16, 1e-6);
  EXPECT_NEAR(costs[1].total(&StepProgram::gain_to_fastest), 18e-3, 1e-9);
  EXPECT_FALSE(costs[2].seconds);
  EXPECT_THAT(costs[2].lacks, ElementsAre(awkward_name + ".v (no case)"));
}

TEST(StepCost, IsInEveryFormatOfARun) {
  const auto run = run_of_a_step();
  const std::string html = html_report({.run = run});
  for (const std::string& text : {run_text(run, {}), html})
    EXPECT_THAT(text, AllOf(HasSubstr("16.00 ms [15.9"), HasSubstr("foreign=gtfn has no sum"), HasSubstr("62.5%")));
  EXPECT_THAT(html, Not(HasSubstr("<b>&amp;")));
  EXPECT_THAT(html, AllOf(HasSubstr("<h3>Most to gain for fusion=on"), Not(HasSubstr("One call with"))));
  const auto context = nlohmann::json::parse(export_json(run))["context"]["stencilbench"];
  EXPECT_EQ(context["time_steps"][0]["seconds"], context["step_seconds"]);
  EXPECT_EQ(context["time_steps"][1]["programs"][0]["faster"][0], "fusion=on");
}

TEST(StepVerdict, IsInEveryFormatOfAComparison) {
  const auto base = run_of_a_step();
  auto candidate = base;
  candidate.info.uuid = "slower";
  for (CaseResult& result : candidate.cases) result.replay = {"step", Replay::Outcome::identical};
  EXPECT_THAT(comparison_markdown(compare_runs(base, candidate)), HasSubstr("No stencil's code changed."));
  candidate.cases[3].metrics[fact::calls_per_step] = 18;
  const Comparison comparison = compare_runs(base, candidate);
  for (const std::string& text :
       {comparison_text(comparison), comparison_markdown(comparison), comparison_junit(comparison),
        html_report({.run = candidate, .comparison = comparison})})
    EXPECT_THAT(text, AllOf(HasSubstr("the time step regressed"), HasSubstr("regressed +50.0% ")));
  EXPECT_THAT(comparison_junit(comparison), HasSubstr(R"(failures="1")"));
  const auto step = nlohmann::json::parse(comparison_json(comparison))["time_steps"].back();
  EXPECT_EQ(step["verdict"], "regressed");
  EXPECT_GT(step["ci_low"], 1.4);

  Comparison open = comparison;
  open.steps.back().result.verdict = Verdict::inconclusive;
  open.steps.back().is_whole = false;
  EXPECT_THAT(comparison_markdown(open),
              AllOf(HasSubstr("## No regression shown: "), HasSubstr(", and the time step is inconclusive\n")));

  candidate.info.settings.clear();
  EXPECT_THAT(comparison_text(compare_runs(base, candidate)), AllOf(HasSubstr("+8.00 ms ["), Not(HasSubstr("+50.0%"))));
}

}  // namespace
}  // namespace stencilbench
