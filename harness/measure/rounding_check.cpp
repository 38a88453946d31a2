#include "measure/rounding_check.hpp"

#include <utility>

#include "measure/field_comparison.hpp"

namespace stencilbench {

RoundingCheck::RoundingCheck(const ir::Program& program, const Inputs& inputs, const CallData& call, std::string output,
                             const Team& team)
    : program_(program), inputs_(inputs), call_(call), output_(std::move(output)), team_(team) {}

std::optional<bool> RoundingCheck::explains(std::int64_t offset, double value) {
  constexpr std::int64_t most_work = 4'000'000;
  if (!inputs_.stencil().fields.at(output_).rounds_to_float) return false;
  if (!formulas_) {
    for (const Argument& argument : program_.arguments) {
      if (argument.role == Role::inout || argument.name == output_)
        on_entry_.emplace(argument.name, inputs_.make_field(argument, team_));
    }
    formulas_.emplace(PointEvaluator::for_rounding(program_, call_, on_entry_));
  }
  if (formulas_->work() > most_work) return std::nullopt;
  const Field& before = on_entry_.at(output_);
  return formulas_->can_give(output_, point_at(before.layout(), offset), value, before.get(offset));
}

}  // namespace stencilbench
