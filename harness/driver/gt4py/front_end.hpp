// Talks to read.py, the Python program that finds GT4Py programs and translates them. Both ways it speaks JSON.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "compare/stencil_diff.hpp"
#include "support/progress.hpp"

namespace stencilbench::inline driver {

/// What a case file says about a call of a GT4Py program. It takes the place of a call description.
struct CaseFacts {
  std::string file;
  /// Empty in a file that `--write-case` wrote.
  std::string module;
  std::string program;
  std::int64_t nlev = 0;
  /// The first and the end level of each variable that has levels.
  std::map<std::string, std::array<std::int64_t, 2>> levels;
  std::map<std::string, double> scalars;
  std::vector<std::string> variables;
};

/// Whether it holds a call of a GT4Py program. A stencil's file may have an attribute `program` for some other purpose.
bool names_gt4py_program(const std::filesystem::path& case_file);

CaseFacts read_case_facts(const std::filesystem::path& case_file);

struct FrontEndRequest {
  enum class Task : std::uint8_t {
    list,
    /// Translates to find what cannot be run, but says nothing of assumed values.
    check,
    /// A description that does not fit is only a note.
    translate_to_read,
    translate_to_run,
  };

  Task task = Task::translate_to_run;
  /// As given to --gt4py, or empty.
  std::filesystem::path root;
  /// Patterns of programs beneath `root`, or FILE.py[:PROGRAM].
  std::vector<std::string> selectors;
  /// No selector then means every program, and not only the benchmarks.
  bool all_by_default = false;
  /// If there are any, the answer has one program for each, in their order.
  std::vector<CaseFacts> cases;
  /// What wpfloat and vpfloat stand for: "mixed", "single", or empty for double.
  std::string precision;
  /// As `all_by_default`, but a folder without programs is no error.
  bool any_by_default = false;
  /// The files of --calls.
  std::vector<std::filesystem::path> calls;
  /// Only the variants that a time step calls, and without a selector all of those.
  bool step = false;
};

struct Gt4pyProgram {
  struct SelectedCall {
    std::string variant;
    std::optional<double> calls_per_step;
  };

  /// A selector for it alone: its name, or MODULE:NAME where two programs share that.
  std::string id;
  std::string name;
  std::filesystem::path file;
  std::vector<SelectedCall> calls;
  /// The .stencil file, if it was asked for.
  std::string text;
  /// As in the request.
  std::string precision;
  /// Why it cannot be had, or empty.
  std::string error;
  /// As in Gt4pyOrigin.
  std::vector<std::string> parameters;
  std::string sources;
  std::set<std::string> assumed;
  /// Its dotted name.
  std::string module;
};

/// Reads one entry of a reply's `programs`.
Gt4pyProgram program_in_reply(const nlohmann::json& entry);

struct FrontEndReply {
  std::vector<Gt4pyProgram> programs;
  /// Where the benchmarks were asked for: those that are described, but not in the source.
  std::vector<std::string> absent;
};

/// Uses the front end of the data folder `home`, or else the program's own, and shows its warnings as notes. Throws a
/// UserError if there is no Python, or if the request as a whole is bad.
FrontEndReply ask_front_end(const FrontEndRequest& request, const std::filesystem::path& home, Progress& progress);

/// For each program that `root` no longer has, by its name and former file: a place that still needs it, or "".
std::vector<std::string> remaining_uses(const std::filesystem::path& root,
                                        const std::vector<std::pair<std::string, std::string>>& programs);

/// The files in the JSON of Gt4pyOrigin::sources. None if it is empty or cannot be read.
std::vector<WrittenFile> python_files_in(const std::string& sources);

}  // namespace stencilbench::inline driver
