#include <set>

#include "mesh/layout.hpp"
#include "optimizer/loops/cpu/transpose_plan.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

class ScanTransposer {
 public:
  explicit ScanTransposer(Nest& nest) : nest_(nest) {}

  void rewrite(const ir::Map& scan, Statement& elements) {
    elements.as<Loop>()->step = lanes();
    elements.as<Loop>()->is_vector = true;
    const TransposePlan plan = plan_transposes(nest_.program, nest_.kernel, scan);
    read_and_write_buffers(scan, plan, elements.body);
    Block inputs;
    for (const auto& [field, levels] : plan.inputs)
      inputs.push_back(run(call("columns_to_lanes", {}, {buffer_of(field), column(field), range(levels)})));
    prepend(elements.body, std::move(inputs));
    for (const std::string& step : plan.results)
      elements.body.push_back(run(call("lanes_to_columns", {}, {column(step), buffer_of(step), range(scan.levels)})));
  }

 private:
  /// It holds each level of the field as one vector.
  Value buffer_of(const std::string& field) {
    const Argument& argument = nest_.program.argument(field);
    Value buffer = nest_.once(field + "_by_level", {argument.type, Form::pointer});
    if (!allocated_.insert(field).second) return buffer;
    const Value levels = nest_.padded_extent(argument.shape) + std::int64_t{2} * max_level_margin;
    const Value before = levels_contiguous.levels_before_zero(argument.shape) + max_level_margin;
    nest_.head.emplace_back(Allocate{buffer, {levels * lanes()}, before * lanes()});
    return buffer;
  }

  Value vector_at(const std::string& field, std::int64_t shift) {
    return buffer_of(field) + (level_variable() + shift) * lanes();
  }

  void read_and_write_buffers(const ir::Map& scan, const TransposePlan& plan, Block& of_columns) {
    std::set<std::string> transposed(plan.steps.begin(), plan.steps.end());
    for (const auto& input : plan.inputs) transposed.insert(input.first);
    std::set<ir::Expr> carried;
    for (const Statement& statement : of_columns) {
      if (const auto* known = statement.as<Known>()) carried.insert(known->formula);
    }
    Block& of_level = loop_over(Axis::levels, of_columns)->body;
    for (Statement& statement : of_level.back().body) {
      Store& store = *statement.as<Store>();
      if (!store.field.empty()) store.target = call("store", {}, {vector_at(store.field, 0)});
    }
    Block loads;
    for (const ir::Expr& load : scan.loads()) {
      const auto shift = ir::level_shift(load);
      if (transposed.contains(load->name) && ir::in_own_column(load) && shift && !carried.contains(load))
        loads.emplace_back(
            Known{load, call("load", {load->type, Form::number, true}, {vector_at(load->name, *shift)})});
    }
    prepend(of_level, std::move(loads));
  }

  Nest& nest_;
  std::set<std::string> allocated_;
};

}  // namespace

void scan_across_columns(Nest& nest) {
  if (!nest.schedule.scan_across_columns) return;
  ScanTransposer transposer(nest);
  for_each_map(nest, [&](const ir::Map& map, Statement& /*region*/, Statement& elements) {
    if (map.is_scan()) transposer.rewrite(map, elements);
  });
}

}  // namespace stencilbench::loops
