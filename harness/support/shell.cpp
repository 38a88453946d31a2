#include "support/shell.hpp"

#include <algorithm>
#include <string_view>

#include "support/text.hpp"

namespace stencilbench::inline support {

std::string shell_quoted(const std::string& word) {
  constexpr std::string_view plain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=,.:/%";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  return "'" + join(split(word, '\''), "'\\''") + "'";
}

std::string shell_command(const std::vector<std::string>& words) {
  std::vector<std::string> quoted(words.size());
  std::transform(words.begin(), words.end(), quoted.begin(), shell_quoted);
  return join(quoted, " ");
}

}  // namespace stencilbench::inline support
