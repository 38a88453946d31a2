#include "optimizer/language/formula_lowering.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "support/text.hpp"

namespace stencilbench {

using ir::Expr;
using ir::Op;

FormulaLowering::Index::Kind FormulaLowering::kind_of_parameter(const std::string& name) {
  return kind_of_index(name) ? Index::Kind::element : name == "k" ? Index::Kind::level : Index::Kind::slot;
}

void FormulaLowering::enter(const std::vector<Token>& indices) {
  indices_.clear();
  expansions_.clear();
  level_sums.clear();
  kind_ = kind_of_index(indices[0].text).value_or(ElementKind::cell);
  for (const Token& name : indices) {
    const Index::Kind kind = kind_of_parameter(name.text);
    const Expr value = kind == Index::Kind::element ? ir::element()
                       : kind == Index::Kind::level ? ir::level()
                                                    : ir::integer(0);
    if (!indices_.emplace(name.text, Index{kind, value, kind_of_index(name.text).value_or(ElementKind::cell)}).second) {
      source_.fail_at(name.place, "the index '{}' is named twice", name.text);
    }
  }
}

Expr FormulaLowering::lower_reference(const Syntax& syntax) {
  const std::string& name = syntax.text;
  if (syntax.kind == Syntax::Kind::name) return lower_name(syntax);
  const Argument* field = names_.stencil().program.find(name);
  if (syntax.kind == Syntax::Kind::call) {
    for (const auto& [prefix, op] :
         {std::pair("sum_", Op::add), std::pair("max_", Op::max), std::pair("min_", Op::min)}) {
      if (name.starts_with(prefix) && name.size() > 4) return lower_reduction(syntax, op, name.substr(4));
    }
    const auto& types = names_.stencil().types;
    if (const auto type = types.contains(name) ? types.at(name) : find_value_type(name); type && is_floating(*type)) {
      if (syntax.children.size() != 1) source_.fail_at(syntax.place, "'{}' takes 1 argument", name);
      return ir::cast(*type, number_of(syntax.children[0], name));
    }
    if (field != nullptr) source_.fail_at(syntax.place, "indices go in square brackets: {}[...]", name);
    unknown_function(syntax, {"sum_j", "max_j", "min_j", "double", "float", "half"});
  }
  if (const auto table = find_table(name)) return table_entry(syntax, *table).value;
  if (names_.abbreviations.contains(name)) return expand(syntax, names_.abbreviations.at(name));
  if ((field != nullptr && field->role == Role::scalar) || names_.stencil().switch_types.contains(name)) {
    source_.fail_at(syntax.place, "'{}' is a single value and takes no indices", name);
  }
  if (field == nullptr) unknown_name(syntax);
  return field->shape.is_matrix ? lower_matrix_load(syntax, *field) : lower_load(syntax, *field);
}

Expr FormulaLowering::lower_name(const Syntax& syntax) const {
  const std::string& name = syntax.text;
  const Stencil& stencil = names_.stencil();
  if (indices_.contains(name)) return indices_.at(name).value;
  if (const char* builtin = builtin_named(name)) return ir::scalar(builtin);
  if (stencil.switch_types.contains(name)) return ir::switch_value(name, stencil.switch_types.at(name));
  const Argument* argument = stencil.program.find(name);
  if (argument != nullptr && argument->role == Role::scalar) return ir::scalar(name, argument->type);
  if (argument != nullptr || names_.abbreviations.contains(name))
    source_.fail_at(syntax.place, "'{}' needs indices: {}[...]", name, name);
  unknown_name(syntax);
}

void FormulaLowering::unknown_name(const Syntax& syntax) const {
  const std::string& name = syntax.text;
  if (syntax.kind == Syntax::Kind::name && (kind_of_index(name) || name == "k" || name == "j")) {
    source_.fail_at(syntax.place, "the index '{}' is not on the left-hand side{}", name,
                    name == "j" ? ", nor inside sum_j(...)" : "");
  }
  for (const ScalarSetup& setup : names_.stencil().scalars) {
    if (setup.name == name)
      source_.fail_at(syntax.place, "the property '{}' only describes inputs; formulas can read a scalar", name);
  }
  const std::vector<std::string> known = names_.all();
  if (std::find(known.begin(), known.end(), name) != known.end()) {
    source_.fail_at(syntax.place, "'{}' is used in its own definition; a recurrence goes in 'scan down {{ ... }}'",
                    name);
  }
  source_.fail_at(syntax.place, "unknown name '{}'.{}", name, suggestion(name, known));
}

void FormulaLowering::expect_indices(const Syntax& syntax, std::size_t count, const std::string& shape) const {
  if (syntax.children.size() == count) return;
  source_.fail_at(syntax.place, "'{}' takes {} {} ({}), but has {} here", syntax.text, count,
                  count == 1 ? "index" : "indices", shape, syntax.children.size());
}

FormulaLowering::Index FormulaLowering::element_index(const Syntax& syntax, ElementKind wanted,
                                                      const std::string& user) {
  Index index;
  const auto table = find_table(syntax.text);
  if (syntax.kind == Syntax::Kind::subscript && table) {
    index = table_entry(syntax, *table);
  } else if (syntax.kind == Syntax::Kind::name && indices_.contains(syntax.text)) {
    index = indices_.at(syntax.text);
  } else if (syntax.kind == Syntax::Kind::name) {
    unknown_name(syntax);
  }
  if (index.kind != Index::Kind::element) {
    source_.fail_at(syntax.place, "'{}' needs an element here: c, e, v, or a neighbour such as E2C[e,0]", user);
  }
  if (index.elements != wanted) {
    source_.fail_at(syntax.place, "'{}' needs an index of kind {}, but this is of kind {}", user, name_of(wanted),
                    name_of(index.elements));
  }
  return index;
}

FormulaLowering::Index FormulaLowering::slot_index(const Syntax& syntax) {
  if (syntax.kind == Syntax::Kind::name && indices_.contains(syntax.text) &&
      indices_.at(syntax.text).kind == Index::Kind::slot) {
    return indices_.at(syntax.text);
  }
  const Expr value = lower(syntax);
  if (syntax.kind != Syntax::Kind::number || value->type != ValueType::integer) {
    source_.fail_at(syntax.place, "a slot is a whole number or the index of a reduction");
  }
  return {Index::Kind::slot, value};
}

int FormulaLowering::use_slot(const Syntax& syntax, Table table, const Index& row, const Index& slot, bool implied) {
  const TableInfo& described = info(table);
  if (slot.reduction > 0) {
    std::optional<Table>& iterated = terms_[slot.reduction - 1].table;
    if (!iterated) iterated = table;
    if (info(*iterated).width != described.width) {
      source_.fail_at(syntax.place, "this index runs over the {} slots of {}, but {} has {}", info(*iterated).width,
                      info(*iterated).name, described.name, described.width);
    }
  }
  const int number = static_cast<int>(slot.value->value);
  if (number >= described.width)
    source_.fail_at(syntax.place, "{} has slots 0 to {}, but this is slot {}", described.name, described.width - 1,
                    number);
  if (slot.reduction > 0) {
    Term& term = terms_[std::max(slot.reduction, row.reduction) - 1];
    (implied ? term.implied_entries : term.entries).push_back(ir::neighbour(table, row.value, number));
  }
  return number;
}

FormulaLowering::Index FormulaLowering::table_entry(const Syntax& syntax, Table table) {
  expect_indices(syntax, 2, fmt::format("{},slot", name_of(info(table).source)));
  const Index row = element_index(syntax.children[0], info(table).source, syntax.text);
  const Index slot = slot_index(syntax.children[1]);
  const int number = use_slot(syntax.children[1], table, row, slot, false);
  return {Index::Kind::element, ir::neighbour(table, row.value, number), info(table).target,
          std::max(row.reduction, slot.reduction)};
}

Expr FormulaLowering::lower_load(const Syntax& syntax, const Argument& field) {
  if (field.role == Role::out)
    source_.fail_at(syntax.place, "'{}' is declared 'out'; declare it 'inout' to read its value on entry", field.name);
  const Shape& shape = field.shape;
  expect_indices(syntax, int(shape.elements.has_value()) + int(shape.slots.has_value()) + int(shape.levels.has_value()),
                 to_string(shape));
  Index row{.value = ir::integer(0)};
  if (shape.elements) row = element_index(syntax.children[0], *shape.elements, field.name);
  const int slot =
      shape.slots ? use_slot(syntax.children[1], *shape.slots, row, slot_index(syntax.children[1]), true) : 0;
  const Expr level = shape.levels ? lower_as(syntax.children.back(), ValueType::integer, "a level") : ir::integer(0);
  if (level->op == Op::element || level->op == Op::neighbour)
    source_.fail_at(syntax.children.back().place, "'{}' needs a level here, but this is an element", field.name);
  const Expr read = ir::load(field.name, field.type, row.value, slot, level, syntax.place);
  return scan.steps.contains(field.name) ? read_in_scan(syntax, read) : read;
}

Expr FormulaLowering::lower_matrix_load(const Syntax& syntax, const Argument& matrix) {
  expect_indices(syntax, 2, to_string(matrix.shape));
  std::array<Expr, 2> levels;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    levels[i] = lower_as(syntax.children[i], ValueType::integer, "a level");
    if (levels[i]->on_element || levels[i]->on_data)
      source_.fail_at(syntax.children[i].place, "an index of a matrix cannot depend on the element or on a field");
  }
  return ir::load(matrix.name, matrix.type, levels[0], 0, levels[1], syntax.place);
}

Expr FormulaLowering::lower_level_sum(const Syntax& syntax, const std::string& index) {
  if (in_level_sum_ || scan.order != ir::Order::parallel)
    source_.fail_at(syntax.place, "a sum over levels cannot stand inside a scan or another such sum; make it a step");
  indices_[index] = {Index::Kind::slot, ir::summed_level()};
  in_level_sum_ = true;
  Expr term = number_of(syntax.children[0], syntax.text);
  in_level_sum_ = false;
  indices_.erase(index);
  const std::vector<Expr> loads = ir::distinct_loads({term});
  if (std::none_of(loads.begin(), loads.end(), [](const Expr& read) { return read->on_summed_level; })) return {};
  if (!is_floating(term->type)) term = ir::cast(ValueType::real, term);

  const Stencil& stencil = names_.stencil();
  Argument step{fmt::format("sum_{}", ++level_sum_count_), Role::temporary, term->type, {kind_}};
  while (stencil.source.text.find(step.name) != std::string::npos) step.name += "x";
  if (term->on_level) step.shape.levels = stencil.program.domain.levels;
  level_sums.push_back({step, term});
  return ir::load(step.name, step.type, ir::element(), 0, term->on_level ? ir::level() : ir::integer(0), syntax.place);
}

Expr FormulaLowering::read_in_scan(const Syntax& syntax, const Expr& read) const {
  const bool downward = scan.order == ir::Order::downward;
  const auto shift = ir::level_shift(read);
  if (ir::in_own_column(read) && shift) {
    if (downward ? *shift < 0 : *shift > 0) return read;
    if (*shift == 0 && scan.steps.at(read->name)) return scan.steps.at(read->name);
  }
  source_.fail_at(syntax.place,
                  "the scan has not computed this yet; it can read '{}' in its own column at k{}1 and beyond, or at k "
                  "after its definition",
                  read->name, downward ? '-' : '+');
}

Expr FormulaLowering::expand(const Syntax& syntax, const Abbreviation& abbreviation) {
  std::vector<std::string> parameters;
  for (const Token& index : abbreviation.indices) parameters.push_back(index.text);
  expect_indices(syntax, parameters.size(), join(parameters, ","));
  std::map<std::string, Index> bound;
  Hasher key;
  key.add(syntax.text);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Syntax& argument = syntax.children[i];
    const Index::Kind kind = kind_of_parameter(parameters[i]);
    const Index index = kind == Index::Kind::element
                            ? element_index(argument, *kind_of_index(parameters[i]), syntax.text)
                        : kind == Index::Kind::slot ? slot_index(argument)
                                                    : Index{kind, lower_as(argument, ValueType::integer, "a level")};
    key.add(index.value->digest);
    bound[parameters[i]] = index;
  }
  // Inside a reduction every expansion must be walked, since it tells which table the reduction runs over.
  if (terms_.empty() && !in_level_sum_ && expansions_.contains(key.digest())) return expansions_.at(key.digest());
  std::swap(indices_, bound);
  Expr value = ir::labelled(lower(abbreviation.body), syntax.text);
  std::swap(indices_, bound);
  if (terms_.empty() && !in_level_sum_) expansions_[key.digest()] = value;
  return value;
}

Expr FormulaLowering::lower_reduction(const Syntax& syntax, Op op, const std::string& slot_name) {
  if (syntax.children.size() != 1) source_.fail_at(syntax.place, "'{}' takes 1 argument", syntax.text);
  if (indices_.contains(slot_name) || kind_of_parameter(slot_name) != Index::Kind::slot) {
    source_.fail_at(syntax.place,
                    "'{}' cannot be the index of this reduction; it is in use, or names an element or the level",
                    slot_name);
  }
  Expr total;
  std::optional<Table> table;
  for (int slot = 0; !table || slot < info(*table).width; ++slot) {
    terms_.push_back({table});
    indices_[slot_name] = {Index::Kind::slot, ir::integer(slot), {}, terms_.size()};
    Expr value = number_of(syntax.children[0], syntax.text);
    const Term term = std::move(terms_.back());
    terms_.pop_back();
    table = term.table;
    // With no table to run over, the index may name levels.
    if (Expr sum = table || op != Op::add ? Expr() : lower_level_sum(syntax, slot_name)) return sum;
    if (!table)
      source_.fail_at(syntax.place, "nothing in this reduction is indexed with '{}', so it has no table to run over",
                      slot_name);

    Expr present = ir::boolean(true);
    for (const Expr& entry : term.entries.empty() ? term.implied_entries : term.entries) {
      if (!info(entry->table).may_skip) continue;
      present = ir::make(Op::logical_and, {present, ir::make(Op::not_equal, {entry, ir::integer(skip_value)})});
    }
    const double largest =
        is_floating(value->type) ? std::numeric_limits<double>::infinity() : std::numeric_limits<std::int32_t>::max();
    const Expr neutral = ir::constant(value->type, op == Op::add ? 0 : op == Op::min ? largest : -largest);
    value = ir::make(Op::select, {present, value, neutral});
    total = total ? combine(op, total, value, syntax.place) : value;
  }
  indices_.erase(slot_name);
  return total;
}

}  // namespace stencilbench
