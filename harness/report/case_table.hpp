#pragma once

#include <functional>
#include <string>
#include <vector>

#include "report/text_table.hpp"
#include "results/records.hpp"

namespace stencilbench {

/// A row for each case that has cells, or "" if none has. ICON's names are too long for a column, so each call is a
/// heading between the rows.
std::string case_table(const Run& run, std::vector<TextTable::Column> columns,
                       const std::function<std::vector<std::string>(const CaseResult&)>& cells_of);

}  // namespace stencilbench
