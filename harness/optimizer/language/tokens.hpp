#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "optimizer/language/source.hpp"

namespace stencilbench::inline optimizer {

struct Token {
  enum class Kind : std::uint8_t { name, number, symbol, quoted, end };

  Kind kind = Kind::end;
  std::string text;
  ir::Place place;
  bool starts_line = false;
};

/// The tokens of a file, one statement at a time. A line that is indented further than the statement's first line,
/// or starts with a closing bracket, continues it.
class TokenStream {
 public:
  explicit TokenStream(const Source& source);

  const Source& source() const { return source_; }
  /// Every name in the file.
  std::set<std::string> words() const;
  /// Starts a statement at the next token. False at the end of the file.
  bool start_statement();
  bool at_end_of_statement() const { return peek().kind == Token::Kind::end; }
  void expect_end_of_statement() const;

  /// Past the end of the statement this is an end token, placed just after its last token.
  Token peek(std::size_t ahead = 0) const;
  Token next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// `what` describes the name in the error, as in "a field name".
  Token expect_name(std::string_view what);
  [[noreturn]] void unexpected(std::string_view wanted) const;

 private:
  const Source& source_;
  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  std::size_t statement_end_ = 0;
};

}  // namespace stencilbench::inline optimizer
