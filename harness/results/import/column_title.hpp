#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "results/import/table.hpp"

namespace stencilbench::inline results {

/// A column's title in lower-case words, and apart from them its unit: "Wall time (ms)", "time_ms" or "timeMs".
struct ColumnTitle {
  std::vector<std::string> words;
  /// Also one in brackets that we do not know, so that it is refused and not replaced by the user's.
  std::string unit;
  bool is_share = false;
  bool is_rate = false;

  /// Beside a maximum, "(min)" means the minimum and not minutes.
  explicit ColumnTitle(std::string_view written, bool beside_maximum = false);

  bool has_any(std::initializer_list<std::string_view> wanted) const;
  bool says_time() const;
  /// A percentage, a deviation, a date, a count, a rate or the like.
  bool is_no_time() const;
};

std::vector<ColumnTitle> titles_of(const TableRow& header);

// How well a title fits a role: 0 not at all, and the higher the better.

int name_fit(const ColumnTitle& title);
int unit_fit(const ColumnTitle& title);
int calls_fit(const ColumnTitle& title);
int time_fit(const ColumnTitle& title);

}  // namespace stencilbench::inline results
