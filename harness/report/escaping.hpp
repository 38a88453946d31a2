// Makes a user's text mean only itself in each format that we write.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

namespace stencilbench::inline report {

/// Fit for XML and HTML: between tags, and within a quoted attribute.
std::string xml_text(std::string_view text);
/// On one line and of bounded length, unable to start markup, HTML, a link or a table cell.
std::string markdown_prose(std::string_view text);
/// One cell, always quoted, so that it stays whole where semicolons split cells. Text that a spreadsheet would take for
/// a formula gets a leading apostrophe, which importing removes.
std::string csv_text(std::string_view given);
/// With its quotes. No backquote or macro in it is expanded.
std::string gnuplot_string(std::string_view text);
/// Strict JSON in UTF-8. With an `indent` of -1 it takes one line.
std::string json_text(const nlohmann::ordered_json& value, int indent = 2);

}  // namespace stencilbench::inline report
