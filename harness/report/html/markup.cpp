#include "report/html/markup.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace stencilbench {
namespace {

std::string class_attribute(std::string_view style) { return style.empty() ? "" : fmt::format(" class=\"{}\"", style); }

}  // namespace

std::string html_text(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text, true)) {
    switch (letter) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default: escaped += letter;
    }
  }
  return escaped;
}

std::string html_name(std::string_view name) {
  std::string marked;
  for (const char letter : html_text(name)) {
    marked += letter;
    if (letter == '/') marked += "<wbr>";
  }
  return marked;
}

std::string html_element(std::string_view tag, std::string_view text, std::string_view style) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, class_attribute(style), html_text(text));
}

std::string html_list(const std::vector<std::string>& items, std::string_view style) {
  std::string list;
  for (const std::string& item : items) list += html_element("li", item);
  return items.empty() ? "" : fmt::format("<ul{}>{}</ul>\n", class_attribute(style), list);
}

std::string html_facts(const std::vector<std::pair<std::string, std::string>>& facts) {
  std::string list;
  for (const auto& [term, value] : facts) {
    if (!value.empty()) list += html_element("dt", term) + html_element("dd", value);
  }
  return list.empty() ? "" : "<dl>" + list + "</dl>\n";
}

std::string svg_data_url(std::string_view svg) {
  std::string url = "data:image/svg+xml,";
  for (const char letter : svg) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = byte >= ' ' && byte < 127 && std::string_view("%#\"&<>").find(letter) == std::string_view::npos;
    url += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return url;
}

}  // namespace stencilbench
