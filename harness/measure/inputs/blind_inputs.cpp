#include "measure/inputs/blind_inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "optimizer/ir/input_uses.hpp"
#include "optimizer/ir/traverse.hpp"
#include "optimizer/pipeline.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace stencilbench::inline measure {
namespace {

/// Points that are tried in each field. An input that counts nearly always shows at the first.
constexpr int sampled_points = 512;

/// Each value as it is where its condition holds. A branch that the condition rules out is gone.
ir::Program with_effective_values(ir::Program program) {
  for (ir::Map& map : program.maps) {
    for (ir::Assignment& assignment : map.body) {
      const std::vector<ir::Expr> facts = ir::conjuncts(assignment.condition);
      assignment.value = ir::Rewriter([&](const ir::Expr& expr) {
        return std::find(facts.begin(), facts.end(), expr) != facts.end() ? ir::boolean(true) : expr;
      })(assignment.value);
    }
  }
  return program;
}

/// Zero leaves a term out. One of the input's own values leaves its variation out, as dropping a factor near 1 does.
std::vector<double> stand_ins_for(const std::string& input, const CallData& call) {
  if (!call.fields.contains(input)) return {0};
  const Field& field = call.fields.at(input);
  const Layout& layout = field.layout();
  std::set<double> values;
  for (int i = 0; i < sampled_points && layout.points() > 0; ++i) {
    const auto column = static_cast<std::int64_t>(mix_bits(i) % (layout.elements * layout.slots));
    const double value = field.get(column * layout.column_size + i % layout.levels());
    if (std::isfinite(value)) values.insert(value);
  }
  if (values.size() < 2) return {0};
  return {0, *values.begin() != 0 ? *values.begin() : *values.rbegin()};
}

/// Points of the region that a map writes, at each of its levels in turn.
std::vector<Point> sample_of_domain(const ir::Map& write, const Layout& layout, const Scalars& scalars) {
  const auto bound = [&](const ir::Expr& expr) { return static_cast<std::int64_t>(ir::evaluate(expr, scalars)); };
  const std::int64_t first_element = bound(write.elements.begin);
  const std::int64_t elements = bound(write.elements.end) - first_element;
  const std::int64_t first_level = bound(write.levels.begin);
  const std::int64_t levels = std::min<std::int64_t>(bound(write.levels.end), layout.levels()) - first_level;
  std::vector<Point> points;
  for (int i = 0; i < sampled_points && elements > 0 && levels > 0; ++i) {
    // A prime step visits every level, and reaches the inner ones early.
    constexpr std::int64_t level_step = 2053;
    points.push_back({first_element + static_cast<std::int64_t>(mix_bits(i) % elements), 0,
                      first_level + (levels - 1 + i * level_step) % levels});
  }
  return points;
}

}  // namespace

BlindInputs::BlindInputs(const ir::Program& program) {
  for (const ir::Map& map : program.maps) {
    if (!program.is_temporary(map.body[0].field)) writes_[map.body[0].field] = map;
  }
  const ir::InputUses uses = ir::input_uses_of(with_effective_values(with_switches_folded(program)));
  for (const auto& [result, inputs] : uses.by_result) {
    const Argument* output = program.find(result);
    if (output == nullptr || !output->is_output()) continue;
    for (const std::string& input : inputs) {
      const Argument& read = program.argument(input);
      if (read.is_field() || is_floating(read.type)) candidates_[input].outputs.insert(result);
    }
  }
  for (auto& [input, candidate] : candidates_) candidate.may_be_overwritten = writes_.contains(input);
}

void BlindInputs::sample(Validator& validator) {
  const CallData& call = validator.call();
  for (auto entry = candidates_.begin(); entry != candidates_.end();) {
    const std::string& input = entry->first;
    Candidate& candidate = entry->second;
    const auto goes_unnoticed = [&](double value) {
      return std::all_of(candidate.outputs.begin(), candidate.outputs.end(), [&](const std::string& output) {
        return validator.passes_with(
            {input, value}, output,
            sample_of_domain(writes_.at(output), call.fields.at(output).layout(), call.scalars));
      });
    };
    const std::vector<double> stand_ins = stand_ins_for(input, call);
    const auto unnoticed = std::find_if(stand_ins.begin(), stand_ins.end(), goes_unnoticed);
    if (unnoticed != stand_ins.end()) candidate.stand_in = *unnoticed;
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (unnoticed != stand_ins.end() && candidate.may_be_overwritten)
      candidate.may_be_overwritten =
          is_floating(call.fields.at(input).type()) && goes_unnoticed(infinity) && goes_unnoticed(-infinity);
    entry = unnoticed == stand_ins.end() ? candidates_.erase(entry) : std::next(entry);
  }
}

void BlindInputs::confirm(Validator& validator) {
  // Each takes a run of the interpreter. Beyond these, the samples have the last word.
  constexpr int most_confirmed = 16;
  std::erase_if(candidates_, [](const auto& entry) { return entry.second.may_be_overwritten; });
  int runs = 0;
  for (auto entry = candidates_.begin(); entry != candidates_.end() && validator.can_afford_interpreter();) {
    if (++runs > most_confirmed) return;
    const bool blind = validator.passes_with({entry->first, entry->second.stand_in});
    entry = blind ? std::next(entry) : candidates_.erase(entry);
  }
}

std::optional<std::string> BlindInputs::note() const {
  if (candidates_.empty()) return std::nullopt;
  std::vector<std::string> names;
  std::vector<std::string> constants;
  for (const auto& [name, candidate] : candidates_) {
    names.push_back(name);
    constants.push_back(fmt::format("{:.7g}", candidate.stand_in));
  }
  if (std::set(constants.begin(), constants.end()).size() == 1) constants.resize(1);
  return fmt::format("the check is blind to {}: code that used {} in place of {} would pass", join(names, ", "),
                     join(constants, ", "), names.size() == 1 ? "it" : "any one of them");
}

}  // namespace stencilbench::inline measure
