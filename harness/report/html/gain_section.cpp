// Where there is most to gain: the cases of each implementation, ranked by the time that they could save.

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compare/stored.hpp"
#include "report/case_wording.hpp"
#include "report/escaping.hpp"
#include "report/html/case_entry.hpp"
#include "report/html/markup.hpp"
#include "report/plots/sections.hpp"
#include "report/ratios.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

/// In seconds.
struct Saving {
  const CaseResult* result = nullptr;
  double time = 0;
  std::optional<double> over_limit;
  double behind = 0;
  /// The fastest implementation of the call, if this one is clearly slower.
  const CaseResult* rival = nullptr;

  double most() const { return std::max(over_limit.value_or(0), behind); }
};

Saving saving_of(const Section& section, const CaseResult& result) {
  Saving saving{&result, typical_seconds(result.samples)};
  if (const auto share = share_above_limit(section.run, result)) saving.over_limit = saving.time * *share;
  for (const CaseResult* other : section.cases) {
    if (!is_same_call(*other->config, *result.config)) continue;
    const std::optional<Measured> speedup = paired_speedup(result, *other);
    if (!speedup || (speedup->interval && speedup->interval->low <= 1)) continue;
    const double behind = saving.time * (1 - 1 / speedup->value);
    if (behind <= saving.behind) continue;
    saving.behind = behind;
    saving.rival = other;
  }
  return saving;
}

/// The largest first.
std::vector<Saving> savings_of(const Section& section, const Side& side) {
  std::vector<Saving> savings;
  for (const CaseResult* result : side.cases) {
    if (has_usable_times(*result)) savings.push_back(saving_of(section, *result));
  }
  std::erase_if(savings, [](const Saving& saving) { return saving.most() <= 0; });
  std::ranges::stable_sort(savings, std::greater(), &Saving::most);
  return savings;
}

std::string saving_cell(double seconds, const std::string& detail) {
  return fmt::format("<td>{} {}</td>", format_seconds(seconds), html_element("small", detail));
}

std::string saving_row(const Saving& saving) {
  const CaseResult& result = *saving.result;
  const bool disturbed = is_disturbed(result) || (saving.rival != nullptr && is_disturbed(*saving.rival));
  const std::string doubt =
      join_stated({disturbed ? "disturbed" : "", result.details.contains(fact::assumed) ? "assumed inputs" : ""}, ", ");
  const double over_limit = saving.over_limit.value_or(0);
  return fmt::format(
      "<tr><th scope=\"row\">{}{}</th>{}{}{}</tr>\n", case_link(result.name, row_label(result)),
      doubt.empty() ? "" : " " + html_element("span", doubt, "doubt"), saving_cell(saving.time, ""),
      over_limit > 0 ? saving_cell(over_limit, fmt::format("{:.0f}% of its time", 100 * over_limit / saving.time))
                     : "<td></td>",
      saving.rival != nullptr ? saving_cell(saving.behind, implementation_label(*saving.rival->config)) : "<td></td>");
}

std::string savings_table(const std::vector<Saving>& savings) {
  constexpr std::size_t most_ranked = 8;
  std::string rows;
  for (std::size_t i = 0; i < std::min(savings.size(), most_ranked); ++i) rows += saving_row(savings[i]);
  return fmt::format(
      "<table><tr><th>Case</th><th>Time</th><th>Over the memory limit</th><th>Behind the "
      "fastest</th></tr>\n{}</table>{}",
      rows,
      savings.size() > most_ranked
          ? html_element("p", fmt::format("and {} with less", savings.size() - most_ranked), "remark")
          : "");
}

}  // namespace

std::string gain_section(const Run& run) {
  std::string tables;
  for (const Section& section : sections_of(run)) {
    for (const Side& side : usual_sides(section)) {
      const std::vector<Saving> savings = savings_of(section, side);
      if (savings.empty()) continue;
      tables += fmt::format("<details{}><summary>One call with {}, on {}</summary>{}</details>\n",
                            tables.empty() ? " open" : "", xml_text(side.name),
                            xml_text(setting_label(*side.cases.front()->config)), savings_table(savings));
    }
  }
  if (tables.empty()) return "";
  return "<div id=\"gains\"><h3>Most to gain</h3>" + tables +
         html_element("p",
                      "The memory limit is the time that the compulsory bytes take at the probe's bandwidth. "
                      "A call with much arithmetic cannot reach it.",
                      "remark") +
         "</div>\n";
}

}  // namespace stencilbench::inline report
