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
  /// The loop variable of the elements.
  const std::string& element() const { return element_; }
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

  /// Values at the top of the kernel that are computed already.
  std::map<ir::Expr, std::string> invariants;

 private:
  std::size_t index_of(const Argument& argument);

  const ir::Program& program_;
  std::span<const ir::Map> maps_;
  std::vector<Argument>& arguments_;
  int tile_columns_;
  Identifiers identifiers_;
  std::string element_;
  Code head_;
  std::map<std::string, std::string> identifier_of_;
  std::set<std::string> declared_;
  std::map<LevelExtent, std::string> column_sizes_;
};

}  // namespace stencilbench::codegen
