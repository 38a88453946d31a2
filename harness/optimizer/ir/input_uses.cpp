#include "optimizer/ir/input_uses.hpp"

namespace stencilbench::ir {

InputUses input_uses_of(const Program& program) {
  using Names = std::set<std::string>;
  InputUses uses;
  const auto inputs_of = [&](const std::vector<Expr>& roots) {
    Names inputs;
    for (const Expr& value : distinct_values(roots)) {
      if (value->op == Op::load && program.is_temporary(value->name)) {
        inputs.insert(uses.by_result[value->name].begin(), uses.by_result[value->name].end());
      } else if (value->op == Op::load || value->op == Op::scalar) {
        inputs.insert(value->name);
      }
    }
    return inputs;
  };

  for (const Map& map : program.maps) {
    // The steps of a scan read each other, so they share their inputs.
    const Names read = inputs_of(map.roots());
    for (const Assignment& assignment : map.body) uses.by_result[assignment.field] = read;
    std::vector<Expr> deciding = {map.elements.begin, map.elements.end, map.levels.begin, map.levels.end};
    uses.read.merge(inputs_of(deciding));
    uses.read.insert(read.begin(), read.end());
    for (const Assignment& assignment : map.body) deciding.push_back(assignment.condition);
    for (const Expr& value : distinct_values(map.roots())) {
      if (value->op == Op::select) deciding.push_back(value[0]);
      if (value->op == Op::load) deciding.push_back(value[1]);
      if (is_comparison(value->op) && value->on_level && !value->on_data && !value->on_element)
        uses.level_thresholds.merge(inputs_of({value}));
    }
    for (const Expr& decision : deciding) {
      for (const std::string& input : inputs_of({decision})) uses.decisions[input].insert(decision->digest);
    }
  }
  std::erase_if(uses.level_thresholds, [&](const std::string& name) { return !is_whole(program.argument(name).type); });
  return uses;
}

}  // namespace stencilbench::ir
