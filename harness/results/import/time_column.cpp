#include "results/import/time_column.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

/// A cell's number under either decimal mark, and what follows it.
struct Readings {
  std::optional<double> with_point;
  std::optional<double> with_comma;
  std::string unit;
};

/// Turns typographic minus signs, spaces and apostrophes into plain ones.
std::string plain_typography(std::string_view cell) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> replacements = {
      {{"\u2212", "-"}, {"\u00A0", " "}, {"\u202F", " "}, {"\u2009", " "}, {"\u2019", "'"}}};
  std::string text(cell);
  for (const auto& [fancy, plain] : replacements) {
    for (auto at = text.find(fancy); at != std::string::npos; at = text.find(fancy))
      text.replace(at, fancy.size(), plain);
  }
  return text;
}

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

bool looks_like_time(std::string_view cell) {
  const Readings readings = readings_of(cell);
  return (readings.with_point || readings.with_comma) && (readings.unit.empty() || units_per_second(readings.unit));
}

TimeColumn::TimeColumn(const Table& table, std::size_t first_row, std::size_t column) : column_(column) {
  bool points = false;
  bool commas = false;
  for (const TableRow& row : table.rows_from(first_row)) {
    const Readings readings = readings_of(row.cell(column));
    points = points || (readings.with_point && !readings.with_comma);
    commas = commas || (readings.with_comma && !readings.with_point);
  }
  if (points != commas) decimal_mark_ = points ? '.' : ',';
  point_is_decimal_ = !commas && table.separator != ';';
}

WrittenTime TimeColumn::read(const TableRow& row, const Collector& collector) const {
  const std::string_view cell = row.cell(column_);
  // Full-width digits, which start with these bytes, are refused rather than taken for a missing time.
  const bool has_digits = cell.find_first_of(decimal_digits) != std::string_view::npos || cell.starts_with("\xEF\xBC");
  if (!has_digits || cell.starts_with('#')) {
    return {std::numeric_limits<double>::quiet_NaN(), ""};
  }
  const auto [with_point, with_comma, unit] = readings_of(cell);
  if (!with_point && !with_comma) collector.refuse(fmt::format("'{}' is not a time", cell));
  if (!with_point) return {*with_comma, unit};
  if (!with_comma || with_point == with_comma || decimal_mark_ == '.') return {*with_point, unit};
  if (decimal_mark_ == ',') return {*with_comma, unit};
  if (point_is_decimal_ && cell.find(',') == std::string_view::npos) return {*with_point, unit};
  const double small = std::min(*with_point, *with_comma);
  const double large = std::max(*with_point, *with_comma);
  collector.refuse(
      fmt::format("'{}' may mean {} or {}; write it as {:.4f} or {:.1f}", cell, small, large, small, large));
}

}  // namespace stencilbench
