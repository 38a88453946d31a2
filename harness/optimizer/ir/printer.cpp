#include "optimizer/ir/printer.hpp"

#include <fmt/core.h>

#include "optimizer/ir/streaming.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::ir {
namespace {

constexpr std::size_t longest_text = 4000;
/// A value that takes more than this gets a line of its own.
constexpr std::size_t longest_inline_text = 70;

enum Precedence { conditional, disjunction, conjunction, inversion, comparison, sum, product, sign, atom };

struct Text {
  std::string text;
  int precedence = atom;
};

const char* verb_of(const Map& map) {
  switch (map.order) {
    case Order::parallel: return "map";
    case Order::downward: return "scan down";
    case Order::upward: return "scan up";
    case Order::summed:
      return map.combination == Op::min   ? "min over m of"
             : map.combination == Op::max ? "max over m of"
                                          : "sum over m of";
  }
  unreachable("an unknown order");
}

std::string short_name(const std::string& name) {
  static const std::map<std::string, std::string> names = {{builtin::horizontal_start, "hs"},
                                                           {builtin::horizontal_end, "he"},
                                                           {builtin::vertical_start, "vs"},
                                                           {builtin::vertical_end, "ve"}};
  return names.contains(name) ? names.at(name) : name;
}

class ExprPrinter {
 public:
  /// With a program, loads show only the indices that their field has.
  ExprPrinter(ElementKind kind, const Program* program) : kind_(kind), program_(program) {}

  /// Operands must have been added before.
  Text& add(const Expr& expr) {
    Text text = spell(expr);
    if (text.text.size() > longest_text) text = {"..."};
    return texts_[&*expr] = text;
  }
  std::string text_of(const Expr& expr, int least_precedence = conditional) const {
    const Text& known = texts_.at(&*expr);
    return known.precedence < least_precedence ? "(" + known.text + ")" : known.text;
  }

 private:
  Text call(const std::string& function, const Expr& expr) const {
    std::vector<std::string> operands;
    for (const Expr& operand : expr->operands) operands.push_back(text_of(operand));
    return {function + "(" + join(operands, ", ") + ")"};
  }

  Text spell_load(const Expr& expr) const {
    const Shape* shape = program_ != nullptr ? &program_->argument(expr->name).shape : nullptr;
    std::vector<std::string> indices;
    if (!is_constant(expr[0], 0) || (shape != nullptr && shape->is_matrix)) indices.push_back(text_of(expr[0]));
    if (shape != nullptr ? shape->slots.has_value() : expr->slot != 0) indices.push_back(std::to_string(expr->slot));
    if (shape != nullptr ? shape->levels.has_value() : !is_constant(expr[1], 0)) indices.push_back(text_of(expr[1]));
    return {expr->name + "[" + join(indices, ",") + "]"};
  }

  Text spell_select(const Expr& expr) const {
    const auto side = [&](int operand, int precedence) {
      return expr->is_lazy(operand) ? "lazy(" + text_of(expr[operand]) + ")" : text_of(expr[operand], precedence);
    };
    return {side(1, disjunction) + " if " + text_of(expr[0], disjunction) + " else " + side(2, conditional),
            conditional};
  }

  Text infix(const Expr& expr, const char* symbol, int precedence) const {
    return {text_of(expr[0], precedence == comparison ? sum : precedence) + symbol + text_of(expr[1], precedence + 1),
            precedence};
  }

  Text spell_sum(const Expr& expr) const {
    if (expr->type != ValueType::integer || expr[1]->op != Op::constant) return infix(expr, " + ", sum);
    return {fmt::format("{}{:+}", text_of(expr[0], sum), expr[1]->value), sum};
  }

  Text spell(const Expr& expr) const {
    switch (expr->op) {
      case Op::constant:
        if (expr->type == ValueType::boolean) return {is_true(expr) ? "true" : "false"};
        return {fmt::format("{}", expr->value), expr->value < 0 ? sign : atom};
      case Op::scalar:
      case Op::switch_value: return {short_name(expr->name)};
      case Op::element: return {index_name(kind_)};
      case Op::level: return {"k"};
      case Op::summed_level: return {"m"};
      case Op::neighbour: return {fmt::format("{}[{},{}]", info(expr->table).name, text_of(expr[0]), expr->slot)};
      case Op::load: return spell_load(expr);
      case Op::to_int:
      case Op::to_real: return call(std::string(name_of(expr->type)), expr);
      case Op::negate: return {"-" + text_of(expr[0], atom), sign};
      case Op::abs: return call("abs", expr);
      case Op::sqrt: return call("sqrt", expr);
      case Op::math: return call(expr->name, expr);
      case Op::min: return call("min", expr);
      case Op::max: return call("max", expr);
      case Op::logical_not: return {"not " + text_of(expr[0], inversion), inversion};
      case Op::select: return spell_select(expr);
      case Op::add: return spell_sum(expr);
      case Op::subtract: return infix(expr, " - ", sum);
      case Op::multiply: return infix(expr, "*", product);
      case Op::divide: return infix(expr, is_whole(expr->type) ? "//" : "/", product);
      case Op::less: return infix(expr, " < ", comparison);
      case Op::less_equal: return infix(expr, " <= ", comparison);
      case Op::equal: return infix(expr, " == ", comparison);
      case Op::not_equal: return infix(expr, " != ", comparison);
      case Op::logical_and: return infix(expr, " and ", conjunction);
      case Op::logical_or: return infix(expr, " or ", disjunction);
    }
    unreachable("an unknown operation");
  }

  ElementKind kind_;
  const Program* program_;
  std::map<const Node*, Text> texts_;
};

std::string print_body(const Body& body, ElementKind kind, const Program& program, const Schedule& schedule,
                       const std::string& indent) {
  std::vector<Expr> used = roots_of(body);
  const std::vector<Expr> nodes = all_nodes(used);
  for (const Expr& node : nodes) used.insert(used.end(), node->operands.begin(), node->operands.end());
  std::map<const Node*, int> uses;
  for (const Expr& node : used) ++uses[&*node];

  std::string lines;
  std::map<std::string, int> times_named;
  ExprPrinter printer(kind, &program);
  for (const Expr& node : nodes) {
    Text& text = printer.add(node);
    const bool shared =
        uses[&*node] > 1 && !node->operands.empty() && node->op != Op::load && node->type != ValueType::integer;
    if (!shared && node->label.empty() && text.text.size() <= longest_inline_text) continue;
    const int ordinal = ++times_named[node->label];
    const std::string name = "%" + node->label +
                             (node->label.empty() ? ""
                              : ordinal > 1       ? "."
                                                  : "") +
                             (node->label.empty() || ordinal > 1 ? std::to_string(ordinal) : "");
    lines += fmt::format("{}{} = {}\n", indent, name, text.text);
    text = {name};
  }
  for (const Assignment& assignment : body) {
    const Argument& field = program.argument(assignment.field);
    const std::string point = !field.shape.elements ? "k" : index_name(kind) + (field.shape.levels ? ",k" : "");
    const std::string value = printer.text_of(assignment.value);
    lines += fmt::format(
        "{}{}[{}] {} {}{}{}\n", indent, field.name, point, field.is_output() ? "<-" : "=",
        assignment.lazy ? "lazy(" + value + ")" : value,
        is_true(assignment.condition) ? "" : " where " + printer.text_of(assignment.condition),
        schedule.streamed_outputs.contains(field.name) && written_levels(assignment) ? "  # streaming" : "");
  }
  return lines;
}

std::string print_product(const Program& program, const Map& sum) {
  if (!sum.product->packed.empty()) return fmt::format("  as a matrix product, through {}\n", sum.product->packed);
  const WarpProduct& product = program.warp_product(sum);
  std::string line = fmt::format("  as {}, with the warp buffers", product.instruction->name);
  for (const auto& [type, extent] : product.buffers)
    line += fmt::format(" {}[{},{}]", name_of(type), extent[0], extent[1]);
  return line + "\n";
}

std::string print_map(const Program& program, const Map& map, const Schedule& schedule) {
  std::string lines = fmt::format("{}{} {}{}\n", map.joins_previous ? "and " : "", verb_of(map), describe_region(map),
                                  map.on_demand ? ", on demand" : "");
  lines += print_body(map.body, map.kind, program, schedule, "  ");
  if (map.product) lines += print_product(program, map);
  for (const auto& [parts, what] : {std::pair(&map.pieces, "within"), {&map.borders, "in other vectors within"}}) {
    for (const LevelPiece& part : *parts) {
      lines += fmt::format("  {} levels {}{}\n", what, to_string(part.levels),
                           part.elements ? " of the elements " + to_string(*part.elements) : "");
      lines += print_body(part.body, map.kind, program, schedule, "    ");
    }
  }
  return lines;
}

std::string print_temporaries(const Program& program) {
  std::string lines;
  for (const Argument& argument : program.arguments) {
    if (argument.role != Role::temporary) continue;
    const std::string& storage = program.storage_of(argument.name);
    lines += fmt::format("{} {} {} {}{}\n", program.tile_local.contains(argument.name) ? "tile" : "temporary",
                         name_of(argument.type), to_string(argument.shape), argument.name,
                         storage == argument.name ? "" : " in the memory of " + storage);
  }
  return lines;
}

}  // namespace

std::string index_name(ElementKind kind) { return std::string(name_of(kind).substr(0, 1)); }

std::string to_string(const Expr& expr, ElementKind kind) {
  ExprPrinter printer(kind, nullptr);
  for (const Expr& node : all_nodes({expr})) printer.add(node);
  return printer.text_of(expr);
}

std::string to_string(const Range& range) {
  return fmt::format("[{}, {})", to_string(range.begin), to_string(range.end));
}

std::string describe_region(const Map& map) {
  return fmt::format("{} {} x {}", name_of(map.kind), to_string(map.elements), to_string(map.levels));
}

std::string to_string(const Program& program) {
  std::string lines = print_temporaries(program);
  const std::vector<std::span<const Map>> kernels = program.kernels();
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const Schedule schedule = i < program.schedules.size() ? program.schedules[i] : Schedule();
    if (i > 0 && kernels[i][0].call != kernels[i - 1][0].call) lines += "then\n";
    for (const Map& map : kernels[i]) lines += print_map(program, map, schedule);
  }
  return lines;
}

}  // namespace stencilbench::ir
