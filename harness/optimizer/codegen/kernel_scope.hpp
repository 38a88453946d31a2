#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "optimizer/codegen/code.hpp"
#include "optimizer/ir/program.hpp"

namespace stencilbench::codegen {

/// What all kernels of a bundle share: the names of the stencil's own things, and the list of arguments.
struct ProgramScope {
  ProgramScope(const ir::Program& program, std::vector<Argument>& bundle_arguments);

  /// Each argument is appended by the first kernel that uses it.
  std::vector<Argument>& arguments;
  std::map<std::string, std::size_t> place_of;
  Identifiers identifiers;
  std::map<ElementKind, std::string> elements;
  std::map<std::string, std::string> identifier_of;
};

/// The names within one kernel, and the lines at its top, on any back end.
class KernelScope {
 public:
  KernelScope(const ir::Program& program, const ir::Kernel& kernel, ProgramScope& shared);
  virtual ~KernelScope() = default;

  const ir::Program& program() const { return program_; }
  const ir::Kernel& kernel() const { return kernel_; }
  std::span<const ir::Map> maps() const { return kernel_.maps; }
  const Schedule& schedule() const { return kernel_.schedule; }
  /// The variable that holds the element.
  const std::string& element(ElementKind kind) const { return shared_.elements.at(kind); }
  Identifiers& identifiers() { return identifiers_; }
  /// Lines that run once for each thread.
  Code& head() { return head_; }

  // Each of these declares the argument when it is first asked for.
  std::string named(const Argument& argument);
  std::string scalar(const std::string& name);
  std::string table(Table which) { return named(table_argument(which)); }
  /// A pointer to element 0 and level 0; for a tile, to its first element.
  std::string field(const std::string& name) { return named(program_.argument(name)); }

  /// Values at the top of the kernel that are computed already.
  std::map<ir::Expr, std::string> invariants;

 protected:
  virtual void declare(const Argument& argument, const std::string& identifier) = 0;
  /// The place of the argument's memory in the bundle's list.
  std::size_t index_of(const Argument& argument);
  bool is_written(const std::string& field) const;

 private:
  const ir::Program& program_;
  ir::Kernel kernel_;
  ProgramScope& shared_;
  Identifiers identifiers_;
  Code head_;
  std::set<std::string> declared_;
};

}  // namespace stencilbench::codegen
