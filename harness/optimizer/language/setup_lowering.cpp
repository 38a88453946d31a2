#include "optimizer/language/setup_lowering.hpp"

#include <algorithm>

#include "optimizer/language/names.hpp"
#include "support/text.hpp"

namespace stencilbench {

ir::Expr SetupLowering::value_of(const Syntax& syntax, ValueType type, bool may_name_level) {
  may_name_level_ = may_name_level;
  if (type == ValueType::boolean && syntax.kind == Syntax::Kind::number && (syntax.text == "0" || syntax.text == "1")) {
    return ir::boolean(syntax.text == "1");
  }
  return lower_as(syntax, type == ValueType::boolean ? type : ValueType::real, "this value");
}

ir::Expr SetupLowering::lower_reference(const Syntax& syntax) {
  const std::string& name = syntax.text;
  if (syntax.kind == Syntax::Kind::call) {
    if (name != "row") unknown_function(syntax, {"row"});
    const auto number = parse_integer(syntax.children[0].text);
    if (syntax.children.size() != 1 || !number || *number < 1 || *number > last_named_row)
      source_.fail_at(syntax.place, "row() takes a row number from 1 to {}", last_named_row);
    return ir::scalar(fmt::format("row({})", *number));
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

}  // namespace stencilbench
