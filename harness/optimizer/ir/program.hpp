#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "bundle/bundle.hpp"
#include "bundle/schedule.hpp"
#include "optimizer/ir/expr.hpp"
#include "optimizer/ir/traverse.hpp"
#include "optimizer/ir/warp_product.hpp"

namespace stencilbench::ir {

/// [begin, end), as expressions of scalars. Empty if end <= begin.
struct Range {
  Expr begin;
  Expr end;

  bool operator==(const Range&) const = default;
};

/// The elements or levels of an `on` line. In a valid call both ends lie from 0 to `limit`, in either order.
struct DeclaredRange {
  Range range;
  Expr limit;
  /// Nothing for levels.
  std::optional<ElementKind> kind;
  /// For messages: the first output that is written on it, and the line.
  std::string output;
  Place place;
};

/// field[element, level] = value, at the points where the condition holds.
struct Assignment {
  std::string field;
  Expr value;
  Expr condition = boolean(true);
  /// The value is computed only where some lane is stored.
  bool lazy = false;
  /// The stencil file wants this, or a step that it includes, left out of the chiplet distribution.
  bool keeps_grid = false;
};

/// At each point, every value is computed before any is stored.
using Body = std::vector<Assignment>;

/// A simpler body that does the same as its map's within some of the levels.
struct LevelPiece {
  Range levels;
  Body body;
  /// Nothing if it holds at all the map's elements.
  std::optional<Range> elements;
  /// The levels of the vectors that it takes in the call that it was made for, as constants.
  std::optional<Range> in_call;
};

enum class Order : std::uint8_t {
  /// Points are independent.
  parallel,
  /// Scans: a level may read what earlier levels of its column stored.
  downward,
  upward,
  /// The one step of the body is the sum of its value over the summed levels [0, nlev), in any order.
  summed,
};

/// A sum over levels whose term is `matrix` times `column`.
struct MatrixProduct {
  /// Does not depend on the element.
  Expr matrix;
  /// Does not depend on the level, but for the summed one.
  Expr column;
  /// On a CPU: the temporary that holds the matrix, transposed.
  std::string packed;
};

/// A body applied to every point of a region.
struct Map {
  ElementKind kind = ElementKind::cell;
  /// [0, 1) if the fields written have only levels.
  Range elements;
  /// [0, 1) if the fields written have no levels.
  Range levels;
  Order order = Order::parallel;
  Body body;
  /// Disjoint, and inside `levels`. If a call was known, the largest in that call comes first.
  std::vector<LevelPiece> pieces;
  /// On a CPU: for the vectors of that call that lie in no piece. These keep the tests that divide their vector, and
  /// may overlap each other and the pieces.
  std::vector<LevelPiece> borders;
  /// Runs in one kernel with the map before it, so it may read that kernel's results only in its own column.
  bool joins_previous = false;
  /// Computes a column when a later map of its kernel needs it, at any element, and keeps the recent ones in a tile.
  bool on_demand = false;

  /// With min or max, a summed map finds the least or greatest of its terms instead.
  Op combination = Op::add;
  std::optional<MatrixProduct> product;
  /// The call that it belongs to, counted from 0. The maps of a call stand together, and no kernel spans two.
  int call = 0;

  bool is_scan() const { return order == Order::downward || order == Order::upward; }
  /// The fields that it writes, joined by "+".
  std::string name() const;
  bool writes(const std::string& field) const;
  /// Every value and condition, those of the pieces and borders included.
  std::vector<Expr> roots() const;
  std::vector<Expr> loads() const { return distinct_loads(roots()); }
  std::vector<Expr> loads_of(const std::string& field) const { return ir::loads_of(roots(), field, field_bit(field)); }
  std::set<std::string> fields_read() const;
  /// The body, then those of the pieces and of the borders.
  std::vector<Body*> bodies();
};

bool has_scan(std::span<const Map> maps);
/// Null unless one of the maps computes the field on demand.
const Map* producer_on_demand(std::span<const Map> maps, const std::string& field);
std::vector<Expr> roots_of(const Body& body);
/// Rewrites values and conditions, and drops assignments whose condition became false.
void rewrite(Body& body, Rewriter& rewriter);
void rewrite(Map& map, const Rewriter::Rule& rule);

/// What one kernel computes, and how.
struct Kernel {
  std::span<const Map> maps;
  const Schedule& schedule;
};

struct EditableKernel {
  std::span<Map> maps;
  Schedule& schedule;
};

/// Maps in an order in which they can run. A load of an inout field means its value at the start of the map's call.
struct Program {
  std::string stencil;
  std::string variant;
  /// The element kind and levels that the built-in bounds count.
  Shape domain;
  /// False if every write has an `on` line. The built-in bounds then only describe the main one of those.
  bool has_builtin_domain = true;
  /// The values of those built-in bounds that are then no scalars of their own.
  std::map<std::string, Expr> derived_bounds;
  std::vector<DeclaredRange> declared_ranges;
  /// The levels of the fields that have values in only a part of their columns. They are stored like whole ones.
  std::map<std::string, Range> column_parts;
  /// Fields, scalars and temporaries.
  std::vector<Argument> arguments;
  std::map<std::string, double> switches;
  std::vector<Map> maps;
  /// A file with `then` is held twice. `maps` has it as one call, whose formulas lead from the inputs to each output;
  /// validation follows those. This has the maps and temporaries of its calls, which the optimizer starts from.
  std::shared_ptr<const Program> in_calls;

  /// Temporaries that live only for one tile of columns, in a buffer of the thread.
  std::set<std::string> tile_local;
  /// Temporaries that reuse the memory of another.
  std::map<std::string, std::string> stored_in;
  /// No load of an inout field can see a store to it by its own call, so one array serves both.
  bool in_place = false;
  /// One for each kernel, once the kernels are settled; until then none.
  std::vector<Schedule> schedules;
  /// On a GPU, by the step that each matrix product sums.
  std::map<std::string, WarpProduct> warp_products;
  Preconditions preconditions;
  std::vector<Decision> decisions;

  const Argument* find(const std::string& name) const;
  const Argument& argument(const std::string& name) const;
  bool is_temporary(const std::string& name) const { return argument(name).role == Role::temporary; }
  bool has_levels(const Map& map) const { return argument(map.body.front().field).shape.levels.has_value(); }
  bool has_elements(const Map& map) const { return argument(map.body.front().field).shape.elements.has_value(); }
  /// Whether the field has a column for each element, outside any tile.
  bool has_columns_in_memory(const std::string& name) const;
  /// The name of the memory that holds a field.
  const std::string& storage_of(const std::string& name) const;

  /// A built-in scalar, or its value if that is fixed or derived.
  Expr builtin_value(const char* name) const;
  Range domain_elements() const;
  Range domain_levels() const;
  Range all_elements(ElementKind kind) const;
  Range all_elements(const Shape& shape) const;
  Range all_levels(const Shape& shape) const;
  Range levels_with_values(const Argument& field) const;

  bool has_several_calls() const { return !maps.empty() && maps.front().call != maps.back().call; }
  /// The runs of maps that form one call each.
  std::vector<std::span<Map>> calls();
  std::vector<std::span<const Map>> calls() const;
  /// The runs of maps that form one kernel each.
  std::vector<std::span<Map>> kernels();
  std::vector<std::span<const Map>> kernels() const;
  /// The same with their schedules, which must have been started.
  std::vector<Kernel> scheduled_kernels() const;
  std::vector<EditableKernel> editable_kernels();
  /// Whether the kernel's maps pass columns to each other in tiles, other than on demand.
  bool has_tiles(std::span<const Map> kernel) const;
  /// On a GPU: whether each block passes its columns through the kernel's maps in turn, with its tiles in shared
  /// memory.
  bool has_stages(std::span<const Map> kernel) const {
    return kernel.size() > 1 && !kernel[0].product && has_tiles(kernel);
  }
  /// On a GPU: false for a kernel with a scan or with stages, and for one without levels.
  bool has_independent_levels(std::span<const Map> kernel) const {
    return !has_scan(kernel) && !has_stages(kernel) && has_levels(kernel[0]);
  }
  const WarpProduct& warp_product(const Map& sum) const { return warp_products.at(sum.body[0].field); }
  /// The neighbour tables that the maps read.
  std::set<Table> tables() const;

  /// Records a decision of the running pass.
  void note(std::string text) { decisions.push_back({"", std::move(text)}); }
};

}  // namespace stencilbench::ir
