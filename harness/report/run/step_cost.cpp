#include "report/run/step_cost.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "compare/stored.hpp"
#include "report/case_wording.hpp"
#include "results/axes.hpp"
#include "results/case_facts.hpp"
#include "results/shard.hpp"
#include "results/summary.hpp"
#include "results/time_step.hpp"
#include "support/lists.hpp"

namespace stencilbench::inline report {
namespace {

/// The errors are independent, so the distances to the ends of the intervals add in squares.
Measured independent_sum(const Measured& a, const Measured& b) {
  const double value = a.value + b.value;
  if (!a.interval || !b.interval) return {value};
  return {value, Interval{value - std::hypot(a.value - a.interval->low, b.value - b.interval->low),
                          value + std::hypot(a.interval->high - a.value, b.interval->high - b.value)}};
}

Measured independent_ratio(const Measured& a, const Measured& b) {
  const double value = a.value / b.value;
  if (!a.interval || !b.interval) return {value};
  const auto factor = [](double one, double other) { return std::exp(std::hypot(std::log(one), std::log(other))); };
  return {value, Interval{value / factor(a.value / a.interval->low, b.interval->high / b.value),
                          value * factor(a.interval->high / a.value, b.value / b.interval->low)}};
}

constexpr Measured exactly_nothing{0, Interval{0, 0}};

double seconds_in_step(const CaseResult& result) { return calls_in_step(result) * typical_seconds(result.samples); }

std::string setting_of_step(const CaseConfig& config) {
  const std::string precision = axis::precision.value_in(config);
  return setting_label(config) + (precision == axis::precision.usual ? "" : ", " + precision + " precision");
}

/// The implementations of one setting, and their cases by call.
class StepSetting {
 public:
  StepSetting(const Run& run, std::vector<StepCases> steps) : run_(run), steps_(std::move(steps)) {
    std::ranges::stable_sort(steps_, {}, [](const StepCases& step) {
      return std::tuple(step.config.fusion != Fusion::on, step.config.implementation, step.config.axes.size());
    });
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      for (const CaseResult* result : steps_[i].cases)
        by_call_.try_emplace(call_in_step(*result), steps_.size()).first->second[i].push_back(result);
    }
  }

  /// `calls` are those of all settings, since a precision may leave out a program.
  void add_costs(const std::vector<std::string>& calls, std::vector<StepCost>& costs) const {
    std::vector<StepCost> own;
    own.reserve(steps_.size());
    for (std::size_t i = 0; i < steps_.size(); ++i) own.push_back(cost_of(i, calls));
    if (std::ranges::any_of(own, [](const StepCost& cost) { return cost.cases > 0; }))
      costs.insert(costs.end(), own.begin(), own.end());
  }

 private:
  std::vector<const CaseResult*> cases_of(std::size_t step, const std::string& call) const {
    return by_call_.contains(call) ? by_call_.at(call)[step] : std::vector<const CaseResult*>();
  }

  const CaseResult* timed_case(std::size_t step, const std::string& call) const {
    const std::vector<const CaseResult*> cases = cases_of(step, call);
    return cases.size() == 1 && has_usable_times(*cases[0]) ? cases[0] : nullptr;
  }

  /// "" if the call has a time, or needs none.
  std::string lack_of(std::size_t step, const std::string& call) const {
    const std::vector<const CaseResult*> cases = cases_of(step, call);
    if (cases.size() != 1) return cases.empty() ? "no case" : "several cases";
    return has_usable_times(*cases[0]) || cases[0]->status == CaseStatus::empty ? "" : name_of(cases[0]->status);
  }

  void add_gain_to_fastest(const CaseResult& result, StepProgram& program) const {
    double most = 1;
    std::string fastest;
    for (std::size_t other = 0; other < steps_.size(); ++other) {
      const CaseResult* rival = timed_case(other, call_in_step(result));
      const auto speedup = rival == nullptr ? std::nullopt : paired_speedup(result, *rival);
      if (!speedup || speedup->value <= most || (speedup->interval && speedup->interval->low <= 1)) continue;
      most = speedup->value;
      fastest = implementation_label(steps_[other].config);
    }
    program.gain_to_fastest += seconds_in_step(result) * (1 - 1 / most);
    if (!fastest.empty() && !contains(program.faster, fastest)) program.faster.push_back(fastest);
  }

  void add_to_program(const CaseResult& result, StepCost& cost) const {
    StepProgram& program =
        find_or_add(cost.programs, &StepProgram::name,
                    {.name = program_in_step(result), .main_case = result.name, .seconds = exactly_nothing});
    program.calls += calls_in_step(result);
    program.seconds = independent_sum(program.seconds, measured_seconds(result)->times(calls_in_step(result)));
    program.gain_to_memory_limit += seconds_in_step(result) * share_above_limit(run_, result).value_or(0);
    program.is_disturbed |= is_disturbed(result);
    add_gain_to_fastest(result, program);
  }

  std::optional<Measured> over_main(std::size_t step, const std::vector<const CaseResult*>& timed) const {
    Measured own = exactly_nothing;
    double main_seconds = 0;
    for (const CaseResult* result : timed) {
      const CaseResult* main = timed_case(0, call_in_step(*result));
      const auto ratio = step == 0 || main == nullptr ? std::nullopt : paired_speedup(*result, *main);
      if (!ratio) return std::nullopt;
      own = independent_sum(own, ratio->times(seconds_in_step(*main)));
      main_seconds += seconds_in_step(*main);
    }
    return own.times(1 / main_seconds);
  }

  StepCost cost_of(std::size_t step, const std::vector<std::string>& calls) const {
    const CaseConfig& config = steps_[step].config;
    StepCost cost{config, setting_of_step(config), implementation_label(config), step == 0};
    std::vector<const CaseResult*> timed;
    for (const std::string& call : calls) {
      if (const std::string lack = lack_of(step, call); !lack.empty())
        cost.lacks.push_back(fmt::format("{} ({})", call, lack));
      if (const CaseResult* result = timed_case(step, call)) timed.push_back(result);
    }
    std::ranges::stable_sort(timed, std::greater(), [](const CaseResult* result) { return seconds_in_step(*result); });
    for (const CaseResult* result : timed) {
      add_to_program(*result, cost);
      ++cost.cases;
      cost.disturbed_cases += is_disturbed(*result) ? 1 : 0;
      cost.calls += calls_in_step(*result);
    }
    Measured sum = exactly_nothing;
    for (const StepProgram& program : cost.programs) sum = independent_sum(sum, program.seconds);
    for (StepProgram& program : cost.programs) program.share = program.seconds.value / sum.value;
    std::ranges::stable_sort(cost.programs, std::greater(), &StepProgram::share);
    cost.in_order = find_step_in_order(run_, case_name(config));
    if (cost.in_order != nullptr) cost.in_order_seconds = measured_seconds(*cost.in_order);
    if (!cost.lacks.empty() || timed.empty()) return cost;
    cost.seconds = sum;
    cost.over_main = over_main(step, timed);
    if (cost.in_order_seconds) cost.in_order_over_sum = independent_ratio(*cost.in_order_seconds, sum);
    return cost;
  }

  const Run& run_;
  std::vector<StepCases> steps_;
  std::map<std::string, std::vector<std::vector<const CaseResult*>>> by_call_;
};

}  // namespace

double StepCost::total(double StepProgram::*gain) const {
  double sum = 0;
  for (const StepProgram& program : programs) sum += program.*gain;
  return sum;
}

std::vector<StepProgram> StepCost::ranked_by(double StepProgram::*gain) const {
  std::vector<StepProgram> ranked = programs;
  std::erase_if(ranked, [&](const StepProgram& program) { return program.*gain <= 0; });
  std::ranges::stable_sort(ranked, std::greater(), gain);
  return ranked;
}

std::vector<StepCost> step_costs(const Run& run) {
  const auto has = [&](const char* setting) { return !setting_of(run.info, setting).empty(); };
  if (!has(run_setting::step) || has(run_setting::shard) || has(run_setting::missing_shards)) return {};
  std::map<std::string, std::vector<StepCases>> by_setting;
  std::vector<std::string> calls;
  for (StepCases& step : step_cases(run.cases)) {
    // An ablation has a case only where the pass makes a difference.
    if (has(run_setting::ablation) && step.config.axes.contains(axis::without.name)) continue;
    for (const CaseResult* result : step.cases) {
      if (!contains(calls, call_in_step(*result))) calls.push_back(call_in_step(*result));
    }
    by_setting[setting_of_step(step.config)].push_back(step);
  }
  std::vector<StepCost> costs;
  for (const auto& setting : by_setting) StepSetting(run, setting.second).add_costs(calls, costs);
  return costs;
}

std::optional<double> step_seconds(const std::vector<StepCost>& costs) {
  const auto is_fused = [](const StepCost& cost) {
    return cost.config.implementation == ImplementationKind::generated && cost.config.fusion == Fusion::on &&
           !cost.config.axes.contains(axis::without.name);
  };
  if (std::ranges::count_if(costs, is_fused) != 1) return std::nullopt;
  const std::optional<Measured>& seconds = std::ranges::find_if(costs, is_fused)->seconds;
  return seconds ? std::optional(seconds->value) : std::nullopt;
}

}  // namespace stencilbench::inline report
