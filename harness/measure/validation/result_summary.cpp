#include "measure/validation/result_summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace stencilbench::inline measure {
namespace {

constexpr std::int64_t most_summed_runs = 256;
/// Leaves room to add 1e18 values.
constexpr double largest_summed = 1e290;
/// Of the largest value, for each value added: values that are not written may be far larger than the tolerance is for.
constexpr double rounding_in_sums = 1e-13;

struct RunTotal {
  std::int64_t first_element = 0;
  std::int64_t end_element = 0;
  double sum = 0;
  double largest = 0;
  std::int64_t unsummed = 0;
};

void add_column(const Field& field, std::int64_t element, int slot, RunTotal& total) {
  const Layout& layout = field.layout();
  double sum = 0;
  double largest = total.largest;
  for (int level = layout.first_level; level < layout.end_level; ++level) {
    const double value = field.get(layout.offset(element, slot, level));
    if (std::isfinite(value)) largest = std::max(largest, std::fabs(value));
    if (std::fabs(value) <= largest_summed) {
      sum += value;
    } else {
      ++total.unsummed;
    }
  }
  total.sum += sum;
  total.largest = largest;
}

std::vector<RunTotal> totals_of(const Field& field, const Team& team) {
  const Layout& layout = field.layout();
  const std::int64_t runs = std::min(layout.elements, most_summed_runs);
  std::vector<RunTotal> totals(runs);
  team.share(runs, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t run = begin; run < end; ++run) {
      RunTotal total{layout.elements * run / runs, layout.elements * (run + 1) / runs};
      for (std::int64_t element = total.first_element; element < total.end_element; ++element) {
        for (int slot = 0; slot < layout.slots; ++slot) add_column(field, element, slot, total);
      }
      totals[run] = total;
    }
  });
  return totals;
}

}  // namespace

OutputSummary summarize_output(const Field& expected, double tolerance, const Team& team) {
  OutputSummary output{std::min(2 * tolerance, largest_summed)};
  for (const RunTotal& total : totals_of(expected, team)) {
    output.sums.push_back(total.sum);
    output.unsummed += total.unsummed;
  }
  return output;
}

std::optional<std::string> find_departure(const Fields& actual, const ResultSummary& expected, const Team& team) {
  for (const auto& [name, output] : expected) {
    if (output.sums.empty()) continue;
    const Field& field = actual.at(name);
    const std::vector<RunTotal> totals = totals_of(field, team);
    std::int64_t unsummed = 0;
    for (const RunTotal& total : totals) unsummed += total.unsummed;
    if (unsummed != output.unsummed)
      return fmt::format("{} has {} values that are not finite, but should have {}", name, unsummed, output.unsummed);
    for (std::size_t run = 0; run < totals.size(); ++run) {
      const RunTotal& total = totals[run];
      const auto values = static_cast<double>((total.end_element - total.first_element) * field.layout().slots *
                                              field.layout().levels());
      const double rounding = is_floating(field.type()) ? rounding_in_sums * total.largest : 0;
      if (std::fabs(total.sum - output.sums.at(run)) <= values * (output.tolerance + rounding)) continue;
      return fmt::format("the values of {} at elements {} to {} add up to {}, but should add up to {}", name,
                         total.first_element, total.end_element - 1, total.sum, output.sums[run]);
    }
  }
  return std::nullopt;
}

}  // namespace stencilbench::inline measure
