#include "results/import/row_conditions.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace stencilbench::inline results {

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
