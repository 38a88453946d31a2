#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "report/comparison_report.hpp"
#include "report/comparison_wording.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

/// A user's text on one line, unable to start markup, HTML, a link or a table cell.
std::string markdown_prose(std::string_view text) {
  constexpr std::size_t longest = 500;
  std::string escaped;
  for (const char letter : printable(text.substr(0, longest))) {
    switch (letter) {
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '&': escaped += "&amp;"; break;
      // GitHub notifies "@name" even when it is escaped, but not across a zero-width space.
      case '@': escaped += "@&#8203;"; break;
      default:
        if (std::string_view("\\`*_[]|~$#").find(letter) != std::string_view::npos) escaped += '\\';
        escaped += letter;
    }
  }
  return text.size() > longest ? escaped + " ..." : escaped;
}

/// A code span, where the name holds nothing that could end the span or its table cell, or be taken for HTML.
std::string markdown_name(const std::string& name) {
  const bool is_plain = !name.empty() && name.size() <= 500 && name.find_first_of("`|<>\\") == std::string::npos;
  return is_plain ? fmt::format("`{}`", printable(name)) : markdown_prose(name);
}

/// The fence is longer than any run of backticks in the diff.
std::string fenced_diff(std::string_view diff) {
  std::size_t longest_run = 2;
  std::size_t run = 0;
  for (const char letter : diff) {
    run = letter == '`' ? run + 1 : 0;
    longest_run = std::max(longest_run, run);
  }
  return fmt::format("{0}diff\n{1}{2}{0}\n", std::string(longest_run + 1, '`'), printable(diff, true),
                     diff.ends_with('\n') ? "" : "\n");
}

std::string fold_opening(std::string_view title) { return fmt::format("\n<details><summary>{}</summary>\n\n", title); }
constexpr std::string_view fold_closing = "\n</details>\n";

constexpr std::string_view case_table_head =
    "| verdict | case | change | 95% interval | base | candidate | method | note |\n"
    "|---|---|--:|---|--:|--:|---|---|\n";

std::string markdown_row(const CaseComparison& result) {
  const CaseCells cells = case_cells(result);
  const bool alarming =
      result.verdict == Verdict::failed || result.verdict == Verdict::missing || result.verdict == Verdict::regressed;
  return fmt::format("| {0}{1}{0} | {2} | {3} | {4} | {5} | {6} | {7} | {8} |\n", alarming ? "**" : "", cells.verdict,
                     markdown_name(result.name), cells.change, cells.interval, cells.base, cells.candidate,
                     cells.method, markdown_prose(cells.note));
}

/// Hands out a number of bytes to the parts of a report, most important first, and counts what it refuses.
class SpaceBudget {
 public:
  explicit SpaceBudget(std::size_t bytes) : left_(bytes) {}

  /// `text`, or "" if it does not fit.
  std::string explanation(const std::string& text) { return take(text.size(), cut_explanations_) ? text : ""; }

  /// As many leading rows as fit, framed; "" if none does.
  std::string table(const std::string& opening, const std::vector<std::string>& rows, std::string_view closing) {
    const std::size_t frame = opening.size() + case_table_head.size() + closing.size();
    std::string body;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!take(rows[i].size() + (i == 0 ? frame : 0), cut_rows_)) {
        cut_rows_ += static_cast<std::int64_t>(rows.size() - i - 1);
        break;
      }
      body += rows[i];
    }
    return body.empty() ? "" : fmt::format("{}{}{}{}", opening, case_table_head, body, closing);
  }

  std::string notice() const {
    if (cut_rows_ + cut_explanations_ == 0) return "";
    return fmt::format("\nCut for length: {} and {}. The text and JSON formats have everything.\n",
                       counted(cut_rows_, "row"), counted(cut_explanations_, "explanation"));
  }

 private:
  bool take(std::size_t bytes, std::int64_t& refusals) {
    if (bytes > left_) {
      ++refusals;
      return false;
    }
    left_ -= bytes;
    return true;
  }

  std::size_t left_;
  std::int64_t cut_rows_ = 0;
  std::int64_t cut_explanations_ = 0;
};

std::string markdown_lead(const Comparison& comparison) {
  std::string text = fmt::format("## {}\n", verdict_headline(comparison));
  for (const std::string& warning : comparison.warnings) {
    text += fmt::format("\n> **Warning:** {}\n", markdown_prose(warning));
  }
  return text + fmt::format("\n{}\n\nBase: {}. Candidate: {}.\n", comparison_footing(comparison),
                            markdown_prose(run_label(comparison.base)),
                            markdown_prose(run_label(comparison.candidate)));
}

/// Every list of changes gets its space before any diff does.
std::string markdown_explanations(const Comparison& comparison, SpaceBudget& budget) {
  std::vector<std::pair<const CaseComparison*, std::string>> explained;
  for (const CaseComparison& result : comparison.cases) {
    if (!needs_explaining(result)) continue;
    std::string changes = fmt::format("\n### What changed in {}\n\n", markdown_name(result.name));
    for (const std::string& change : result.bundle_changes) changes += fmt::format("- {}\n", markdown_prose(change));
    explained.emplace_back(&result, budget.explanation(changes));
  }
  std::string text;
  for (const auto& [result, changes] : explained) {
    text += changes;
    if (changes.empty() || result->source_diff.empty()) continue;
    text += budget.explanation(
        fmt::format("{}{}{}", fold_opening("Source diff"), fenced_diff(result->source_diff), fold_closing));
  }
  return text;
}

}  // namespace

std::string comparison_markdown(const Comparison& comparison, std::size_t max_bytes) {
  std::vector<std::string> notable;
  std::vector<std::string> unchanged;
  std::vector<std::string> references;
  for (const CaseComparison& result : comparison.cases) {
    auto& rows = is_context(result) ? references : result.verdict == Verdict::unchanged ? unchanged : notable;
    rows.push_back(markdown_row(result));
  }

  constexpr std::size_t room_for_notice = 150;
  std::string text = markdown_lead(comparison);
  SpaceBudget budget(max_bytes - std::min(max_bytes, text.size() + room_for_notice));
  text += budget.table("\n", notable, "");
  text += markdown_explanations(comparison, budget);
  text += budget.table(fold_opening(counted(std::ssize(unchanged), "unchanged case")), unchanged, fold_closing);
  text += budget.table(fold_opening(counted(std::ssize(references), "reference")), references, fold_closing);
  return text + budget.notice();
}

}  // namespace stencilbench
