#include "measure/scalars.hpp"

#include <cmath>
#include <limits>

#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

bool fits_int(double value) {
  return value >= std::numeric_limits<std::int32_t>::min() && value <= std::numeric_limits<std::int32_t>::max();
}

void add_zones(const Mesh& mesh, ElementKind kind, Scalars& scalars) {
  scalars["n"] = static_cast<double>(mesh.counts[kind]);
  scalars["interior"] = mesh.zones(kind).interior();
  for (int row = 1; row <= last_named_row; ++row) scalars[fmt::format("row({})", row)] = mesh.zones(kind).row(row);
}

/// A kernel that ignores a bound, or rounds it to a tile, then writes a point that it must not.
void cut_domain_short(Scalars& scalars, const Scalars& given) {
  constexpr double shortest_to_cut = 8;
  if (scalars[builtin::horizontal_end] - scalars[builtin::horizontal_start] < shortest_to_cut) return;
  if (!given.contains(builtin::horizontal_start)) scalars[builtin::horizontal_start] += 1;
  if (!given.contains(builtin::horizontal_end)) scalars[builtin::horizontal_end] -= 2;
}

}  // namespace

Scalars size_scalars(const ElementCounts& counts, int nlev) {
  Scalars sizes = {{builtin::nlev, nlev}};
  for (const ElementKind kind : all_element_kinds) sizes[builtin::count_of(kind)] = static_cast<double>(counts[kind]);
  return sizes;
}

Scalars resolve_scalars(const Stencil& stencil, const Variant& variant, const Mesh& mesh, int nlev, InputSet inputs,
                        const Scalars& given) {
  Scalars scalars = size_scalars(mesh.counts, nlev);
  add_zones(mesh, *stencil.program.domain.elements, scalars);
  scalars.insert(variant.switches.begin(), variant.switches.end());
  for (const ScalarSetup& setup : stencil.scalars) {
    double value = given.contains(setup.name)
                       ? given.at(setup.name)
                       : ir::evaluate(inputs == InputSet::test ? setup.test : setup.model, scalars);
    if (setup.type == ValueType::integer) value = std::floor(value) + 0.0;
    if (!std::isfinite(value) || (setup.type == ValueType::integer && !fits_int(value))) {
      fail("{}: {} comes out as {}, which is no finite {}", stencil.source.path, setup.name, value,
           name_of(setup.type));
    }
    scalars[setup.name] = value;
    if (setup.name == builtin::horizontal_end && inputs == InputSet::test) cut_domain_short(scalars, given);
  }
  return scalars;
}

bool has_empty_domain(const Scalars& scalars) {
  return scalars.at(builtin::horizontal_start) == scalars.at(builtin::horizontal_end) ||
         scalars.at(builtin::vertical_start) == scalars.at(builtin::vertical_end);
}

double parse_setting(const ScalarSetup& setup, const std::string& text) {
  if (setup.is_pattern) {
    require_choice("value of " + setup.name, text, {"clustered", "scattered"});
    return text == "clustered" ? 1 : 0;
  }
  if (setup.type == ValueType::boolean) {
    const std::string word = to_lower(text);
    require_choice("value of " + setup.name, word, {"true", "false", "1", "0"});
    return word == "true" || word == "1" ? 1 : 0;
  }
  const auto value = parse_real(text);
  const bool whole = setup.type == ValueType::integer;
  if (!value || !std::isfinite(*value) || (whole && (*value != std::floor(*value) || !fits_int(*value)))) {
    fail("{} takes a {}, but '{}' is none", setup.name, whole ? "whole number of 32 bits" : "finite number", text);
  }
  return *value;
}

std::string format_setting(const ScalarSetup& setup, double value) {
  if (setup.is_pattern) return value != 0 ? "clustered" : "scattered";
  if (setup.type == ValueType::boolean) return value != 0 ? "true" : "false";
  return fmt::format("{}", value);
}

}  // namespace stencilbench
