// The terminal's tables of a run: a row for each variant, with its implementations side by side.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "report/text_table.hpp"
#include "results/records.hpp"

namespace stencilbench::inline report {

/// The cases of a variant that differ only in their fusion mode, and their reference.
struct VariantRow {
  std::string setting;
  std::string name;
  /// Never empty. In the order of implementation_rank().
  std::vector<const CaseResult*> cases;

  /// The case that the row's single figures describe: fusion on, or else the nearest to that.
  const CaseResult& main() const;
};

/// The rows of the cases that are `wanted`, in the run's order. Each value of a swept axis has a row of its own.
std::vector<VariantRow> variant_rows(const Run& run, const std::function<bool(const CaseResult&)>& wanted);

/// One table for each setting, without its empty columns; "" for no rows. ICON's names are too long to stand before the
/// figures, so they come last.
std::string variant_tables(const std::vector<VariantRow>& rows, std::vector<TextTable::Column> columns,
                           const std::function<std::vector<std::string>(const VariantRow&)>& cells_of);

}  // namespace stencilbench::inline report
