// Speedups over another implementation of the same run, or over the times of another run.

#include <fmt/core.h>

#include <algorithm>

#include "report/case_wording.hpp"
#include "report/comparison/comparison_wording.hpp"
#include "report/counterparts.hpp"
#include "report/plots/outside_times.hpp"
#include "report/plots/sections.hpp"
#include "report/run/run_warnings.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

constexpr const char* no_reference = "no reference time";

/// Adds the figure with a mean for each series, or else `obstacle` as the reason why there is none.
void finish_speedup(Figure figure, const std::string& obstacle, FigureSet& set) {
  if (!obstacle.empty()) return set.left_out.push_back(figure.name + ": " + obstacle);
  figure.unit = "x";
  figure.marks = {{1, 1, "1x"}};
  for (const FigureSeries& series : figure.series) {
    std::vector<double> ratios;
    for (const FigurePoint& point : series.points) {
      if (point.figure) ratios.push_back(point.figure->value);
    }
    if (ratios.empty()) continue;
    const double mean = geometric_mean(ratios);
    const std::string whose = figure.series.size() > 1 ? series.name + ", " : "";
    figure.marks.push_back(
        {mean, mean, fmt::format("{}geometric mean of {}: {}", whose, ratios.size(), ratio_text(mean)), true});
    if (figure.series.size() > 1) figure.marks.back().colour = series.colour;
  }
  set.figures.push_back(std::move(figure));
}

void name_sides(Figure& figure, const std::vector<Side>& sides, const std::string& over,
                const std::string& short_over) {
  figure.title = "Speedup over " + over + (sides.size() == 1 ? ", " + sides.front().name : "");
  figure.value_label = fmt::format("{} time / {} time (higher is better)", short_over,
                                   sides.size() == 1 ? sides.front().name : "each implementation's");
}

/// Of cases that took turns in the same rounds.
void add_paired_figure(const Section& section, std::vector<Side> sides, const Side& over, FigureSet& set) {
  std::erase_if(sides, [&](const Side& side) { return side.name == over.name; });
  if (sides.empty()) return;
  const bool over_reference = over.name == "reference";
  Figure figure = start_figure(section, over_reference ? "speedup" : "speedup-over-" + over.name, "");
  for (const Side& side : sides) {
    for (const CaseResult* result : side.cases) {
      const auto found = std::ranges::find_if(
          over.cases, [&](const CaseResult* other) { return is_same_call(*other->config, *result->config); });
      const CaseResult* base = found == over.cases.end() ? nullptr : *found;
      if (over_reference) base = find_case(section.run, result->reference_name);
      add_bar(figure, row_label(*result), side.name, *result,
              base == nullptr ? std::nullopt : paired_speedup(*base, *result), "no " + over.name + " time");
    }
  }
  const std::string& directives = section.conditions.directives;
  name_sides(figure, sides, over_reference ? "the " + directives + " references" : over.name, over.name);
  figure.notes = {interval_note};
  if (over_reference && directives == "OpenACC") {
    figure.notes.emplace_back(
        trim(fmt::format("Against {}. {}", references_of(section), empty_nest_sentence(section.run))));
  }
  const std::string obstacle = figure.has_values() ? "" : "no stencil has both a time and a " + over.name + " time";
  finish_speedup(std::move(figure), obstacle, set);
}

/// The file that an import was read from, or "run 3".
std::string run_name(const RunInfo& info) {
  const std::string file = imported_file(info);
  return file.empty() ? fmt::format("run {}", info.id) : file;
}

/// The run, and the file and the kind of timer if it was imported.
std::string provenance(const RunInfo& info, const CaseResult& any_case) {
  const std::string source = join_stated({imported_file(info), case_detail(any_case, fact::method("timers"))}, "; ");
  return run_label(info) + (source.empty() ? "" : " (" + source + ")");
}

/// Adds the bars of `sides` over the other run's times. Returns why there is no figure, or "".
std::string fill_from_outside(const std::vector<Side>& sides, const FigureSources& sources, const OutsideTimes& times,
                              Figure& figure) {
  const RunInfo& info = sources.reference.run->info;
  if (!times.conditions()) return fmt::format("run {} has no reference time", info.id);
  const Conditions& theirs = *times.conditions();
  if (const std::string mismatch = mismatch_between(figure.conditions, theirs); !mismatch.empty()) {
    if (!sources.reference.allow_mismatch) {
      return fmt::format(
          "no ratio is drawn against run {}: {}. State them with `import --replace`, or insist with --allow-mismatch",
          info.id, mismatch);
    }
    figure.warning = trim("NOT LIKE FOR LIKE: " + mismatch + ". " + figure.warning);
  }
  bool single_times = false;
  bool ambiguous = false;
  const CaseResult* any = nullptr;
  for (const Side& side : sides) {
    for (const CaseResult* result : side.cases) {
      const CaseResult* reference = times.counterpart(*result);
      const bool unclear = reference == nullptr && times.is_ambiguous(*result);
      add_bar(figure, matching_name(*result), side.name, *result,
              reference == nullptr ? std::nullopt : unpaired_speedup(*reference, *result),
              unclear ? "no reference time *" : no_reference);
      single_times |= reference != nullptr && reference->samples.size() == 1;
      ambiguous |= unclear;
      if (reference != nullptr) any = reference;
    }
  }
  if (!figure.has_values()) {
    return fmt::format(
        "no time of run {} is named as one of run {}, such as '{}'; see `import --map NAME=STENCIL.VARIANT`", info.id,
        sources.run.info.id, printable(figure.ticks.at(0).label));
  }
  const std::string kind = any->config && !any->is(ImplementationKind::reference) ? side_name(*any) : theirs.directives;
  name_sides(figure, sides, fmt::format("the {}times of run {}", kind.empty() ? "" : kind + " ", info.id), "reference");
  figure.origin.push_back(fmt::format("Reference: measured {}in {}. {}", kind.empty() ? "" : "under " + kind + " ",
                                      provenance(info, *any), conditions_text(theirs)));
  figure.notes = {"The sides were timed apart, so nothing here covers drift between them."};
  if (figure.has_intervals()) figure.notes.emplace_back("Whiskers and brackets: 95% intervals.");
  if (kind == "OpenACC") figure.notes.push_back("Against " + reference_directives(info, *any) + ".");
  if (single_times && figure.has_intervals())
    figure.notes.emplace_back("Where the reference is a single time, the interval is the other side's alone.");
  if (ambiguous)
    figure.notes.emplace_back(
        "* A timer has the stencil's name, but which variant it timed was not stated: see import --map.");
  return "";
}

/// Two imports are set against each other unless they contradict, so the figure says what nobody has vouched for.
std::string unstated_warning(const Conditions& own, const Conditions& other) {
  std::vector<std::string> unstated;
  if (own.grid.empty() || other.grid.empty()) unstated.emplace_back("grid");
  if (own.levels == 0 || other.levels == 0) unstated.emplace_back("levels");
  if (own.device.empty() || other.device.empty()) unstated.emplace_back("device");
  return unstated.empty() ? ""
                          : "Not checked, since one or both imports do not state them: " + join(unstated, ", ") + ".";
}

void add_import_figure(const FigureSources& sources, const Conditions& conditions, CaseList cases, FigureSet& set) {
  const RunInfo& info = sources.run.info;
  const std::string tag = conditions_tag(conditions);
  Figure figure{.name = tag.empty() ? "speedup" : "speedup-" + tag,
                .conditions = conditions,
                .origin = {"Measured in " + provenance(info, *cases.front()) + "."}};
  OutsideTimes times(*sources.reference.run, sources.over, conditions);
  times.note_own_cases(info, cases);
  // A model's log has hundreds of timers that are no stencils.
  constexpr std::int64_t most_empty_rows = 20;
  const auto is_unmatched = [&](const CaseResult* result) { return times.counterpart(*result) == nullptr; };
  const auto unmatched = std::ranges::count_if(cases, is_unmatched);
  const bool drops_rows = unmatched > most_empty_rows && unmatched < std::ssize(cases);
  if (drops_rows) std::erase_if(cases, is_unmatched);
  const std::string obstacle = fill_from_outside({{run_name(info), cases}}, sources, times, figure);
  if (obstacle.empty()) {
    const Conditions& theirs = *times.conditions();
    const std::string over = run_name(sources.reference.run->info);
    figure.title = fmt::format("Speedup of {} over {}{}", run_name(info), over,
                               theirs.directives.empty() ? "" : " (" + theirs.directives + ")");
    figure.value_label = fmt::format("time in {} / time in {} (higher is better)", over, run_name(info));
    figure.warning = trim(figure.warning + " " + unstated_warning(conditions, theirs));
    figure.series.front().colour = 0;
    if (drops_rows) figure.notes.push_back("Left out: " + counted(unmatched, "timer") + " with no reference time.");
  }
  finish_speedup(std::move(figure), obstacle, set);
}

}  // namespace

void add_speedup_figures(const Section& section, const FigureSources& sources, FigureSet& set) {
  const std::vector<Side> sides = sources.of.empty() ? usual_sides(section) : sides_named(section, sources.of);
  if (section.conditions.is_modelled() || sides.empty()) return;
  if (sources.reference.run != nullptr) {
    Figure figure = start_figure(section, "speedup", "");
    figure.origin = {"Measured in " + run_label(section.run.info) + "."};
    OutsideTimes times(*sources.reference.run, sources.over, section.conditions);
    times.note_own_cases(section.run.info, section.cases);
    const std::string obstacle = fill_from_outside(sides, sources, times, figure);
    return finish_speedup(std::move(figure), obstacle, set);
  }
  std::vector<Side> bases = sides_named(section, sources.over.empty() ? foreign_word : sources.over);
  if (sources.over.empty()) bases.insert(bases.begin(), {"reference"});
  for (const Side& base : bases) add_paired_figure(section, sides, base, set);
}

void add_imported_speedup_figures(const FigureSources& sources, FigureSet& set) {
  if (sources.reference.run == nullptr) return;
  std::vector<std::pair<Conditions, CaseList>> groups;
  for (const CaseResult& result : sources.run.cases) {
    if (!is_whole_timer(result)) continue;
    const Conditions conditions = case_conditions(sources.run.info, result);
    find_or_add(groups, [](const auto& group) { return group.first; }, {conditions, {}}).second.push_back(&result);
  }
  for (const auto& [conditions, cases] : groups) add_import_figure(sources, conditions, cases, set);
}

}  // namespace stencilbench::inline report
