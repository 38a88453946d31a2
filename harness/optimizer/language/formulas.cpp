#include "optimizer/language/formulas.hpp"

#include <utility>

#include "optimizer/ir/printer.hpp"
#include "optimizer/language/formula_lowering.hpp"
#include "optimizer/language/scans.hpp"
#include "optimizer/language/steps.hpp"
#include "optimizer/language/writes.hpp"
#include "support/text.hpp"

namespace stencilbench::inline optimizer {
namespace {

using ir::Expr;
using ir::Op;

class FormulaParser {
 public:
  FormulaParser(TokenStream& tokens, Stencil& stencil, Names& names, ProgramForm form)
      : tokens_(tokens),
        source_(stencil.source),
        program_(stencil.program),
        names_(names),
        writes_(stencil, names, form),
        lowering_(names, writes_) {}

  bool run() {
    do {
      parse_statement();
    } while (tokens_.start_statement());
    writes_.finish();
    return writes_.phase() > 0;
  }

 private:
  void parse_statement() {
    // With a subscript, each of these words is a name like any other.
    const std::string word = tokens_.peek(1).text == "[" ? "" : tokens_.peek().text;
    if (word == "scan") return parse_scan(tokens_, program_, names_, lowering_);
    if (word == "no_chiplets") return opt_out_of_chiplets();
    if (word == "on") return parse_domain();
    if (word != "then") return add(parse_formula(tokens_, false));
    tokens_.next();
    tokens_.expect_end_of_statement();
    writes_.start_phase();
  }

  void parse_domain() {
    WriteDomain domain{tokens_.next().place, find_element_kind(tokens_.peek().text)};
    if (domain.kind) {
      tokens_.next();
      if (tokens_.peek().text == "[") domain.elements = lowering_.parse_range(tokens_);
    }
    if (!domain.kind || tokens_.accept(",")) {
      if (!tokens_.accept("K")) tokens_.unexpected(domain.kind ? "'K'" : "'cell', 'edge', 'vertex' or 'K'");
      if (tokens_.peek().text == "[") domain.levels = lowering_.parse_range(tokens_);
    }
    tokens_.expect_end_of_statement();
    writes_.set_domain(domain);
  }

  void add(const Formula& formula) {
    if (formula.kind == Formula::Kind::write) return add_write(formula);
    // A step with only levels is too small to be worth an array.
    if (formula.kind == Formula::Kind::abbreviation || formula.index_list() == "k") {
      if (formula.kind == Formula::Kind::step) lowering_.refuse_step_named_as_output(formula);
      return lowering_.define_abbreviation(formula);
    }
    const Shape shape = lowering_.declare_step(formula);
    if (!shape.slots) return add_plain_step(formula, formula.name.text, shape, 0);
    SlotStep slots{shape};
    for (int slot = 0; slot < info(*shape.slots).width; ++slot) {
      const std::string name =
          names_.declare_generated(fmt::format("{}_{}", formula.name.text, slot), formula.name.place);
      formula_of_step_[name] = formula.name.text;
      add_plain_step(formula, name, {shape.elements, std::nullopt, shape.levels}, slot);
      slots.steps.push_back(name);
    }
    names_.slot_steps[formula.name.text] = slots;
  }

  void add_plain_step(const Formula& formula, const std::string& name, const Shape& shape, int slot) {
    lowering_.enter(formula.indices, slot);
    const Expr value = lowering_.lower(formula.value);
    // A step that is just a sum needs no copy of it.
    Argument* sum = lowering_.level_sums.size() == 1 ? &lowering_.level_sums[0].step : nullptr;
    const bool is_sum = sum != nullptr && value->op == Op::load && value->name == sum->name &&
                        sum->shape.levels.has_value() == shape.levels.has_value();
    if (is_sum) sum->name = name;
    add_level_sums(formula);
    lowering_.refuse_matrices({value});
    if (!is_sum) add_step(program_, name, shape, value);
  }

  /// Adds the sums that the formula just lowered reads.
  void add_level_sums(const Formula& formula) {
    for (const auto& [step, term, combination] : std::exchange(lowering_.level_sums, {})) {
      formula_of_step_[step.name] = formula.name.text;
      ir::Map& map = add_step(program_, step.name, step.shape, term);
      map.order = ir::Order::summed;
      map.combination = combination;
    }
  }

  const Argument& written_output(const Formula& formula) const {
    const Token& name = formula.name;
    const Argument* output = program_.find(name.text);
    if (output == nullptr)
      source_.fail_at(name.place, "unknown output '{}'.{}", name.text, suggestion(name.text, names_.all()));
    if (!output->is_output())
      source_.fail_at(name.place, "'{}' cannot be written; declare it 'out' or 'inout'", name.text);
    const Shape& shape = output->shape;
    const std::string wanted = !shape.elements ? "k" : ir::index_name(*shape.elements) + (shape.levels ? ",k" : "");
    if (formula.index_list() != wanted)
      source_.fail_at(formula.indices[0].name.place, "'{0}' is written as {0}[{1}]", name.text, wanted);
    return *output;
  }

  void add_write(const Formula& formula) {
    lowering_.enter(formula.indices);
    const Argument output = written_output(formula);
    ir::Assignment write{output.name,
                         lowering_.lower_as(formula.value, output.type, "the value of '" + output.name + "'")};
    if (formula.condition) write.condition = lowering_.lower_as(*formula.condition, ValueType::boolean, "a condition");
    if (!output.shape.elements && !lowering_.level_sums.empty())
      source_.fail_at(formula.name.place,
                      "an output with only levels cannot hold a sum, minimum or maximum over levels");
    add_level_sums(formula);
    lowering_.refuse_matrices({write.value, write.condition});
    writes_.add(output, write, formula.name.place);
  }

  void opt_out_of_chiplets() {
    tokens_.next();
    do {
      const Token name = tokens_.expect_name("a step or an output");
      bool found = writes_.keep_grid(name.text);
      for (ir::Map& map : program_.maps) {
        for (ir::Assignment& step : map.body) {
          const auto part = formula_of_step_.find(step.field);
          if ((part == formula_of_step_.end() ? step.field : part->second) == name.text) found = step.keeps_grid = true;
        }
      }
      if (!found) source_.fail_at(name.place, "'{}' is no step or output with a formula above this line", name.text);
    } while (tokens_.accept(","));
    tokens_.expect_end_of_statement();
  }

  TokenStream& tokens_;
  const Source& source_;
  ir::Program& program_;
  Names& names_;
  Writes writes_;
  FormulaLowering lowering_;
  /// For each sum over levels, and each slot of a step, the formula in which it stands.
  std::map<std::string, std::string> formula_of_step_;
};

}  // namespace

bool parse_formulas(TokenStream& tokens, Stencil& stencil, Names& names, ProgramForm form) {
  return FormulaParser(tokens, stencil, names, form).run();
}

}  // namespace stencilbench::inline optimizer
