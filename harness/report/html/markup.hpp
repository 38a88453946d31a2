#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace stencilbench::inline report {

/// As xml_text(), with places to break ICON's long names.
std::string html_name(std::string_view name);

/// <tag class="style">text</tag>
std::string html_element(std::string_view tag, std::string_view text, std::string_view style = "");

/// Nothing for no items.
std::string html_list(const std::vector<std::string>& items, std::string_view style = "");

/// Terms and their values, without those whose value is empty.
std::string html_facts(const std::vector<std::pair<std::string, std::string>>& facts);

/// A table with a row of titles. Each row starts with its heading.
std::string html_table(const std::vector<std::vector<std::string>>& rows);

/// Folded away under its summary.
std::string html_details(std::string_view summary, const std::string& markup);

/// Percent-encodes all but letters, digits and the signs of a case's name. That is safe in an attribute too.
std::string url_text(std::string_view text);

/// An address that holds the picture. As an image, nothing in an SVG can run or reach the page.
std::string svg_data_url(std::string_view svg);

}  // namespace stencilbench::inline report
