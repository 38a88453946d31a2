#include "optimizer/language/writes.hpp"

#include <algorithm>

#include "optimizer/ir/overwrites.hpp"
#include "optimizer/language/steps.hpp"

namespace stencilbench::inline optimizer {
namespace {

using ir::Expr;
using ir::Op;

constexpr int deepest_merged_write = 700;
/// Beyond these, a read goes to a step that holds the whole output. That keeps the formulas linear in the calls.
constexpr std::size_t most_writes_in_a_read = 3;

Expr from_step(const std::string& step, const Expr& load) {
  return ir::load(step, load->type, load[0], 0, load[1], load->place);
}

}  // namespace

void Writes::start_phase() {
  ++phase_;
  first_steps_.push_back(program_.maps.size());
}

void Writes::add(const Argument& output, ir::Assignment assignment, ir::Place place) {
  Write write{output.shape,
              {.kind = output.shape.elements.value_or(ElementKind::cell),
               .elements = program_.all_elements(Shape{}),
               .levels = program_.all_levels({}),
               .body = {std::move(assignment)},
               .call = phase_},
              place};
  domains_.empty() ? place_in_builtin_domain(write) : place_in_own_domain(write);
  if (!writes_.contains(output.name)) outputs_.push_back(output.name);
  writes_[output.name].push_back(std::move(write));
  if (std::ssize(writes_[output.name]) > deepest_merged_write)
    stencil_.source.fail_at(place, "'{}' is written too many times", output.name);
}

void Writes::place_in_builtin_domain(Write& write) {
  names_.use_builtin_domain(write.place);
  const std::optional<ElementKind> kind = write.shape.elements;
  if (kind && kind != program_.domain.elements) {
    stencil_.source.fail_at(
        write.place, "the output '{0}' is of kind {1}, but the domain is of kind {2}; put 'on {1}' above this line",
        write.map.name(), name_of(*kind), name_of(*program_.domain.elements));
  }
  if (kind) write.map.elements = program_.domain_elements();
  const ir::Range levels = program_.domain_levels();
  Expr& condition = write.map.body[0].condition;
  if (write.shape.levels) {
    write.map.levels = levels;
  } else {
    condition = ir::make(Op::logical_and, {ir::make(Op::less, {levels.begin, levels.end}), condition});
  }
}

void Writes::place_in_own_domain(Write& write) {
  write.domain = domains_.size() - 1;
  const WriteDomain& domain = domains_.back();
  const std::string output = write.map.name();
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
    write.map.elements = domain.elements.value_or(program_.all_elements(*kind));
    if (domain.elements) declare(write.map.elements, program_.all_elements(*kind).end, kind);
  }
  if (!write.shape.levels) return;
  write.map.levels = domain.levels.value_or(program_.levels_with_values(program_.argument(output)));
  // A condition may keep the write off a half level that the output lacks.
  const int past_nlev = std::max(write.shape.levels->past_nlev, ir::is_true(write.map.body[0].condition) ? 0 : 1);
  if (domain.levels)
    declare(write.map.levels, program_.all_levels({.levels = LevelExtent{0, past_nlev}}).end, std::nullopt);
}

std::size_t Writes::operations_of_read(const std::string& output) const {
  std::size_t operations = 0;
  if (form_ == ProgramForm::calls || !writes_.contains(output)) return operations;
  for (const Write& write : writes_.at(output)) {
    const ir::Assignment& store = write.map.body[0];
    operations += ir::all_nodes({store.condition, write.shape.elements ? store.condition : store.value}).size();
    if (!write.version_after.empty()) operations = 0;
  }
  return operations;
}

bool Writes::is_outdated_by_writes(const Expr& value) const {
  return form_ == ProgramForm::calls && std::ranges::any_of(ir::distinct_loads({value}), [&](const Expr& read) {
           return writes_.contains(read->name);
         });
}

bool Writes::keep_grid(const std::string& output) {
  if (writes_.contains(output)) writes_.at(output).front().map.body[0].keeps_grid = true;
  return writes_.contains(output);
}

void Writes::store_in_step(Write& write) {
  Expr& value = write.map.body[0].value;
  const Shape shape{write.shape.elements, std::nullopt,
                    write.shape.levels ? std::optional(LevelExtent{}) : std::nullopt};
  const std::string step =
      names_.declare_generated(fmt::format("{}_{}", write.map.name(), write.map.call + 1), write.place);
  add_step(program_, step, shape, value);
  value = ir::load_at_own_point(program_.argument(step), write.place);
  write.is_in_step = true;
}

std::string Writes::add_version(const std::string& name, const Expr& load, const Expr& value) {
  std::string step = names_.declare_generated(name, load->place);
  const Shape shape = program_.argument(load->name).shape;
  add_step(program_, step, shape, value);
  versions_.insert(step);
  return step;
}

Expr Writes::read_through(std::span<Write> earlier, const Expr& load) {
  std::size_t first = earlier.size();
  while (first > 0 && earlier[first - 1].version_after.empty()) --first;
  const std::span<Write> recent = earlier.subspan(first);
  const auto value_at = [&](const Expr& point) {
    Expr value = first == 0 ? point : from_step(earlier[first - 1].version_after, point);
    for (Write& write : recent) {
      if (write.shape.elements && !write.is_in_step) store_in_step(write);
      value = ir::value_after(program_, write.map, point, value);
    }
    return value;
  };
  // A mask may read outputs itself, so copies of it would multiply from call to call.
  const auto has_mask = [](const Write& write) { return write.map.body[0].condition->on_data; };
  if (recent.size() <= most_writes_in_a_read && std::ranges::none_of(recent, has_mask)) return value_at(load);
  if (!recent[0].shape.elements) return value_at(load);
  Write& last = recent.back();
  last.version_after = add_version(fmt::format("{}_after_{}", load->name, last.map.call + 1), load,
                                   value_at(ir::load_at_own_point(program_.argument(load->name), load->place)));
  return from_step(last.version_after, load);
}

/// An abbreviation can outlive the values that it reads, which then need a copy.
Expr Writes::read_before(Write& write, const Expr& load) {
  if (write.version_before.empty()) {
    write.version_before = add_version(fmt::format("{}_before_{}", load->name, write.map.call + 1), load,
                                       ir::load_at_own_point(program_.argument(load->name), load->place));
    program_.maps.back().call = write.map.call;
  }
  return from_step(write.version_before, load);
}

Expr Writes::read_in_phase(const Expr& load, int phase) {
  if (!writes_.contains(load->name)) return load;
  std::vector<Write>& writes = writes_.at(load->name);
  const auto next = std::ranges::find_if(writes, [&](const Write& write) { return write.map.call >= phase; });
  if (form_ == ProgramForm::formulas) return read_through({writes.begin(), next}, load);
  return next != writes.end() && next->map.call < phase_ ? read_before(*next, load) : load;
}

void Writes::add_map(std::span<const Write> writes) {
  std::vector<ir::Map> maps;
  for (const Write& write : writes) maps.push_back(write.map);
  ir::Assignment& all = program_.maps.emplace_back(ir::as_one_write(program_, maps)).body[0];
  all.keeps_grid = writes_.at(all.field).front().map.body[0].keeps_grid;
  if (form_ == ProgramForm::formulas) program_.maps.back().call = 0;
  if (writes.size() > 1 && all.value->depth > deepest_merged_write)
    stencil_.source.fail_at(writes.back().place, "'{}' is written too many times", all.field);
}

void Writes::add_maps_of_calls() {
  for (std::size_t index = 0, phase = 0; index < program_.maps.size(); ++index) {
    while (phase + 1 < first_steps_.size() && first_steps_[phase + 1] <= index) ++phase;
    if (!versions_.contains(program_.maps[index].name())) program_.maps[index].call = static_cast<int>(phase);
  }
  for (const std::string& output : outputs_) {
    const std::vector<Write>& writes = writes_.at(output);
    for (auto first = writes.begin(); first != writes.end();) {
      const auto end =
          std::find_if(first, writes.end(), [&](const Write& write) { return write.map.call != first->map.call; });
      add_map({first, end});
      first = end;
    }
  }
  std::ranges::stable_sort(program_.maps, {}, &ir::Map::call);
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
  const ir::Range levels = main.shape.levels ? main.map.levels : program_.all_levels({.levels = LevelExtent{}});
  const std::map<std::string, Expr> values = {{builtin::horizontal_start, main.map.elements.begin},
                                              {builtin::horizontal_end, main.map.elements.end},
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
  if (form_ == ProgramForm::calls) {
    add_maps_of_calls();
  } else {
    for (const std::string& output : outputs_) add_map(writes_.at(output));
  }
  size_steps(program_, names_, versions_);
}

}  // namespace stencilbench::inline optimizer
