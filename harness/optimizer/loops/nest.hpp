#pragma once

#include <map>
#include <string>
#include <vector>

#include "optimizer/ir/overwrites.hpp"
#include "optimizer/loops/identifiers.hpp"
#include "optimizer/loops/statement.hpp"

namespace stencilbench::loops {

/// What all kernels of a program share: the names of the stencil's own things, and the list of arguments.
struct ProgramScope {
  explicit ProgramScope(const ir::Program& of);

  const ir::Program& program;
  /// Each is appended by the first kernel that uses it.
  std::vector<Argument> arguments;
  std::map<std::string, std::size_t> place_of;
  Identifiers identifiers;
  std::map<ElementKind, std::string> elements;
  std::map<std::string, std::string> identifier_of;
};

/// The statements of one kernel while they are rewritten, with the names that they may use.
class Nest : public Routine {
 public:
  Nest(ProgramScope& shared, const ir::Kernel& of);

  const ir::Program& program;
  const ir::Kernel kernel;
  const Schedule& schedule;

  bool is_on_gpu() const { return schedule.device == Schedule::Device::gpu; }

  Value fresh(const std::string& name, Type type, Varies varies);
  Value variable_for(const Value& value);
  /// Gives the same variable whenever it is asked for this name.
  Value once(const std::string& name, Type type, Varies varies = Varies::never);
  /// A variable of the head that holds the value.
  Value in_head(const std::string& name, const Value& value);
  Value element(const ir::Map& map) const;

  // These add a parameter when it is first asked for.
  Value scalar(const std::string& name);
  /// A pointer to element 0 and level 0; for a tile, to its first element.
  Value array(const Argument& argument);
  Value array(const std::string& field) { return array(program.argument(field)); }

  /// The extent of the contiguous index with its padding: that of a column on a CPU, and of a level on a GPU.
  Value padded_extent(const Shape& shape);
  /// Within an array. Indices that it lacks are ignored.
  Value offset(const Shape& shape, const Value& element, int slot, const Value& level);
  Value element_stride(const std::string& field) { return offset(program.argument(field).shape, 1, 0, 0); }
  /// Gives the variable memory for so many columns like those of the field, in the head.
  void allocate_columns(const Value& variable, const std::string& field, const Value& count);
  ir::Expr own_point(const std::string& field) const { return ir::load_at_own_point(program.argument(field)); }

 private:
  Value parameter(const Argument& argument, Form form);

  ProgramScope& shared_;
  Identifiers identifiers_;
  std::map<std::string, Value> once_;
  std::map<Digest, Value> in_head_;
};

/// Calls `rewrite(map, region, elements)` for each Region that has its loop over elements.
void for_each_map(Nest& nest, const std::function<void(const ir::Map&, Statement&, Statement&)>& rewrite);

}  // namespace stencilbench::loops
