#include <fmt/core.h>

#include "report/case_wording.hpp"
#include "report/run/run_report.hpp"
#include "report/run/variant_table.hpp"
#include "results/case_facts.hpp"
#include "results/gpu_figures.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

std::vector<std::string> compiled_cells(const CaseResult& result) {
  const auto whole = [&](const char* name) { return fmt::format("{:.0f}", result.metrics.at(name)); };
  return {whole(figure::registers), whole(figure::spill_bytes), whole(figure::shared_bytes),
          fmt::format("{:.0f}%", 100 * result.metrics.at(figure::occupancy))};
}

std::vector<std::string> modelled_cells(const CaseResult& result) {
  const double bytes = figure::bytes_on_model_grid(result).value_or(0);
  const std::optional<double> ratio = figure::traffic_ratio(result);
  return {fmt::format("{:.1f}%", 100 * result.metrics.at(figure::modelled_hit_rate)), format_bytes(bytes),
          ratio ? fmt::format("{:.3f}x", *ratio) : ""};
}

/// A cell holds the figure of each of the row's cases, as in "32 / 64", and the last column says whose they are.
std::string figure_tables(const char* title, const std::vector<VariantRow>& rows,
                          const std::vector<const char*>& figures,
                          std::vector<std::string> (*cells_of)(const CaseResult&)) {
  auto columns = mapped(figures, [](const char* name) { return TextTable::Column{name, Align::right}; });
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

std::string line_about_case(const CaseResult& result, const std::string& text) {
  return "  " +
         printable(fmt::format("{}, {}: {}", call_label(*result.config), implementation_label(*result.config), text)) +
         "\n";
}

std::string spilling_kernels_of(const CaseResult& result) {
  const std::string prefix = std::string(figure::spill_bytes) + "/";
  std::string lines;
  for (const auto& [key, bytes] : result.metrics) {
    if (!key.starts_with(prefix) || bytes == 0) continue;
    const std::string kernel = key.substr(prefix.size());
    const double registers = case_metric(result, fmt::format("{}/{}", figure::registers, kernel)).value_or(0);
    lines += line_about_case(result, fmt::format("{} spills {} bytes, with {} registers", kernel, bytes, registers));
  }
  return lines;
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

std::string spill_report(const Run& run) {
  std::string backed_off;
  std::string spilling;
  for (const CaseResult& result : run.cases) {
    if (!result.config) continue;
    const std::string changes = case_detail(result, fact::backed_off);
    if (!changes.empty()) backed_off += line_about_case(result, changes);
    spilling += spilling_kernels_of(result);
  }
  return (backed_off.empty() ? ""
                             : "\nChanged, as the vendor's compiler would have spilled registers:\n" + backed_off) +
         (spilling.empty() ? "" : "\nKernels that spill registers:\n" + spilling);
}

}  // namespace stencilbench::inline report
