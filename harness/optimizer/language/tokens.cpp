#include "optimizer/language/tokens.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace stencilbench::inline optimizer {
namespace {

constexpr std::size_t longest_token = 128;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter(char letter) { return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'); }
bool is_name_part(char letter) { return is_letter(letter) || is_digit(letter) || letter == '_'; }

/// Takes trailing letters too, so that "2x" or "1.2.3" is reported as one bad number.
std::size_t number_length(std::string_view text) {
  std::size_t length = 1;
  for (; length < text.size(); ++length) {
    const bool exponent_sign =
        (text[length] == '+' || text[length] == '-') && (text[length - 1] == 'e' || text[length - 1] == 'E');
    if (!is_name_part(text[length]) && text[length] != '.' && !exponent_sign) break;
  }
  return length;
}

[[noreturn]] void reject_character(const Source& source, ir::Place place, std::string_view rest) {
  const auto byte = static_cast<unsigned char>(rest[0]);
  if (byte < ' ' || byte > '~') {
    source.fail_at(place, "unexpected byte 0x{:02X}; outside comments a stencil file is plain ASCII", byte);
  }
  const char* hint = rest[0] == '&'   ? "; write 'and'"
                     : rest[0] == '|' ? "; write 'or'"
                     : rest[0] == '!' ? "; write 'not', or '#' for a comment"
                     : rest[0] == '?' ? "; write 'a if condition else b'"
                                      : "";
  source.fail_at(place, "unexpected character '{}'{}", rest[0], hint);
}

std::size_t quoted_length(const Source& source, ir::Place place, std::string_view text) {
  std::size_t end = 1;
  while (end < text.size() && (is_name_part(text[end]) || text[end] == '.')) ++end;
  if (end == 1 || end == text.size() || text[end] != '"')
    source.fail_at(place, "a quoted name holds letters, digits, '_' and '.', and ends with '\"'");
  return end + 1;
}

Token scan_token(const Source& source, ir::Place place, std::string_view rest) {
  constexpr std::array<std::string_view, 6> pairs = {"//", "<-", "<=", ">=", "==", "!="};
  Token token{Token::Kind::symbol, "", place};
  std::size_t length = 1;
  if (is_letter(rest[0]) || rest[0] == '_') {
    token.kind = Token::Kind::name;
    length = std::find_if_not(rest.begin(), rest.end(), is_name_part) - rest.begin();
  } else if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    token.kind = Token::Kind::number;
    length = number_length(rest);
  } else if (rest[0] == '"') {
    token.kind = Token::Kind::quoted;
    length = quoted_length(source, place, rest);
  } else if (std::find(pairs.begin(), pairs.end(), rest.substr(0, 2)) != pairs.end()) {
    length = 2;
  } else if (std::string_view("+-*/%^<>=()[]{},:").find(rest[0]) == std::string_view::npos) {
    reject_character(source, place, rest);
  }
  if (length > longest_token) source.fail_at(place, "longer than the limit of {} characters", longest_token);
  token.text = rest.substr(0, length);
  return token;
}

}  // namespace

TokenStream::TokenStream(const Source& source) : source_(source) {
  int number = 0;
  for (const std::string& line : split(source.text, '\n')) {
    ++number;
    const std::size_t first = line.find_first_not_of(" \t");
    for (std::size_t at = first; at < line.size() && line[at] != '#'; at = line.find_first_not_of(" \t", at)) {
      tokens_.push_back(scan_token(source, {number, static_cast<int>(at) + 1}, std::string_view(line).substr(at)));
      tokens_.back().starts_line = at == first;
      at += tokens_.back().text.size();
    }
  }
}

std::set<std::string> TokenStream::words() const {
  std::set<std::string> all;
  for (const Token& token : tokens_) {
    if (token.kind == Token::Kind::name) all.insert(token.text);
  }
  return all;
}

bool TokenStream::start_statement() {
  if (position_ == tokens_.size()) return false;
  const int indent = tokens_[position_].place.column;
  const auto starts_another = [&](std::size_t index) {
    const Token& token = tokens_[index];
    const std::string& previous = tokens_[index - 1].text;
    if (previous == "{" || previous == "}" || token.text == "}") return true;
    return token.starts_line && token.place.column <= indent && token.text != ")" && token.text != "]";
  };
  statement_end_ = position_ + 1;
  while (statement_end_ < tokens_.size() && !starts_another(statement_end_)) ++statement_end_;
  return true;
}

void TokenStream::expect_end_of_statement() const {
  if (at_end_of_statement()) return;
  if (peek().starts_line) {
    source_.fail_at(peek().place, "unexpected '{}'; an indented line continues the one above", peek().text);
  }
  unexpected("the end of the line");
}

Token TokenStream::peek(std::size_t ahead) const {
  if (position_ + ahead < statement_end_) return tokens_[position_ + ahead];
  const Token& last = tokens_[statement_end_ - 1];
  return {Token::Kind::end, "", {last.place.line, last.place.column + static_cast<int>(last.text.size())}};
}

Token TokenStream::next() {
  Token token = peek();
  if (token.kind != Token::Kind::end) ++position_;
  return token;
}

bool TokenStream::accept(std::string_view text) {
  const bool found = position_ < statement_end_ && tokens_[position_].text == text;
  if (found) ++position_;
  return found;
}

void TokenStream::expect(std::string_view text) {
  if (!accept(text)) unexpected(fmt::format("'{}'", text));
}

Token TokenStream::expect_name(std::string_view what) {
  if (peek().kind != Token::Kind::name) unexpected(what);
  return next();
}

void TokenStream::unexpected(std::string_view wanted) const {
  source_.fail_at(peek().place, "expected {}, but found {}", wanted,
                  at_end_of_statement() ? "the end of the line" : "'" + peek().text + "'");
}

}  // namespace stencilbench::inline optimizer
