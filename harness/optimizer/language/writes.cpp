#include "optimizer/language/writes.hpp"

#include <algorithm>

#include "optimizer/ir/ranges.hpp"
#include "optimizer/language/steps.hpp"

namespace stencilbench::inline optimizer {
namespace {

using ir::Expr;
using ir::Op;

constexpr int deepest_merged_write = 700;

Expr all_hold(const Expr& first, const Expr& second, const Expr& third) {
  return ir::make(Op::logical_and, {ir::make(Op::logical_and, {first, second}), third});
}

}  // namespace

void Writes::add(const Argument& output, ir::Assignment assignment, ir::Place place) {
  Write write{output.shape, std::move(assignment), program_.all_elements(Shape{}), program_.all_levels({}), place,
              phase_};
  domains_.empty() ? place_in_builtin_domain(write) : place_in_own_domain(write);
  if (!writes_.contains(output.name)) outputs_.push_back(output.name);
  writes_[output.name].push_back(std::move(write));
}

void Writes::place_in_builtin_domain(Write& write) {
  names_.use_builtin_domain(write.place);
  const std::optional<ElementKind> kind = write.shape.elements;
  if (kind && kind != program_.domain.elements) {
    stencil_.source.fail_at(
        write.place, "the output '{0}' is of kind {1}, but the domain is of kind {2}; put 'on {1}' above this line",
        write.assignment.field, name_of(*kind), name_of(*program_.domain.elements));
  }
  if (kind) write.elements = program_.domain_elements();
  const ir::Range levels = program_.domain_levels();
  Expr& condition = write.assignment.condition;
  if (write.shape.levels) {
    write.levels = levels;
  } else {
    condition = ir::make(Op::logical_and, {ir::make(Op::less, {levels.begin, levels.end}), condition});
  }
}

void Writes::place_in_own_domain(Write& write) {
  write.domain = domains_.size() - 1;
  const WriteDomain& domain = domains_.back();
  const std::string& output = write.assignment.field;
  const auto declare = [&](const ir::Range& range, const Expr& limit, std::optional<ElementKind> kind) {
    const auto same = [&](const ir::DeclaredRange& known) { return known.range == range && known.limit == limit; };
    if (std::none_of(program_.declared_ranges.begin(), program_.declared_ranges.end(), same))
      program_.declared_ranges.push_back({range, limit, kind, output, domain.place});
  };
  if (const std::optional<ElementKind> kind = write.shape.elements) {
    if (domain.kind && domain.kind != kind) {
      stencil_.source.fail_at(write.place, "the output '{}' is of kind {}, but the domain on line {} is of kind {}",
                              output, name_of(*kind), domain.place.line, name_of(*domain.kind));
    }
    write.elements = domain.elements.value_or(program_.all_elements(*kind));
    if (domain.elements) declare(write.elements, program_.all_elements(*kind).end, kind);
  }
  if (!write.shape.levels) return;
  write.levels = domain.levels.value_or(program_.levels_with_values(program_.argument(output)));
  // A condition may keep the write off a half level that the output lacks.
  const int past_nlev = std::max(write.shape.levels->past_nlev, ir::is_true(write.assignment.condition) ? 0 : 1);
  if (domain.levels)
    declare(write.levels, program_.all_levels({.levels = LevelExtent{0, past_nlev}}).end, std::nullopt);
}

std::size_t Writes::operations_of_read(const std::string& output) const {
  std::size_t operations = 0;
  if (!writes_.contains(output)) return operations;
  for (const Write& write : writes_.at(output)) {
    const Expr& moved_value = write.shape.elements ? write.assignment.condition : write.assignment.value;
    operations += ir::all_nodes({write.assignment.condition, moved_value}).size();
  }
  return operations;
}

bool Writes::keep_grid(const std::string& output) {
  if (writes_.contains(output)) writes_.at(output).front().assignment.keeps_grid = true;
  return writes_.contains(output);
}

void Writes::store_in_step(Write& write) {
  Expr& value = write.assignment.value;
  const Shape shape{write.shape.elements, std::nullopt,
                    write.shape.levels ? std::optional(LevelExtent{}) : std::nullopt};
  write.step = names_.declare_generated(fmt::format("{}_{}", write.assignment.field, write.phase + 1), write.place);
  add_step(program_, write.step, shape, value);
  value = ir::load(write.step, value->type, ir::element(), 0, shape.levels ? ir::level() : ir::integer(0), write.place);
}

Expr Writes::read_in_phase(const Expr& load, int phase) {
  Expr value = load;
  if (!writes_.contains(load->name)) return value;
  for (Write& write : writes_.at(load->name)) {
    if (write.phase >= phase) break;
    const Shape& shape = write.shape;
    if (shape.elements && write.step.empty()) store_in_step(write);
    const auto there = [&](const Expr& expr) { return ir::moved_to(expr, load[0], load[1]); };
    const Expr written = all_hold(
        shape.elements ? ir::inside(load[0], write.elements, program_.all_elements(*shape.elements))
                       : ir::boolean(true),
        shape.levels ? ir::inside(load[1], write.levels, {}) : ir::boolean(true), there(write.assignment.condition));
    value = ir::make(Op::select, {written, there(write.assignment.value), value});
  }
  return value;
}

ir::Map Writes::merged(const std::vector<Write>& writes) const {
  const Shape& shape = writes[0].shape;
  ir::Map map{shape.elements.value_or(ElementKind::cell), writes[0].elements, writes[0].levels};
  const ir::RangeAlgebra ranges(program_);
  const auto widen = [&](ir::Range& range, const ir::Range& more, const ir::Range& widest) {
    if (range == more) return;
    range = ranges.hull(range, more);
    if (!ir::can_be_bound(range.begin) || !ir::can_be_bound(range.end)) range = widest;
  };
  const int past_nlev = std::max(shape.levels.value_or(LevelExtent{}).past_nlev, 1);
  for (const Write& write : writes) {
    widen(map.elements, write.elements, program_.all_elements(shape));
    widen(map.levels, write.levels, program_.all_levels({.levels = LevelExtent{0, past_nlev}}));
  }
  for (const Write& write : writes) {
    ir::Assignment later = write.assignment;
    later.condition = all_hold(ir::inside(ir::element(), write.elements, map.elements),
                               ir::inside(ir::level(), write.levels, map.levels), later.condition);
    if (map.body.empty()) {
      map.body = {later};
      continue;
    }
    // Where two writes of one output overlap, the later counts.
    ir::Assignment& all = map.body[0];
    all.value = ir::make(Op::select, {later.condition, later.value, all.value});
    all.condition = ir::make(Op::logical_or, {all.condition, later.condition});
    if (all.value->depth > deepest_merged_write)
      stencil_.source.fail_at(write.place, "'{}' is written too many times", all.field);
  }
  return map;
}

/// The widest write of the last among the domains with most writes. One with only levels counts for little.
const Writes::Write& Writes::main_write() const {
  std::vector<std::size_t> counts(domains_.size());
  for (const auto& entry : writes_) {
    for (const Write& write : entry.second) ++counts[*write.domain];
  }
  const auto rank = [&](const Write& write) {
    return std::tuple(write.shape.elements.has_value(), counts[*write.domain], *write.domain, write.shape.levels);
  };
  const Write* main = &writes_.at(outputs_[0])[0];
  for (const auto& entry : writes_) {
    for (const Write& write : entry.second) main = rank(*main) < rank(write) ? &write : main;
  }
  return *main;
}

void Writes::derive_builtin_bounds() {
  const Write& main = main_write();
  program_.has_builtin_domain = false;
  program_.domain.elements = main.shape.elements.value_or(ElementKind::cell);
  const ir::Range levels = main.shape.levels ? main.levels : program_.all_levels({.levels = LevelExtent{}});
  const std::map<std::string, Expr> values = {{builtin::horizontal_start, main.elements.begin},
                                              {builtin::horizontal_end, main.elements.end},
                                              {builtin::vertical_start, levels.begin},
                                              {builtin::vertical_end, levels.end}};
  for (ScalarSetup& setup : stencil_.scalars) {
    if (!values.contains(setup.name) || names_.is_declared(setup.name)) continue;
    setup.is_derived = true;
    setup.test = setup.model = program_.derived_bounds[setup.name] = values.at(setup.name);
  }
}

void Writes::finish() {
  for (const Argument& output : program_.arguments) {
    if (!output.is_output() || writes_.contains(output.name)) continue;
    stencil_.source.fail_at(names_.place_of(output.name),
                            "the output '{0}' is never written; a write reads '{0}[...] <- ...'", output.name);
  }
  if (!names_.uses_builtin_domain()) derive_builtin_bounds();
  for (const std::string& output : outputs_) program_.maps.push_back(merged(writes_.at(output)));
}

}  // namespace stencilbench::inline optimizer
