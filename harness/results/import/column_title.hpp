// What a column holds, going by its title.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "results/import/collector.hpp"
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

/// Whether the title is a usual one for what was run, such as `backend` or `size`.
bool names_condition(const ColumnTitle& title);
/// Whether the column holds what was measured, or which repetition a row is.
bool varies_by_sample(const ColumnTitle& title);

/// Keeps rows of one name apart if they differ in a column that is not known to vary from sample to sample.
class RowConditions {
 public:
  /// Titles and cells, whose text must outlive this.
  using Cells = std::vector<std::pair<std::string_view, std::string_view>>;

  /// Call it for every row first.
  void observe(std::string_view name, const Cells& cells);
  /// The name, and "/TITLE=CELL" for each column in which its rows differ.
  std::string name_of(std::string_view name, const Cells& cells, Collector& collector) const;

 private:
  struct Column {
    std::string_view first_cell;
    bool differs = false;
  };

  /// By name, then by title in lower case.
  std::map<std::string, std::map<std::string, Column>, std::less<>> columns_;
};

}  // namespace stencilbench::inline results
