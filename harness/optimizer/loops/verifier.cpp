#include "optimizer/loops/lower.hpp"

#include <unordered_set>

namespace stencilbench::loops {
namespace {

class LoopVerifier {
 public:
  LoopVerifier(Nest& nest, Stage stage) : nest_(nest), stage_(stage) {}

  std::optional<std::string> first_fault() {
    for (const Parameter& parameter : nest_.parameters) declare(parameter.variable, false);
    check(nest_.head, {});
    check(nest_.body, {});
    return fault_;
  }

 private:
  struct Declared {
    Type type;
    bool is_mutable = false;
  };
  /// What lies around a statement.
  struct Context {
    const ir::Map* map = nullptr;
    bool in_loop = false;
    bool in_together = false;
    bool all_threads_come = true;
  };

  void require(bool holds, const char* fault, const std::string& name = "") {
    if (!holds && !fault_) fault_ = name + fault;
  }

  void declare(const Value& variable, bool is_mutable) {
    require(visible_.emplace(variable->name, Declared{variable->type, is_mutable}).second, " is declared twice",
            variable->name);
    in_order_.push_back(variable->name);
  }

  void require_visible(const std::string& name) {
    require(visible_.contains(name), " is used where it is not declared", name);
  }

  void check_formula(const ir::Expr& expr, const Context& context) {
    require(stage_ == Stage::formulas, "a formula is left");
    if (expr->on_level) require_visible(level_variable()->name);
    if (expr->on_summed_level) require_visible(summed_level_variable()->name);
    require(!expr->on_element || context.map != nullptr, "a formula of an element stands outside any region");
    if (expr->on_element && context.map != nullptr) require_visible(nest_.element(*context.map)->name);
  }

  void check(const Value& value, const Context& context) {
    if (!checked_.insert(&*value).second) return;
    for (const Value& operand : value->operands) check(operand, context);
    if (value->formula) check_formula(value->formula, context);
    if (value->kind == Kind::read) require(value[0]->type.form == Form::pointer, "a read is of no pointer");
    if (value->kind != Kind::variable && value->kind != Kind::index) return;
    require_visible(value->name);
    const auto found = visible_.find(value->name);
    require(found == visible_.end() || found->second.type.is_vector == value->type.is_vector,
            " is used both as a vector and as one value", value->name);
  }

  void check_store(const Store& store) {
    require(!store.condition || store.condition->type.of == ValueType::boolean, "a store's condition is no bool");
    require(!store.is_lazy || store.condition, "a lazy store has no condition");
    if (store.target->kind == Kind::call) return;
    // Until values are widened, only a load from a transposed buffer is known to be a vector.
    require(stage_ != Stage::printable || store.target->type.is_vector == store.value->type.is_vector,
            "a store mixes a vector and one value");
    const auto found = visible_.find(store.target->name);
    require(store.target->kind != Kind::variable || found == visible_.end() || found->second.is_mutable,
            " is assigned to, but constant", store.target->name);
  }

  void check_own_rules(const Statement& statement, const Statement* before, const Context& context) {
    if (const auto* store = statement.as<Store>()) check_store(*store);
    if (const auto* branch = statement.as<If>()) {
      const Type type = branch->condition->type;
      require(type.of == ValueType::boolean && !type.is_vector, "a condition is not one bool");
      require(!branch->is_else || (before != nullptr && before->as<If>() != nullptr), "an else follows no if");
    }
    if (const auto* let = statement.as<Let>())
      require(!let->value || let->value->type.is_vector == let->variable->type.is_vector,
              " differs from its value in being a vector", let->variable->name);
    require(!context.in_together || statement.as<Store>() != nullptr || statement.as<Prefetch>() != nullptr,
            "something other than a store or a prefetch stands among stores");
    require(statement.as<Continue>() == nullptr || context.in_loop, "a continue stands in no loop");
    require(statement.as<Barrier>() == nullptr || context.all_threads_come, "some threads may miss a barrier");
    require(statement.as<Known>() == nullptr || stage_ == Stage::formulas, "a formula is left");
    require(statement.as<Together>() == nullptr || stage_ != Stage::printable, "values are left without names");
  }

  void check_body(Statement& statement, Context context) {
    const std::size_t outer = in_order_.size();
    if (const auto* loop = statement.as<Loop>()) {
      loop->resumes ? require_visible(loop->index->name) : declare(loop->index, true);
      context.in_loop = true;
    }
    if (const auto* function = statement.as<Function>()) {
      for (const Value& parameter : function->parameters) declare(parameter, false);
      context.in_loop = false;
    }
    if (const auto* region = statement.as<Region>()) context.map = region->map;
    context.in_together = statement.as<Together>() != nullptr;
    context.all_threads_come &= statement.as<Region>() != nullptr;
    check(statement.body, context);
    for (; in_order_.size() > outer; in_order_.pop_back()) visible_.erase(in_order_.back());
  }

  void check(Block& block, const Context& context) {
    const Statement* before = nullptr;
    for (Statement& statement : block) {
      // Stores that stand together share their values, and see the same variables.
      if (!context.in_together) checked_ = {};
      for (const Value* value : statement.values()) check(*value, context);
      check_own_rules(statement, before, context);
      check_body(statement, context);
      if (const Value variable = statement.declared())
        declare(variable, statement.as<Let>() != nullptr && statement.as<Let>()->is_mutable);
      before = &statement;
    }
  }

  Nest& nest_;
  Stage stage_;
  std::map<std::string, Declared> visible_;
  std::vector<std::string> in_order_;
  std::unordered_set<const Term*> checked_;
  std::optional<std::string> fault_;
};

}  // namespace

std::optional<std::string> first_fault(Nest& nest, Stage stage) { return LoopVerifier(nest, stage).first_fault(); }

}  // namespace stencilbench::loops
