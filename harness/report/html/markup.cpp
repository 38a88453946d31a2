#include "report/html/markup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "report/escaping.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

std::string class_attribute(std::string_view style) { return style.empty() ? "" : fmt::format(" class=\"{}\"", style); }

}  // namespace

std::string html_name(std::string_view name) {
  return replace_all(replace_all(xml_text(name), "/", "/<wbr>"), "_", "_<wbr>");
}

std::string html_element(std::string_view tag, std::string_view text, std::string_view style) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, class_attribute(style), xml_text(text));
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

std::string html_table(const std::vector<std::vector<std::string>>& rows) {
  std::string table = "<table>";
  for (const std::vector<std::string>& row : rows) {
    table += "<tr>";
    for (const std::string& cell : row) table += html_element(&cell == &row.front() ? "th" : "td", cell);
    table += "</tr>";
  }
  return table + "</table>";
}

std::string html_details(std::string_view summary, const std::string& markup) {
  return "<details>" + html_element("summary", summary) + markup + "</details>";
}

std::string url_text(std::string_view text) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 || std::string_view("._-/=:+,").find(letter) != std::string_view::npos;
    encoded += plain && byte < 127 ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string svg_data_url(std::string_view svg) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string url = "data:image/svg+xml;base64,";
  for (; !svg.empty(); svg.remove_prefix(std::min<std::size_t>(3, svg.size()))) {
    unsigned bits = 0;
    for (std::size_t i = 0; i < 3; ++i) bits = bits << 8U | (i < svg.size() ? static_cast<unsigned char>(svg[i]) : 0U);
    for (std::size_t i = 0; i < 4; ++i) url += i <= svg.size() ? digits[bits >> (18 - 6 * i) & 63U] : '=';
  }
  return url;
}

}  // namespace stencilbench::inline report
