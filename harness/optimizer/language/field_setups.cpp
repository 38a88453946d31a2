#include "optimizer/language/field_setups.hpp"

namespace stencilbench::inline optimizer {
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
