// Says what a file seems to be that cannot be imported, and how to get one that can.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "results/import/json.hpp"
#include "results/import/table.hpp"

namespace stencilbench::inline results {

/// These two give "" for what they do not know. The first reads only the start of the file.
std::string describe_binary_file(const std::filesystem::path& file);
std::string describe_unread_text(std::string_view text);

/// These two always have something to say.
std::string describe_unread_json(const JsonValue& root);
std::string describe_unread_table(const CsvTable& table);

}  // namespace stencilbench::inline results
