#pragma once

#include <string>

#include "optimizer/language/stencil.hpp"
#include "support/files.hpp"

namespace stencilbench {

/// Parses declarations and formulas, which start on line 2 of "s.stencil".
inline Stencil short_stencil(const std::string& text) { return parse_stencil({"s.stencil", "stencil s\n" + text}); }

inline ir::Program short_program(const std::string& text) {
  const Stencil stencil = short_stencil(text);
  return stencil.instantiate(stencil.variants[0]);
}

/// The stencils that come with the project; one whose types depend on the variant comes once for each.
inline std::vector<Stencil> shipped_stencils() {
  const std::filesystem::directory_iterator folder(std::filesystem::path(STENCILBENCH_SOURCE_DIR) / "stencils");
  std::vector<Stencil> stencils;
  for (const auto& path : std::set<std::filesystem::path>(begin(folder), end(folder))) {
    if (path.extension() != ".stencil") continue;
    const Stencil stencil = load_stencil(path);
    const bool has_one_typing = stencil.types.empty() || !stencil.precisions.empty();
    if (has_one_typing) stencils.push_back(stencil);
    for (const Variant& variant : has_one_typing ? std::vector<Variant>() : stencil.variants)
      stencils.emplace_back(stencil.typed_for(variant.name)).variants = {variant};
  }
  return stencils;
}

}  // namespace stencilbench
