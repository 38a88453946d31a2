#include "report/case_table.hpp"

#include "report/case_wording.hpp"
#include "support/text.hpp"

namespace stencilbench {

std::string case_table(const Run& run, std::vector<TextTable::Column> columns,
                       const std::function<std::vector<std::string>(const CaseResult&)>& cells_of) {
  columns.insert(columns.begin(), {"case"});
  TextTable table(columns);
  std::vector<std::string> calls;
  for (const CaseResult& result : run.cases) {
    std::vector<std::string> cells = cells_of(result);
    if (cells.empty()) continue;
    cells.insert(cells.begin(), implementation_label(*result.config));
    table.add_row(std::move(cells));
    calls.push_back(printable(call_label(*result.config)));
  }
  if (calls.empty()) return "";
  const std::vector<std::string> lines = split(table.render("  "), '\n');
  std::string text = lines[0] + "\n";
  for (std::size_t i = 0; i < calls.size(); ++i)
    text += (i > 0 && calls[i] == calls[i - 1] ? "" : calls[i] + "\n") + lines[i + 1] + "\n";
  return text;
}

}  // namespace stencilbench
