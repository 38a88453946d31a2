#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "bundle/bundle.hpp"
#include "optimizer/ir/expr.hpp"
#include "optimizer/ir/traverse.hpp"
#include "target/matrix_instructions.hpp"

namespace stencilbench::ir {

/// [begin, end), as expressions of scalars. Empty if end <= begin.
struct Range {
  Expr begin;
  Expr end;

  bool operator==(const Range&) const = default;
};

/// field[element, level] = value, at the points where the condition holds.
struct Assignment {
  std::string field;
  Expr value;
  Expr condition = boolean(true);
  /// The value is computed only where some lane is stored.
  bool lazy = false;
  /// The store bypasses the cache.
  bool streaming = false;
  /// The stencil file wants this, or a step that it includes, left out of the chiplet distribution.
  bool keeps_grid = false;
};

/// At each point, every value is computed before any is stored.
using Body = std::vector<Assignment>;

/// A simpler body that does the same as its map's within some of the levels.
struct LevelPiece {
  Range levels;
  Body body;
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

/// Memory that the lanes of a warp hold together.
struct WarpBuffer {
  ValueType type = ValueType::real;
  /// The rows and columns of the logical tile; once aligned, the lanes and the values in each.
  std::array<int, 2> extent{};
};

/// The part of a buffer that one operation of the warp covers, from its start.
struct WarpRegion {
  std::size_t buffer = 0;
  std::array<int, 2> extent{};
};

/// A sum over levels whose term is `matrix` times `column`.
struct MatrixProduct {
  /// Does not depend on the element.
  Expr matrix;
  /// Does not depend on the level, but for the summed one.
  Expr column;
  /// On a GPU: the instruction, and a buffer for each of its fragments.
  const MatrixInstruction* instruction = nullptr;
  std::vector<WarpBuffer> buffers;
  std::vector<WarpRegion> regions;
  /// On a CPU: the temporary that holds the matrix, transposed.
  std::string packed;
};

/// A body applied to every point of a region.
struct Map {
  ElementKind kind = ElementKind::cell;
  Range elements;
  /// [0, 1) if the fields written have no levels.
  Range levels;
  Order order = Order::parallel;
  Body body;
  /// Disjoint, and inside `levels`.
  std::vector<LevelPiece> pieces;
  /// Runs in one kernel with the map before it, so it may read that kernel's results only in its own column.
  bool joins_previous = false;
  /// Computes a column when a later map of its kernel needs it, at any element, and keeps the recent ones in a tile.
  bool on_demand = false;

  std::optional<MatrixProduct> product;

  // On a GPU. The maps of one kernel agree in these.
  int levels_per_thread = 1;
  /// Above 1, each chiplet gets one contiguous range of the elements.
  int chiplets = 1;
  int stream = 0;
  /// Kernels on other streams that must have ended, by their number.
  std::vector<int> after;

  bool is_scan() const { return order == Order::downward || order == Order::upward; }
  /// The fields that it writes, joined by "+".
  std::string name() const;
  bool writes(const std::string& field) const;
  /// Every value and condition, those of the pieces included.
  std::vector<Expr> roots() const;
  std::vector<Expr> loads() const { return distinct_loads(roots()); }
  std::set<std::string> fields_read() const;
  /// The body, then those of the pieces.
  std::vector<Body*> bodies();
};

bool has_scan(std::span<const Map> maps);
std::vector<Expr> roots_of(const Body& body);
/// Rewrites values and conditions, and drops assignments whose condition became false.
void rewrite(Body& body, Rewriter& rewriter);
void rewrite(Map& map, const Rewriter::Rule& rule);

/// How the back end arranges loops. It never changes a result.
struct Schedule {
  /// Values that do not depend on the level are computed once a column.
  bool hoist = false;
  /// Columns are fetched this many elements ahead; 0 means not at all.
  int prefetch_distance = 0;
  /// Only a line or so of each column is used, so prefetches must not start the hardware on the rest.
  bool prefetch_single_lines = false;
  /// A scan handles one column in each vector lane.
  bool scans_across_columns = false;
};

/// A dataflow graph of maps, in an order in which they can run. A load of an inout field means its value on entry.
struct Program {
  std::string stencil;
  std::string variant;
  /// The outputs' element kind and levels, which bound the domain.
  Shape domain;
  /// Fields, scalars and temporaries.
  std::vector<Argument> arguments;
  std::map<std::string, double> switches;
  std::vector<Map> maps;

  /// Temporaries that live only for one tile of columns, in a buffer of the thread.
  std::set<std::string> tile_local;
  /// Temporaries that reuse the memory of another.
  std::map<std::string, std::string> stored_in;
  /// No load of an inout field can see a store to it, so one array serves both.
  bool in_place = false;
  Schedule schedule;
  Preconditions preconditions;
  std::vector<Decision> decisions;

  const Argument* find(const std::string& name) const;
  const Argument& argument(const std::string& name) const;
  bool is_temporary(const std::string& name) const { return argument(name).role == Role::temporary; }
  bool has_levels(const Map& map) const { return argument(map.body.front().field).shape.levels.has_value(); }
  /// The name of the memory that holds a field.
  const std::string& storage_of(const std::string& name) const;

  /// A built-in scalar, or its value if that is fixed.
  Expr builtin_value(const char* name) const;
  Range domain_elements() const;
  Range domain_levels() const;
  Range all_elements(ElementKind kind) const;
  Range all_levels(const Shape& shape) const;

  /// The runs of maps that form one kernel each.
  std::vector<std::span<Map>> kernels();
  std::vector<std::span<const Map>> kernels() const;
  /// The neighbour tables that the maps read.
  std::set<Table> tables() const;

  /// Records a decision of the running pass.
  void note(std::string text) { decisions.push_back({"", std::move(text)}); }
};

}  // namespace stencilbench::ir
