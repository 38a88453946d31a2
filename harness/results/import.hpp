#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "results/records.hpp"
#include "results/store.hpp"

namespace stencilbench {

/// Another tool's result file as a run. `run.info.origin` names the format.
struct Import {
  std::filesystem::path file;
  Run run;
  /// What the user should know, such as rows that were left out.
  std::vector<std::string> notes;
};

/// Reads a result file, whose format is told from its content. `unit` (s, ms, us or ns) is for times whose unit the
/// file does not state; without it those are refused. Throws a UserError unless at least one case has a time.
/// The run's uuid depends on what the file says, but not on `unit`, the file's name or how it was saved.
Import read_import(const std::filesystem::path& file, const std::string& unit = "");

/// Stores the run unless it is there. If it is there in another unit or with other stated conditions, throws a
/// UserError that says so, or corrects the stored run if `replace` is set.
AddedRun store_import(Store& store, const Import& imported, bool replace = false);

}  // namespace stencilbench
