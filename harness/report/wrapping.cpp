#include "report/wrapping.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace stencilbench::inline report {

std::vector<std::string> wrap_text(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  for (text = trim(text); text.size() > width; text = trim(text)) {
    std::size_t end = text.find_last_of(' ', width);
    if (end == std::string_view::npos || end < width / 2) end = text.find_last_of("./", width - 1) + 1;
    if (end < width / 2) end = text.find_last_of("_+", width - 1) + 1;
    if (end < width / 2) end = width;
    // Not within a character of UTF-8.
    while (end > 1 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) --end;
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(end);
  }
  if (!text.empty()) lines.emplace_back(text);
  return lines;
}

std::string wrap_lines(std::string_view text, std::size_t width) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) {
    if (line.size() <= width) continue;
    const std::string indent(std::min(line.find_first_not_of(' '), width / 2), ' ');
    const std::string further = indent + "    ";
    const std::string line_break = "\n" + further;
    line = join(wrap_text(line, width - further.size()), line_break).insert(0, indent);
  }
  return join(lines, "\n");
}

}  // namespace stencilbench::inline report
