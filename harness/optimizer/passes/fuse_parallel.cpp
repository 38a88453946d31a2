#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "optimizer/ir/ranges.hpp"
#include "optimizer/passes/cost_model.hpp"
#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

using ir::Expr;
using ir::Op;
using FieldNames = std::set<std::string>;

bool reads_step_of(const Program& program, const FieldNames& read, const ir::Map& producer) {
  return std::any_of(producer.body.begin(), producer.body.end(), [&](const ir::Assignment& step) {
    return read.contains(step.field) && program.is_temporary(step.field);
  });
}

bool can_share_a_loop(const Program& program, const Updates& updates, const ir::Map& a, const ir::Map& b) {
  if (a.call != b.call || a.kind != b.kind || a.order != ir::Order::parallel || b.order != ir::Order::parallel)
    return false;
  // Updates in place must stay free to move to the end, after every read of their field.
  const bool updates_a_field = updates.include(a) || updates.include(b);
  return program.has_levels(a) == program.has_levels(b) && program.has_elements(a) == program.has_elements(b) &&
         !(updates_a_field && (writes_a_step(program, a) || writes_a_step(program, b)));
}

/// An output of `writer` that `reader` reads at another point, or "". Apart, the two are simply put in order.
std::string racing_output(const Program& program, const ir::Map& writer, const ir::Map& reader) {
  for (const Expr& read : reader.loads()) {
    if (writer.writes(read->name) && !ir::at_own_point(read, program.argument(read->name).shape)) return read->name;
  }
  return "";
}

ir::Map merged(const ir::RangeAlgebra& ranges, const ir::Map& a, const ir::Map& b) {
  ir::Map both{a.kind, ranges.hull(a.elements, b.elements), ranges.hull(a.levels, b.levels)};
  both.call = a.call;
  for (const ir::Map* part : {&a, &b}) {
    const Expr own_region = ir::make(Op::logical_and, {ir::inside(ir::element(), part->elements, both.elements),
                                                       ir::inside(ir::level(), part->levels, both.levels)});
    for (ir::Assignment assignment : part->body) {
      assignment.condition = ir::make(Op::logical_and, {own_region, assignment.condition});
      both.body.push_back(assignment);
    }
  }
  return both;
}

class ParallelFusion {
 public:
  ParallelFusion(Program& program, const OptimizerOptions& options, bool writes_only)
      : program_(program),
        maps_(program.maps),
        options_(options),
        writes_only_(writes_only),
        ranges_(program),
        updates_(program) {
    std::map<std::string, std::size_t> producers;
    for (const ir::Map& map : maps_) {
      reads_.push_back(map.fields_read());
      for (const ir::Assignment& step : map.body) {
        if (program.is_temporary(step.field)) producers[step.field] = reads_.size() - 1;
      }
      const bool needs_sources = writes_only && !writes_a_step(program, map);
      sources_.push_back(needs_sources ? with_sources(reads_.back(), producers) : FieldNames());
    }
  }

  void run() {
    // Keeps the time, and the number of decisions, linear in the number of maps.
    constexpr std::size_t farthest_partner = 32;
    for (std::size_t later = 1; later < maps_.size(); ++later) {
      const std::size_t first = later - std::min(later, farthest_partner);
      for (std::size_t earlier = first; earlier < later && !maps_[later].body.empty(); ++earlier)
        consider(earlier, later);
    }
    remove_leftovers(program_);
  }

 private:
  FieldNames with_sources(FieldNames fields, const std::map<std::string, std::size_t>& producers) const {
    for (std::vector<std::string> open(fields.begin(), fields.end()); !open.empty();) {
      const auto producer = producers.find(open.back());
      open.pop_back();
      if (producer == producers.end()) continue;
      for (const std::string& source : reads_[producer->second]) {
        if (fields.insert(source).second) open.push_back(source);
      }
    }
    return fields;
  }

  /// Where the merged map can run: in the place of either, if nothing between the two ties them apart.
  std::optional<std::size_t> place_for(std::size_t earlier, std::size_t later) const {
    bool later_can_rise = true;
    bool earlier_can_sink = true;
    for (std::size_t between = earlier; between < later && (later_can_rise || earlier_can_sink); ++between) {
      later_can_rise = later_can_rise && !reads_step_of(program_, reads_[later], maps_[between]);
      earlier_can_sink = earlier_can_sink && !reads_step_of(program_, reads_[between + 1], maps_[earlier]);
    }
    return earlier_can_sink ? std::optional(later) : later_can_rise ? std::optional(earlier) : std::nullopt;
  }

  FusionVerdict judge(std::size_t earlier, std::size_t later, const ir::Map& both) const {
    if (is_oversized(both)) return {false, "no, as the kernel would grow too large"};
    for (const auto& [writer, reader] : {std::pair(earlier, later), std::pair(later, earlier)}) {
      const std::string output = racing_output(program_, maps_[writer], maps_[reader]);
      if (options_.fusion == Fusion::greedy || output.empty()) continue;
      return {false, fmt::format("no, as {} is read at another point and would need a copy of {:.1f} bytes a point",
                                 output, bytes_per_point(program_, program_.argument(output)))};
    }
    Cost before = cost_apart(program_, {maps_[earlier], maps_[later]}, options_);
    // Apart, writes that share a source only through their steps each read it, once those steps are inlined.
    for (const std::string& name : sources_[later]) {
      const bool direct = reads_[earlier].contains(name) && reads_[later].contains(name);
      if (writes_only_ && !direct && sources_[earlier].contains(name))
        before.bytes += bytes_per_point(program_, program_.argument(name));
    }
    return judge_fusion(before, cost_apart(program_, {both}, options_), options_);
  }

  void consider(std::size_t earlier, std::size_t later) {
    const ir::Map& a = maps_[earlier];
    const ir::Map& b = maps_[later];
    if (a.body.empty() || !can_share_a_loop(program_, updates_, a, b)) return;
    if (writes_only_ && (writes_a_step(program_, a) || writes_a_step(program_, b))) return;
    const auto place = place_for(earlier, later);
    if (!place) return;
    ir::Map both = merged(ranges_, a, b);
    const FusionVerdict verdict = judge(earlier, later, both);
    program_.decisions.push_back(verdict.on(a.name() + " with " + b.name()));
    if (!verdict.fuse) return;
    const std::size_t vacated = earlier + later - *place;
    maps_[vacated].body.clear();
    maps_[*place] = std::move(both);
    for (auto* names : {&reads_, &sources_}) (*names)[*place].merge(std::exchange((*names)[vacated], {}));
  }

  Program& program_;
  std::vector<ir::Map>& maps_;
  const OptimizerOptions& options_;
  bool writes_only_;
  const ir::RangeAlgebra ranges_;
  const Updates updates_;
  std::vector<FieldNames> reads_;
  /// While writes are merged: what each of them reads, itself or through steps.
  std::vector<FieldNames> sources_;
};

}  // namespace

Program fuse_parallel(Program program, const OptimizerOptions& options) {
  ParallelFusion(program, options, false).run();
  return program;
}

Program fuse_parallel_writes(Program program, const OptimizerOptions& options) {
  ParallelFusion(program, options, true).run();
  return program;
}

}  // namespace stencilbench::passes
