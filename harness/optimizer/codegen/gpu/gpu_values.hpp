#pragma once

#include <map>
#include <string>
#include <vector>

#include "optimizer/codegen/expression_writer.hpp"

namespace stencilbench::codegen {

/// The parameters of one GPU kernel, each added when it is first asked for.
class GpuFrame : public KernelScope {
 public:
  using KernelScope::KernelScope;

  struct Parameter {
    std::string declaration;
    /// In the bundle.
    std::string argument;
  };
  /// Scalars, then tables and inputs, then what is written.
  std::vector<Parameter> parameters() const;
  /// The variable that holds the values from one level or slot to the next.
  std::string pitch(const Shape& shape);
  static std::string stored_type(ValueType type);

 private:
  void declare(const Argument& argument, const std::string& identifier) override;

  std::multimap<int, Parameter> parameters_;
  std::map<std::string, std::string> pitches_;
};

/// Writes values for one GPU thread. Unlike a CPU's, its loads never leave their array, even where unused.
class GpuValueWriter : public ExpressionWriter {
 public:
  GpuValueWriter(GpuFrame& frame, const ir::Map& map) : ExpressionWriter(frame, map.kind), frame_(frame), map_(map) {}

  /// Computes the map's body at the thread's point, and stores it.
  void write_point(Code& code);
  /// Between a value as it is computed and as a field or a fragment holds it.
  static std::string to_stored(ValueType type, const std::string& value);
  static std::string from_stored(ValueType type, const std::string& stored);
  /// The field at the thread's point, to be assigned to.
  std::string own_point(const std::string& field);
  /// "{begin, end}", for an sb::range.
  std::string narrow_range(const ir::Range& bounds);

 private:
  std::string type_name(ValueType type, bool vector) const override;
  std::string constant_type(ValueType type, bool vector) const override;
  Text spell_leaf(const ir::Expr& expr) override;
  Text spell_operation(const ir::Expr& expr) override;
  Text spell_load(const ir::Expr& load) override;
  Text spell_neighbour(const ir::Expr& entry) override;

  std::string offset_of(const Shape& shape, const ir::Expr& element, int slot, const std::string& level);
  std::string level_within(const ir::Expr& level, const ir::Range& column);

  GpuFrame& frame_;
  const ir::Map& map_;
};

}  // namespace stencilbench::codegen
