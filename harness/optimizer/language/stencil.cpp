#include "optimizer/language/stencil.hpp"

#include <algorithm>

#include "optimizer/ir/verifier.hpp"
#include "optimizer/language/declarations.hpp"
#include "optimizer/language/formulas.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace stencilbench {

const Variant& Stencil::variant(const std::string& variant_name) const {
  std::vector<std::string> names;
  for (const Variant& entry : variants) names.push_back(entry.name);
  require_choice("variant of " + name(), variant_name, names);
  return variants[std::find(names.begin(), names.end(), variant_name) - names.begin()];
}

ir::Program Stencil::instantiate(const Variant& variant) const {
  ir::Program instance = program;
  instance.variant = variant.name;
  instance.switches = variant.switches;
  return instance;
}

Stencil parse_stencil(const Source& source) {
  Stencil stencil{source};
  TokenStream tokens(stencil.source);
  Names names(stencil);
  const bool has_formulas = parse_declarations(tokens, stencil, names);
  if (!has_formulas) source.fail_at(tokens.peek().place, "the file ends before its first formula");
  parse_formulas(tokens, stencil, names);
  ir::verify(stencil.program);
  return stencil;
}

Stencil load_stencil(const std::filesystem::path& path) {
  constexpr std::size_t largest_file = 1'000'000;
  return parse_stencil({path.string(), read_text_file(path, largest_file)});
}

}  // namespace stencilbench
