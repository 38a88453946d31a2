#include "driver/tuning/moves.hpp"

#include <algorithm>
#include <map>

#include "optimizer/ir/streaming.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

Move move_of_value(const CandidateRow& row, const std::string& value) {
  if (row.choices[0] == "fusion") return {.fusion = value};
  if (row.choices[0] == "without") return {.without = value};
  Move move;
  const std::vector<std::string> words = split(value, ' ');
  for (std::size_t i = 0; i < row.choices.size(); ++i) move.choices[row.choices[i]] = words.at(i);
  return move;
}

/// The stencil file has the last word on which kernels are placed on chiplets.
bool opts_out_of_chiplets(const ir::Kernel& kernel) {
  const auto keeps_grid = [](const ir::Assignment& assignment) { return assignment.keeps_grid; };
  return std::ranges::any_of(kernel.maps,
                             [&](const ir::Map& map) { return std::ranges::any_of(map.body, keeps_grid); });
}

ScheduleChoices choices_for(const Move& move, const ir::Kernel& kernel) {
  if (move.choices.contains("chiplets") && opts_out_of_chiplets(kernel)) return {};
  if (move.restreamed.empty()) return move.choices;
  Schedule schedule = kernel.schedule;
  if (schedule.streamed_outputs.erase(move.restreamed) == 0) schedule.streamed_outputs.insert(move.restreamed);
  return choices_of(schedule);
}

}  // namespace

Moves moves_of_rows(const std::vector<CandidateRow>& rows) {
  // A row's next value is about as promising as the first of a row this much further down.
  constexpr std::size_t rows_for_each_value = 5;
  std::multimap<std::size_t, Move> by_turn;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t value = 0; value < rows[row].values.size(); ++value)
      by_turn.emplace(row + rows_for_each_value * value, move_of_value(rows[row], rows[row].values[value]));
  }
  return mapped(by_turn, [](const auto& entry) { return entry.second; });
}

Moves moves_for_single_kernels(const Moves& broad, const Draft& draft) {
  Moves moves;
  const std::vector<std::string>& names = draft.kernel_names();
  for (const Move& move : broad) {
    if (move.choices.empty() || names.size() == 1) continue;
    for (const std::string& name : names) moves.push_back({name, move.choices});
  }
  const ir::Program& program = draft.program();
  Moves streaming;
  for (const Argument& field : program.arguments) {
    if (!names.empty() && program.schedules[0].device == Schedule::Device::cpu && ir::is_streamable(field))
      streaming.push_back({.restreamed = field.name});
  }
  // Neither kind may use up the budget before the other has had a turn.
  for (std::size_t i = 0; i < streaming.size(); ++i)
    moves.insert(moves.begin() + static_cast<std::ptrdiff_t>(std::min(2 * i, moves.size())), streaming[i]);
  return moves;
}

Moves moves_to(const Tuning& tuning) {
  Moves moves;
  if (!tuning.fusion.empty()) moves.push_back({.fusion = tuning.fusion});
  for (const std::string& pass : tuning.without) moves.push_back({.without = pass});
  for (const auto& [kernel, choices] : tuning.kernels) moves.push_back({kernel, choices});
  return moves;
}

Tuning pipeline_after(const Moves& moves) {
  Tuning pipeline;
  for (const Move& move : moves) {
    if (!move.fusion.empty()) pipeline.fusion = move.fusion;
    if (!move.without.empty()) pipeline.without.insert(move.without);
  }
  return pipeline;
}

Draft with_moves(Draft draft, const Moves& moves) {
  for (const Move& move : moves) {
    if (move.changes_kernels()) continue;
    for (std::size_t kernel = 0; kernel < draft.kernel_names().size(); ++kernel) {
      if (move.kernel.empty() || move.kernel == draft.kernel_names()[kernel])
        draft.choose(kernel, choices_for(move, draft.program().scheduled_kernels()[kernel]));
    }
  }
  return draft;
}

}  // namespace stencilbench::inline driver
