#pragma once

#include <filesystem>
#include <string>

#include "compare/comparison.hpp"
#include "support/error.hpp"
#include "support/file_lock.hpp"
#include "support/output_folder.hpp"

namespace stencilbench::inline driver {

/// A revision cannot be built or run.
class NoComparison : public UserError {
 public:
  NoComparison(const std::string& message, std::string markdown) : UserError(message), report(std::move(markdown)) {}

  /// As written to report.md.
  std::string report;
};

/// The files of a pull-request job. docs/jobs.md lists them.
class ReportFolder {
 public:
  /// Removes an earlier job's reports, which must not pass for this one's.
  /// Throws a UserError if another job uses the folder, or a file in it is not from such a job.
  explicit ReportFolder(std::filesystem::path folder);
  ~ReportFolder();
  ReportFolder(const ReportFolder&) = delete;
  ReportFolder& operator=(const ReportFolder&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return folder_ / name; }
  std::filesystem::path database() const { return folder_ / "comparison.db"; }

  void append(const std::string& file, const std::string& line) const;
  void write(const Comparison& comparison) const;
  /// Leaves a report with the reason and the first errors of `output`, and throws NoComparison.
  [[noreturn]] void give_up(const std::string& reason, const std::string& output, const std::string& log_file) const;

 private:
  OutputFolder folder_;
  FileLock lock_;
};

}  // namespace stencilbench::inline driver
