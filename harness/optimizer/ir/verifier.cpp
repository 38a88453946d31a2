#include "optimizer/ir/verifier.hpp"

#include <algorithm>

#include "optimizer/ir/printer.hpp"
#include "optimizer/ir/ranges.hpp"
#include "support/error.hpp"

namespace stencilbench::ir {
namespace {

bool all_of_type(const Expr& expr, ValueType type, std::size_t count) {
  return expr->operands.size() == count && std::all_of(expr->operands.begin(), expr->operands.end(),
                                                       [&](const Expr& operand) { return operand->type == type; });
}

bool is_well_typed(const Expr& expr) {
  const ValueType type = expr->type;
  const bool numeric = type != ValueType::boolean;
  switch (expr->op) {
    case Op::constant:
    case Op::scalar:
    case Op::switch_value: return expr->operands.empty();
    case Op::element:
    case Op::summed_level:
    case Op::level: return type == ValueType::integer;
    case Op::neighbour: return all_of_type(expr, ValueType::integer, 1);
    case Op::load: return all_of_type(expr, ValueType::integer, 2);
    case Op::to_real: return is_floating(type) && expr[0]->type != ValueType::boolean;
    case Op::to_int: return is_whole(type) && expr[0]->type != ValueType::boolean;
    case Op::negate:
    case Op::abs: return numeric && all_of_type(expr, type, 1);
    case Op::sqrt: return is_floating(type) && all_of_type(expr, type, 1);
    case Op::math: return is_floating(type) && (all_of_type(expr, type, 1) || all_of_type(expr, type, 2));
    case Op::less:
    case Op::less_equal:
    case Op::equal:
    case Op::not_equal: return !numeric && all_of_type(expr, expr[0]->type, 2);
    case Op::logical_not: return all_of_type(expr, ValueType::boolean, 1);
    case Op::logical_and:
    case Op::logical_or: return all_of_type(expr, ValueType::boolean, 2);
    case Op::select: return expr[0]->type == ValueType::boolean && expr[1]->type == type && expr[2]->type == type;
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::divide:
    case Op::min:
    case Op::max: return numeric && all_of_type(expr, type, 2);
  }
  unreachable("an unknown operation");
}

class Verifier {
 public:
  explicit Verifier(const Program& program) : program_(program), ranges_(program) {}

  void check_kernel(std::span<const Map> kernel) {
    written_by_kernel_.clear();
    on_demand_.clear();
    const int call_before = map_ == nullptr ? 0 : map_->call;
    if (kernel[0].call != call_before) writers_.clear();
    for (const Map& map : kernel) {
      for (const Assignment& assignment : map.body) {
        written_by_kernel_.insert(assignment.field);
        if (map.on_demand) on_demand_.insert(assignment.field);
      }
    }
    for (const Map& map : kernel) {
      map_ = &map;
      check(map.on_demand || map.kind == kernel.back().kind, "shares a kernel with another element kind");
      check(map.call >= call_before && map.call == kernel[0].call, "stands among the maps of another call");
      check_map();
      for (const Assignment& assignment : map.body) {
        writers_[assignment.field].push_back(&map);
        holders_[program_.storage_of(assignment.field)] = assignment.field;
      }
    }
  }

 private:
  void check(bool holds, std::string_view fault, const Expr& where = {}) const {
    if (holds) return;
    throw InternalError(
        fmt::format("the map of {} {}{}", map_->name(), fault, where ? ": " + to_string(where, map_->kind) : ""));
  }

  void check_map() const {
    for (const Expr& bound : {map_->elements.begin, map_->elements.end, map_->levels.begin, map_->levels.end}) {
      check(bound->invariant() && bound->type == ValueType::integer, "has a bound that is no int scalar", bound);
    }
    check_stores(map_->body);
    check(map_->order != Order::summed || (map_->body.size() == 1 && program_.is_temporary(map_->body[0].field) &&
                                           is_true(map_->body[0].condition)),
          "sums more than one plain step");
    for (const LevelPiece& piece : map_->pieces) check_stores(piece.body);
    for (const LevelPiece& border : map_->borders) check_stores(border.body);
    for (const Expr& value : distinct_values(map_->roots())) {
      check(is_well_typed(value), "has operands of the wrong type", value);
      check(!value->on_summed_level || map_->order == Order::summed, "names the summed level outside a sum", value);
      if (value->op == Op::scalar) {
        check(program_.argument(value->name) == Argument{value->name, Role::scalar, value->type}, "misuses a scalar",
              value);
      } else if (value->op == Op::neighbour) {
        const TableInfo& table = info(value->table);
        check(kind_of(value[0]) == table.source && value->slot >= 0 && value->slot < table.width, "misuses a table",
              value);
      } else if (value->op == Op::load) {
        check_load(value);
      }
    }
  }

  void check_stores(const Body& body) const {
    for (const Assignment& assignment : body) {
      const Argument& field = program_.argument(assignment.field);
      check(field.is_output() || field.role == Role::temporary, "writes an input");
      check(field.shape.elements.value_or(map_->kind) == map_->kind && !field.shape.slots,
            "writes a field of another shape");
      check(field.shape.elements ? program_.has_elements(*map_) : map_->elements == program_.all_elements(field.shape),
            "writes a field with only levels at several elements");
      check(field.shape.levels.has_value() == program_.has_levels(*map_), "mixes fields with and without levels");
      check(!map_->on_demand || program_.tile_local.contains(field.name), "runs on demand, but writes no tile");
      check(field.type == assignment.value->type, "stores a value of another type");
      check(assignment.condition->type == ValueType::boolean, "has a condition that is no bool");
    }
  }

  std::optional<ElementKind> kind_of(const Expr& index) const {
    if (index->op == Op::element) return map_->kind;
    if (index->op == Op::neighbour) return info(index->table).target;
    return std::nullopt;
  }

  void check_load(const Expr& read) const {
    const Argument& field = program_.argument(read->name);
    const int slots = field.shape.slots ? info(*field.shape.slots).width : 1;
    check(field.type == read->type && field.shape.elements == kind_of(read[0]) && read->slot >= 0 &&
              read->slot < slots && (field.shape.levels || is_constant(read[1], 0)),
          "reads a field against its declaration", read);
    check(!field.shape.is_matrix || map_->order == Order::summed, "reads a matrix outside a sum", read);
    check(!map_->on_demand || !written_by_kernel_.contains(field.name) || on_demand_.contains(field.name),
          "runs on demand, but reads a result of its kernel that does not", read);
    check(map_->order == Order::parallel || !on_demand_.contains(field.name), "scans what is computed on demand", read);
    if (field.role == Role::temporary) {
      check_temporary_load(read);
    } else if (field.role == Role::inout && program_.in_place) {
      check_in_place_load(read, field);
    } else {
      check(field.role == Role::in || field.role == Role::inout, "reads what is no input", read);
    }
  }

  void check_temporary_load(const Expr& read) const {
    if (map_->is_scan() && map_->writes(read->name)) {
      const std::int64_t shift = level_shift(read).value_or(0);
      check((!read->on_element || in_own_column(read)) && (map_->order == Order::downward ? shift < 0 : shift > 0),
            "reads a level that the scan has not reached", read);
      return;
    }
    const auto holder = holders_.find(program_.storage_of(read->name));
    check(holder != holders_.end() && !map_->writes(read->name), "reads a temporary before it is written", read);
    check(holder->second == read->name, "reads a temporary whose memory was reused", read);
    const bool same_kernel = written_by_kernel_.contains(read->name);
    check(!same_kernel || in_own_column(read) || on_demand_.contains(read->name),
          "reads a result of its own kernel in another column", read);
    check(same_kernel || !program_.tile_local.contains(read->name), "reads the tile of another kernel", read);
  }

  void check_in_place_load(const Expr& read, const Argument& field) const {
    constexpr std::string_view fault = "may read a value that was already updated in place";
    check(!written_by_kernel_.contains(field.name) || in_own_column(read) ||
              (!field.shape.elements && map_->writes(field.name)),
          fault, read);
    check(!map_->writes(field.name) || at_own_point(read, field.shape), fault, read);
    if (!writers_.contains(field.name)) return;
    for (const Map* writer : writers_.at(field.name)) {
      check(in_own_column(read) && ranges_.at_most(writer->elements.end, map_->elements.begin), fault, read);
    }
  }

  const Program& program_;
  RangeAlgebra ranges_;
  const Map* map_ = nullptr;
  std::set<std::string> written_by_kernel_;
  std::set<std::string> on_demand_;
  /// In the current call.
  std::map<std::string, std::vector<const Map*>> writers_;
  /// For each memory, the field last written to it.
  std::map<std::string, std::string> holders_;
};

}  // namespace

void verify(const Program& program) {
  Verifier verifier(program);
  for (const std::span<const Map> kernel : program.kernels()) verifier.check_kernel(kernel);
  if (!program.schedules.empty()) verify_schedules(program);
}

void verify_warp_memory(const Program& program) {
  for (const Map& map : program.maps) {
    if (!map.product || !map.product->packed.empty()) continue;
    const WarpProduct& product = program.warp_product(map);
    const MatrixInstruction& instruction = *product.instruction;
    const auto check = [&](const char* what, std::size_t buffer, const std::array<int, 2>& extent) {
      const Fragment& fragment = instruction.fragments.at(buffer);
      ensure(extent == std::array{instruction.lanes, fragment.per_lane} &&
                 product.buffers.at(buffer).type == fragment.type,
             fmt::format("the map of {} {} the warp buffer {} as {}[{},{}], but the fragment of {} is {}[{},{}]",
                         map.name(), what, "ABC"[buffer], name_of(product.buffers.at(buffer).type), extent[0],
                         extent[1], instruction.name, name_of(fragment.type), instruction.lanes, fragment.per_lane));
    };
    for (std::size_t i = 0; i < instruction.fragments.size(); ++i) check("allocates", i, product.buffers.at(i).extent);
    for (const WarpRegion& region : product.regions) check("uses", region.buffer, region.extent);
  }
}

}  // namespace stencilbench::ir
