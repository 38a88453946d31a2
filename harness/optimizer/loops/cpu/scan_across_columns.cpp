#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "mesh/layout.hpp"
#include "optimizer/ir/level_reads.hpp"
#include "optimizer/ir/ranges.hpp"
#include "optimizer/loops/rewrites.hpp"
#include "support/lists.hpp"

namespace stencilbench::loops {
namespace {

/// With a column in each lane, a level of a field is scattered over memory. So such a scan works on transposed buffers,
/// in which it is one vector.
struct TransposePlan {
  /// The scan's own steps, and those that earlier scans of its tile left transposed.
  std::vector<std::string> steps;
  /// What is transposed a block of levels at a time, into a ring that stays in the first cache, with the levels that
  /// it needs.
  std::map<std::string, ir::Range> inputs;
  /// The least and the greatest shift at which those are read.
  int least_shift = 0;
  int greatest_shift = 0;
  /// The steps that are transposed back after it.
  std::vector<std::string> results;

  int reach() const { return greatest_shift - least_shift; }
};

bool can_read_transposed(const ir::Expr& load) {
  return (load->type == ValueType::real || load->type == ValueType::single) && ir::in_own_column(load) &&
         std::abs(ir::level_shift(load).value_or(max_level_margin + 1)) <= max_level_margin;
}

/// Within a tile, scans over the same columns pass their results on as they are.
bool hands_over(const ir::Program& program, const ir::Map& writer, const ir::Map& reader, const std::string& field) {
  const std::vector<ir::Expr> loads = reader.loads();
  return program.tile_local.contains(field) && writer.is_scan() && reader.is_scan() &&
         writer.elements == reader.elements && std::all_of(loads.begin(), loads.end(), [&](const ir::Expr& load) {
           return load->name != field || can_read_transposed(load);
         });
}

void add_inputs(const ir::Program& program, const ir::Map& scan, int most, TransposePlan& plan) {
  const std::vector<ir::LevelRead> reads = ir::level_reads(program, scan);
  for (const ir::LevelRead& read : reads) {
    const std::string& field = read.load->name;
    const bool is_step = contains(plan.steps, field);
    if (can_read_transposed(read.load) && !read.single_level && !program.argument(field).shape.slots && !is_step &&
        std::ssize(plan.inputs) < most)
      plan.inputs.emplace(field, read.levels);
  }
  const ir::RangeAlgebra ranges(program);
  for (auto& [field, levels] : plan.inputs) {
    for (const ir::LevelRead& read : reads) {
      if (read.load->name != field || !can_read_transposed(read.load)) continue;
      levels = ranges.hull(levels, read.levels);
      const auto shift = static_cast<int>(ir::level_shift(read.load).value());
      plan.least_shift = std::min(plan.least_shift, shift);
      plan.greatest_shift = std::max(plan.greatest_shift, shift);
    }
    levels = ranges.intersection(levels, program.all_levels(program.argument(field).shape));
  }
}

TransposePlan plan_transposes(const ir::Program& program, const ir::Kernel& kernel, const ir::Map& scan) {
  TransposePlan plan;
  const std::set<std::string> read = scan.fields_read();
  for (const ir::Map& writer : kernel.maps) {
    for (const ir::Assignment& step : writer.body) {
      if (&writer == &scan || (read.contains(step.field) && hands_over(program, writer, scan, step.field)))
        plan.steps.push_back(step.field);
    }
  }
  add_inputs(program, scan, kernel.schedule.scan_transposed_inputs, plan);
  for (const ir::Assignment& step : scan.body) {
    const auto needs_columns = [&](const ir::Map& reader) {
      return reader.fields_read().contains(step.field) && !hands_over(program, scan, reader, step.field);
    };
    if (!program.tile_local.contains(step.field) || std::any_of(kernel.maps.begin(), kernel.maps.end(), needs_columns))
      plan.results.push_back(step.field);
  }
  return plan;
}

class ScanTransposer {
 public:
  explicit ScanTransposer(Nest& nest) : nest_(nest) {}

  void rewrite(const ir::Map& scan, Statement& elements) {
    elements.as<Loop>()->step = lanes();
    elements.as<Loop>()->is_vector = true;
    const TransposePlan plan = plan_transposes(nest_.program, nest_.kernel, scan);
    windows_.clear();
    for (const auto& input : plan.inputs) allocate_window(input.first, plan.reach());
    read_and_write_buffers(scan, plan, elements.body);
    if (!plan.inputs.empty()) fill_windows(scan, plan, elements.body);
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

  void allocate_window(const std::string& field, int reach) {
    const Type type{nest_.program.argument(field).type, Form::pointer};
    const Value window = windows_[field] = nest_.fresh(field + "_window", type, Varies::never);
    nest_.head.emplace_back(Allocate{window, {call("window_levels", index_type, {reach}) * lanes()}});
  }

  /// With what the first level reads, and then with each further block when the scan first reaches into it.
  void fill_windows(const ir::Map& scan, const TransposePlan& plan, Block& of_columns) {
    const auto for_each_input = [&](const char* function, const Value& levels) {
      Block calls;
      for (const auto& [field, needed] : plan.inputs)
        calls.push_back(
            run(call(function, {}, {windows_.at(field), column(field), levels, range(needed)}, {plan.reach()})));
      return calls;
    };
    const bool is_downward = scan.order == ir::Order::downward;
    const Value farthest = level_variable() + (is_downward ? plan.greatest_shift : plan.least_shift);
    const Value is_new = call("starts_vector", {ValueType::boolean}, {farthest + (is_downward ? 0 : 1)});
    prepend(loop_over(Axis::levels, of_columns)->body, {{If{is_new}, for_each_input("block_to_lanes", farthest)}});
    const ir::Expr first = is_downward ? scan.levels.begin : scan.levels.end;
    const ir::Range read_first{plus(first, plan.least_shift), plus(first, plan.greatest_shift)};
    prepend(of_columns, for_each_input("blocks_to_lanes", range(read_first)));
  }

  /// Whether more than the variable that carries it needs the step's values.
  bool is_buffered(const ir::Map& scan, const TransposePlan& plan, const std::string& step,
                   const std::set<ir::Expr>& carried) const {
    return contains(plan.results, step) || std::ranges::any_of(nest_.kernel.maps, [&](const ir::Map& reader) {
             return std::ranges::any_of(reader.loads_of(step), [&](const ir::Expr& load) {
               return &reader != &scan || !carried.contains(load);
             });
           });
  }

  Value vector_at(const std::string& field, std::int64_t shift) {
    return buffer_of(field) + (level_variable() + shift) * lanes();
  }

  void read_and_write_buffers(const ir::Map& scan, const TransposePlan& plan, Block& of_columns) {
    std::set<ir::Expr> carried;
    for (const Statement& statement : of_columns) {
      if (const auto* known = statement.as<Known>()) carried.insert(known->formula);
    }
    Block& of_level = loop_over(Axis::levels, of_columns)->body;
    std::erase_if(of_level.back().body, [&](const Statement& statement) {
      const std::string& step = statement.as<Store>()->field;
      return !step.empty() && !is_buffered(scan, plan, step, carried);
    });
    for (Statement& statement : of_level.back().body) {
      Store& store = *statement.as<Store>();
      if (!store.field.empty()) store.target = call("store", {}, {vector_at(store.field, 0)});
    }
    Block loads;
    for (const ir::Expr& load : scan.loads()) {
      const auto shift = ir::level_shift(load);
      if (!ir::in_own_column(load) || !shift || carried.contains(load)) continue;
      Value place;
      if (contains(plan.steps, load->name)) place = vector_at(load->name, *shift);
      if (windows_.contains(load->name) && can_read_transposed(load)) {
        const Value window = windows_.at(load->name);
        place = call("in_window", window->type, {window, level_variable() + *shift}, {plan.reach()});
      }
      if (place) loads.emplace_back(Known{load, call("load", {load->type, Form::number, true}, {place})});
    }
    prepend(of_level, std::move(loads));
  }

  Nest& nest_;
  std::set<std::string> allocated_;
  /// Of the scan that is being rewritten.
  std::map<std::string, Value> windows_;
};

}  // namespace

void scan_across_columns(Nest& nest) {
  if (!nest.schedule.scan_across_columns) return;
  ScanTransposer transposer(nest);
  for_each_map(nest, [&](const ir::Map& map, Statement& /*region*/, Statement& elements) {
    if (map.is_scan() && nest.program.has_elements(map)) transposer.rewrite(map, elements);
  });
}

}  // namespace stencilbench::loops
