#include "optimizer/language/stencil.hpp"

#include <algorithm>
#include <memory>

#include "optimizer/ir/verifier.hpp"
#include "optimizer/language/declarations.hpp"
#include "optimizer/language/formulas.hpp"
#include "optimizer/language/tolerances.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace stencilbench::inline optimizer {
namespace {

/// A name that `types` lacks gets its type from the first variant.
Stencil parse_with_types(const Source& source, const std::map<std::string, ValueType>& types,
                         ProgramForm form = ProgramForm::formulas) {
  Stencil stencil{.source = source, .types = types};
  TokenStream tokens(stencil.source);
  Names names(stencil, tokens);
  const bool has_formulas = parse_declarations(tokens, stencil, names);
  if (!has_formulas) source.fail_at(tokens.peek().place, "the file ends before its first formula");
  const bool has_calls = parse_formulas(tokens, stencil, names, form);
  ir::verify(stencil.program);
  if (form == ProgramForm::calls) return stencil;
  derive_tolerances(stencil);
  if (has_calls)
    stencil.program.in_calls =
        std::make_shared<ir::Program>(parse_with_types(source, types, ProgramForm::calls).program);
  return stencil;
}

}  // namespace

std::string Stencil::outside_name(const std::string& inside) const {
  return outside_names.contains(inside) ? outside_names.at(inside) : inside;
}

std::string Stencil::inside_name(const std::string& outside) const {
  const auto found = std::find_if(outside_names.begin(), outside_names.end(),
                                  [&](const auto& entry) { return entry.second == outside; });
  return found == outside_names.end() ? outside : found->first;
}

const Variant& Stencil::variant(const std::string& variant_name) const {
  std::vector<std::string> names;
  names.reserve(variants.size());
  for (const Variant& entry : variants) names.push_back(entry.name);
  require_choice("variant of " + name(), variant_name, names);
  return variants[std::find(names.begin(), names.end(), variant_name) - names.begin()];
}

Stencil Stencil::typed_for(const std::string& variant_name) const {
  if (types.empty()) return *this;
  const std::map<std::string, ValueType>& wanted = variant_types.at(variant(variant_name).name);
  return wanted == types ? *this : parse_with_types(source, wanted);
}

ir::Program Stencil::instantiate(const Variant& variant) const {
  ir::Program instance =
      types.empty() || types == variant_types.at(variant.name) ? program : typed_for(variant.name).program;
  instance.variant = variant.name;
  instance.switches = variant.switches;
  return instance;
}

Stencil parse_stencil(const Source& source) {
  Stencil stencil = parse_with_types(source, {});
  std::set<std::map<std::string, ValueType>> checked = {stencil.types};
  for (const auto& [variant, types] : stencil.variant_types) {
    try {
      if (checked.insert(types).second) parse_with_types(source, types);
    } catch (const UserError& error) {
      fail("{}\nwith the types of the variant '{}'", error.what(), variant);
    }
  }
  return stencil;
}

Stencil load_stencil(const std::filesystem::path& path) {
  constexpr std::size_t largest_file = 4'000'000;
  return parse_stencil({path.string(), read_text_file(path, largest_file)});
}

}  // namespace stencilbench::inline optimizer
