#include "optimizer/ir/program.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>

#include "support/error.hpp"

namespace stencilbench::ir {
namespace {

bool in_one_kernel(const Map& /*earlier*/, const Map& later) { return later.joins_previous; }
bool in_one_call(const Map& earlier, const Map& later) { return earlier.call == later.call; }

template <class AnyMap>
std::vector<std::span<AnyMap>> runs_of(std::span<AnyMap> maps, bool (*belong_together)(const Map&, const Map&)) {
  std::vector<std::span<AnyMap>> runs;
  for (AnyMap& map : maps) {
    if (!runs.empty() && belong_together(runs.back().back(), map)) {
      runs.back() = {runs.back().data(), runs.back().size() + 1};
    } else {
      runs.emplace_back(&map, 1);
    }
  }
  return runs;
}

template <class AnyKernel, class AnyProgram>
std::vector<AnyKernel> with_schedules(AnyProgram& program) {
  const auto runs = program.kernels();
  ensure(runs.size() == program.schedules.size(), "the program lacks a schedule for each kernel");
  std::vector<AnyKernel> kernels;
  kernels.reserve(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) kernels.push_back({runs[i], program.schedules[i]});
  return kernels;
}

}  // namespace

std::string Map::name() const {
  std::string joined;
  for (const Assignment& assignment : body) joined += (joined.empty() ? "" : "+") + assignment.field;
  return joined;
}

bool Map::writes(const std::string& field) const {
  return std::any_of(body.begin(), body.end(), [&](const Assignment& assignment) { return assignment.field == field; });
}

std::vector<Expr> Map::roots() const {
  std::vector<Expr> all = roots_of(body);
  for (const auto* parts : {&pieces, &borders}) {
    for (const LevelPiece& part : *parts) std::ranges::copy(roots_of(part.body), std::back_inserter(all));
  }
  return all;
}

std::set<std::string> Map::fields_read() const {
  std::set<std::string> names;
  for (const Expr& read : loads()) names.insert(read->name);
  return names;
}

std::vector<Body*> Map::bodies() {
  std::vector<Body*> all = {&body};
  for (LevelPiece& piece : pieces) all.push_back(&piece.body);
  for (LevelPiece& border : borders) all.push_back(&border.body);
  return all;
}

bool has_scan(std::span<const Map> maps) {
  return std::any_of(maps.begin(), maps.end(), [](const Map& map) { return map.is_scan(); });
}

const Map* producer_on_demand(std::span<const Map> maps, const std::string& field) {
  const auto producer =
      std::find_if(maps.begin(), maps.end(), [&](const Map& map) { return map.on_demand && map.writes(field); });
  return producer == maps.end() ? nullptr : &*producer;
}

std::vector<Expr> roots_of(const Body& body) {
  std::vector<Expr> roots;
  for (const Assignment& assignment : body) roots.insert(roots.end(), {assignment.condition, assignment.value});
  return roots;
}

void rewrite(Body& body, Rewriter& rewriter) {
  for (Assignment& assignment : body) {
    assignment.value = rewriter(assignment.value);
    assignment.condition = rewriter(assignment.condition);
  }
  std::erase_if(body, [](const Assignment& assignment) { return is_false(assignment.condition); });
}

void rewrite(Map& map, const Rewriter::Rule& rule) {
  Rewriter rewriter(rule);
  for (Body* body : map.bodies()) rewrite(*body, rewriter);
}

const Argument* Program::find(const std::string& name) const {
  // Passes edit the list freely, so there is no index to keep. Where a name was last found is nearly always right.
  static thread_local std::array<std::uint16_t, 1U << 15U> last_places{};
  std::uint16_t& last_place = last_places[std::hash<std::string>()(name) % last_places.size()];
  if (last_place < arguments.size() && arguments[last_place].name == name) return &arguments[last_place];
  const auto found =
      std::find_if(arguments.begin(), arguments.end(), [&](const Argument& entry) { return entry.name == name; });
  if (found == arguments.end()) return nullptr;
  last_place = static_cast<std::uint16_t>(found - arguments.begin());
  return &*found;
}

const Argument& Program::argument(const std::string& name) const {
  const Argument* found = find(name);
  if (found == nullptr) throw InternalError(fmt::format("'{}' is not declared", name));
  return *found;
}

bool Program::has_columns_in_memory(const std::string& name) const {
  const Shape& shape = argument(name).shape;
  return shape.elements && shape.levels && !tile_local.contains(name);
}

const std::string& Program::storage_of(const std::string& name) const {
  const auto shared = stored_in.find(name);
  return shared == stored_in.end() ? name : shared->second;
}

Expr Program::builtin_value(const char* name) const {
  const auto fixed = preconditions.fixed.find(name);
  if (fixed != preconditions.fixed.end()) return integer(fixed->second);
  return derived_bounds.contains(name) ? derived_bounds.at(name) : scalar(name);
}

Range Program::domain_elements() const {
  return {builtin_value(builtin::horizontal_start), builtin_value(builtin::horizontal_end)};
}

Range Program::domain_levels() const {
  return {builtin_value(builtin::vertical_start), builtin_value(builtin::vertical_end)};
}

Range Program::all_elements(ElementKind kind) const { return {integer(0), builtin_value(builtin::count_of(kind))}; }

Range Program::all_elements(const Shape& shape) const {
  return shape.elements ? all_elements(*shape.elements) : Range{integer(0), integer(1)};
}

Range Program::levels_with_values(const Argument& field) const {
  return column_parts.contains(field.name) ? column_parts.at(field.name) : all_levels(field.shape);
}

Range Program::all_levels(const Shape& shape) const {
  if (!shape.levels) return {integer(0), integer(1)};
  return {integer(shape.levels->first), plus(builtin_value(builtin::nlev), shape.levels->past_nlev)};
}

std::vector<std::span<Map>> Program::calls() { return runs_of(std::span(maps), in_one_call); }
std::vector<std::span<const Map>> Program::calls() const { return runs_of(std::span(maps), in_one_call); }
std::vector<std::span<Map>> Program::kernels() { return runs_of(std::span(maps), in_one_kernel); }
std::vector<std::span<const Map>> Program::kernels() const { return runs_of(std::span(maps), in_one_kernel); }

std::vector<Kernel> Program::scheduled_kernels() const { return with_schedules<Kernel>(*this); }
std::vector<EditableKernel> Program::editable_kernels() { return with_schedules<EditableKernel>(*this); }

bool Program::has_tiles(std::span<const Map> kernel) const {
  return std::any_of(kernel.begin(), kernel.end(),
                     [&](const Map& map) { return !map.on_demand && tile_local.contains(map.body[0].field); });
}

std::set<Table> Program::tables() const {
  std::set<Table> used;
  for (const Map& map : maps) {
    for (const Expr& value : distinct_values(map.roots())) {
      if (value->op == Op::neighbour) used.insert(value->table);
    }
  }
  return used;
}

}  // namespace stencilbench::ir
