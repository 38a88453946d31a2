#include "support/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>
#include <utility>

#include <boost/locale/utf.hpp>
#include "support/error.hpp"

namespace stencilbench::inline support {
namespace {

/// Two swapped neighbours count as one edit.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (std::size_t j = 1; j < row.size(); ++j) {
      row[j] = std::min({above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// The length of the printable multi-byte UTF-8 character that starts the text, or 0.
std::size_t wide_character_length(std::string_view text) {
  namespace utf = boost::locale::utf;
  const char* end = text.data();
  const utf::code_point code = utf::utf_traits<char>::decode(end, text.data() + text.size());
  return code >= 0xA0 && code != utf::illegal && code != utf::incomplete ? end - text.data() : 0;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.emplace_back(text);
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::format("{}", fmt::join(pieces, separator));
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse_number<std::int64_t>(text); }

std::optional<double> parse_real(std::string_view text) { return parse_number<double>(text); }

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string wanted = to_lower(word.substr(0, 200));
  const std::string* nearest = nullptr;
  std::size_t least = std::max<std::size_t>(2, wanted.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    const std::string offered = to_lower(candidate);
    std::size_t distance = edit_distance(wanted, offered);
    if (wanted.size() >= 4 && offered.find(wanted) != std::string::npos) distance = std::min<std::size_t>(distance, 2);
    // Between equally near candidates, a shared beginning decides: "of" means "off", not "on".
    const bool wins_tie = nearest != nullptr && distance == least && offered.starts_with(wanted) &&
                          !to_lower(*nearest).starts_with(wanted);
    if ((distance < least && distance < std::max(wanted.size(), offered.size())) || wins_tie) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest == nullptr ? "" : fmt::format(" Did you mean '{}'?", *nearest);
}

void require_choice(std::string_view what, std::string_view word, const std::vector<std::string>& choices) {
  if (std::find(choices.begin(), choices.end(), word) != choices.end()) return;
  fail("unknown {} '{}'; the choices are {}.{}", what, word, join(choices, ", "), suggestion(word, choices));
}

std::string printable(std::string_view text, bool keep_lines) {
  std::string clean;
  while (!text.empty()) {
    const char first = text[0];
    const bool plain = (first >= ' ' && first <= '~') || (keep_lines && (first == '\n' || first == '\t'));
    const std::size_t length = plain ? 1 : wide_character_length(text);
    clean += length == 0 ? "?" : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return clean;
}

std::string replace_all(std::string text, std::string_view part, std::string_view replacement) {
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + replacement.size()))
    text.replace(at, part.size(), replacement);
  return text;
}

std::string first_few(std::vector<std::string> items, std::size_t most, std::string_view separator) {
  const std::size_t count = items.size();
  items.resize(std::min(count, most));
  return join(items, separator) + (count > most ? fmt::format(" and {} more", count - most) : "");
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

std::string join_stated(std::vector<std::string> pieces, std::string_view separator) {
  std::erase(pieces, "");
  return join(pieces, separator);
}

std::string abridged(std::string_view text, std::size_t longest) {
  return fmt::format("{}{}", text.substr(0, longest), text.size() > longest ? " ..." : "");
}

std::string format_bytes(double bytes) {
  if (bytes < 1e3) return fmt::format("{:.0f} B", bytes);
  for (const char* unit : {"kB", "MB", "GB"}) {
    bytes /= 1e3;
    if (bytes < 1e3) return fmt::format("{:.1f} {}", bytes, unit);
  }
  return fmt::format("{:.1f} TB", bytes / 1e3);
}

std::string format_seconds(double seconds) {
  // The unit goes by the rounded value, or there would be "1000.00 us".
  constexpr double rounds_to_one = 0.999995;
  if (seconds >= rounds_to_one) return fmt::format("{:.2f} s", seconds);
  if (seconds >= rounds_to_one * 1e-3) return fmt::format("{:.2f} ms", seconds * 1e3);
  if (seconds >= 0.9995e-6) return fmt::format("{:.2f} us", seconds * 1e6);
  return fmt::format("{:.3g} ns", seconds * 1e9);
}

}  // namespace stencilbench::inline support
