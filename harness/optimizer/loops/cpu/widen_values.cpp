#include <algorithm>
#include <unordered_map>
#include <utility>

#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

bool is_vector(const Value& value) { return value->type.is_vector; }

Type vector_of(Type type) { return {type.of, type.form == Form::index ? Form::number : type.form, true}; }

/// The same number in each lane.
Value spread(const Value& value) {
  if (is_vector(value) || !value->is_number()) return value;
  const ValueType type = value->type.of;
  return call(is_floating(type) ? "reals" : is_whole(type) ? "ints" : "mask", vector_of(value->type), {value});
}

/// A vector of pointers is always the sum of one pointer and a vector of offsets.
class Widener {
 public:
  explicit Widener(Nest& nest) : nest_(nest) {}

  /// `loop` is the innermost vector loop around the block, or null.
  void widen(Block& block, const Loop* loop) {
    const std::map<std::string, Value> outer = vectors_;
    for (Statement& statement : block) {
      done_ = {};
      loop_ = loop;
      if (statement.as<Together>() != nullptr) {
        for (Statement& store : statement.body) widen(store);
        continue;
      }
      if (const auto* region = statement.as<Region>()) has_pieces_ = !region->map->pieces.empty();
      widen(statement);
      const Loop* inner = statement.as<Loop>();
      widen(statement.body, inner != nullptr && inner->is_vector ? inner : loop);
    }
    vectors_ = outer;
  }

 private:
  void widen(Statement& statement) {
    if (loop_ == nullptr) return;
    auto* const store = statement.as<Store>();
    for (Value* value : statement.values()) {
      if (store == nullptr || value != &store->target) *value = widened(*value);
    }
    if (store != nullptr) widen(*store);
    if (auto* let = statement.as<Let>()) widen(*let);
  }

  void widen(Let& let) {
    if (is_vector(let.variable) || (!let.is_mutable && !is_vector(let.value))) return;
    const Value pointer = let.variable->type.form == Form::pointer ? let.value : Value();
    if (let.value) let.value = pointer ? pointer[1] : spread(let.value);
    let.variable =
        variable(let.variable->name, pointer ? let.value->type : vector_of(let.variable->type), let.variable->varies);
    vectors_[let.variable->name] = pointer ? with_operands(pointer, {pointer[0], let.variable}) : let.variable;
  }

  void widen(Store& store) {
    if (store.target->kind == Kind::variable) {
      store.target = widened(store.target);
      if (is_vector(store.target)) store.value = spread(store.value);
      return;
    }
    // Nothing selects a tile's other levels, and a whole store can be forwarded to the load that soon follows.
    const bool fills_tile = store.live && !store.condition && nest_.program.tile_local.contains(store.field);
    store.value = spread(store.value);
    store.condition = both(std::exchange(store.live, {}), store.condition ? spread(store.condition) : Value());
    if (store.target->kind != Kind::read) return;
    const char* function = fills_tile ? "store_in_tile" : store.condition ? "store_where" : "store";
    store.target = call(function, {}, {store.target[0] + store.target[1]});
  }

  Value widened(const Value& value) {
    if (const auto found = done_.find(&*value); found != done_.end()) return found->second.second;
    Value result = value->kind == Kind::read ? widened_read(value) : widened_operation(value);
    if (&*result != &*value && !value->hint.empty()) result = hinted(result, value->hint, value->wants_name);
    done_.emplace(&*value, std::pair(value, result));
    return result;
  }

  Value widened_leaf(const Value& leaf) const {
    if (leaf->kind == Kind::variable && vectors_.contains(leaf->name)) return vectors_.at(leaf->name);
    if (leaf->kind != Kind::index || leaf->name != loop_->index->name) return leaf;
    const Value each = call("counting", vector_of(leaf->type), {loop_->index});
    if (loop_->axis == Axis::levels) return hinted(each, "each_k", false);
    // The lanes past the end repeat the last element, so they store what it stores.
    return call("min", each->type, {each, spread(end_of(loop_->range) - 1)});
  }

  Value widened_read(const Value& read) {
    const Type type = vector_of(read->type);
    const Value pointer = widened(read[0]);
    const Value& index = read[1];
    const bool is_shifted = index->kind == Kind::add && index[1]->kind == Kind::constant;
    const Value& base = is_shifted ? index[0] : index;
    const Value shift = is_shifted ? index[1] : 0;
    if (loop_->axis == Axis::levels && !is_vector(pointer)) {
      if (base->kind == Kind::index && base->name == loop_->index->name)
        return call("load", type, {pointer + base + shift});
      // In a range of a few levels, looking near the vector's own would only bring in more cache lines.
      const bool has_own_type = type.of == ValueType::real || type.of == ValueType::single;
      if (has_pieces_ && has_own_type && base->kind == Kind::call && base->name == "within")
        return call("gather_near", type, {pointer + shift, loop_->index, widened(base[0]), base[1]});
    }
    const Value at = widened(index);
    if (!is_vector(pointer))
      return is_vector(at) ? call("gather", type, {pointer, at}) : with_operands(read, {pointer, at});
    return is_vector(at) ? call("gather", type, {pointer[0], pointer[1] + as_offsets(at)})
                         : call("gather", type, {pointer[0] + at, pointer[1]});
  }

  /// Beside floats, the lanes of ints are too narrow for offsets.
  Value as_offsets(const Value& value) const {
    const bool is_narrower = nest_.schedule.float_lanes && is_vector(value) && value->type.of == ValueType::integer;
    return is_narrower ? convert({ValueType::int64, Form::number, true}, value) : value;
  }

  Value widened_operation(const Value& value) {
    if (value->operands.empty()) return widened_leaf(value);
    // Such a call was made for vectors already.
    if (is_vector(value)) return value;
    Term term = *value;
    term.operands.clear();
    for (const Value& operand : value->operands) {
      const Value wide = widened(operand);
      const bool is_pointers = is_vector(wide) && wide->type.form == Form::pointer;
      is_pointers ? term.operands.insert(term.operands.end(), {wide[0], wide[1]})
                  : term.operands.insert(term.operands.end(), wide);
    }
    if (std::none_of(term.operands.begin(), term.operands.end(), is_vector)) return with_operands(value, term.operands);
    if (term.kind == Kind::convert) return term.operands[0];
    fit_operands(term);
    term.type = vector_of(term.type);
    return Value(std::move(term));
  }

  /// Beside a vector, an operator spreads a number by itself, but no bool, and no int that has more bits than a lane.
  void fit_operands(Term& term) const {
    // A function of arrays does not work lane by lane.
    if (term.kind == Kind::call && term.operands[0]->type.form == Form::pointer) return;
    for (std::size_t i = term.kind == Kind::select ? 1 : 0; i < term.operands.size(); ++i) {
      Value& operand = term.operands[i];
      const bool is_operator = term.kind != Kind::call && term.kind != Kind::select;
      if (is_operator && (term.type.of == ValueType::int64 || term.type.form == Form::pointer)) {
        operand = as_offsets(operand);
      } else if (!is_operator || operand->type.of == ValueType::boolean ||
                 (is_whole(operand->type.of) && nest_.schedule.float_lanes)) {
        operand = spread(operand);
      }
    }
  }

  Nest& nest_;
  const Loop* loop_ = nullptr;
  bool has_pieces_ = false;
  /// What stands for each variable that has become a vector.
  std::map<std::string, Value> vectors_;
  /// Within one statement. It holds the original too, so that its address is not reused.
  std::unordered_map<const Term*, std::pair<Value, Value>> done_;
};

}  // namespace

void widen_values(Nest& nest) { Widener(nest).widen(nest.body, nullptr); }

}  // namespace stencilbench::loops
