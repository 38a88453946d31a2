#include "optimizer/passes/editing.hpp"

#include <algorithm>
#include <limits>

namespace stencilbench::passes {

std::vector<std::size_t> readers_of(const ir::Program& program, const std::string& field) {
  std::vector<std::size_t> readers;
  const std::uint64_t bit = ir::field_bit(field);
  const auto may_read = [bit](const ir::Assignment& assignment) {
    return ((assignment.value->field_bits | assignment.condition->field_bits) & bit) != 0;
  };
  for (std::size_t i = 0; i < program.maps.size(); ++i) {
    const ir::Map& map = program.maps[i];
    if (map.pieces.empty() && std::none_of(map.body.begin(), map.body.end(), may_read)) continue;
    if (!ir::loads_of(map.roots(), field, bit).empty()) readers.push_back(i);
  }
  return readers;
}

ReaderIndex::ReaderIndex(const ir::Program& program) : program_(program) {
  for (std::size_t i = 0; i < program.maps.size(); ++i) {
    for (const ir::Expr& read : program.maps[i].loads()) candidates_[read->name].insert(i);
  }
}

std::vector<std::size_t> ReaderIndex::of(const std::string& field) const {
  std::vector<std::size_t> readers;
  if (!candidates_.contains(field)) return readers;
  for (const std::size_t i : candidates_.at(field)) {
    if (!program_.maps[i].loads_of(field).empty()) readers.push_back(i);
  }
  return readers;
}

void ReaderIndex::inherit_reads(const std::vector<std::size_t>& readers, const ir::Assignment& step) {
  for (const ir::Expr& read : ir::distinct_loads({step.value}))
    candidates_[read->name].insert(readers.begin(), readers.end());
}

Overwrites::Overwrites(const ir::Program& program) {
  for (const ir::Map& map : program.maps) {
    for (const ir::Assignment& write : map.body) {
      if (!program.is_temporary(write.field)) calls_[write.field].insert(map.call);
    }
  }
}

int Overwrites::last_call_for(const ir::Map& map) const {
  int last = std::numeric_limits<int>::max();
  for (const ir::Expr& read : map.loads()) {
    if (!calls_.contains(read->name)) continue;
    const std::set<int>& calls = calls_.at(read->name);
    if (const auto next = calls.lower_bound(map.call); next != calls.end()) last = std::min(last, *next);
  }
  return last;
}

Updates::Updates(const ir::Program& program) {
  for (const Argument& field : program.arguments) {
    if (field.role == Role::inout) reading_calls_[field.name] = {};
  }
  for (const ir::Map& map : program.maps) {
    for (const ir::Expr& read : map.loads()) {
      if (reading_calls_.contains(read->name)) reading_calls_.at(read->name).insert(map.call);
    }
  }
}

bool Updates::include(const ir::Map& map) const {
  return std::ranges::any_of(map.body, [&](const ir::Assignment& write) {
    const auto calls = reading_calls_.find(write.field);
    return calls != reading_calls_.end() && (calls->second.empty() || calls->second.contains(map.call));
  });
}

std::string unused_name(const ir::Program& program, std::string wanted) {
  while (program.find(wanted) != nullptr) wanted += "2";
  return wanted;
}

bool writes_a_step(const ir::Program& program, const ir::Map& map) {
  return std::ranges::any_of(map.body, [&](const ir::Assignment& store) { return program.is_temporary(store.field); });
}

bool reads_only_own_column(const ir::Map& map, const std::string& field) {
  const std::vector<ir::Expr> loads = map.loads_of(field);
  return std::all_of(loads.begin(), loads.end(), ir::in_own_column);
}

ir::Map with_step_inlined(ir::Map map, const ir::Assignment& step) {
  const ir::Expr value = ir::labelled(step.value, step.field);
  std::map<ir::Expr, ir::Expr> copies;
  const auto inline_read = [&](const ir::Expr& expr) {
    if (expr->op != ir::Op::load || expr->name != step.field) return expr;
    ir::Expr& copy = copies[expr];
    if (!copy) copy = ir::moved_to(value, expr[0], expr[1]);
    return copy;
  };
  ir::Rewriter rewriter(inline_read, ir::field_bit(step.field));
  for (ir::Body* body : map.bodies()) rewrite(*body, rewriter);
  for (ir::Assignment& assignment : map.body) assignment.keeps_grid |= step.keeps_grid && !copies.empty();
  return map;
}

void rewrite_bounds(ir::Program& program, ir::Rewriter& rewriter) {
  const auto rewrite_ends = [&](ir::Range& range) { range = {rewriter(range.begin), rewriter(range.end)}; };
  for (ir::Map& map : program.maps) {
    rewrite_ends(map.elements);
    rewrite_ends(map.levels);
  }
  for (ir::DeclaredRange& declared : program.declared_ranges) {
    rewrite_ends(declared.range);
    declared.limit = rewriter(declared.limit);
  }
  for (auto& entry : program.derived_bounds) entry.second = rewriter(entry.second);
}

bool is_oversized(const ir::Map& map) {
  constexpr std::size_t most_values = 1200;
  constexpr int deepest_value = 700;
  const std::vector<ir::Expr> roots = map.roots();
  if (std::any_of(roots.begin(), roots.end(), [](const ir::Expr& root) { return root->depth > deepest_value; }))
    return true;
  const std::size_t nodes = ir::all_nodes(roots).size();
  return nodes > 4 * most_values || (nodes > most_values && ir::distinct_values(roots).size() > most_values);
}

void remove_leftovers(ir::Program& program) {
  std::erase_if(program.maps, [](const ir::Map& map) { return map.body.empty(); });
  std::set<std::string> written;
  for (const ir::Map& map : program.maps) {
    for (const ir::Assignment& assignment : map.body) written.insert(assignment.field);
  }
  std::erase_if(program.arguments, [&](const Argument& argument) {
    return argument.role == Role::temporary && !written.contains(argument.name);
  });
}

}  // namespace stencilbench::passes
