#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "results/import.hpp"

namespace stencilbench::inline results {

// Keys of CaseResult::details, for what a user has stated about an imported case.
inline constexpr const char* grid_detail = "grid";
inline constexpr const char* levels_detail = "levels";
/// Our own timed GPU cases have this one too.
inline constexpr const char* device_detail = "device";
/// The unit that the user gave for the case's times.
inline constexpr const char* given_unit_detail = "given_unit";
/// "OpenACC" or "OpenMP".
inline constexpr const char* directives_detail = "directives";
/// The stencil or stencil.variant that the case timed, if its name does not say so.
inline constexpr const char* stands_for_detail = "stands_for";
/// In place of that, for a timer that is one part of a stencil's time.
inline constexpr const char* summed_into_detail = "summed_into";
/// Present if that part's samples count as its calls, where the file states none.
inline constexpr const char* weighed_detail = "weighed_by_calls";
/// In the case that holds such a sum and has the stencil's name: its parts.
inline constexpr const char* sum_of_detail = "sum_of";
/// In that case too: "equal" or "by calls". The sums of older databases have none.
inline constexpr const char* weights_detail = "weights";
/// The profiled kernel, if the case has only those of its launches that the rest of its name describes.
inline constexpr const char* kernel_detail = "kernel";
/// The timer whose time includes this one's, as the file says.
inline constexpr const char* within_detail = "within";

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
