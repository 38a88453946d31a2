#include "driver/pull_request/report_folder.hpp"

#include <array>
#include <fstream>
#include <utility>

#include "driver/revisions/checkout.hpp"
#include "report/comparison/comparison_report.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

constexpr std::array report_files = {
    "report.md",    "report.json",  "junit.xml",    "comparison.db",  "comparison.db-journal", "run-base.log",
    "run-head.log", "run-base.txt", "run-head.txt", "build-base.log", "build-head.log"};

std::filesystem::path lock_file_in(const std::filesystem::path& folder) {
  require_writable(folder / report_files[0]);
  make_folder(folder);
  return folder / ".stencilbench-lock";
}

}  // namespace

ReportFolder::ReportFolder(std::filesystem::path folder)
    : folder_(std::move(folder)),
      lock_(lock_file_in(folder_.path()), "another `stencilbench pr` is using this folder") {
  for (const char* name : report_files) folder_.require_free(name);
  for (const char* name : report_files) {
    folder_.remove(name);
    folder_.claim(name);
  }
}

ReportFolder::~ReportFolder() {
  try {
    for (const char* name : report_files) folder_.seal(name);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the files then stay claimed, as after a kill
  }
}

void ReportFolder::append(const std::string& file, const std::string& line) const {
  std::ofstream(folder_ / file, std::ios::app) << line << '\n';
}

void ReportFolder::write(const Comparison& comparison) const {
  write_file(folder_ / "report.json", comparison_json(comparison));
  write_file(folder_ / "junit.xml", comparison_junit(comparison));
  write_file(folder_ / "report.md", comparison_markdown(comparison));
}

void ReportFolder::give_up(const std::string& reason, const std::string& output, const std::string& log_file) const {
  constexpr std::ptrdiff_t most_lines = 20;
  constexpr std::size_t longest_line = 500;
  std::string report = fmt::format("## No comparison: {}\n\n", reason);
  for (std::string& line : telling_lines_of(output, most_lines)) {
    std::erase(line, '\r');
    report += fmt::format("    {}\n", printable(line.substr(0, longest_line), true));
  }
  write_file(folder_ / "report.md", report);
  throw NoComparison(fmt::format("{}; the whole log is {}", reason, (folder_ / log_file).string()), report);
}

}  // namespace stencilbench::inline driver
