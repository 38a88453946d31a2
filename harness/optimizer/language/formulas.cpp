#include "optimizer/language/formulas.hpp"

#include <algorithm>
#include <utility>

#include "optimizer/ir/printer.hpp"
#include "optimizer/language/declarations.hpp"
#include "optimizer/language/formula_lowering.hpp"
#include "optimizer/language/step_levels.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

using ir::Expr;
using ir::Op;

struct Formula {
  enum class Kind : std::uint8_t { abbreviation, step, write };

  Kind kind = Kind::step;
  Token name;
  std::vector<Token> indices;
  Syntax value;
  std::optional<Syntax> condition;
};

class FormulaParser {
 public:
  FormulaParser(TokenStream& tokens, Stencil& stencil, Names& names)
      : tokens_(tokens), source_(stencil.source), program_(stencil.program), names_(names), lowering_(names) {}

  void run() {
    do {
      if (tokens_.peek().text == "scan" && tokens_.peek(1).text != "[") {
        add_scan();
      } else if (tokens_.peek().text == "no_chiplets" && tokens_.peek(1).text != "[") {
        opt_out_of_chiplets();
      } else {
        add(parse_formula());
      }
    } while (tokens_.start_statement());

    for (const Argument& output : program_.arguments) {
      const auto writes_it = [&](const ir::Map& map) { return map.writes(output.name); };
      if (!output.is_output() || std::any_of(writes_.begin(), writes_.end(), writes_it)) continue;
      source_.fail_at(names_.place_of(output.name), "the output '{}' is never written; a write reads '{}[...] <- ...'",
                      output.name, output.name);
    }
    program_.maps.insert(program_.maps.end(), writes_.begin(), writes_.end());
    size_steps(program_, names_);
  }

 private:
  Formula parse_formula() {
    Formula formula;
    if (at_declaration(tokens_)) source_.fail_at(tokens_.peek().place, "declarations come before the formulas");
    const bool abbreviates = tokens_.accept("let");
    formula.name = tokens_.expect_name("a formula such as 't[e,k] = ...'");
    if (tokens_.peek().text != "[" && !abbreviates) reject_statement(tokens_, formula.name);
    tokens_.expect("[");
    do {
      formula.indices.push_back(tokens_.expect_name("an index name, such as e or k"));
    } while (tokens_.accept(","));
    tokens_.expect("]");
    const bool writes = !abbreviates && tokens_.accept("<-");
    if (!writes && !tokens_.accept("=")) tokens_.unexpected(abbreviates ? "'='" : "'=' for a step or '<-' for a write");
    formula.kind = abbreviates ? Formula::Kind::abbreviation : writes ? Formula::Kind::write : Formula::Kind::step;
    formula.value = parse_expression(tokens_);
    if (tokens_.peek().text == "where" && !writes)
      source_.fail_at(tokens_.peek().place, "only a write with '<-' can have 'where'");
    if (tokens_.accept("where")) formula.condition = parse_expression(tokens_);
    tokens_.expect_end_of_statement();
    return formula;
  }

  void add(const Formula& formula) {
    lowering_.enter(formula.indices);
    if (formula.kind == Formula::Kind::write) return add_write(formula);
    const Shape shape = formula.kind == Formula::Kind::step ? declare_step(formula) : Shape();
    if (formula.kind == Formula::Kind::abbreviation) names_.declare(formula.name, true);
    // An abbreviation is lowered here too, so that a mistake in an unused one is found.
    const Expr value = lowering_.lower(formula.value);
    if (formula.kind == Formula::Kind::abbreviation) {
      names_.abbreviations[formula.name.text] = {formula.indices, formula.value};
      return;
    }
    // A step that is just a sum needs no copy of it.
    Argument* sum = lowering_.level_sums.size() == 1 ? &lowering_.level_sums[0].step : nullptr;
    const bool is_sum = sum != nullptr && value->op == Op::load && value->name == sum->name &&
                        sum->shape.levels.has_value() == shape.levels.has_value();
    if (is_sum) sum->name = formula.name.text;
    add_level_sums(formula, {value});
    if (is_sum) return;
    program_.arguments.push_back({formula.name.text, Role::temporary, value->type, shape});
    program_.maps.push_back({*shape.elements, program_.all_elements(*shape.elements), program_.all_levels(shape)});
    program_.maps.back().body = {{formula.name.text, value}};
  }

  /// Adds the sums that the formula just lowered reads.
  void add_level_sums(const Formula& formula, const std::vector<Expr>& lowered) {
    for (const Expr& read : ir::distinct_loads(lowered)) {
      const Argument* field = program_.find(read->name);
      if (field != nullptr && field->shape.is_matrix)
        source_.fail_at(read->place, "a matrix is read inside a sum over levels, as in sum_m({}[k,m]*x[c,m])",
                        read->name);
    }
    for (const auto& [step, term] : std::exchange(lowering_.level_sums, {})) {
      formula_of_sum_[step.name] = formula.name.text;
      program_.arguments.push_back(step);
      program_.maps.push_back({*step.shape.elements,
                               program_.all_elements(*step.shape.elements),
                               program_.all_levels(step.shape),
                               ir::Order::summed,
                               {{step.name, term}}});
    }
  }

  Shape declare_step(const Formula& formula) {
    const Argument* taken = program_.find(formula.name.text);
    if (taken != nullptr && taken->is_output())
      source_.fail_at(formula.name.place, "'{}' is an output; write it with '<-'", taken->name);
    names_.declare(formula.name, true);
    const std::vector<Token>& indices = formula.indices;
    const auto kind = kind_of_index(indices[0].text);
    if (!kind || indices.size() > 2 || (indices.size() == 2 && indices[1].text != "k")) {
      source_.fail_at(indices[0].place,
                      "a step has the indices [c], [e] or [v], or one of them and k; use 'let' for any others");
    }
    return {kind, std::nullopt, indices.size() == 2 ? std::optional(LevelExtent{}) : std::nullopt};
  }

  const Argument& written_output(const Formula& formula) const {
    const Token& name = formula.name;
    const Argument* output = program_.find(name.text);
    if (output == nullptr)
      source_.fail_at(name.place, "unknown output '{}'.{}", name.text, suggestion(name.text, names_.all()));
    if (!output->is_output())
      source_.fail_at(name.place, "'{}' cannot be written; declare it 'out' or 'inout'", name.text);
    const std::string wanted = ir::index_name(*output->shape.elements) + (output->shape.levels ? ",k" : "");
    std::vector<std::string> given;
    for (const Token& index : formula.indices) given.push_back(index.text);
    if (join(given, ",") != wanted)
      source_.fail_at(formula.indices[0].place, "'{}' is written as {}[{}]", name.text, name.text, wanted);
    return *output;
  }

  void add_write(const Formula& formula) {
    const Argument output = written_output(formula);
    ir::Assignment write{output.name,
                         lowering_.lower_as(formula.value, output.type, "the value of '" + output.name + "'")};
    if (formula.condition) write.condition = lowering_.lower_as(*formula.condition, ValueType::boolean, "a condition");
    add_level_sums(formula, {write.value, write.condition});
    const ir::Range levels = program_.domain_levels();
    if (!output.shape.levels)
      write.condition = ir::make(Op::logical_and, {ir::make(Op::less, {levels.begin, levels.end}), write.condition});

    const auto earlier =
        std::find_if(writes_.begin(), writes_.end(), [&](const ir::Map& map) { return map.writes(output.name); });
    if (earlier == writes_.end()) {
      writes_.push_back({*output.shape.elements, program_.domain_elements(),
                         output.shape.levels ? levels : program_.all_levels(output.shape)});
      writes_.back().body = {write};
      return;
    }
    // Where two writes of one output overlap, the later counts.
    ir::Assignment& merged = earlier->body[0];
    merged.value = ir::make(Op::select, {write.condition, write.value, merged.value});
    merged.condition = ir::make(Op::logical_or, {merged.condition, write.condition});
    if (merged.value->depth > deepest_merged_write)
      source_.fail_at(formula.name.place, "'{}' is written too many times", output.name);
  }

  void opt_out_of_chiplets() {
    tokens_.next();
    do {
      const Token name = tokens_.expect_name("a step or an output");
      bool found = false;
      for (std::vector<ir::Map>* maps : {&program_.maps, &writes_}) {
        for (ir::Map& map : *maps) {
          for (ir::Assignment& assignment : map.body) {
            const auto sum = formula_of_sum_.find(assignment.field);
            if ((sum == formula_of_sum_.end() ? assignment.field : sum->second) == name.text)
              found = assignment.keeps_grid = true;
          }
        }
      }
      if (!found) source_.fail_at(name.place, "'{}' is no step or output with a formula above this line", name.text);
    } while (tokens_.accept(","));
    tokens_.expect_end_of_statement();
  }

  std::vector<Formula> parse_scan_body(const Token& keyword) {
    std::vector<Formula> formulas;
    while (true) {
      if (!tokens_.start_statement()) source_.fail_at(keyword.place, "this scan has no closing '}}'");
      if (tokens_.accept("}")) return formulas;
      formulas.push_back(parse_formula());
      if (formulas.back().kind == Formula::Kind::write)
        source_.fail_at(formulas.back().name.place, "write outputs after the scan's '}}'");
    }
  }

  void add_scan() {
    const Token keyword = tokens_.next();
    const bool downward = tokens_.accept("down");
    if (!downward && !tokens_.accept("up")) tokens_.unexpected("'down' or 'up'");
    tokens_.expect("{");
    const std::vector<Formula> formulas = parse_scan_body(keyword);

    ir::Map map{.levels = program_.domain_levels(), .order = downward ? ir::Order::downward : ir::Order::upward};
    auto& steps = (lowering_.scan = {map.order}).steps;
    for (const Formula& formula : formulas) {
      if (formula.kind != Formula::Kind::step) continue;
      const Shape shape = declare_step(formula);
      if (!shape.levels || (!steps.empty() && shape.elements != map.kind)) {
        source_.fail_at(formula.name.place, "the steps of a scan all have the same element index, and k");
      }
      map.kind = *shape.elements;
      steps[formula.name.text] = {};
      program_.arguments.push_back(
          {formula.name.text, Role::temporary, ValueType::real, {map.kind, std::nullopt, program_.domain.levels}});
    }
    if (steps.empty()) source_.fail_at(keyword.place, "this scan has no step");
    for (const Formula& formula : formulas) {
      if (formula.kind == Formula::Kind::abbreviation) {
        add(formula);
        continue;
      }
      lowering_.enter(formula.indices);
      const Expr value =
          ir::labelled(lowering_.lower_as(formula.value, ValueType::real, "the step of a scan"), formula.name.text);
      add_level_sums(formula, {value});
      map.body.push_back({formula.name.text, steps[formula.name.text] = value});
    }
    map.elements = program_.all_elements(map.kind);
    program_.maps.push_back(map);
    lowering_.scan = {};
  }

  static constexpr int deepest_merged_write = 700;

  TokenStream& tokens_;
  const Source& source_;
  ir::Program& program_;
  Names& names_;
  FormulaLowering lowering_;
  std::vector<ir::Map> writes_;
  /// The step or output in whose formula each sum over levels stands.
  std::map<std::string, std::string> formula_of_sum_;
};

}  // namespace

void parse_formulas(TokenStream& tokens, Stencil& stencil, Names& names) {
  FormulaParser(tokens, stencil, names).run();
}

}  // namespace stencilbench
