#include "optimizer/language/syntax.hpp"

#include <algorithm>
#include <array>

namespace stencilbench::inline optimizer {
namespace {

constexpr int deepest_nesting = 100;
constexpr int longest_chain = 400;

class ExpressionParser {
 public:
  explicit ExpressionParser(TokenStream& tokens) : tokens_(tokens) {}

  Syntax conditional() {
    return nested([&] {
      Syntax chosen = chain({"or"}, [&] { return chain({"and"}, [&] { return inversion(); }); });
      const Token keyword = tokens_.peek();
      if (!tokens_.accept("if")) return chosen;
      Syntax condition = chain({"or"}, [&] { return chain({"and"}, [&] { return inversion(); }); });
      tokens_.expect("else");
      return operation(keyword, std::move(condition), std::move(chosen), conditional());
    });
  }

 private:
  template <class Parse>
  Syntax nested(Parse parse) {
    if (++nesting_ > deepest_nesting) {
      tokens_.source().fail_at(tokens_.peek().place, "nested deeper than the limit of {}", deepest_nesting);
    }
    Syntax result = parse();
    --nesting_;
    return result;
  }

  Syntax with_depth(Syntax syntax) const {
    for (const Syntax& child : syntax.children) syntax.depth = std::max(syntax.depth, child.depth + 1);
    if (syntax.depth > longest_chain) {
      tokens_.source().fail_at(syntax.place, "more operations in a row than the limit of {}; split this into steps",
                               longest_chain);
    }
    return syntax;
  }

  template <class... Children>
  Syntax operation(const Token& symbol, Children... children) const {
    Syntax syntax{Syntax::Kind::operation, symbol.text, symbol.place};
    (syntax.children.push_back(std::move(children)), ...);
    return with_depth(std::move(syntax));
  }

  bool next_is(std::initializer_list<std::string_view> symbols) const {
    return std::find(symbols.begin(), symbols.end(), tokens_.peek().text) != symbols.end();
  }

  template <class Parse>
  Syntax chain(std::initializer_list<std::string_view> symbols, Parse operand) {
    Syntax left = operand();
    while (next_is(symbols)) {
      const Token symbol = tokens_.next();
      left = operation(symbol, std::move(left), operand());
    }
    return left;
  }

  Syntax inversion() {
    if (!next_is({"not"})) return comparison();
    const Token keyword = tokens_.next();
    return operation(keyword, nested([&] { return inversion(); }));
  }

  /// a <= b < c is one operation for each comparison, the later taking the earlier as its first operand.
  Syntax comparison() {
    Syntax result = chain({"<", "<=", ">", ">=", "==", "!="}, [&] {
      return chain({"+", "-"}, [&] { return chain({"*", "/", "//", "%"}, [&] { return signed_power(); }); });
    });
    if (next_is({"<-"}))
      tokens_.source().fail_at(tokens_.peek().place, "'<-' writes an output; to compare, write '< -'");
    return result;
  }

  Syntax signed_power() {
    if (next_is({"-", "+"})) {
      const Token sign = tokens_.next();
      return operation(sign, nested([&] { return signed_power(); }));
    }
    Syntax base = primary();
    if (next_is({"*"}) && tokens_.peek(1).text == "*")
      tokens_.source().fail_at(tokens_.peek().place, "write a power as '^'");
    if (!next_is({"^"})) return base;
    const Token caret = tokens_.next();
    return operation(caret, std::move(base), nested([&] { return signed_power(); }));
  }

  Syntax primary() {
    const Token token = tokens_.peek();
    if (tokens_.accept("(")) {
      Syntax inner = conditional();
      const Token brackets{Token::Kind::symbol, "()", inner.place};
      tokens_.expect(")");
      // The brackets stay as an operation, which keeps (a < b) == c from reading as a chain.
      return operation(brackets, std::move(inner));
    }
    if (token.kind == Token::Kind::number) return {Syntax::Kind::number, tokens_.next().text, token.place};
    if (token.kind != Token::Kind::name || (is_keyword(token.text) && !next_is({"true", "false"})))
      tokens_.unexpected("a value");

    Syntax syntax{Syntax::Kind::name, tokens_.next().text, token.place};
    if (!next_is({"[", "("})) return syntax;
    syntax.kind = tokens_.next().text == "[" ? Syntax::Kind::subscript : Syntax::Kind::call;
    do {
      syntax.children.push_back(conditional());
    } while (tokens_.accept(","));
    tokens_.expect(syntax.kind == Syntax::Kind::subscript ? "]" : ")");
    return with_depth(std::move(syntax));
  }

  TokenStream& tokens_;
  int nesting_ = 0;
};

}  // namespace

bool is_keyword(std::string_view word) {
  constexpr std::array<std::string_view, 13> keywords = {"if",    "else", "and",  "or",    "not",   "where",    "true",
                                                         "false", "let",  "test", "model", "valid", "tolerance"};
  return std::find(keywords.begin(), keywords.end(), word) != keywords.end();
}

Syntax parse_expression(TokenStream& tokens) { return ExpressionParser(tokens).conditional(); }

}  // namespace stencilbench::inline optimizer
