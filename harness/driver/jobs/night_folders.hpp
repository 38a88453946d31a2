#pragma once

#include <filesystem>
#include <string>

#include "driver/jobs/nightly.hpp"

namespace stencilbench::inline driver {

/// The output of a suite's nights: a folder such as 2026-01-31-run12 for each, and the link `latest`.
class NightFolders {
 public:
  /// Throws a UserError if nothing can be written there.
  explicit NightFolders(std::filesystem::path root);

  /// The uuid of a run that ended, but was interrupted before its folder was written; or "".
  std::string unreported_run() const;
  void mark_unreported(const RunInfo& run) const;

  /// Sets `night.folder` and `night.reported`.
  void write(Night& night, const std::filesystem::path& database, Progress& progress) const;
  /// Removes the oldest folders that write() made, but not `tonight`, until `keep` are left. Returns how many went.
  int prune(int keep, const std::filesystem::path& tonight) const;

 private:
  std::filesystem::path root_;
};

}  // namespace stencilbench::inline driver
