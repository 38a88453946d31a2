#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stencilbench::inline support {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
/// Keeps empty pieces.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
std::string replace_all(std::string text, std::string_view part, std::string_view replacement);
/// Such as "a, b and 3 more".
std::string first_few(std::vector<std::string> items, std::size_t most, std::string_view separator = ", ");

/// The whole text must be the number. Neither depends on the locale.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);

/// " Did you mean 'x'?" for the nearest candidate, or "" if none is near.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);
/// Throws a UserError that lists the choices and suggests the nearest, unless `word` is one of them.
void require_choice(std::string_view what, std::string_view word, const std::vector<std::string>& choices);

/// Replaces control characters and invalid UTF-8, so that a user's text cannot drive a terminal or break JSON.
/// Line ends and tabs stay if `keep_lines` is set.
std::string printable(std::string_view text, bool keep_lines = false);

/// Leaves out the pieces that are empty.
std::string join_stated(std::vector<std::string> pieces, std::string_view separator);
/// Cut after `longest` bytes, and then followed by " ...".
std::string abridged(std::string_view text, std::size_t longest);

/// "1 case", "2 cases".
std::string counted(std::int64_t count, std::string_view noun);
std::string format_bytes(double bytes);
std::string format_seconds(double seconds);

}  // namespace stencilbench::inline support
