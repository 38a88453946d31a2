#include "optimizer/language/steps.hpp"

#include <algorithm>

#include "optimizer/ir/ranges.hpp"

namespace stencilbench::inline optimizer {
namespace {

/// Like LevelExtent, but wide enough for any shift.
struct Reach {
  std::int64_t first = 0;
  std::int64_t past_nlev = 0;
};

constexpr std::int64_t no_limit = std::int64_t{1} << 53;

bool is_sized_step(const ir::Program& program, const ir::Map& map, const std::set<std::string>& versions) {
  const std::string& field = map.body[0].field;
  return map.order == ir::Order::parallel && program.is_temporary(field) && program.has_levels(map) &&
         !versions.contains(field);
}

/// The loads without which the expression has no value anywhere.
std::vector<ir::Expr> certain_loads(const ir::Expr& root) {
  std::vector<ir::Expr> loads;
  std::set<ir::Expr> certain = {root};
  const std::vector<ir::Expr> values = ir::distinct_values({root});
  for (auto value = values.rbegin(); value != values.rend(); ++value) {
    const ir::Node& node = **value;
    const bool chooses = node.op == ir::Op::select || node.op == ir::Op::logical_and || node.op == ir::Op::logical_or;
    if (chooses || !certain.contains(*value)) continue;
    certain.insert(node.operands.begin(), node.operands.end());
    if (node.op == ir::Op::load) loads.push_back(*value);
  }
  return loads;
}

/// Beyond these levels, a read that the step always makes has no value.
std::map<std::string, Reach> computable_levels(const ir::Program& program, const std::set<std::string>& versions) {
  std::map<std::string, Reach> computable;
  for (const Argument& field : program.arguments) {
    if (field.shape.levels) computable[field.name] = {field.shape.levels->first, field.shape.levels->past_nlev};
  }
  for (const ir::Map& map : program.maps) {
    if (!is_sized_step(program, map, versions)) continue;
    Reach reach{-no_limit, no_limit};
    for (const ir::Expr& load : certain_loads(map.body[0].value)) {
      const auto shift = ir::level_shift(load);
      if (!shift) continue;
      reach.first = std::max(reach.first, computable.at(load->name).first - *shift);
      reach.past_nlev = std::min(reach.past_nlev, computable.at(load->name).past_nlev - *shift);
    }
    computable[map.body[0].field] = {std::clamp(reach.first, -no_limit, no_limit),
                                     std::clamp(reach.past_nlev, -no_limit, no_limit)};
  }
  return computable;
}

/// The fewest levels past nlev that are sure to hold the range, which needs no more than `most`.
int levels_past_nlev(const ir::RangeAlgebra& ranges, const ir::Range& levels, int most) {
  int past = 0;
  while (past < most && !ranges.at_most(levels.end, ir::scalar(builtin::nlev), past)) ++past;
  return past;
}

using ArgumentsByName = std::map<std::string, Argument*>;

void size_scan(ir::Map& scan, const ir::RangeAlgebra& ranges, const ArgumentsByName& arguments) {
  // The domains of writes may have shown by now that its limits need not be cut.
  if (scan.levels.begin->op == ir::Op::max)
    scan.levels.begin = ranges.greatest(scan.levels.begin[0], scan.levels.begin[1]);
  if (scan.levels.end->op == ir::Op::min) scan.levels.end = ranges.least(scan.levels.end[0], scan.levels.end[1]);
  for (const ir::Assignment& step : scan.body)
    arguments.at(step.field)->shape.levels = {0, levels_past_nlev(ranges, scan.levels, 1)};
}

}  // namespace

ir::Map& add_step(ir::Program& program, const std::string& name, const Shape& shape, const ir::Expr& value) {
  program.arguments.push_back({name, Role::temporary, value->type, shape});
  program.maps.push_back(
      {shape.elements.value_or(ElementKind::cell), program.all_elements(shape), program.all_levels(shape)});
  program.maps.back().body = {{name, value}};
  return program.maps.back();
}

void size_steps(ir::Program& program, const Names& names, const std::set<std::string>& versions) {
  const ir::RangeAlgebra ranges(program);
  ArgumentsByName arguments;
  for (Argument& argument : program.arguments) arguments[argument.name] = &argument;
  for (ir::Map& map : program.maps) {
    if (map.is_scan()) size_scan(map, ranges, arguments);
  }
  const std::map<std::string, Reach> computable = computable_levels(program, versions);
  std::map<std::string, Reach> read;
  for (auto map = program.maps.rbegin(); map != program.maps.rend(); ++map) {
    const LevelExtent stored = arguments.at(map->body[0].field)->shape.levels.value_or(LevelExtent{});
    Reach own{0, levels_past_nlev(ranges, map->levels, std::max(stored.past_nlev, 1))};
    if (is_sized_step(program, *map, versions)) {
      const std::string& name = map->body[0].field;
      own = {std::min<std::int64_t>(0, std::max(read[name].first, computable.at(name).first)),
             std::max<std::int64_t>(0, std::min(read[name].past_nlev, computable.at(name).past_nlev))};
      if (-own.first > max_level_margin || own.past_nlev > max_level_margin) {
        names.stencil().source.fail_at(names.place_of(name),
                                       "'{}' is read more than the limit of {} levels outside the column", name,
                                       max_level_margin);
      }
      Argument& step = *arguments.at(name);
      step.shape.levels = {static_cast<int>(own.first), static_cast<int>(own.past_nlev)};
      map->levels = program.all_levels(step.shape);
    }
    for (const ir::Expr& load : map->loads()) {
      const auto shift = ir::level_shift(load);
      Reach& reach = read[load->name];
      reach.first = std::min(reach.first, shift ? own.first + *shift : 0);
      reach.past_nlev = std::max(reach.past_nlev, shift ? own.past_nlev + *shift : 1);
    }
  }
}

}  // namespace stencilbench::inline optimizer
