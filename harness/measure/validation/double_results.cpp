#include "measure/validation/double_results.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace stencilbench::inline measure {
namespace {

struct DeviationSums {
  double largest = 0;
  double squares = 0;
  double exact_squares = 0;
  std::int64_t points = 0;
};

}  // namespace

DoubleResults::DoubleResults(const ir::Program& program, const Inputs& inputs, const Team& team) : team_(team) {
  Validator validator(program, inputs, team);
  validator.expect_from_interpreter();
  written_ = validator.written();
  outputs_ = std::move(validator).release_expected();
}

std::map<std::string, Deviation> DoubleResults::deviations_of(const Validator& validator) const {
  // A fixed number, so that the sums do not depend on the threads.
  constexpr std::int64_t parts = 256;
  std::map<std::string, Deviation> deviations;
  for (const auto& entry : validator.written()) {
    if (!outputs_.contains(entry.first)) continue;
    const Field& exact = outputs_.at(entry.first);
    const Field& found = validator.results().at(entry.first);
    const std::vector<std::uint8_t>& written = written_.at(entry.first);
    if (written.size() != entry.second.size()) continue;
    // An output that is 0 throughout gets its absolute error.
    const double largest = largest_magnitude(exact, written, team_);
    const double scale = largest == 0 ? 1 : largest;
    std::vector<DeviationSums> sums(parts);
    team_.share(parts, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t part = begin; part < end; ++part) {
        DeviationSums own;
        for (std::int64_t at = std::ssize(written) * part / parts; at < std::ssize(written) * (part + 1) / parts;
             ++at) {
          if (written[at] == 0 && entry.second[at] == 0) continue;
          const double value = exact.get(at);
          const double error = std::fabs(found.get(at) - value) / scale;
          if (!std::isfinite(error)) continue;
          own = {std::max(own.largest, error), own.squares + error * error,
                 own.exact_squares + value / scale * (value / scale), own.points + 1};
        }
        sums[part] = own;
      }
    });
    DeviationSums all;
    for (const DeviationSums& own : sums) {
      all = {std::max(all.largest, own.largest), all.squares + own.squares, all.exact_squares + own.exact_squares,
             all.points + own.points};
    }
    if (all.points == 0) continue;
    deviations[entry.first] = {
        all.largest,
        std::sqrt(all.squares / (all.exact_squares == 0 ? static_cast<double>(all.points) : all.exact_squares))};
  }
  return deviations;
}

}  // namespace stencilbench::inline measure
