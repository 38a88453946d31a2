#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace stencilbench::inline results {

/// Walks through a text line by line, without copying it.
class Lines {
 public:
  explicit Lines(std::string_view text, std::size_t lines_before = 0) : rest_(text), number_(lines_before) {}

  /// False at the end.
  bool advance() {
    if (rest_.empty()) return false;
    line_ = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
    ++number_;
    return true;
  }

  std::string_view line() const { return line_; }
  /// Counted from 1.
  std::size_t number() const { return number_; }
  /// All that follows the line.
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  std::string_view line_;
  std::size_t number_;
};

}  // namespace stencilbench::inline results
