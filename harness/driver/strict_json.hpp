#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace stencilbench::inline driver {

/// Parses a file that people edit, so comments are allowed. Throws a UserError for broken text, for values nested
/// deeper than `deepest`, and for a key that appears twice. `what` is the kind of file, such as "a suite", and
/// `advice_on_repeats` ends the message about a key.
nlohmann::ordered_json parse_strict_json(const std::string& text, const char* what, int deepest,
                                         const char* advice_on_repeats);

}  // namespace stencilbench::inline driver
