#include "compare/step_verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "compare/stored.hpp"
#include "results/case_facts.hpp"
#include "results/shard.hpp"
#include "results/summary.hpp"
#include "results/time_step.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline compare {
namespace {

/// The time of one call of the base's code, which says how much a case counts.
struct StepWeight {
  double seconds = 0;
  /// How far that may be off, as a fraction.
  double error = 0;
  /// From the base's own run. All such times drift together.
  bool is_stored = false;
};

/// What nothing shows of a time: the usual allowance for the drift between runs.
constexpr double unseen_error = 0.3;

StepWeight weight_of(const std::vector<Sample>& samples, bool is_disturbed) {
  const double seconds = typical_seconds(samples);
  const Estimate level =
      trimmed_mean(mapped(process_medians(samples), [](double value) { return std::log(value); }), 0.1);
  const double error = level.degrees_of_freedom > 0 ? std::min(error_bound(level, 0.025), 1.0) : unseen_error;
  // Other work only ever adds time, so the truth may lie as low as the fastest sample.
  return {seconds, is_disturbed ? std::max(error, 1 - quantile(seconds_of(samples), 0) / seconds) : error};
}

/// One case's part of a step.
struct StepPart {
  enum class Kind : std::uint8_t {
    /// It has the ratio 1, or only one side has it.
    certain,
    /// Its error is independent of the others'.
    paired,
    /// Its error may be that of all others.
    unpaired,
    /// It counts as no change, but may lie anywhere within its interval.
    doubtful,
    /// It counts as no change, and nothing bounds it.
    uncompared,
  };

  std::string call;
  Kind kind = Kind::certain;
  std::optional<StepWeight> weight;
  double base_calls = 0;
  double candidate_calls = 0;
  Change change;
  bool is_paired = false;
  bool is_disturbed = false;

  bool is_one_sided() const { return base_calls == 0 || candidate_calls == 0; }
  double base_seconds() const {
    return weight ? weight->seconds * (kind == Kind::uncompared ? candidate_calls : base_calls) : 0;
  }
  /// If its ratio were 1.
  double unchanged_seconds() const { return weight ? weight->seconds * candidate_calls : 0; }
  double candidate_seconds() const {
    return unchanged_seconds() * (kind == Kind::paired || kind == Kind::unpaired ? change.ratio : 1);
  }
};

StepPart::Kind kind_in_step(const CaseComparison& result) {
  using enum StepPart::Kind;
  constexpr double widest_telling = 1.1 * 1.1;
  if (result.method == Method::identical) return certain;
  if (!result.change || !result.change->evidence || result.rests_on_inputs) return uncompared;
  const bool is_paired = result.method == Method::paired;
  const Interval& interval = *result.change->interval;
  if (result.verdict == Verdict::inconclusive && (!is_paired || interval.high > widest_telling * interval.low))
    return doubtful;
  return is_paired ? paired : unpaired;
}

class StepSum {
 public:
  explicit StepSum(std::vector<StepPart> parts) : parts_(std::move(parts)) {
    for (const StepPart& part : parts_) {
      base_seconds += part.base_seconds();
      candidate_seconds += part.candidate_seconds();
    }
  }

  /// Each case brings its own bound at that risk, with the share that its stopping rule left it.
  Interval bounds(double risk) const {
    Interval independent{weight_error(), weight_error()};
    Interval together{0, 0};
    for (const StepPart& part : parts_) {
      if (part.kind == StepPart::Kind::certain || part.kind == StepPart::Kind::uncompared || !part.weight) continue;
      const Interval own = part.change.evidence->bounds(risk);
      const double below = std::max(part.candidate_seconds() - part.unchanged_seconds() * own.low, 0.0);
      const double above = std::max(part.unchanged_seconds() * own.high - part.candidate_seconds(), 0.0);
      if (part.kind == StepPart::Kind::paired) {
        independent = {std::hypot(independent.low, below), std::hypot(independent.high, above)};
      } else {
        together = {together.low + below, together.high + above};
      }
    }
    return {std::max(candidate_seconds - independent.low - together.low, 0.0) / base_seconds,
            (candidate_seconds + independent.high + together.high) / base_seconds};
  }

  double base_seconds = 0;
  double candidate_seconds = 0;

 private:
  /// A wrong weight matters as far as its case changed otherwise than the step.
  double weight_error() const {
    double independent = 0;
    double stored = 0;
    for (const StepPart& part : parts_) {
      if (!part.weight) continue;
      const double lead = part.candidate_seconds() - part.base_seconds() * candidate_seconds / base_seconds;
      independent = std::hypot(independent, lead * part.weight->error);
      if (part.weight->is_stored) stored += lead * unseen_error;
    }
    return std::hypot(independent, stored);
  }

  std::vector<StepPart> parts_;
};

/// A noisy paired case that cannot move the step beyond the threshold by itself still tells something among many.
void admit_small_doubts(std::vector<StepPart>& parts, double threshold) {
  const double most_seconds = threshold * StepSum(parts).base_seconds;
  for (StepPart& part : parts) {
    const double seconds = part.unchanged_seconds() * std::abs(part.change.ratio - 1);
    if (part.kind == StepPart::Kind::doubtful && part.is_paired && seconds <= most_seconds)
      part.kind = StepPart::Kind::paired;
  }
}

template <class Wanted>
std::string name_parts(const char* title, const std::vector<StepPart>& parts, Wanted wanted) {
  constexpr std::size_t most_named = 3;
  std::vector<std::string> calls;
  for (const StepPart& part : parts) {
    if (wanted(part)) calls.push_back(part.call);
  }
  return calls.empty() ? "" : fmt::format("{}: {}", title, first_few(calls, most_named));
}

std::string note_on_parts(const std::vector<StepPart>& parts) {
  using enum StepPart::Kind;
  using Part = const StepPart&;
  return join_stated(
      {name_parts("not compared", parts, [](Part part) { return part.kind == uncompared; }),
       name_parts("without a time to weigh it by", parts, [](Part part) { return !part.weight; }),
       name_parts("too uncertain to count but in the interval", parts, [](Part part) { return part.kind == doubtful; }),
       name_parts("from stored times", parts, [](Part part) { return part.kind == unpaired; }),
       name_parts("added, removed or called another number of times", parts,
                  [](Part part) { return part.kind != uncompared && part.base_calls != part.candidate_calls; }),
       name_parts("disturbed", parts, [](Part part) { return part.is_disturbed; })},
      "; ");
}

class StepJudge {
 public:
  StepJudge(const Run& base, const Run& candidate, const Comparison& comparison, const CaseJudge& judge)
      : base_(base), candidate_(candidate), judge_(judge), base_steps_(step_cases(base.cases)) {
    for (const CaseComparison& result : comparison.cases) compared_[result.name] = &result;
    const auto is_whole = [](const Run& run) {
      return setting_of(run.info, run_setting::step) == whole_step && !is_partial(run.info);
    };
    knows_all_calls_ =
        (is_whole(base) && is_whole(candidate)) || !setting_of(candidate.info, run_setting::pull_request).empty();
  }

  std::optional<StepChange> weigh(const StepCases& step, const DecisionRule& rule) const {
    std::vector<StepPart> parts = parts_of(step);
    admit_small_doubts(parts, rule.threshold);
    const StepSum sum(parts);
    double uncompared_seconds = 0;
    for (const StepPart& part : parts) uncompared_seconds += is_uncompared(part) ? part.base_seconds() : 0;
    if (sum.base_seconds <= 0 || sum.candidate_seconds <= 0 || std::ranges::all_of(parts, is_uncompared)) return {};
    const bool has_weights = std::ranges::all_of(parts, [](const StepPart& part) { return part.weight.has_value(); });
    const Judgement judgement = judge_bounds(
        sum.candidate_seconds / sum.base_seconds, [&](double risk) { return sum.bounds(risk); }, rule);
    StepChange change{.configuration = step.configuration(),
                      .cases = static_cast<int>(parts.size()),
                      .is_whole = !setting_of(candidate_.info, run_setting::step).empty() &&
                                  !is_partial(candidate_.info) && has_weights &&
                                  uncompared_seconds < sum.base_seconds / 2,
                      .result = {.name = "time step/" + step.configuration(),
                                 .change = judgement.change,
                                 .note = note_on_parts(parts),
                                 .base_seconds = sum.base_seconds,
                                 .candidate_seconds = sum.candidate_seconds,
                                 .disturbed = std::ranges::any_of(parts, &StepPart::is_disturbed)}};
    if (change.is_whole && std::ranges::none_of(parts, is_uncompared)) change.result.verdict = judgement.verdict;
    return change;
  }

 private:
  static bool is_partial(const RunInfo& info) {
    return shard_of(info) || !setting_of(info, run_setting::missing_shards).empty();
  }
  static bool is_uncompared(const StepPart& part) { return part.kind == StepPart::Kind::uncompared; }

  /// Empty for a sweep, which has no one time for a call.
  std::vector<StepPart> parts_of(const StepCases& step) const {
    std::vector<StepPart> parts;
    std::set<std::string> calls;
    for (const CaseResult* result : step.cases) {
      if (!calls.insert(call_in_step(*result)).second) return {};
      if (result->status == CaseStatus::empty || !compared_.contains(result->name)) continue;
      parts.push_back(part_of(*result, *compared_.at(result->name)));
    }
    add_removed_parts(step, parts);
    settle_one_sided(parts);
    std::ranges::stable_sort(parts, std::greater(), &StepPart::unchanged_seconds);
    return parts;
  }

  StepPart part_of(const CaseResult& own, const CaseComparison& result) const {
    const CaseResult* old = find_case(base_, result.base_name);
    StepPart part{.call = call_in_step(own),
                  .weight = weight_for({old, &own}, result),
                  .candidate_calls = calls_in_step(own),
                  .is_disturbed = result.disturbed || (result.method == Method::stored && is_disturbed(*old))};
    if (old == nullptr) return part;
    part.kind = kind_in_step(result);
    const std::optional<double> base_calls = case_metric(*old, fact::calls_per_step);
    part.base_calls = base_calls.value_or(part.candidate_calls);
    // The call may be new, or only its description.
    if (!base_calls && !setting_of(candidate_.info, run_setting::step).empty() && knows_all_calls_)
      part.kind = StepPart::Kind::uncompared;
    part.change = result.change.value_or(Change());
    part.is_paired = result.method == Method::paired;
    return part;
  }

  /// Times of the candidate's run agree best with each other, unless they were disturbed.
  std::optional<StepWeight> weight_for(const CasePair& pair, const CaseComparison& result) const {
    const CaseResult& own = *pair.candidate;
    std::optional<StepWeight> stored;
    if (pair.base != nullptr && has_usable_times(*pair.base) &&
        (judge_.mismatches(pair).empty() || (result.method == Method::stored && result.change->evidence))) {
      stored = weight_of(pair.base->samples, is_disturbed(*pair.base));
      stored->is_stored = true;
    }
    if (!has_usable_times(own) || (stored && result.method == Method::stored)) return stored;
    const StepWeight today =
        weight_of(result.method == Method::paired ? own.replay->base_samples : own.samples, is_disturbed(own));
    return is_disturbed(own) && stored && stored->seconds * (1 + unseen_error) < today.seconds ? stored : today;
  }

  void add_removed_parts(const StepCases& step, std::vector<StepPart>& parts) const {
    const auto old_step = std::ranges::find(base_steps_, step.configuration(), &StepCases::configuration);
    if (!knows_all_calls_ || old_step == base_steps_.end()) return;
    for (const CaseResult* old : old_step->cases) {
      const bool stays = std::ranges::any_of(step.cases, [&](const CaseResult* own) {
        return own->status != CaseStatus::empty && compared_.contains(own->name) &&
               compared_.at(own->name)->base_name == old->name;
      });
      if (stays || old->status == CaseStatus::empty) continue;
      StepPart& part = parts.emplace_back(
          StepPart{.call = call_in_step(*old), .base_calls = calls_in_step(*old), .is_disturbed = is_disturbed(*old)});
      if (const CaseResult* own = no_longer_called(*old)) {
        part.weight = weight_for({old, own}, *compared_.at(own->name));
        part.is_disturbed |= is_disturbed(*own);
      } else if (has_usable_times(*old) && judge_.mismatches({old, step.cases[0]}).empty()) {
        part.weight = weight_of(old->samples, part.is_disturbed);
        part.weight->is_stored = true;
      }
    }
  }

  /// The candidate's case, if that is described as outside the step and has a time of the base's code.
  const CaseResult* no_longer_called(const CaseResult& old) const {
    const auto own = std::ranges::find_if(candidate_.cases, [&](const CaseResult& result) {
      if (case_metric(result, fact::calls_per_step) != 0.0 || !compared_.contains(result.name)) return false;
      const CaseComparison& compared = *compared_.at(result.name);
      return compared.base_name == old.name &&
             (compared.method == Method::identical || compared.method == Method::paired);
    });
    return own == candidate_.cases.end() ? nullptr : &*own;
  }

  /// A new call may take the place of one that has gone, so either all of them count, or none.
  void settle_one_sided(std::vector<StepPart>& parts) const {
    const auto is_unsure = [](const StepPart& part) {
      return part.is_one_sided() && (!part.weight || part.is_disturbed);
    };
    if (knows_all_calls_ && std::ranges::none_of(parts, is_unsure)) return;
    for (StepPart& part : parts) {
      if (!part.is_one_sided()) continue;
      part.kind = StepPart::Kind::uncompared;
      if (part.candidate_calls == 0) part.weight = StepWeight();
    }
  }

  const Run& base_;
  const Run& candidate_;
  const CaseJudge& judge_;
  std::vector<StepCases> base_steps_;
  std::map<std::string, const CaseComparison*> compared_;
  /// A call that only one side has was added or removed, and not just left out of a selection.
  bool knows_all_calls_ = false;
};

}  // namespace

DecisionRule rule_for_steps(DecisionRule rule, std::size_t steps) {
  rule.family_size = std::max(rule.family_size, 5 * static_cast<int>(steps));
  return rule;
}

std::vector<StepChange> compare_steps(const Run& base, const Run& candidate, const Comparison& comparison,
                                      const CaseJudge& judge) {
  const std::vector<StepCases> steps = step_cases(candidate.cases);
  if (steps.empty()) return {};
  const DecisionRule rule = rule_for_steps(comparison.rule, steps.size() + candidate.steps_in_order.size());
  const StepJudge step_judge(base, candidate, comparison, judge);
  std::vector<StepChange> changes;
  for (const StepCases& step : steps) {
    if (const auto change = step_judge.weigh(step, rule)) changes.push_back(*change);
    const std::string name = case_name(step.config);
    const CasePair in_order{find_step_in_order(base, name), find_step_in_order(candidate, name)};
    if (in_order.candidate == nullptr || !has_usable_times(*in_order.candidate) || in_order.base == nullptr) continue;
    CaseComparison result = judge.compare(in_order, rule);
    if (!result.base_seconds) continue;
    if (const StepPart::Kind kind = kind_in_step(result);
        kind == StepPart::Kind::doubtful || kind == StepPart::Kind::uncompared)
      result.change.reset();
    changes.push_back({step.configuration(), static_cast<int>(step.cases.size()), true, true, result});
  }
  return changes;
}

}  // namespace stencilbench::inline compare
