#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace stencilbench::inline driver {

/// Parses a file that people edit, so comments are allowed. Throws a UserError for broken text, for values nested
/// deeper than `deepest`, and for a key that appears twice. `what` is the kind of file, such as "a suite", and
/// `advice_on_repeats` ends the message about a key.
nlohmann::ordered_json parse_strict_json(const std::string& text, const char* what, int deepest,
                                         const char* advice_on_repeats);

/// Puts `object` at `index` of the list that a JSON object has under `key`, in place of what is there or after the
/// last. The text must be valid, and the list hold objects. All else stays as the user wrote it, and comments within
/// the old object go above the new one.
std::string with_list_item(const std::string& text, const std::string& key, std::size_t index,
                           const std::string& object);

}  // namespace stencilbench::inline driver
