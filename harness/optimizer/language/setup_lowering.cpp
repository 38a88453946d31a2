#include "optimizer/language/setup_lowering.hpp"

#include <algorithm>

#include "optimizer/language/names.hpp"
#include "support/text.hpp"

namespace stencilbench::inline optimizer {

ir::Expr SetupLowering::parse_value(TokenStream& tokens, ValueType type, bool may_name_level) {
  const Syntax syntax = parse_expression(tokens);
  if (type == ValueType::boolean && syntax.kind == Syntax::Kind::number && (syntax.text == "0" || syntax.text == "1")) {
    return ir::boolean(syntax.text == "1");
  }
  may_name_level_ = may_name_level;
  ir::Expr value = lower_as(syntax, type == ValueType::boolean ? type : ValueType::real, "this value");
  may_name_level_ = false;
  return value;
}

ir::Expr SetupLowering::lower_zone(const Syntax& call) {
  const std::vector<Syntax>& arguments = call.children;
  const auto kind = find_element_kind(arguments[0].kind == Syntax::Kind::name ? arguments[0].text : "");
  const bool is_row = call.text == "row";
  const auto row = is_row ? parse_integer(arguments.back().text) : 0;
  if (is_row && (arguments.size() != (kind ? 2 : 1) || !row || *row < 1 || *row > last_named_row))
    source_.fail_at(call.place, "row() takes a row number from 1 to {}, after an element kind or alone",
                    last_named_row);
  if (!is_row && (arguments.size() != 1 || !kind)) source_.fail_at(call.place, "interior() takes an element kind");
  if (!kind) return ir::scalar(fmt::format("row({})", *row));
  const std::string name = fmt::format("{}({}{})", call.text, name_of(*kind), is_row ? fmt::format(", {}", *row) : "");
  stencil_.zones[name] = {*kind, static_cast<int>(*row)};
  return ir::scalar(name);
}

ir::Expr SetupLowering::lower_reference(const Syntax& syntax) {
  const std::string& name = syntax.text;
  if (syntax.kind == Syntax::Kind::call) {
    if (name != "row" && name != "interior") unknown_function(syntax, {"row", "interior"});
    return lower_zone(syntax);
  }
  if (syntax.kind == Syntax::Kind::subscript)
    source_.fail_at(syntax.place, "an input cannot be described in terms of a field");
  if (name == "k" && may_name_level_) return ir::level();
  if (name == "n" || name == "interior") return ir::scalar(name);

  if (stencil_.switch_types.contains(name)) return ir::scalar(name, stencil_.switch_types.at(name));

  const char* builtin = builtin_named(name);
  const bool is_size =
      builtin != nullptr && std::find(builtin::sizes.begin(), builtin::sizes.end(), name) != builtin::sizes.end();
  if (is_size) return ir::scalar(name);
  std::vector<std::string> known = {"n", "interior", builtin::nlev, "clustered", "scattered"};
  for (const ScalarSetup& earlier : stencil_.scalars) {
    if (earlier.name == (builtin != nullptr ? builtin : name)) return ir::scalar(earlier.name, earlier.type);
    known.push_back(earlier.name);
  }
  if (name == "clustered" || name == "scattered") return ir::boolean(name == "clustered");
  if (builtin != nullptr)
    source_.fail_at(syntax.place, "'{}' is not known yet; put a 'domain' line before this one", name);
  source_.fail_at(
      syntax.place,
      "unknown name '{}'; an input can depend on sizes, bounds, and the scalars, switches and properties above it.{}",
      name, suggestion(name, known));
}

namespace {

using ir::Expr;

Distribution parse_distribution(TokenStream& tokens, SetupLowering& lowering, const Argument& field) {
  const bool has_levels = field.shape.levels.has_value();
  const Token first = tokens.peek();
  const bool is_share = first.text == "share" && tokens.peek(1).text == "(";
  if ((is_share || first.text == "[" || first.text == "sign") && is_share != (field.type == ValueType::boolean)) {
    tokens.source().fail_at(first.place, "bool fields take share(p), and others [low, high] or sign");
  }
  if (tokens.accept("sign")) return {Distribution::Kind::sign, ir::real(-1), ir::real(1)};
  if (!is_share && !tokens.accept("[")) {
    const Expr value = lowering.parse_value(tokens, field.type, has_levels);
    return {Distribution::Kind::uniform, value, value};
  }
  Distribution values{is_share ? Distribution::Kind::share : Distribution::Kind::uniform};
  if (is_share && tokens.accept("share")) tokens.expect("(");
  values.first = lowering.parse_value(tokens, ValueType::real, has_levels && !is_share);
  if (!is_share) tokens.expect(",");
  values.second = !is_share            ? lowering.parse_value(tokens, ValueType::real, has_levels)
                  : tokens.accept(",") ? lowering.parse_value(tokens, ValueType::boolean)
                                       : ir::boolean(false);
  tokens.expect(is_share ? ")" : "]");
  return values;
}

}  // namespace

FieldSetup parse_field_setup(TokenStream& tokens, SetupLowering& lowering, const Argument& field) {
  FieldSetup setup;
  const Token first = tokens.peek();
  if (tokens.accept("valid")) {
    if (field.role != Role::in || !is_whole(field.type) || tokens.peek().text != "[")
      tokens.source().fail_at(first.place, "'valid' takes the range [low, high] of an 'in int' field");
    setup.valid = parse_distribution(tokens, lowering, field);
  }
  const Distribution usual = field.type == ValueType::boolean
                                 ? Distribution{Distribution::Kind::share, ir::real(0.5), ir::boolean(false)}
                                 : Distribution{Distribution::Kind::uniform, ir::real(-1), ir::real(1)};
  setup.test = tokens.accept("test") ? parse_distribution(tokens, lowering, field) : setup.valid.value_or(usual);
  setup.model = tokens.accept("model") ? parse_distribution(tokens, lowering, field) : setup.test;
  if (const Token word = tokens.peek(); tokens.accept("tolerance")) {
    const Expr tolerance = lowering.parse_value(tokens, ValueType::real);
    setup.tolerance = tolerance->value;
    setup.has_own_tolerance = true;
    if (!field.is_output() || tolerance->op != ir::Op::constant || !(setup.tolerance >= 0 && setup.tolerance < 1)) {
      tokens.source().fail_at(word.place, "'tolerance' belongs to an output, and is a number from 0 to below 1");
    }
  }
  if (is_keyword(tokens.peek().text))
    tokens.unexpected("the end of the line, as the order is valid, test, model, tolerance");
  return setup;
}

}  // namespace stencilbench::inline optimizer
