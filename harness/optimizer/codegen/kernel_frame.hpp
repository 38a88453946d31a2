#pragma once

#include <map>
#include <string>
#include <vector>

#include "optimizer/codegen/code.hpp"
#include "optimizer/ir/program.hpp"

namespace stencilbench::codegen {

/// What stands at the top of one kernel: arguments, strides and tiles, each declared when it is first asked for.
class KernelFrame {
 public:
  /// Appends each argument that the kernel is the first to use to `arguments`, the bundle's list.
  KernelFrame(const ir::Program& program, std::span<const ir::Map> maps, std::vector<Argument>& arguments,
              int tile_columns);

  const ir::Program& program() const { return program_; }
  std::span<const ir::Map> maps() const { return maps_; }
  /// The loop variable of the elements.
  const std::string& element(ElementKind kind) const { return elements_.at(kind); }
  Identifiers& identifiers() { return identifiers_; }
  /// Lines that run once for each thread.
  Code& head() { return head_; }

  std::string scalar(const std::string& name);
  std::string table(Table which);
  /// A pointer to element 0 and level 0; for a tile, to its first element.
  std::string field(const std::string& name);
  /// The values in one column of a field, as an expression.
  std::string column_size(const Shape& shape);
  /// The values from one element of a field to the next, as an expression.
  std::string element_stride(const Shape& shape);

  /// A buffer for a scan across columns, with each level of a field as one vector.
  std::string transposed(const std::string& field);
  /// A new list of the elements at which a field was last prefetched.
  std::string recent_list(const std::string& field);

  struct OnDemandNames {
    std::string cache;
    std::string compute;
    std::string prefetch;
  };
  /// Null unless the field is computed on demand.
  const ir::Map* producer_on_demand(const std::string& field) const;
  const OnDemandNames& names_of(const ir::Map& on_demand);

  /// Values at the top of the kernel that are computed already.
  std::map<ir::Expr, std::string> invariants;

 private:
  std::size_t index_of(const Argument& argument);

  const ir::Program& program_;
  std::span<const ir::Map> maps_;
  std::vector<Argument>& arguments_;
  int tile_columns_;
  Identifiers identifiers_;
  std::map<ElementKind, std::string> elements_;
  Code head_;
  std::map<std::string, std::string> identifier_of_;
  std::set<std::string> declared_;
  std::map<LevelExtent, std::string> column_sizes_;
  std::map<std::string, std::string> transposed_;
  std::map<const ir::Map*, OnDemandNames> on_demand_;
};

}  // namespace stencilbench::codegen
