#include "results/import/column_title.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "results/import/table.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

/// Splits at punctuation and where a capital follows a small letter.
std::vector<std::string> title_words(std::string_view title) {
  std::string spaced;
  unsigned char previous = ' ';
  for (const unsigned char letter : title) {
    if (std::isupper(letter) != 0 && std::islower(previous) != 0) spaced += ' ';
    spaced += letter >= 0x80 || std::isalnum(letter) != 0 ? static_cast<char>(letter) : ' ';
    previous = letter;
  }
  std::vector<std::string> words = split(to_lower(spaced), ' ');
  std::erase(words, "");
  return words;
}

/// What the last pair of brackets holds, in lower case.
std::string bracketed_part(std::string_view title) {
  const std::size_t open = title.find_last_of("([");
  if (open == std::string_view::npos) return "";
  title.remove_prefix(open + 1);
  return to_lower(trim(title.substr(0, title.find_first_of(")]"))));
}

/// "GB/s" and "items per second" are rates, but "time/s" and "ms/step" are not.
bool names_rate(std::string_view title, const std::vector<std::string>& words) {
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (!units_per_second(words[i]) || words[i] == "min") continue;
    if (words[i - 1] == "per") return true;
    const std::string lower = to_lower(title);
    if (lower.find("/" + words[i]) != std::string::npos && lower.find("time") == std::string::npos &&
        (words[i].starts_with('s') || words[i - 1].ends_with('s'))) {
      return true;
    }
  }
  return false;
}

/// A word that people put in brackets and that is no unit.
bool qualifies_time(const std::string& word) {
  const ColumnTitle title(word);
  return title.has_any({"min", "max", "minimum", "maximum", "median", "med", "mean", "avg", "average", "total", "sum",
                        "best", "real", "wall", "cpu", "gpu", "user", "cold", "warm"});
}

}  // namespace

ColumnTitle::ColumnTitle(std::string_view written, bool beside_maximum) {
  const std::string title = plain_typography(written);
  const std::vector<std::string> all = title_words(title);
  const std::string bracketed = bracketed_part(title);
  is_share = title.find('%') != std::string_view::npos;
  is_rate = names_rate(title, all);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::string& word = all[i];
    const bool means_minimum = word == "min" && (beside_maximum || bracketed != word) && (i == 0 || all[i - 1] != "in");
    if (units_per_second(word) && !is_rate && !means_minimum) {
      unit = word;
    } else if (word != "in") {
      words.push_back(word);
    }
  }
  const std::size_t digit = bracketed.find_first_of("0123456789");
  const bool is_scaled = !unit.empty() && digit <= 2 && bracketed.ends_with(unit);
  const bool is_one_word = !bracketed.empty() && bracketed.find_first_of(" ,") == std::string::npos;
  if (is_scaled || (unit.empty() && is_one_word && !qualifies_time(bracketed))) unit = bracketed;
}

bool ColumnTitle::has_any(std::initializer_list<std::string_view> wanted) const {
  return std::find_first_of(words.begin(), words.end(), wanted.begin(), wanted.end()) != words.end();
}

bool ColumnTitle::says_time() const {
  return has_any({"time", "times", "runtime", "walltime", "duration", "elapsed", "latency"});
}

bool ColumnTitle::is_no_time() const {
  const bool is_relative = is_share || is_rate ||
                           has_any({"percent", "percentage", "pct", "perc", "share", "fraction", "ratio", "speedup",
                                    "relative", "diff", "difference", "delta", "change"});
  const bool is_spread =
      has_any({"std", "stddev", "stdev", "sd", "dev", "deviation", "sigma", "\u03C3", "\u00B1", "var",   "variance",
               "cv",  "mad",    "iqr",   "ci", "sem", "stderr",    "err",   "error",  "spread", "jitter"});
  const bool is_moment = has_any({"date", "datetime", "timestamp", "stamp", "created", "started", "finished", "utc"}) ||
                         (has_any({"start", "begin", "end", "stop"}) && !has_any({"to"}));
  const bool is_other_quantity =
      has_any({"calls", "ncalls", "count", "instances", "iterations", "rounds", "id", "size", "bytes", "kb", "mb", "gb",
               "memory", "bandwidth", "throughput", "flops", "gflops", "threads", "levels"});
  return is_relative || is_spread || is_moment || has_any({"unit", "units", "cycles", "ticks", "clocks"}) ||
         (is_other_quantity && !says_time() && !units_per_second(unit));
}

std::vector<ColumnTitle> titles_of(const TableRow& header) {
  const bool has_maximum = std::ranges::any_of(
      header.cells, [](const std::string& cell) { return to_lower(cell).find("max") != std::string::npos; });
  return mapped(header.cells, [&](const std::string& cell) { return ColumnTitle(cell, has_maximum); });
}

int name_fit(const ColumnTitle& title) {
  if (title.words.size() == 1 && title.has_any({"name"})) return 3;
  const bool names_code =
      title.has_any({"benchmark", "case", "stencil", "kernel", "test", "timer", "function", "routine", "program"});
  if (names_code && title.words.size() == 2 && title.has_any({"name"})) return 2;
  return names_code && title.words.size() == 1 ? 1 : 0;
}

int unit_fit(const ColumnTitle& title) { return title.words.size() <= 2 && title.has_any({"unit", "units"}) ? 1 : 0; }

int calls_fit(const ColumnTitle& title) {
  const bool counts = title.has_any({"calls", "ncalls", "count", "instances", "invocations", "launches", "iterations"});
  return counts && !title.is_share && !title.says_time() && title.unit.empty() ? 1 : 0;
}

int time_fit(const ColumnTitle& title) {
  if (title.is_no_time()) return 0;
  const bool has_unit = units_per_second(title.unit).has_value();
  if ((title.says_time() || has_unit) && title.words.size() > 1 && title.words.back() == "call") return 7;
  const bool only_says_time = title.words.size() == (title.says_time() ? 1 : 0);
  if (only_says_time) return has_unit ? 6 : title.says_time() ? 5 : 0;
  if (title.has_any({"median", "med"})) return 4;
  if (title.has_any({"mean", "avg", "average"})) return 3;
  if (title.says_time() && title.has_any({"real", "wall"})) return 2;
  return title.says_time() || has_unit ? 1 : 0;
}

bool names_condition(const ColumnTitle& title) {
  return title.has_any(
      {"backend", "variant", "implementation", "config",     "configuration", "mode", "type",   "precision",
       "device",  "gpu",     "grid",           "resolution", "size",          "n",    "nx",     "ny",
       "nz",      "cells",   "edges",          "elements",   "levels",        "nlev", "nproma", "block",
       "threads", "ranks",   "nodes",          "gpus"});
}

bool varies_by_sample(const ColumnTitle& title) {
  // The model's time step has a unit too.
  if (title.has_any({"dt"}) || (title.says_time() && title.has_any({"step"}) && !title.has_any({"per"}))) return false;
  if (title.says_time() || units_per_second(title.unit) || title.is_rate) return true;
  if (title.has_any({"call", "calls", "ncalls", "instances", "invocations", "launches", "iterations", "rounds"}))
    return true;
  if (names_condition(title)) return false;
  // These may be the problem's size or a mask's density, and to keep samples apart does less harm than to pool cases.
  if (title.has_any({"bytes", "kb", "mb", "gb", "count", "fraction", "share", "ratio", "mask"}))
    return title.has_any({"memory", "mem", "rss", "peak"});
  if (title.has_any({"id", "index"}) && title.words.size() == 1) return true;
  return title.words.empty() || time_fit(title) > 0 || (title.is_no_time() && !title.has_any({"id"})) ||
         title.has_any({"run",     "rep",    "repeat", "repetition", "iteration", "iter",     "sample",
                        "trial",   "round",  "step",   "seed",       "process",   "pid",      "job",
                        "day",     "status", "note",   "notes",      "comment",   "comments", "remark",
                        "remarks", "min",    "max",    "minimum",    "maximum"});
}

void RowConditions::observe(std::string_view name, const Cells& cells) {
  const auto [entry, is_first] = columns_.try_emplace(std::string(name));
  std::map<std::string, std::string_view> by_title;
  for (const auto& [title, cell] : cells) {
    by_title[to_lower(title)] = cell;
    // To a table that lacks the column, its cells are empty.
    entry->second.try_emplace(to_lower(title), Column{is_first ? cell : ""});
  }
  for (auto& [title, column] : entry->second) column.differs = column.differs || by_title[title] != column.first_cell;
}

std::string RowConditions::name_of(std::string_view name, const Cells& cells, Collector& collector) const {
  std::string whole(name);
  const auto known = columns_.find(name);
  if (name.empty() || known == columns_.end()) return whole;
  for (const auto& [title, cell] : cells) {
    const auto column = known->second.find(to_lower(title));
    if (column == known->second.end() || !column->second.differs) continue;
    whole += fmt::format("/{}={}", title, cell);
    collector.note(fmt::format("rows of one name differ in '{0}', and were kept apart, as NAME/{0}=VALUE", title));
  }
  return whole;
}

}  // namespace stencilbench::inline results
