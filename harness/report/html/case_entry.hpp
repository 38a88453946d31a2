#pragma once

#include <string>
#include <vector>

#include "report/counterparts.hpp"
#include "report/html/html_report.hpp"
#include "report/ratios.hpp"

namespace stencilbench::inline report {

/// All that the report knows of one case.
struct CaseEntry {
  /// For links, which hold from one run's page to the next.
  std::string id;
  std::string name;
  /// Null for a case that only the baseline has.
  const CaseResult* result = nullptr;
  const CaseComparison* compared = nullptr;
  const SeriesHistory* history = nullptr;
  /// Over its reference, or without one over the same case with fusion off.
  std::optional<Measured> speedup;
  /// Consistent with the speedup.
  std::optional<double> seconds;
  std::vector<Gain> gains;
  /// Empty if it is not known.
  std::string grid;

  /// The verdict; without one, the status.
  std::string outcome() const;
};

/// In the run's order, and then the baseline's cases that it lacks.
std::vector<CaseEntry> case_entries(const ReportContent& content);

/// "measured", "disturbed", "assumed inputs", "compiled", "modelled", or "" for a case without figures.
std::string evidence_of(const CaseResult& result);

// The parts of the page, each in the file of its name.

std::string summary_section(const ReportContent& content, const std::vector<CaseEntry>& entries);
std::string table_section(const ReportContent& content, const std::vector<CaseEntry>& entries);
std::string case_panel(const ReportContent& content, const CaseEntry& entry);

}  // namespace stencilbench::inline report
