#include <fmt/core.h>

#include <algorithm>

#include "report/comparison/comparison_wording.hpp"
#include "report/conditions.hpp"
#include "report/escaping.hpp"
#include "report/history/history_report.hpp"
#include "report/html/case_entry.hpp"
#include "report/html/markup.hpp"
#include "report/run/run_report.hpp"
#include "report/text_table.hpp"
#include "results/case_facts.hpp"
#include "results/gpu_figures.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

std::string panel_part(const char* title, const std::string& body, const char* style = "") {
  return body.empty() ? "" : fmt::format("<section class=\"{}\"><h4>{}</h4>{}</section>\n", style, title, body);
}

std::string remark(std::string_view text) { return html_element("p", text, "remark"); }

std::string speedups_text(const CaseEntry& entry) {
  std::vector<Gain> gains = entry.gains;
  if (entry.speedup) gains.insert(gains.begin(), *entry.speedup);
  const auto line = [](const Gain& gain) {
    return ratio_text(gain.speedup) + " over " + gain.over + (gain.disturbed ? " (disturbed)" : "") +
           (gain.has_drifted ? ", paired by round; the medians drifted apart from that" : "");
  };
  return join(mapped(gains, line), "\n");
}

std::string case_facts(const Run& run, const CaseEntry& entry) {
  const CaseResult& result = *entry.result;
  const Conditions conditions = case_conditions(run.info, result);
  const auto bytes = static_cast<double>(result.compulsory_bytes);
  const std::optional<double> empty_nest = case_metric(result, fact::empty_nest_seconds);
  const std::optional<double> build_seconds = case_metric(result, fact::build_seconds);
  return html_facts(
      {{"Disturbed", case_detail(result, fact::disturbance)},
       {"Assumed inputs", case_detail(result, fact::assumed)},
       {"Warning", case_detail(result, fact::warning)},
       {"Speedup", speedups_text(entry)},
       {"Error against double", errors_sentence(result)},
       {"Share of bandwidth", share_text(measured_share(run, result))},
       {"Compulsory bytes", bytes > 0 ? format_bytes(bytes) : ""},
       {"Conditions", conditions_text(conditions)},
       {"Ran under", result.is(ImplementationKind::reference) || !result.config ? conditions.directives : ""},
       {"Tuned", case_detail(result, fact::tuned_choices)},
       {"Changed to avoid spills", case_detail(result, fact::backed_off)},
       {"Stands for", case_detail(result, fact::stands_for)},
       {"Sum of", case_detail(result, fact::sum_of)},
       {"Folder", case_detail(result, fact::foreign_folder)},
       {"Layout", case_detail(result, fact::foreign_layout)},
       {"Compiler", case_detail(result, fact::foreign_compiler)},
       {"Built with", replace_all(case_detail(result, fact::build_versions), "\n", "; ")},
       {"Built in", build_seconds ? format_seconds(*build_seconds) : ""},
       {"An empty nest takes", empty_nest ? format_seconds(*empty_nest) : ""},
       {"Scalars", case_detail(result, fact::scalars)}});
}

std::string samples_part(const CaseResult& result) {
  if (!measured_seconds(result)) return "";
  constexpr std::size_t most_listed = 2000;
  std::map<int, std::string> by_process;
  for (std::size_t i = 0; i < std::min(result.samples.size(), most_listed); ++i)
    by_process[result.samples[i].process] += fmt::format(" {:.5g}", result.samples[i].seconds * 1e3);
  std::string listing;
  for (const auto& [process, times] : by_process) listing += fmt::format("process {}:{}\n", process, times);
  if (result.samples.size() > most_listed)
    listing += fmt::format("and {} more, which `stencilbench export` prints", result.samples.size() - most_listed);
  const bool has_replay = result.replay && !result.replay->base_samples.empty();
  return samples_chart(result) + (has_replay ? remark("Dots: this run. Squares: the baseline, replayed.") : "") +
         html_details(counted(std::ssize(result.samples), "sample") + ", in ms", html_element("pre", listing));
}

std::string points_listing(const SeriesHistory& history, std::int64_t run_id) {
  std::vector<std::size_t> places = named_points(history, run_id);
  std::ranges::reverse(places);
  const std::size_t others = history.series.points.size() - places.size();
  const std::string rest = fmt::format("and {} more, which `stencilbench history --points` prints", others);
  return html_details("Runs and commits", html_element("pre", points_table(history.series, places, true).render() +
                                                                  (others > 0 ? rest : "")));
}

std::string history_part(const SeriesHistory* history, std::int64_t run_id) {
  if (history == nullptr) return "";
  const std::vector<SeriesPoint>& points = history->series.points;
  const bool has_ring = std::ranges::count(points, run_id, &SeriesPoint::run_id) > 0;
  if (points.size() == 1 && has_ring) return remark("This is the case's first time on this machine.");
  const std::vector<std::string> sentences = mapped(history->changes, change_sentence);
  return history_chart(*history, run_id) + html_list(sentences) +
         remark(fmt::format("{}; {}. {}", counted(std::ssize(points), has_ring ? "run" : "other run"),
                            has_ring ? "the ring marks this one" : "this one has no time",
                            sentences.empty() ? no_change_sentence(history->series) : "")) +
         points_listing(*history, run_id);
}

std::string compiled_part(const CaseResult& result) {
  constexpr std::string_view first_metric = "registers";
  std::vector<std::vector<std::string>> rows = {{"kernel", "registers", "spilled bytes", "shared bytes", "occupancy"}};
  for (const auto& [key, registers] : result.metrics) {
    if (key != first_metric && !key.starts_with("registers/")) continue;
    const std::string suffix = key.substr(first_metric.size());
    std::vector<std::string>& row = rows.emplace_back(1, suffix.empty() ? "the whole case" : suffix.substr(1));
    for (const std::string metric : {figure::registers, figure::spill_bytes, figure::shared_bytes, figure::occupancy}) {
      const std::optional<double> value = case_metric(result, metric + suffix);
      row.push_back(!value                        ? ""
                    : metric == figure::occupancy ? fmt::format("{:.0f}%", 100 * *value)
                                                  : fmt::format("{:.0f}", *value));
    }
  }
  return rows.size() == 1 ? "" : html_table(rows) + remark("From the vendor's compiler. These are not timings.");
}

std::string modelled_part(const CaseResult& result) {
  const std::optional<double> bytes = figure::bytes_on_model_grid(result);
  const std::optional<double> hits = case_metric(result, figure::modelled_hit_rate);
  if (!bytes && !hits) return "";
  return html_facts({{"Traffic", bytes ? format_bytes(*bytes) : ""},
                     {"L2 hit rate", hits ? fmt::format("{:.1f}%", 100 * *hits) : ""}}) +
         remark("From the addresses of an emulated run, through a model of the caches. Nothing was timed.");
}

std::string decisions_part(const ReportContent& content, const CaseResult& result) {
  if (!result.is(ImplementationKind::generated)) return "";
  const auto decisions = content.decisions.find(result.bundle_digest);
  if (decisions == content.decisions.end()) return remark("None: no readable code is stored for the case.");
  std::vector<std::pair<std::string, std::string>> by_pass;
  for (const auto& [pass, text] : decisions->second) {
    if (by_pass.empty() || by_pass.back().first != pass) by_pass.emplace_back(pass, "");
    by_pass.back().second = join_stated({by_pass.back().second, text}, "\n");
  }
  return by_pass.empty() ? remark("The optimizer recorded none.") : html_facts(by_pass);
}

std::string diff_markup(const std::string& diff) {
  std::string lines;
  for (const std::string& line : split(diff.substr(0, diff.find_last_not_of('\n') + 1), '\n')) {
    const bool is_heading = line.starts_with("@@") || line.starts_with("+++ ") || line.starts_with("--- ");
    const char* tag = is_heading ? "b" : line.starts_with('+') ? "ins" : line.starts_with('-') ? "del" : "";
    lines += (*tag == 0 ? xml_text(line) : html_element(tag, line)) + "\n";
  }
  return "<pre class=\"diff\">" + lines + "</pre>";
}

std::string diff_part(const ReportContent& content, const CaseEntry& entry) {
  if (entry.compared == nullptr || entry.compared->base_name.empty()) return "";
  const CaseComparison& compared = *entry.compared;
  // The cause comes first: the edit, then what the optimizer made of it.
  const std::string generated = generated_diff(compared);
  const std::string edit = written_diff(compared);
  std::string markup = (edit.empty() ? "" : diff_markup(edit)) + html_list(compared.bundle_changes) +
                       (generated.empty() ? "" : html_details("The generated code", diff_markup(generated)));
  if (!markup.empty()) return markup;
  const bool has_code = entry.result != nullptr && content.decisions.contains(entry.result->bundle_digest) &&
                        content.comparison->base.origin == "stencilbench";
  return has_code ? remark("No difference in the source.") : "";
}

std::string verdict_facts(const CaseComparison& compared, const CaseResult* result) {
  CaseCells cells = case_cells(compared);
  // The whole message is shown already.
  if (result != nullptr && compared.note == result->message) cells.note.clear();
  if (is_context(compared)) cells.verdict = "none: a reference is only context";
  return html_facts({{"Verdict", cells.verdict + (cells.method.empty() ? "" : " (" + cells.method + ")")},
                     {"Base's time", cells.base},
                     {"Base's name", compared.base_name == compared.name ? "" : compared.base_name},
                     {"Note", cells.note}});
}

}  // namespace

std::string case_panel(const ReportContent& content, const CaseEntry& entry) {
  std::string verdict = entry.compared != nullptr ? verdict_facts(*entry.compared, entry.result) : "";
  if (entry.result == nullptr) return verdict;
  const CaseResult& result = *entry.result;
  constexpr std::size_t longest_message = 20'000;
  const std::string message = abridged(result.message, longest_message);
  return "<div class=\"parts\"><section class=\"wide\">" +
         (message.empty() ? "" : html_element("pre", message, "message")) + verdict + "</section>" +
         panel_part("What changed", diff_part(content, entry), "wide") +
         panel_part("Figures", case_facts(content.run, entry), "wide") + panel_part("Samples", samples_part(result)) +
         panel_part("History", history_part(entry.history, content.run.info.id)) +
         panel_part("Compiled", compiled_part(result)) + panel_part("Modelled", modelled_part(result)) +
         panel_part("Optimizer decisions", decisions_part(content, result), "wide") + "</div>";
}

}  // namespace stencilbench::inline report
