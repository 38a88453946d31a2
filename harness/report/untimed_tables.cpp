#include "report/untimed_tables.hpp"

#include <fmt/core.h>

#include "report/case_table.hpp"
#include "results/gpu_figures.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

std::vector<std::string> compiled_cells(const CaseResult& result) {
  if (!figure::is_compiled(result)) return {};
  const auto whole = [&](const char* name) { return fmt::format("{:.0f}", result.metrics.at(name)); };
  return {whole(figure::registers), whole(figure::spill_bytes), whole(figure::shared_bytes),
          fmt::format("{:.0f}%", 100 * result.metrics.at(figure::occupancy))};
}

std::vector<std::string> modelled_cells(const CaseResult& result) {
  if (!figure::is_modelled(result)) return {};
  const double bytes = result.metrics.at(figure::modelled_bytes);
  const auto compulsory = static_cast<double>(result.compulsory_bytes);
  return {fmt::format("{:.1f}%", 100 * result.metrics.at(figure::modelled_hit_rate)), format_bytes(bytes),
          format_bytes(compulsory), compulsory > 0 ? fmt::format("{:.3f}x", bytes / compulsory) : ""};
}

std::string titled(const char* title, const std::string& table) {
  return table.empty() ? "" : fmt::format("\n{}\n{}", title, table);
}

}  // namespace

std::string untimed_tables(const Run& run) {
  constexpr Align right = Align::right;
  return titled("Compiled: the vendor compiler's figures for the worst kernel. They are not timings.",
                case_table(
                    run, {{"registers", right}, {"spill bytes", right}, {"shared bytes", right}, {"occupancy", right}},
                    compiled_cells)) +
         titled("Modelled: emulated addresses through one L2 for each chiplet. Nothing here was measured on a GPU.",
                case_table(run,
                           {{"L2 hit rate", right}, {"memory traffic", right}, {"compulsory", right}, {"ratio", right}},
                           modelled_cells));
}

}  // namespace stencilbench
