#include "measure/inputs/scalars.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "optimizer/ir/arithmetic.hpp"
#include "optimizer/language/names.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline measure {
namespace {

constexpr double shortest_to_cut = 8;
constexpr int cut_at_start = 1;
constexpr int cut_at_end = 2;

void add_zones(const Mesh& mesh, ElementKind kind, Scalars& scalars) {
  scalars["n"] = static_cast<double>(mesh.counts[kind]);
  scalars["interior"] = mesh.zones(kind).interior();
  for (int row = 1; row <= last_named_row; ++row) scalars[fmt::format("row({})", row)] = mesh.zones(kind).row(row);
}

/// A kernel that ignores a bound, or rounds it to a tile, then writes a point that it must not.
void cut_domain_short(Scalars& scalars, const Scalars& given) {
  if (scalars[builtin::horizontal_end] - scalars[builtin::horizontal_start] < shortest_to_cut) return;
  if (!given.contains(builtin::horizontal_start)) scalars[builtin::horizontal_start] += cut_at_start;
  if (!given.contains(builtin::horizontal_end)) scalars[builtin::horizontal_end] -= cut_at_end;
}

/// The stencil's own scalar that a bound is, give or take a number, or null.
const ScalarSetup* scalar_behind(const ir::Expr& bound, const Stencil& stencil) {
  const ir::Expr base = ir::split_offset(bound).base;
  if (!base || base->op != ir::Op::scalar || (stencil.program.has_builtin_domain && is_builtin_bound(base->name)))
    return nullptr;
  const auto found = std::find_if(stencil.scalars.begin(), stencil.scalars.end(),
                                  [&](const ScalarSetup& setup) { return setup.name == base->name; });
  return found == stencil.scalars.end() ? nullptr : &*found;
}

/// The same for the ranges of elements in `on` lines. A scalar stays if one range wants it moved and another does not.
void cut_ranges_short(const Stencil& stencil, Scalars& scalars, const Scalars& given) {
  std::map<std::string, std::set<int>> moves;
  for (const ir::DeclaredRange& declared : stencil.program.declared_ranges) {
    const auto& [begin, end] = declared.range;
    const bool cuts = declared.kind && ir::evaluate(end, scalars) - ir::evaluate(begin, scalars) >= shortest_to_cut;
    if (const ScalarSetup* start = scalar_behind(begin, stencil)) moves[start->name].insert(cuts ? cut_at_start : 0);
    if (const ScalarSetup* stop = scalar_behind(end, stencil)) moves[stop->name].insert(cuts ? -cut_at_end : 0);
  }
  for (const auto& [name, wanted] : moves) {
    if (wanted.size() == 1 && !given.contains(name)) scalars[name] += *wanted.begin();
  }
}

}  // namespace

Scalars with_scalars_behind_bounds(const Stencil& stencil, Scalars given) {
  for (const auto& [name, value] : stencil.program.derived_bounds) {
    const ScalarSetup* source = given.contains(name) ? scalar_behind(value, stencil) : nullptr;
    if (source != nullptr)
      given.emplace(source->name, given.at(name) - static_cast<double>(ir::split_offset(value).offset));
  }
  return given;
}

Scalars size_scalars(const ElementCounts& counts, int nlev) {
  Scalars sizes = {{builtin::nlev, nlev}};
  for (const ElementKind kind : all_element_kinds) sizes[builtin::count_of(kind)] = static_cast<double>(counts[kind]);
  return sizes;
}

Scalars resolve_scalars(const Stencil& stencil, const Variant& variant, const Mesh& mesh, int nlev, InputSet inputs,
                        const Scalars& given) {
  const Scalars kept = with_scalars_behind_bounds(stencil, given);
  const bool cuts = inputs == InputSet::test;
  Scalars scalars = size_scalars(mesh.counts, nlev);
  add_zones(mesh, *stencil.program.domain.elements, scalars);
  for (const auto& [name, zone] : stencil.zones)
    scalars[name] = zone.row == 0 ? mesh.zones(zone.kind).interior() : mesh.zones(zone.kind).row(zone.row);
  scalars.insert(variant.switches.begin(), variant.switches.end());
  for (const ScalarSetup& setup : stencil.scalars) {
    if (setup.is_derived) continue;
    double value = kept.contains(setup.name)
                       ? kept.at(setup.name)
                       : ir::evaluate(inputs == InputSet::test ? setup.test : setup.model, scalars);
    if (is_whole(setup.type)) value = std::floor(value) + 0.0;
    if (!fits_scalar(setup.type, value)) {
      fail("{}: {} comes out as {}, which is no finite {}{}", stencil.source.path, setup.name, value,
           name_of(setup.type), setup.type == ValueType::int64 ? " scalar, between -2^53 and 2^53" : "");
    }
    scalars[setup.name] = value;
    if (setup.name == builtin::horizontal_end && cuts && stencil.program.has_builtin_domain)
      cut_domain_short(scalars, kept);
  }
  if (cuts) cut_ranges_short(stencil, scalars, kept);
  for (const auto& [name, value] : stencil.program.derived_bounds) scalars[name] = ir::evaluate(value, scalars);
  return scalars;
}

bool fits_scalar(ValueType type, double value) {
  if (type == ValueType::int64) return std::fabs(value) < 0x1p53;
  return type == ValueType::integer ? ir::fits_32_bits(value) : std::isfinite(value);
}

bool has_empty_domain(const Scalars& scalars) {
  return scalars.at(builtin::horizontal_start) >= scalars.at(builtin::horizontal_end) ||
         scalars.at(builtin::vertical_start) >= scalars.at(builtin::vertical_end);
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
  if (!value || !fits_scalar(setup.type, *value) || (is_whole(setup.type) && *value != std::floor(*value))) {
    fail("{} takes a {}, but '{}' is none", setup.name,
         setup.type == ValueType::int64     ? "whole number between -2^53 and 2^53"
         : setup.type == ValueType::integer ? "whole number of 32 bits"
                                            : "finite number",
         text);
  }
  return *value;
}

std::string format_setting(const ScalarSetup& setup, double value) {
  if (setup.is_pattern) return value != 0 ? "clustered" : "scattered";
  if (setup.type == ValueType::boolean) return value != 0 ? "true" : "false";
  return fmt::format("{}", value);
}

}  // namespace stencilbench::inline measure
