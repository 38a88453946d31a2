#include "report/comparison/comparison_wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "compare/stencil_diff.hpp"
#include "report/case_wording.hpp"
#include "report/ratios.hpp"
#include "results/shard.hpp"
#include "results/time_step.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

std::ptrdiff_t count_failed_in_base(const Comparison& comparison) {
  return std::ranges::count_if(comparison.cases, [](const CaseComparison& result) {
    return result.failed_in_base && result.verdict != Verdict::failed && !result.is_reference;
  });
}

bool has_open_step(const Comparison& comparison) {
  return !setting_of(comparison.candidate, run_setting::step).empty() &&
         has_step_with(comparison, Verdict::inconclusive);
}

std::string_view outcome_of(const Comparison& comparison) {
  if (count_verdict(comparison, Verdict::failed) > 0) return "Failed";
  if (nothing_compared(comparison)) return "Nothing to compare";
  if (count_verdict(comparison, Verdict::missing) > 0) return "Incomplete";
  if (!setting_of(comparison.candidate, run_setting::missing_shards).empty()) return "Incomplete";
  if (count_verdict(comparison, Verdict::regressed) > 0 || has_step_with(comparison, Verdict::regressed))
    return "Regression";
  if (count_verdict(comparison, Verdict::inconclusive) == 0)
    return count_failed_in_base(comparison) == 0 && !has_open_step(comparison) ? "No regression"
                                                                               : "No regression shown";
  return comparison.strict ? "Inconclusive" : "No regression shown";
}

std::string interval_text(const Interval& interval) {
  // One that lies to one side of no change says something, however wide it is.
  if (says_nothing(interval) && interval.low < 1 && interval.high > 1) return too_few_processes;
  return fmt::format("[{}, {}]", format_change(interval.low), format_change(interval.high));
}

std::string time_text(const std::optional<double>& seconds) { return seconds ? format_seconds(*seconds) : ""; }

/// Such as "+1.20 ms [+900 us, +1.51 ms]".
std::string time_difference_text(const CaseComparison& result) {
  const auto text = [&](double ratio) {
    return ratio == 1 ? "0" : (ratio > 1 ? "+" : "-") + format_seconds(std::abs(ratio - 1) * *result.base_seconds);
  };
  const Interval& interval = *result.change->interval;
  if (interval.low == interval.high) return "no change";
  return fmt::format("{} [{}, {}]", text(result.change->ratio), text(interval.low), text(interval.high));
}

/// A failure's message may hold a compiler's whole output.
std::string short_note(std::string_view note) {
  constexpr std::size_t longest = 300;
  note = trim(note);
  return abridged(note, std::min(note.find('\n'), longest));
}

}  // namespace

std::string format_change(double ratio) { return fmt::format("{:+.{}f}%", (ratio - 1) * 100, ratio >= 10 ? 0 : 1); }

std::string verdict_headline(const Comparison& comparison) {
  std::vector<std::string> counts;
  for (const Verdict verdict : {Verdict::failed, Verdict::missing, Verdict::regressed, Verdict::inconclusive,
                                Verdict::improved, Verdict::added, Verdict::removed, Verdict::unchanged}) {
    const int count = count_verdict(comparison, verdict);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  if (const std::ptrdiff_t unjudged = count_failed_in_base(comparison); unjudged > 0)
    counts.back() += fmt::format("; {} of these failed in the base", unjudged);
  if (has_step_with(comparison, Verdict::regressed)) {
    counts.emplace_back("and the time step regressed");
  } else if (has_open_step(comparison)) {
    counts.emplace_back("and the time step is inconclusive");
  }
  return fmt::format("{}{}{}", outcome_of(comparison), counts.empty() ? "" : ": ", join(counts, ", "));
}

std::string comparison_footing(const Comparison& comparison) {
  std::string text;
  if (comparison.geometric_mean) {
    const auto same = std::ranges::count_if(comparison.cases, [](const CaseComparison& result) {
      return result.method == Method::identical && !result.is_reference;
    });
    text += fmt::format("Geometric mean of {}: {}{}. ",
                        counted_cases(comparison.cases_in_mean, comparison.disturbed_in_mean),
                        format_change(*comparison.geometric_mean),
                        same > 0 ? fmt::format(", leaving out {} with the same code", same) : "");
  }
  text += fmt::format("Threshold {:g}%; false-alarm risk {:g}% over the suite.", comparison.rule.threshold * 100,
                      comparison.rule.alpha * 100);
  if (comparison.not_selected > 0)
    text += fmt::format(" Not selected: {}.", counted(comparison.not_selected, "base case"));
  return text;
}

std::vector<std::string> step_sentences(const Comparison& comparison) {
  const std::string selection = setting_of(comparison.candidate, run_setting::step);
  return mapped(comparison.steps, [&](const StepChange& step) {
    const std::string note = step.result.note.empty() ? "" : "; " + step.result.note;
    if (!step.is_whole) {
      return fmt::format("{} of a time step ({}): {} in each step{}. {}", counted(step.cases, "case"),
                         step.configuration, time_difference_text(step.result), note,
                         selection.empty() ? "With --step, the whole step gets a verdict."
                                           : "That leaves the step without a verdict.");
    }
    const CaseCells cells = case_cells(step.result);
    const char* what = step.is_in_order             ? "A time step in its order"
                       : selection == selected_step ? "The selected calls of a time step"
                                                    : "A time step";
    return fmt::format("{} ({}): {}, from {} to {}{}.", what, step.configuration,
                       join_stated({cells.verdict, cells.change, cells.interval}, " "), cells.base, cells.candidate,
                       note);
  });
}

std::string run_label(const RunInfo& info) {
  std::vector<std::string> parts = {fmt::format("run {}", info.id)};
  if (!info.origin.empty() && info.origin != "stencilbench") parts.push_back("imported from " + info.origin);
  if (!info.commit.empty())
    parts.push_back("commit " + info.commit.substr(0, 10) + (info.dirty ? " with changes" : ""));
  if (!info.started_at.empty()) parts.push_back(info.started_at);
  return join(parts, ", ");
}

bool is_context(const CaseComparison& result) {
  return result.is_reference && result.verdict != Verdict::failed && result.verdict != Verdict::missing;
}

bool needs_explaining(const CaseComparison& result) {
  return result.verdict != Verdict::unchanged && !is_context(result) &&
         (!result.stencil_diff.empty() || !result.bundle_changes.empty() || !result.source_diff.empty());
}

std::string first_cause(const CaseComparison& result) {
  constexpr std::size_t longest = 120;
  const std::string edit = first_edit_in(written_diff(result));
  return edit.empty() && !result.bundle_changes.empty() ? abridged(result.bundle_changes.front(), longest) : edit;
}

bool repeats_source_diff(const CaseComparison& result) {
  return !result.source_diff.empty() && result.stencil_diff.ends_with(result.source_diff);
}

std::string written_diff(const CaseComparison& result) {
  return result.is_foreign && repeats_source_diff(result) ? "" : result.stencil_diff;
}

std::string generated_diff(const CaseComparison& result) {
  return !result.is_foreign && repeats_source_diff(result) ? "" : result.source_diff;
}

const CaseComparison& first_with_same_edit(const Comparison& comparison, const CaseComparison& result) {
  if (written_diff(result).empty()) return result;
  for (const CaseComparison& earlier : comparison.cases) {
    if (earlier.stencil_diff == result.stencil_diff && needs_explaining(earlier)) return earlier;
  }
  return result;
}

CaseCells case_cells(const CaseComparison& result) {
  CaseCells cells{.verdict = std::string(is_context(result) ? "context" : name_of(result.verdict)),
                  .base = time_text(result.base_seconds),
                  .candidate = time_text(result.candidate_seconds),
                  .method = std::string(result.method == Method::none ? "" : name_of(result.method)),
                  .note = short_note(result.note)};
  if (result.change && result.method != Method::identical) {
    cells.change = format_change(result.change->ratio);
    if (result.change->interval) cells.interval = interval_text(*result.change->interval);
  }
  if (const auto& stored = result.stored_change) {
    const std::string interval = stored->interval ? " " + interval_text(*stored->interval) : "";
    cells.note = join_stated({cells.note, "against stored times " + format_change(stored->ratio) + interval}, "; ");
  }
  return cells;
}

}  // namespace stencilbench::inline report
