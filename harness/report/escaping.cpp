#include "report/escaping.hpp"

#include <nlohmann/json.hpp>

#include <initializer_list>
#include <iomanip>
#include <sstream>
#include <utility>

#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

/// One after the other, so a sign that later replacements hold comes first.
std::string with_replacements(std::string text, std::initializer_list<std::pair<const char*, const char*>> pairs) {
  for (const auto& [part, replacement] : pairs) text = replace_all(std::move(text), part, replacement);
  return text;
}

/// U+FFFE and U+FFFF are valid UTF-8, but not allowed in XML.
std::string fit_for_xml(std::string text) {
  return with_replacements(std::move(text), {{"\xEF\xBF\xBE", "?"}, {"\xEF\xBF\xBF", "?"}});
}

}  // namespace

std::string xml_text(std::string_view text) {
  return with_replacements(fit_for_xml(printable(text, true)),
                           {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string markdown_prose(std::string_view text) {
  constexpr std::size_t longest = 500;
  std::string escaped = printable(abridged(text, longest));
  for (const char sign : std::string_view("\\`*_[]|~$#"))
    escaped = replace_all(escaped, {&sign, 1}, std::string{'\\', sign});
  // GitHub notifies "@name" even when it is escaped, but not across a zero-width space.
  return with_replacements(escaped, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"@", "@&#8203;"}});
}

std::string csv_text(std::string_view given) {
  const std::string text = printable(given, true);
  std::ostringstream cell;
  if (!text.empty()) cell << std::quoted(text.find_first_of("=+-@' \t\n") == 0 ? "'" + text : text, '"', '"');
  return cell.str();
}

std::string gnuplot_string(std::string_view text) {
  return '"' +
         with_replacements(fit_for_xml(printable(text)),
                           {{"\\", "\\134"}, {"`", "\\140"}, {"@", "\\100"}, {"\"", "\\\""}}) +
         '"';
}

std::string json_text(const nlohmann::ordered_json& value, int indent) {
  return value.dump(indent, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + (indent < 0 ? "" : "\n");
}

}  // namespace stencilbench::inline report
