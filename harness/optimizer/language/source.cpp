#include "optimizer/language/source.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline optimizer {

std::string Source::annotate(ir::Place place, const std::string& message) const {
  if (place.line == 0) return fmt::format("{}: {}", path, message);
  const std::vector<std::string> lines = split(text, '\n');
  const std::string& line = lines[std::min<std::size_t>(place.line, lines.size()) - 1];
  constexpr std::size_t reach = 120;
  const std::size_t column = std::min<std::size_t>(place.column - 1, line.size());
  const std::size_t start = column > reach ? column - reach : 0;
  // Tabs stay, so that the caret lines up however wide they are shown.
  std::string indent = line.substr(start, column - start);
  std::replace_if(
      indent.begin(), indent.end(), [](char letter) { return letter != '\t'; }, ' ');
  return fmt::format("{}:{}:{}: {}\n{}\n{}^", path, place.line, place.column, message,
                     printable(line.substr(start, 2 * reach), true), indent);
}

void Source::throw_error(ir::Place place, const std::string& message) const {
  throw UserError(annotate(place, message));
}

}  // namespace stencilbench::inline optimizer
