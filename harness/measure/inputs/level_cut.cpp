#include "measure/inputs/level_cut.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "optimizer/ir/input_uses.hpp"
#include "optimizer/pipeline.hpp"

namespace stencilbench::inline measure {
namespace {

struct ElementSpan {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  void include(const ElementSpan& other) {
    if (other.begin >= other.end) return;
    *this = begin >= end ? other : ElementSpan{std::min(begin, other.begin), std::max(end, other.end)};
  }
};

/// The elements that `row` can name from those of `from`, if it is a chain of neighbours.
std::optional<ElementSpan> reach_of(const ir::Expr& row, const ElementSpan& from, const Mesh& mesh) {
  if (row->op == ir::Op::element) return from;
  const std::optional<ElementSpan> rows = row->op == ir::Op::neighbour ? reach_of(row[0], from, mesh) : std::nullopt;
  if (!rows) return std::nullopt;
  ElementSpan reached;
  for (std::int64_t element = rows->begin; element < rows->end; ++element) {
    const std::int64_t neighbour = mesh.neighbour(row->table, element, row->slot);
    if (neighbour != skip_value) reached.include({neighbour, neighbour + 1});
  }
  return reached;
}

std::optional<Scalars> cut_bounds(LevelCut cut, const Scalars& uncut) {
  const int first = static_cast<int>(uncut.at(builtin::vertical_start));
  const int levels = static_cast<int>(uncut.at(builtin::vertical_end)) - first;
  // Deep enough to pass the levels that formulas treat apart, and odd, so that rounding a bound to a vector shows.
  const int above = cut.start ? levels / 4 | 1 : 0;
  const int below = cut.end ? levels / 5 | 1 : 0;
  if (above + below >= levels) return std::nullopt;
  return Scalars{{builtin::vertical_start, first + above}, {builtin::vertical_end, first + levels - below}};
}

Scalars short_element_range(const Scalars& scalars) {
  // Several tiles and GPU blocks, and no multiple of one.
  constexpr double most_elements = 509;
  const double start = scalars.at(builtin::horizontal_start);
  return {{builtin::horizontal_start, start},
          {builtin::horizontal_end, std::min(scalars.at(builtin::horizontal_end), start + most_elements)}};
}

/// Each step is computed only at the range of elements that the domain can read, which gives the same results.
ir::Program with_steps_near_domain(ir::Program program, const Mesh& mesh, const Scalars& scalars) {
  const auto bound = [&](const ir::Expr& expr) { return static_cast<std::int64_t>(ir::evaluate(expr, scalars)); };
  std::map<std::string, ElementSpan> needed;
  for (auto map = program.maps.rbegin(); map != program.maps.rend(); ++map) {
    ElementSpan span;
    for (const ir::Assignment& assignment : map->body) {
      span.include(program.is_temporary(assignment.field)
                       ? needed[assignment.field]
                       : ElementSpan{bound(map->elements.begin), bound(map->elements.end)});
    }
    map->elements = {ir::integer(span.begin), ir::integer(span.end)};
    for (const ir::Expr& read : map->loads()) {
      const Argument& step = program.argument(read->name);
      if (step.role != Role::temporary) continue;
      const ElementSpan all{0, mesh.counts[step.shape.elements.value_or(map->kind)]};
      needed[step.name].include(reach_of(read[0], span, mesh).value_or(all));
    }
  }
  return program;
}

std::set<std::string> outputs_written_by(const Validator& validator) {
  std::set<std::string> outputs;
  for (const auto& [name, written] : validator.written()) {
    if (std::find(written.begin(), written.end(), 1) != written.end()) outputs.insert(name);
  }
  return outputs;
}

}  // namespace

LevelCuts::Call::Call(const LevelCuts& cuts, RandomInputs cut_inputs, Fields ready)
    : inputs(std::move(cut_inputs)),
      program(with_steps_near_domain(cuts.program_, cuts.mesh_, inputs.scalars())),
      validator(program, inputs, cuts.team_, cuts.gpu_, std::move(ready)) {}

LevelCuts::LevelCuts(const ir::Program& program, const Variant& variant, const RandomInputs& inputs, Validator&& whole,
                     const Team& team, Gpu* gpu)
    : program_(program),
      variant_(variant),
      inputs_(inputs),
      mesh_(*whole.call().mesh),
      team_(team),
      gpu_(gpu),
      tolerances_(whole.tolerances()),
      outputs_written_(outputs_written_by(whole)),
      spare_(std::move(whole).release_fields()) {}

bool LevelCuts::try_call(const Scalars& given, ThinFields thin) {
  const auto keep_values_shared_with = [&](const RandomInputs& other) {
    std::erase_if(spare_, [&](const auto& field) { return !inputs_.has_same_values(field.first, other); });
  };
  if (call_) {
    spare_ = std::move(call_->validator).release_fields();
    keep_values_shared_with(call_->inputs);
    call_.reset();
  }
  const Stencil& stencil = inputs_.stencil();
  const int nlev = static_cast<int>(inputs_.scalars().at(builtin::nlev));
  try {
    RandomInputs inputs(stencil, mesh_, resolve_scalars(stencil, variant_, mesh_, nlev, InputSet::test, given),
                        InputSet::test, thin);
    keep_values_shared_with(inputs);
    call_ = std::make_unique<Call>(*this, std::move(inputs), std::exchange(spare_, {}));
  } catch (const UserError&) {
    // The stencil does not allow these bounds.
    return false;
  }
  call_->validator.expect_from_interpreter();
  call_->validator.widen_tolerances(tolerances_);
  return call_->validator.expects_finite_values();
}

Validator* LevelCuts::make_on_few_elements(const Scalars& given, ThinFields thin) {
  const Scalars& uncut = inputs_.scalars();
  Scalars few_elements = given;
  few_elements.merge(short_element_range(uncut));
  // They do not suffice if some output is written only at later elements.
  if (few_elements.at(builtin::horizontal_end) < uncut.at(builtin::horizontal_end) && try_call(few_elements, thin) &&
      outputs_written_by(call_->validator) == outputs_written_)
    return &call_->validator;
  return try_call(given, thin) ? &call_->validator : nullptr;
}

Validator* LevelCuts::make(LevelCut cut, const Scalars& given) {
  std::optional<Scalars> scalars = cut_bounds(cut, inputs_.scalars());
  if (!scalars || cut.moves_any_of(given)) return nullptr;
  scalars->insert(given.begin(), given.end());
  return make_on_few_elements(*scalars, ThinFields::as_drawn);
}

std::array<int, 2> LevelCuts::other_thresholds() const {
  return {1, 2 * static_cast<int>(inputs_.scalars().at(builtin::nlev)) / 3};
}

Validator* LevelCuts::make_with_thresholds_at(int level, const Scalars& given) {
  const std::set<std::string> thresholds = ir::input_uses_of(with_switches_folded(program_)).level_thresholds;
  Scalars scalars = given;
  for (const ScalarSetup& setup : inputs_.stencil().scalars) {
    const bool is_bound = std::ranges::count(builtin::bounds, setup.name) > 0;
    if (thresholds.contains(setup.name) && !is_bound && !setup.is_derived) scalars.emplace(setup.name, level);
  }
  return scalars.size() == given.size() ? nullptr : make_on_few_elements(scalars, ThinFields::set);
}

}  // namespace stencilbench::inline measure
