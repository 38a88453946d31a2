#include "report/plots/plot_text.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace stencilbench {

std::string gnuplot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : printable(text)) {
    if (letter == '\\' || letter == '`' || letter == '@') {
      quoted += fmt::format("\\{:o}", static_cast<int>(letter));
    } else {
      quoted += letter == '"' ? std::string("\\\"") : std::string(1, letter);
    }
  }
  return quoted + '"';
}

std::vector<std::string> wrap_text(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  for (text = trim(text); text.size() > width; text = trim(text)) {
    std::size_t end = text.find_last_of(' ', width);
    if (end == std::string_view::npos || end < width / 2) end = text.find_last_of("./", width - 1) + 1;
    if (end < width / 2) end = text.find_last_of('_', width - 1) + 1;
    if (end < width / 2) end = width;
    // Not within a character of UTF-8.
    while (end > 1 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) --end;
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(end);
  }
  if (!text.empty()) lines.emplace_back(text);
  return lines;
}

}  // namespace stencilbench
