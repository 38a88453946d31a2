#include "report/plots/plot_text.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

std::string with_replaced(std::string_view text, std::string_view part, std::string_view by) {
  std::string result;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part)) {
    result.append(text.substr(0, at)).append(by);
    text.remove_prefix(at + part.size());
  }
  return result.append(text);
}

}  // namespace

std::string well_formed_svg(std::string_view svg) {
  return with_replaced(with_replaced(svg, "]]>", "]]&gt;"), "&#x", "&amp;#x");
}

std::string gnuplot_string(std::string_view text) {
  std::string clean = printable(text);
  // UTF-8 has these two, but XML does not.
  for (const std::string_view banned : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) clean = with_replaced(clean, banned, "?");
  std::string quoted = "\"";
  for (const char letter : clean) {
    if (letter == '\\' || letter == '`' || letter == '@') {
      quoted += fmt::format("\\{:o}", static_cast<int>(letter));
    } else {
      quoted += letter == '"' ? std::string("\\\"") : std::string(1, letter);
    }
  }
  return quoted + '"';
}

}  // namespace stencilbench::inline report
