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

}  // namespace stencilbench
