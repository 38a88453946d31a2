#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <vector>

#include "optimizer/ir/ranges.hpp"
#include "optimizer/ir/scopes.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

using ir::Expr;
using ir::Op;

/// One turn of a level loop, in round figures for the CPUs of today.
struct Turn {
  double instructions = 0;
  /// The cycles of the longest chain in which each operation waits for the one before.
  double chain = 0;
  /// Those that lie in branches, which one vector would take for the sake of another.
  double in_branches = 0;
  /// The numbers that stay the same throughout a column, and each want a register.
  int coefficients = 0;
  bool divides = false;
};

double latency_of(const Expr& value) {
  switch (value->op) {
    case Op::load:
    case Op::negate: return 0;
    case Op::to_real: return 6;
    case Op::divide: return 14;
    case Op::sqrt: return 20;
    case Op::math: return 50;
    default: return 3;
  }
}

Turn turn_of(const ir::Body& body) {
  constexpr double instructions_of_a_call = 25;
  const auto scopes = ir::scopes_of(body, ir::Branches::lazy);
  Turn turn;
  std::map<Expr, double> ready;
  std::set<Expr> coefficients;
  for (const Expr& value : scopes.nodes()) {
    if (!value->on_level || !value->on_data || ready.contains(value)) continue;
    for (const Expr& operand : value->operands) {
      if (!operand->on_level && operand->on_data && is_floating(operand->type)) coefficients.insert(operand);
    }
    turn.divides |= value->op == Op::divide || value->op == Op::sqrt;
    double start = 0;
    for (const Expr& operand : value->operands)
      start = std::max(start, ready.contains(operand) ? ready.at(operand) : 0);
    turn.chain = std::max(turn.chain, ready[value] = start + latency_of(value));
    const double instructions = value->op == Op::math ? instructions_of_a_call : 1;
    turn.instructions += instructions;
    turn.in_branches += scopes.scope_of(value) == 0 ? 0 : instructions;
  }
  turn.coefficients = static_cast<int>(coefficients.size());
  return turn;
}

/// The CPU itself overlaps turns whose chain is short, or that have enough other work beside it.
int vectors_side_by_side(const Turn& turn, const ir::LevelPiece& piece, int lanes) {
  constexpr double long_chain = 75;
  constexpr double very_long_chain = 300;
  if (turn.chain < long_chain || turn.chain < 0.9 * turn.instructions || 2 * turn.in_branches > turn.instructions)
    return 1;
  if (turn.chain < very_long_chain) return 2;
  const auto vectors = piece.in_call ? static_cast<int>(ir::length_of(*piece.in_call, {})) / lanes : 0;
  constexpr std::array choices{4, 5, 3, 2};
  return std::ranges::min(choices, {}, [&](int at_once) { return vectors / at_once + vectors % at_once; });
}

}  // namespace

Program overlap_chains(Program program, const OptimizerOptions& options) {
  for (const auto& [kernel, schedule] : program.editable_kernels()) {
    std::vector<Turn> turns;
    double instructions = 0;
    for (const ir::Map& map : kernel)
      instructions += turns.emplace_back(turn_of(map.pieces.empty() ? map.body : map.pieces[0].body)).instructions;
    const auto longest = std::ranges::max_element(turns, {}, &Turn::instructions);
    const ir::Map& map = kernel[longest - turns.begin()];
    // The choices hold for all maps of the kernel.
    if (map.pieces.empty() || 2 * longest->instructions < instructions) continue;
    // Where the fields stay in the caches, only the core limits the loop, and a cut pays sooner.
    const int crowding = options.vector_unit.registers / (options.stays_cached ? 2 : 1);
    if (longest->divides && longest->in_branches == 0 && longest->coefficients >= crowding) {
      schedule.loops_per_body = 2;
      program.note(fmt::format("{} is cut into two loops, as it divides and has {} coefficients for {} registers",
                               map.name(), longest->coefficients, options.vector_unit.registers));
      continue;
    }
    schedule.vectors_per_turn =
        vectors_side_by_side(*longest, map.pieces[0], schedule.lanes(options.vector_unit.lanes));
    if (schedule.vectors_per_turn > 1) {
      program.note(fmt::format("{} takes {} vectors side by side, as each waits about {} cycles for its own results",
                               map.name(), schedule.vectors_per_turn, longest->chain));
    }
  }
  return program;
}

}  // namespace stencilbench::passes
