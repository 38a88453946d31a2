#include "results/import/time_column.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

/// A cell's number under either decimal mark, and what follows it.
struct Readings {
  std::optional<double> with_point;
  std::optional<double> with_comma;
  std::string unit;
};

/// The digits of "1234" or "1,234", provided that any groups are of three.
std::optional<std::string> ungrouped(std::string_view whole) {
  const std::size_t first_mark = whole.find_first_not_of(decimal_digits);
  if (first_mark == std::string_view::npos) return std::string(whole);
  const std::vector<std::string> groups = split(whole, whole[first_mark]);
  const bool in_threes = std::all_of(groups.begin() + 1, groups.end(), [](auto& group) { return group.size() == 3; });
  const bool is_mark = std::string_view(".,' ").find(whole[first_mark]) != std::string_view::npos;
  if (!is_mark || first_mark == 0 || first_mark > 3 || whole.front() == '0' || !in_threes) return std::nullopt;
  return join(groups, "");
}

std::optional<double> number_with_mark(std::string_view number, char decimal_mark) {
  const std::size_t start = number.starts_with('-') || number.starts_with('+') ? 1 : 0;
  const std::size_t end = std::min(number.find_first_of(std::string{decimal_mark, 'e', 'E'}), number.size());
  const std::optional<std::string> whole = ungrouped(number.substr(start, end - start));
  if (!whole) return std::nullopt;
  std::string rest(number.substr(end));
  if (rest.starts_with(decimal_mark)) {
    rest.front() = '.';
  } else if (!rest.empty() && whole->size() != end - start) {
    return std::nullopt;  // Nobody groups the digits of 1.234e5.
  }
  return parse_real(std::string(number.substr(0, start)) + *whole + rest);
}

Readings readings_of(std::string_view cell) {
  constexpr std::size_t longest_time = 100;
  if (cell.size() > longest_time) return {};
  if (const auto whole = parse_integer(cell)) return {static_cast<double>(*whole), static_cast<double>(*whole), ""};
  const std::string text = plain_typography(cell);
  // A spreadsheet marks a number that is stored as text with an apostrophe.
  const std::size_t start = text.starts_with('\'') ? 1 : 0;
  std::size_t end = text.find_last_of(decimal_digits);
  if (end == std::string::npos) return {};
  end += text[end + 1] == '.' ? 2 : 1;
  const std::string_view number = std::string_view(text).substr(start, end - start);
  return {number_with_mark(number, '.'), number_with_mark(number, ','), std::string(trim(text.substr(end)))};
}

}  // namespace

std::string plain_typography(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 7> replacements = {{{"\u2212", '-'},
                                                                              {"\u00A0", ' '},
                                                                              {"\u202F", ' '},
                                                                              {"\u2009", ' '},
                                                                              {"\u2019", '\''},
                                                                              {"\uFF08", '('},
                                                                              {"\uFF09", ')'}}};
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    const auto starts_text = [&](const auto& replacement) { return text.starts_with(replacement.first); };
    const bool is_ascii = static_cast<unsigned char>(text.front()) < 0x80;
    const auto* found = is_ascii ? replacements.end() : std::ranges::find_if(replacements, starts_text);
    plain += found == replacements.end() ? text.front() : found->second;
    text.remove_prefix(found == replacements.end() ? 1 : found->first.size());
  }
  return plain;
}

bool looks_like_time(std::string_view cell) {
  const Readings readings = readings_of(cell);
  return (readings.with_point || readings.with_comma) && (readings.unit.empty() || units_per_second(readings.unit));
}

TimeColumn::TimeColumn(std::span<const TableRow> rows, std::size_t column, char separator)
    : column_(column), separator_(separator) {
  for (const TableRow& row : rows) observe(row.cell(column));
}

void TimeColumn::observe(std::string_view cell) {
  const Readings readings = readings_of(cell);
  has_points_ = has_points_ || (readings.with_point && !readings.with_comma);
  has_commas_ = has_commas_ || (readings.with_comma && !readings.with_point);
}

WrittenTime TimeColumn::read(std::string_view cell, const Collector& collector) const {
  // Full-width digits, which start with these bytes, are refused rather than taken for a missing time.
  const bool has_digits = cell.find_first_of(decimal_digits) != std::string_view::npos || cell.starts_with("\xEF\xBC");
  if (!has_digits || cell.starts_with('#')) {
    return {std::numeric_limits<double>::quiet_NaN(), ""};
  }
  const auto [with_point, with_comma, unit] = readings_of(cell);
  if (!with_point && !with_comma) collector.refuse(fmt::format("'{}' is not a time", cell));
  if (!with_point) return {*with_comma, unit};
  if (!with_comma || with_point == with_comma) return {*with_point, unit};
  if (has_points_ != has_commas_) return {has_points_ ? *with_point : *with_comma, unit};
  // Nothing suggests that the file was written where points group digits.
  const bool point_is_decimal = !has_commas_ && separator_ != ';';
  if (point_is_decimal && (commas_group_ || cell.find(',') == std::string_view::npos)) return {*with_point, unit};
  const double small = std::min(*with_point, *with_comma);
  const double large = std::max(*with_point, *with_comma);
  collector.refuse(
      fmt::format("'{}' may mean {} or {}; write it as {:.4f} or {:.1f}", cell, small, large, small, large));
}

}  // namespace stencilbench::inline results
