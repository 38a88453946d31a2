#include "report/run/untimed_tables.hpp"

#include <fmt/core.h>

#include "report/run/variant_table.hpp"
#include "results/gpu_figures.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

std::vector<std::string> compiled_cells(const CaseResult& result) {
  const auto whole = [&](const char* name) { return fmt::format("{:.0f}", result.metrics.at(name)); };
  return {whole(figure::registers), whole(figure::spill_bytes), whole(figure::shared_bytes),
          fmt::format("{:.0f}%", 100 * result.metrics.at(figure::occupancy))};
}

std::vector<std::string> modelled_cells(const CaseResult& result) {
  const double bytes = result.metrics.at(figure::modelled_bytes);
  const auto compulsory = static_cast<double>(result.compulsory_bytes);
  return {fmt::format("{:.1f}%", 100 * result.metrics.at(figure::modelled_hit_rate)), format_bytes(bytes),
          compulsory > 0 ? fmt::format("{:.3f}x", bytes / compulsory) : ""};
}

/// A cell holds the figure of each of the row's cases, as in "32 / 64", and the last column says whose they are.
std::string figure_tables(const char* title, const std::vector<VariantRow>& rows,
                          const std::vector<const char*>& figures,
                          std::vector<std::string> (*cells_of)(const CaseResult&)) {
  std::vector<TextTable::Column> columns;
  columns.reserve(figures.size() + 1);
  for (const char* name : figures) columns.push_back({name, Align::right});
  columns.push_back({"fusion"});
  const std::string tables = variant_tables(rows, columns, [&](const VariantRow& row) {
    std::vector<std::string> joined(columns.size());
    for (const CaseResult* result : row.cases) {
      const CaseConfig& config = *result->config;
      std::vector<std::string> cells = cells_of(*result);
      cells.push_back(config.implementation == ImplementationKind::generated ? config.fusion_name()
                                                                             : name_of(config.implementation));
      for (std::size_t i = 0; i < cells.size(); ++i) joined[i] += (joined[i].empty() ? "" : " / ") + cells[i];
    }
    return joined;
  });
  return tables.empty() ? "" : fmt::format("\n{}\n{}", title, tables);
}

}  // namespace

std::string untimed_tables(const Run& run) {
  return figure_tables("Compiled: the vendor compiler's figures for the worst kernel. They are not timings.",
                       variant_rows(run, figure::is_compiled),
                       {"registers", "spill bytes", "shared bytes", "occupancy"}, compiled_cells) +
         figure_tables(
             "Modelled: emulated addresses through one L2 for each chiplet. Nothing here was measured on a GPU.",
             variant_rows(run, figure::is_modelled), {"L2 hit rate", "memory traffic", "over compulsory"},
             modelled_cells);
}

}  // namespace stencilbench::inline report
