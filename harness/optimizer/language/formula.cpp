#include "optimizer/language/formula.hpp"

#include "optimizer/language/declarations.hpp"
#include "optimizer/language/names.hpp"
#include "support/text.hpp"

namespace stencilbench::inline optimizer {
namespace {

Table parse_table_of_slot(TokenStream& tokens, const std::vector<IndexName>& indices) {
  const Token& slot = indices.back().name;
  if (kind_of_index(slot.text) || slot.text == "k")
    tokens.source().fail_at(slot.place, "only a slot, such as j, names a table");
  const auto table = find_table(tokens.peek().text);
  if (!table) tokens.unexpected("a table, such as C2E");
  const Token name = tokens.next();
  if (kind_of_index(indices[0].name.text) != info(*table).source) {
    tokens.source().fail_at(name.place, "{} starts at the kind {}, so the first index must be of that kind", name.text,
                            name_of(info(*table).source));
  }
  return *table;
}

std::vector<IndexName> parse_index_names(TokenStream& tokens) {
  std::vector<IndexName> indices;
  tokens.expect("[");
  do {
    indices.push_back({tokens.expect_name("an index name, such as e or k")});
    if (tokens.accept(":")) indices.back().table = parse_table_of_slot(tokens, indices);
  } while (tokens.accept(","));
  tokens.expect("]");
  return indices;
}

}  // namespace

std::string Formula::index_list() const {
  std::vector<std::string> texts;
  texts.reserve(indices.size());
  for (const auto& [index, table] : indices)
    texts.push_back(table ? fmt::format("{}:{}", index.text, info(*table).name) : index.text);
  return join(texts, ",");
}

Formula parse_formula(TokenStream& tokens, bool in_scan) {
  const Source& source = tokens.source();
  Formula formula;
  if (at_declaration(tokens)) source.fail_at(tokens.peek().place, "declarations come before the formulas");
  const bool abbreviates = tokens.accept("let");
  if (in_scan && !abbreviates && tokens.peek(1).kind == Token::Kind::name) formula.type = tokens.next();
  formula.name = tokens.expect_name("a formula such as 't[e,k] = ...'");
  if (tokens.peek().text != "[" && !abbreviates) reject_statement(tokens, formula.name);
  if (!abbreviates || tokens.peek().text != "=") formula.indices = parse_index_names(tokens);
  const bool writes = !abbreviates && tokens.accept("<-");
  if (!writes && !tokens.accept("=")) tokens.unexpected(abbreviates ? "'='" : "'=' for a step or '<-' for a write");
  formula.kind = abbreviates ? Formula::Kind::abbreviation : writes ? Formula::Kind::write : Formula::Kind::step;
  formula.value = parse_expression(tokens);
  const Token word = tokens.peek();
  if (tokens.accept("where")) {
    if (!writes) source.fail_at(word.place, "only a write with '<-' can have 'where'");
    formula.condition = parse_expression(tokens);
  } else if (tokens.accept("initially")) {
    if (!in_scan || formula.kind != Formula::Kind::step)
      source.fail_at(word.place, "only a step of a scan can have 'initially'");
    formula.initial = parse_expression(tokens);
  }
  tokens.expect_end_of_statement();
  return formula;
}

}  // namespace stencilbench::inline optimizer
