#pragma once

#include <set>
#include <string>

#include "optimizer/codegen/cpu/value_writer.hpp"
#include "optimizer/lowering/prefetch_plan.hpp"

namespace stencilbench::codegen {

/// Prints the prefetch plan of one map.
class PrefetchWriter {
 public:
  PrefetchWriter(KernelFrame& frame, const ir::Map& map)
      : frame_(frame), map_(map), plan_(lowering::plan_prefetches(frame.program(), frame.kernel(), map)) {}

  /// Before the level loop.
  void write_for_element(Code& code);

  /// Forgets which lines the last loop body fetched.
  void start_body() { fetched_.clear(); }
  /// In the level loop: the line that the plan has for this load or store, once in each body.
  void write_for_load(const ir::Expr& load, ValueWriter& values, Code& code);
  void write_for_store(const ir::Assignment& store, ValueWriter& values, Code& code);
  /// In the level loop of a scan across columns.
  void write_for_next_tile(const std::string& level, Code& code);
  /// Before the level loop: the lines at the ends of a streamed output's `written` levels.
  void write_for_partial_lines(const std::string& field, const std::string& written, ValueWriter& values, Code& code);

 private:
  using Plan = lowering::PrefetchPlan;

  int cache_level() const { return frame_.schedule().prefetch_cache_level; }
  /// What moves a pointer into the field on by so many elements.
  std::string elements_on(const std::string& field, int count);
  void write_rows(ValueWriter& values, Code& code);
  void write_stray_lines(ValueWriter& values, Code& code);
  void write_new_columns(const Plan::NeighbourColumns& columns, ValueWriter& values, Code& code);
  void write_masked_lines(ValueWriter& values, Code& code);
  void write_line(const Plan::Access& access, ValueWriter& values, Code& code);

  KernelFrame& frame_;
  const ir::Map& map_;
  Plan plan_;
  std::set<Plan::Access> fetched_;
};

}  // namespace stencilbench::codegen
