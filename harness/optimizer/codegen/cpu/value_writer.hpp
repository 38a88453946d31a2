#pragma once

#include <map>
#include <string>
#include <tuple>

#include "optimizer/codegen/cpu/kernel_frame.hpp"
#include "optimizer/codegen/expression_writer.hpp"

namespace stencilbench::codegen {

/// The index that runs along the lanes of a vector.
enum class LaneAxis : std::uint8_t { none, levels, elements };

/// Writes values for a CPU: as vectors, from columns in memory or in tiles.
class ValueWriter : public ExpressionWriter {
 public:
  ValueWriter(KernelFrame& frame, const ir::Map& map, LaneAxis axis)
      : ExpressionWriter(frame, map.kind), frame_(frame), map_(map), axis_(axis) {}

  /// The buffers that hold the own columns of some fields, a vector for each level.
  std::map<std::string, std::string> transposed;

  /// Levels that data picks are first looked for beside the vector's own. In the few vectors at the ends of a range,
  /// that would only bring in more cache lines.
  bool tries_near_levels = false;

  /// A pointer to level 0 of a column; with lanes across elements, the offsets of those columns.
  std::string column(const std::string& field, const ir::Expr& element, int slot);

 private:
  bool has_lanes() const override { return axis_ != LaneAxis::none; }
  bool is_vector(const ir::Expr& expr) const override;
  std::string type_name(ValueType type, bool vector) const override;
  bool spreads_ints() const override { return frame_.schedule().float_lanes; }
  Text spell_leaf(const ir::Expr& expr) override;
  Text spell_load(const ir::Expr& load) override;
  Text spell_neighbour(const ir::Expr& entry) override;

  /// Which column of the field's memory holds an element.
  std::string position_of(const std::string& field, const ir::Expr& element);
  /// An index, as an operand of a product with a stride.
  std::string factor(const ir::Expr& index);
  Text spell_level_from_data(const ir::Expr& load);
  ir::Expr readable_level(const ir::Expr& load) const;

  KernelFrame& frame_;
  const ir::Map& map_;
  LaneAxis axis_;
  std::map<std::tuple<std::string, ir::Expr, int>, std::string> columns_;
};

}  // namespace stencilbench::codegen
