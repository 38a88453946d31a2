#include "support/shell.hpp"

#include <string_view>

#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline support {

std::string shell_quoted(const std::string& word) {
  constexpr std::string_view plain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=,.:/%";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  return "'" + join(split(word, '\''), "'\\''") + "'";
}

std::string shell_command(const std::vector<std::string>& words) { return join(mapped(words, shell_quoted), " "); }

}  // namespace stencilbench::inline support
