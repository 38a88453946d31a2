#include "results/import/icon_tables.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <limits>
#include <tuple>

#include "results/import/lines.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

constexpr std::string_view icon_calls_title = "# calls";
constexpr std::size_t most_icon_columns = 32;

bool is_dashes(std::string_view word) { return !word.empty() && word.find_first_not_of('-') == std::string_view::npos; }

bool fits_icon_column(std::string_view word, std::string_view title) {
  if (title.starts_with("t_")) return parse_icon_time(word).has_value();
  if (title.ends_with("rank")) return word.starts_with('[') && word.ends_with(']');
  // Fortran fills a field that is too narrow with stars.
  return parse_real(word) || word.starts_with('*');
}

/// A table whose closing rule has not come yet.
struct OpenIconTable {
  std::size_t index = 0;
  std::size_t line = 0;
  std::string_view prefix;
  /// From "# calls" on.
  std::vector<std::string_view> titles;
  /// Distances in the header: from the prefix and from "name" to "# calls", and from "name" to the end.
  std::size_t calls_offset = 0;
  std::size_t name_width = 0;
  std::size_t width = 0;

  /// How alike the line's prefix is to the header's. A rank may stand before or after a time stamp.
  std::size_t likeness(std::string_view line_text) const {
    const std::optional<std::size_t> end = prefix_end(line_text, prefix);
    if (!end) return 0;
    constexpr std::ptrdiff_t reach = 8;
    const std::string_view own = trim(line_text.substr(0, *end));
    const auto front = std::mismatch(own.begin(), own.end(), prefix.begin(), prefix.end()).first - own.begin();
    const auto back = std::mismatch(own.rbegin(), own.rend(), prefix.rbegin(), prefix.rend()).first - own.rbegin();
    return (own == prefix ? 2 * reach : 0) + 1 + std::min(front, reach) + std::min(back, reach);
  }
};

std::optional<OpenIconTable> parse_icon_header(std::string_view line) {
  const std::size_t calls = line.find(icon_calls_title);
  if (calls == std::string_view::npos) return std::nullopt;
  std::string_view before = line.substr(0, calls);
  if (take_last_word(before) != "name") return std::nullopt;
  OpenIconTable table{.prefix = trim(before), .name_width = calls - before.size()};
  table.calls_offset = calls - prefix_end(line, table.prefix).value_or(0);
  std::string_view rest = trim(line.substr(calls));
  table.width = table.name_width + rest.size();
  while (!rest.empty() && table.titles.size() < most_icon_columns) {
    const std::size_t end = std::min({rest.find("  "), rest.find('\t'), rest.size()});
    table.titles.push_back(rest.substr(0, end));
    rest = trim(rest.substr(end));
  }
  if (!contains(table.titles, "t_avg")) return std::nullopt;
  return table;
}

/// A line as a row of one table.
struct IconRowMatch {
  IconTimer timer;
  /// Of the tables that could own the row, the one with the highest does.
  std::tuple<bool, std::size_t> fit;
};

/// Cells are taken from the right, since neither the prefix nor the name has a known number of words.
std::optional<IconRowMatch> match_icon_row(std::string_view line, const OpenIconTable& table) {
  IconTimer timer;
  std::string_view front = line;
  if (line.find("<still active>") != std::string_view::npos) {
    front = line.substr(0, line.find("<err>"));
  } else {
    for (auto title = table.titles.rbegin(); title != table.titles.rend(); ++title) {
      const std::string_view word = take_last_word(front);
      if (!fits_icon_column(word, *title)) return std::nullopt;
      timer.cells[*title] = word;
    }
  }
  const std::optional<std::size_t> start = prefix_end(front, table.prefix);
  const bool is_aligned = start && front.size() - *start == table.calls_offset;
  std::string_view name = front.substr(start.value_or(0));
  // Another rank's unfinished line may stand before the row.
  if (!start || trim(name).size() > table.name_width) {
    if (front.size() < table.name_width) return std::nullopt;
    const std::size_t margin = std::min(table.calls_offset - table.name_width, front.size() - table.name_width);
    name = front.substr(front.size() - table.name_width);
    timer.indent = margin;
  }
  timer.indent += name.find_first_not_of(" \t");
  name = trim(name);
  timer.name = name.starts_with("L ") ? trim(name.substr(2)) : name;
  if (timer.name.empty()) return std::nullopt;
  return IconRowMatch{std::move(timer), {is_aligned, table.likeness(line)}};
}

/// "0-7" gives 8, and "0,2,4-5" gives 4.
double ranks_in_list(std::string_view list) {
  double count = 0;
  for (const std::string& range : split(list.substr(0, list.find_first_not_of("0123456789,- ")), ',')) {
    const std::vector<std::string> ends = split(range, '-');
    const std::optional<double> first = parse_real(trim(ends.front()));
    const std::optional<double> last = parse_real(trim(ends.back()));
    if (first && last) count += *last - *first + 1;
  }
  return count;
}

/// Several groups of ranks may print their tables at once, so that their lines are mixed.
class IconLogScanner {
 public:
  explicit IconLogScanner(Collector& collector) : collector_(collector) {}

  void take(std::string_view line, std::size_t number) {
    constexpr std::string_view title = "Timer report, ranks";
    constexpr std::size_t most_titles = 16;
    if (const std::size_t at = line.find(title); at != std::string_view::npos) {
      if (report_.rank_counts.size() < most_titles)
        report_.rank_counts.insert(ranks_in_list(line.substr(at + title.size())));
    } else if (std::optional<OpenIconTable> table = parse_icon_header(line)) {
      open(std::move(*table), number);
    } else if (line.find("t_min  ") != std::string_view::npos && line.find("t_avg  ") != std::string_view::npos) {
      collector_.note(fmt::format("left out the table at line {}, whose header is damaged or of another kind", number));
    } else if (!open_.empty() && !take_closing_rule(line)) {
      take_row(line, number);
    }
  }

  IconReport finish() && {
    for (const OpenIconTable& table : open_) {
      if (report_.tables[table.index].timers.empty()) continue;
      collector_.note(fmt::format("the table at line {} has no closing rule; is the log cut off?", table.line));
    }
    if (damaged_rows_ > 0) {
      collector_.note(
          fmt::format("left out {}, first in line {}", counted(damaged_rows_, "damaged row"), first_damaged_));
    }
    std::erase_if(report_.tables, [](const IconTable& table) { return table.timers.empty(); });
    return std::move(report_);
  }

 private:
  void open(OpenIconTable table, std::size_t number) {
    constexpr std::size_t most_open_tables = 8;
    count_row(number);
    if (open_.size() == most_open_tables) open_.erase(open_.begin());
    table.index = report_.tables.size();
    table.line = number;
    report_.tables.push_back({table.prefix, {}});
    open_.push_back(std::move(table));
  }

  /// Other output has rules too, but none as wide as the table.
  bool take_closing_rule(std::string_view line) {
    std::string_view front = line;
    const std::string_view rule = take_last_word(front);
    if (!is_dashes(rule)) return false;
    if (is_dashes(take_last_word(front))) return true;
    const auto misfit = [&](const OpenIconTable& table) {
      const auto gap = std::max(table.width, rule.size()) - std::min(table.width, rule.size());
      return std::tuple(gap, -static_cast<std::ptrdiff_t>(table.likeness(line)));
    };
    const auto nearest = std::ranges::min_element(open_, {}, misfit);
    constexpr std::size_t last_column_slack = 8;
    if (rule.size() + last_column_slack >= nearest->width) open_.erase(nearest);
    return true;
  }

  void take_row(std::string_view line, std::size_t number) {
    std::optional<IconRowMatch> best;
    std::size_t owner = 0;
    for (const OpenIconTable& table : open_) {
      std::optional<IconRowMatch> match = match_icon_row(line, table);
      if (!match || (best && match->fit < best->fit)) continue;
      best = std::move(match);
      owner = table.index;
    }
    if (best) {
      count_row(number);
      best->timer.line = number;
      report_.tables[owner].timers.push_back(std::move(best->timer));
    } else if (resembles_icon_row(line) && damaged_rows_++ == 0) {
      first_damaged_ = number;
    }
  }

  void count_row(std::size_t number) {
    constexpr std::size_t most_rows = 100'000;
    if (++rows_ > most_rows) collector_.move_to(fmt::format("line {}", number));
    collector_.limit(rows_, most_rows, "rows of timers");
  }

  Collector& collector_;
  IconReport report_;
  std::vector<OpenIconTable> open_;
  std::size_t rows_ = 0;
  std::int64_t damaged_rows_ = 0;
  std::size_t first_damaged_ = 0;
};

}  // namespace

std::string_view take_last_word(std::string_view& text) {
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  const std::string_view word = text.substr(text.find_last_of(" \t") + 1);
  text.remove_suffix(word.size());
  return word;
}

std::optional<std::size_t> prefix_end(std::string_view line, std::string_view model) {
  const auto take_part = [](std::string_view& text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    const auto kind = [](unsigned char letter) {
      return std::isdigit(letter) != 0 ? '0' : std::isalpha(letter) != 0 ? 'a' : static_cast<char>(letter);
    };
    const char first = text.empty() ? ' ' : kind(text.front());
    while (!text.empty() && kind(text.front()) == first) text.remove_prefix(1);
    return first;
  };
  std::string_view rest = line;
  while (!model.empty()) {
    if (take_part(model) != take_part(rest)) return std::nullopt;
  }
  return line.size() - rest.size();
}

bool resembles_icon_row(std::string_view line) {
  int times = 0;
  for (std::size_t i = 0; i < most_icon_columns; ++i) times += parse_icon_time(take_last_word(line)) ? 1 : 0;
  return times >= 2;
}

std::optional<IconTime> parse_icon_time(std::string_view word) {
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  constexpr double day = 86400;
  if (word == "negative") return IconTime{unknown, unknown, unknown};
  if (word == ">99d") return IconTime{unknown, 99 * day, std::numeric_limits<double>::infinity()};
  constexpr std::string_view letters = "dhms";
  constexpr std::array<double, 4> lengths = {day, 3600, 60, 1};
  const std::size_t last = word.size() < 2 ? std::string_view::npos : letters.find(word.back());
  if (last == std::string_view::npos || last == 0) return std::nullopt;
  word.remove_suffix(1);
  if (const std::size_t cut = word.find(letters[last - 1]); cut != std::string_view::npos) {
    const std::optional<std::int64_t> large = parse_integer(word.substr(0, cut));
    const std::optional<std::int64_t> small = parse_integer(word.substr(cut + 1));
    if (!large || !small) return std::nullopt;
    const double seconds =
        static_cast<double>(*large) * lengths[last - 1] + static_cast<double>(*small) * lengths[last];
    return IconTime{seconds, seconds, seconds + lengths[last]};
  }
  const std::size_t point = word.find('.');
  const std::optional<double> seconds = parse_real(word);
  if (letters[last] != 's' || point == std::string_view::npos || !seconds) return std::nullopt;
  const double rounding = 0.5 * std::pow(10, -static_cast<double>(word.size() - point - 1));
  return IconTime{*seconds, *seconds - rounding, *seconds + rounding};
}

void date_from_icon_prefix(std::string_view prefix, Collector& collector) {
  constexpr std::string_view form = "0000-00-00T00:00:00";
  const std::size_t dash = prefix.find('-');
  if (dash == std::string_view::npos || dash < 4) return;
  const std::string_view stamp = prefix.substr(dash - 4, form.size());
  const auto fits = [](char letter, char wanted) {
    return wanted == '0' ? letter >= '0' && letter <= '9' : wanted == 'T' || letter == wanted;
  };
  if (std::equal(stamp.begin(), stamp.end(), form.begin(), form.end(), fits)) collector.set_date(std::string(stamp));
}

IconReport find_icon_report(std::string_view log, Collector& collector) {
  IconLogScanner scanner(collector);
  if (log.find(icon_calls_title) == std::string_view::npos) return {};
  for (Lines lines(log); lines.advance();) scanner.take(lines.line(), lines.number());
  return std::move(scanner).finish();
}

}  // namespace stencilbench::inline results
