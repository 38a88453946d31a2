#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "optimizer/ir/program.hpp"
#include "optimizer/language/source.hpp"

namespace stencilbench::inline optimizer {

// Expressions in this file describe inputs. They name scalars, properties, the level k of a field's value, and the
// scalars "n", "interior" and "row(R)", which describe the domain's element kind on the mesh, and those in
// Stencil::zones.

/// The highest R in "row(R)".
inline constexpr int last_named_row = 99;

/// How the values of a field are drawn.
struct Distribution {
  enum class Kind : std::uint8_t {
    /// From `first` to `second`, both included.
    uniform,
    /// -1 or 1.
    sign,
    /// True at the share `first` of the points; in patches if `second` holds.
    share,
  };

  Kind kind = Kind::uniform;
  ir::Expr first;
  ir::Expr second;
};

struct FieldSetup {
  /// Harsh values for validation.
  Distribution test;
  /// Model-like values for timing.
  Distribution model;
  /// The range that every value of a level offset must lie in.
  std::optional<Distribution> valid;
  /// For an output: the largest error, relative to its largest expected value.
  double tolerance = 1e-12;
  bool has_own_tolerance = false;
  /// What a narrow sum over levels may lose for each of its terms. In a long column that exceeds `tolerance`.
  double tolerance_per_level = 0;
};

/// A scalar, a bound or a property.
struct ScalarSetup {
  std::string name;
  ValueType type = ValueType::real;
  ir::Expr test;
  ir::Expr model;
  /// Only describes inputs; no formula reads it.
  bool is_property = false;
  /// A bool property that is spelled "clustered" or "scattered".
  bool is_pattern = false;
  /// A built-in bound that only follows from the `on` lines, so that nobody gives it.
  bool is_derived = false;
};

/// The start of a boundary row of one element kind. Row 0 stands for the interior.
struct ZoneStart {
  ElementKind kind = ElementKind::cell;
  int row = 0;
};

struct Variant {
  std::string name;
  std::map<std::string, double> switches;
};

/// A checked stencil file.
struct Stencil {
  Source source;
  /// As written: one map for each step, scan and write, with the switches still open.
  ir::Program program;
  std::map<std::string, ValueType> switch_types;
  std::vector<Variant> variants;
  /// What the names declared with `type` stand for. The program is that of the variants that agree with this.
  std::map<std::string, ValueType> types;
  /// The same for each variant, by its name.
  std::map<std::string, std::map<std::string, ValueType>> variant_types;
  /// The names in its `precision` lines. `source` says which of them, if any, has chosen the types.
  std::set<std::string> precisions;
  /// Each may depend on those before it. The four bounds are among them.
  std::vector<ScalarSetup> scalars;
  std::map<std::string, FieldSetup> fields;
  /// Scalars such as "row(cell, 3)" that describe inputs.
  std::map<std::string, ZoneStart> zones;
  /// What `as` calls the fields, scalars and switches that have it.
  std::map<std::string, std::string> outside_names;

  const std::string& name() const { return program.stencil; }
  /// What case files and --set call an argument.
  std::string outside_name(const std::string& inside) const;
  /// The reverse. Any other name stays as it is.
  std::string inside_name(const std::string& outside) const;
  /// Throws a UserError for an unknown name.
  const Variant& variant(const std::string& name) const;
  /// This stencil with the types of that variant.
  Stencil typed_for(const std::string& variant_name) const;
  /// The program with these values for its switches.
  ir::Program instantiate(const Variant& variant) const;
};

/// Throws a UserError with the place of the first mistake.
Stencil parse_stencil(const Source& source);
Stencil load_stencil(const std::filesystem::path& path);

}  // namespace stencilbench::inline optimizer
