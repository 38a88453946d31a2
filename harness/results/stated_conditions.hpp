#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "results/import.hpp"

namespace stencilbench::inline results {

/// What another tool's file does not say about its times. Empty or 0 means not stated.
struct StatedConditions {
  /// The grid's identity, as in case names.
  std::string grid;
  int levels = 0;
  std::string device;
  std::string directives;
  /// A stencil or stencil.variant, by the name of the imported case or by a pattern with wildcards.
  std::map<std::string, std::string> names;
  bool weigh_by_calls = false;
};

/// Adds a NAME=STENCIL pair to `names`. Throws a UserError that starts with `place` if it is malformed or contradicts
/// an earlier one.
void add_mapped_name(std::map<std::string, std::string>& names, const std::string& pair, const std::string& place);
/// The same for a file with one pair a line, and # comments.
void read_mapped_names(std::map<std::string, std::string>& names, const std::filesystem::path& file);

/// Records the conditions in the details of each case. Throws a UserError if a mapped name is in none of the imports,
/// or if a file is a stencilbench export, which states its own.
void state_conditions(std::vector<Import>& imports, const StatedConditions& conditions);

/// Adds to `run` what was stated for `earlier`, the same file's run, and is not stated anew. A map is replaced whole.
void keep_statements(const Run& earlier, Run& run);

/// Appends a case for each stencil that timers are summed into, and returns a note on each sum and on what may be
/// wrong with it. A timer that has the stencil's name makes way, as "NAME (alone)".
std::vector<std::string> add_sums(Run& run);
/// Undoes add_sums().
void remove_sums(Run& run);

/// The statements in a run's cases, as the options that make them; "" if there are none.
std::string statements_in(const Run& run);

}  // namespace stencilbench::inline results
