#include "optimizer/print/printer.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "optimizer/ir/printer.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::print {
namespace {

using loops::Kind;
using loops::Value;

enum Precedence : std::uint8_t { loosest, conjunction, comparison, sum, product, tightest };

struct Text {
  std::string text;
  Precedence precedence = tightest;

  std::string within(int context) const { return precedence < context ? "(" + text + ")" : text; }
};

const std::map<Kind, Text> infixes = {
    {Kind::add, {" + ", sum}},
    {Kind::subtract, {" - ", sum}},
    {Kind::multiply, {"*", product}},
    {Kind::divide, {"/", product}},
    {Kind::remainder, {" % ", product}},
    {Kind::less, {" < ", comparison}},
    {Kind::less_equal, {" <= ", comparison}},
    {Kind::equal, {" == ", comparison}},
    {Kind::not_equal, {" != ", comparison}},
    {Kind::logical_and, {" && ", conjunction}},
    {Kind::logical_or, {" || ", conjunction}},
};

class Printer {
 public:
  explicit Printer(const Dialect& dialect) : dialect_(dialect) {}

  std::string lines;

  void print(const loops::Block& block) {
    for (const loops::Statement& statement : block)
      std::visit([&](const auto& what) { this->print(what, statement.body); }, statement.what);
  }
  void line(const std::string& text) { lines.append(text.empty() ? 0 : 2 * depth_, ' ').append(text) += '\n'; }

 private:
  using Body = const loops::Block&;

  void braces(const std::string& head, Body body, const char* after = "") {
    line(head.empty() ? "{" : head + " {");
    ++depth_;
    print(body);
    --depth_;
    line(std::string("}") + after);
  }

  void print(const loops::Region& region, Body body) {
    kind_ = region.map->kind;
    line("// " + region.title);
    braces("", body);
  }
  void print(const loops::Loop& loop, Body body) {
    const std::string index = loop.index->name;
    const Value first = loop.first ? loop.first : loop.is_backward ? end_of(loop.range) - 1 : begin_of(loop.range);
    const std::string start =
        loop.resumes ? "" : fmt::format("{} {} = {}", dialect_.type_name(loop.index->type, false), index, text(first));
    const std::string test = loop.is_backward ? index + " >= " + operand(begin_of(loop.range), sum)
                             : loop.least_left
                                 ? text(loop.index + loop.least_left) + " <= " + operand(end_of(loop.range), sum)
                                 : text(less(loop.index, end_of(loop.range)));
    const std::string step = !loop.step                  ? ""
                             : is_constant(loop.step, 1) ? (loop.is_backward ? " --" : " ++") + index
                                                         : fmt::format(" {} += {}", index, text(loop.step));
    if (loop.unroll_hint)
      line(*loop.unroll_hint == 0 ? "#pragma unroll" : fmt::format("#pragma unroll {}", *loop.unroll_hint));
    braces(fmt::format("for ({}; {};{})", start, test, step), body);
  }
  void print(const loops::If& branch, Body body) {
    const std::string condition = text(branch.condition);
    if (branch.is_else && condition == "true") return braces("else", body);
    braces(fmt::format("{}if ({})", branch.is_else ? "else " : "", condition), body);
  }
  void print(const loops::Let& let, Body /*body*/) {
    const loops::Type type = let.variable->type;
    const std::string name = dialect_.type_name(type, !let.is_mutable);
    line(fmt::format("{} {}{};",
                     let.is_mutable                      ? name
                     : type.form == loops::Form::pointer ? name + " const"
                                                         : "const " + name,
                     let.variable->name, let.value ? " = " + text(let.value) : "{}"));
  }
  void print(const loops::Known& known, Body /*body*/) {
    line(fmt::format("known {} as {};", ir::to_string(known.formula, kind_), text(known.value)));
  }
  void print(const loops::Together& /*together*/, Body body) { braces("together", body); }
  void print(const loops::Store& store, Body /*body*/) {
    const Value& target = store.target;
    const Value condition = both(store.live, store.condition);
    if (target->kind == Kind::call) {
      std::vector<Value> operands = target->operands;
      operands.push_back(store.value);
      if (condition) operands.push_back(condition);
      return line(text(with_operands(target, operands)) + ";");
    }
    const bool in_memory = target->kind == Kind::read;
    line(fmt::format("{}{} = {};", condition ? "if (" + text(condition) + ") " : "",
                     in_memory ? place(target) : text(target),
                     applied(in_memory ? dialect_.to_stored(target->type.of) : "", text(store.value))));
  }
  void print(const loops::Prefetch& prefetch, Body /*body*/) {
    line(fmt::format("sb::prefetch<{}>({});", prefetch.cache_level, text(prefetch.address)));
  }
  void print(const loops::Allocate& memory, Body /*body*/) {
    line(dialect_.allocation(memory, texts(memory.extents), is_constant(memory.origin, 0) ? "" : text(memory.origin)));
  }
  void print(const loops::Run& effect, Body /*body*/) { line(text(effect.call) + ";"); }
  void print(const loops::Function& function, Body body) {
    std::string captures = "=";
    for (const Value& variable : function.shared) captures += ", &" + variable->name;
    braces(fmt::format("const auto {} = [{}](int64_t {}) SB_APART", function.variable->name, captures,
                       join(texts(function.parameters), ", int64_t ")),
           body, ";");
  }
  void print(const loops::Barrier& /*barrier*/, Body /*body*/) { line("#pragma omp barrier"); }
  void print(const loops::Continue& /*skip*/, Body /*body*/) { line("continue;"); }

  static std::string applied(const std::string& function, const std::string& to) {
    return function.empty() ? to : function + "(" + to + ")";
  }
  std::string text(const Value& value) { return spell(value).text; }
  std::string operand(const Value& value, int context) { return spell(value).within(context); }
  std::string place(const Value& read) { return operand(read[0], tightest) + "[" + text(read[1]) + "]"; }
  std::vector<std::string> texts(std::span<const Value> values) {
    std::vector<std::string> all;
    for (const Value& value : values) all.push_back(text(value));
    return all;
  }

  Text literal(const Value& constant) const {
    const double number = constant->number;
    const ValueType type = constant->type.of;
    const Precedence precedence = std::signbit(number) ? sum : tightest;
    if (type == ValueType::boolean) return {number != 0 ? "true" : "false"};
    if (is_whole(type)) return {std::to_string(static_cast<std::int64_t>(number)), precedence};
    if (!std::isfinite(number))
      return {applied(is_narrow(type) ? "float" : "", dialect_.not_finite(number)), precedence};
    const std::string digits =
        is_narrow(type) ? fmt::format("{}", static_cast<float>(number)) : fmt::format("{}", number);
    return {digits + (digits.find_first_of(".e") == std::string::npos ? ".0" : "") + (is_narrow(type) ? "f" : ""),
            precedence};
  }

  Text spell_call(const Value& call) {
    std::vector<std::string> parameters;
    for (const int parameter : call->parameters) parameters.push_back(std::to_string(parameter));
    const std::string name = call->name + (parameters.empty() ? "" : "<" + join(parameters, ", ") + ">");
    return {fmt::format("sb::{}({})", name, join(texts(call->operands), ", "))};
  }

  Text spell_infix(const Value& value) {
    const auto& [symbol, precedence] = infixes.at(value->kind);
    if (value->kind == Kind::add && value[1]->kind == Kind::constant && is_whole(value[1]->type.of) &&
        value[1]->number < 0)
      return spell(value[0] - static_cast<std::int64_t>(-value[1]->number));
    const std::string spelt =
        operand(value[0], precedence < sum ? precedence + 1 : precedence) + symbol + operand(value[1], precedence + 1);
    const bool mask_is_narrower = precedence == comparison && value->type.is_vector && is_narrow(value[0]->type.of);
    return mask_is_narrower ? Text{applied("sb::from_floats", spelt)} : Text{spelt, precedence};
  }

  Text spell_select(const Value& select) {
    const bool mask_is_wider = select[0]->type.is_vector && is_narrow(select->type.of);
    return {fmt::format("{} ? {} : {}", applied(mask_is_wider ? "sb::for_floats" : "", operand(select[0], sum)),
                        operand(select[1], sum), operand(select[2], sum)),
            loosest};
  }

  Text spell(const Value& value) {
    switch (value->kind) {
      case Kind::formula:
        return {ir::to_string(value->formula, kind_), is_arithmetic(value->formula->op) ? loosest : tightest};
      case Kind::column: return {"&" + ir::to_string(value->formula, kind_), product};
      case Kind::constant: return literal(value);
      case Kind::symbol: return {value->name, value->operands.empty() ? tightest : sum};
      case Kind::variable:
      case Kind::index: return {value->name};
      case Kind::call: return spell_call(value);
      case Kind::invoke: return {applied(text(value[0]), join(texts(std::span(value->operands).subspan(1)), ", "))};
      case Kind::member: return {text(value[0]) + "." + value->name};
      case Kind::convert:
        return {applied(value->type.is_vector ? "SB_OFFSETS" : dialect_.type_name(value->type, false), text(value[0]))};
      case Kind::read: return {applied(value->is_number() ? dialect_.from_stored(value->type.of) : "", place(value))};
      case Kind::range: return {"{" + join(texts(value->operands), ", ") + "}"};
      case Kind::negate: return {"-" + operand(value[0], tightest), sum};
      case Kind::logical_not: return {(value->type.is_vector ? "~" : "!") + operand(value[0], tightest)};
      case Kind::select: return spell_select(value);
      default: return spell_infix(value);
    }
  }

  const Dialect& dialect_;
  std::size_t depth_ = 1;
  ElementKind kind_ = ElementKind::cell;
};

}  // namespace

std::string lines_of(const loops::Routine& routine, const Dialect& dialect) {
  Printer printer(dialect);
  printer.print(routine.head);
  if (!routine.head.empty()) printer.line("");
  printer.print(routine.body);
  return printer.lines;
}

}  // namespace stencilbench::print
