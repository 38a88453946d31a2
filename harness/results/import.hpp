#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "results/records.hpp"
#include "results/store.hpp"

namespace stencilbench::inline results {

/// Another tool's result file as a run. `run.info.origin` names the format.
struct Import {
  std::filesystem::path file;
  Run run;
  /// What the user should know, such as rows that were left out.
  std::vector<std::string> notes;
  /// Whether `export` wrote the file, and the uuid of its run if it says.
  bool is_export = false;
  std::string exported_uuid;
};

/// When the name of a profiled kernel's case has the grid and block size. Launches of different sizes never share one.
enum class Launches : std::uint8_t { named_if_mixed, named };

struct ImportOptions {
  /// s, ms, us or ns, for times whose unit the file does not state; without it those are refused.
  std::string unit;
  /// As iconv names it.
  std::string encoding = "UTF-8";
  Launches launches = Launches::named_if_mixed;
};

/// Reads a result file, whose format is told from its content. Throws a UserError if the file holds no result.
/// The run's uuid depends on what the file says, but not on the given unit, the file's name or how it was saved.
Import read_import(const std::filesystem::path& file, const ImportOptions& options = {});

/// Makes one run of repeated runs, in which each counts as a process. Their order does not matter. Throws a UserError
/// if they differ in tool, machine, commit or method.
Import pool_imports(std::vector<Import> imports);

/// Stores the run with its sums of mapped timers, unless it is there or is an export of a run that is. If it is there
/// in another unit or with other stated conditions, throws a UserError that says so, or corrects the stored run if
/// `replace` is set.
AddedRun store_import(Store& store, const Import& imported, bool replace = false);

}  // namespace stencilbench::inline results
