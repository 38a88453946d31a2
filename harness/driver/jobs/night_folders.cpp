#include "driver/jobs/night_folders.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "report/comparison/comparison_report.hpp"
#include "report/run/export.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/output_folder.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;

constexpr const char* unreported_file = "unreported-run.txt";
constexpr const char* night_run_file = "run.json";

/// In a process of its own, so that a failure costs only that output.
bool write_with_subcommand(std::vector<std::string> arguments, const char* what, Progress& progress) {
  progress.step(fmt::format("writing the {}", what));
  arguments.insert(arguments.begin(), "/proc/self/exe");
  const ProcessResult result = run_process(arguments);
  if (!result.succeeded())
    progress.note(fmt::format("no {}: `{}` {}: {}", what, arguments[1], result.how_it_ended(), trim(result.output)));
  return result.succeeded();
}

void write_comparison(const OutputFolder& folder, const std::string& stem,
                      const std::optional<Comparison>& comparison) {
  if (!comparison) return;
  folder.write(stem + ".md", comparison_markdown(*comparison));
  folder.write(stem + ".json", comparison_json(*comparison));
  folder.write(stem + ".xml", comparison_junit(*comparison));
}

bool is_name_of_night(const std::string& name) {
  return fnmatch("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]-run[0-9]*", name.c_str(), 0) == 0 &&
         parse_integer(name.substr(std::string_view("YYYY-MM-DD-run").size()));
}

void point_link_at(const fs::path& link, const fs::path& target, Progress& progress) {
  std::error_code error;
  if (is_name_of_night(fs::read_symlink(link, error))) fs::remove(link, error);
  fs::create_directory_symlink(target, link, error);
  if (error) progress.note(fmt::format("{}: cannot make the link: {}", link.string(), error.message()));
}

bool is_night_folder(const fs::directory_entry& entry) {
  return is_name_of_night(entry.path().filename()) && !entry.is_symlink() && fs::exists(entry.path() / night_run_file);
}

}  // namespace

NightFolders::NightFolders(fs::path root) : root_(std::move(root)) {
  OutputFolder(root_).require_free(unreported_file);
}

std::string NightFolders::unreported_run() const {
  return fs::exists(root_ / unreported_file) ? read_file(root_ / unreported_file, 1000) : "";
}

void NightFolders::mark_unreported(const RunInfo& run) const { OutputFolder(root_).write(unreported_file, run.uuid); }

void NightFolders::write(Night& night, const fs::path& database, Progress& progress) const {
  const RunInfo& info = night.outcome.run.info;
  night.folder = root_ / fmt::format("{}-run{}", info.started_at.substr(0, info.started_at.find('T')), info.id);
  const OutputFolder folder(night.folder);
  folder.write(night_run_file, export_json(night.outcome.run));
  write_comparison(folder, "against-pinned", night.outcome.comparison);
  write_comparison(folder, "against-previous", night.against_previous);

  const std::string id = std::to_string(info.id);
  const std::string database_option = "--db=" + database.string();
  std::vector<std::string> report = {"report", id, database_option, "--out=" + night.folder.string()};
  if (night.outcome.comparison) report.push_back("--baseline=" + night.pinned_name);
  night.reported = write_with_subcommand(report, "HTML report", progress);
  write_with_subcommand({"plot", id, database_option, "--out=" + (night.folder / "plots").string()}, "plots", progress);

  point_link_at(root_ / "latest", night.folder.filename(), progress);
  OutputFolder(root_).remove(unreported_file);
}

int NightFolders::prune(int keep, const fs::path& tonight) const {
  std::vector<std::string> others;
  for (const fs::directory_entry& entry : fs::directory_iterator(root_)) {
    if (is_night_folder(entry) && entry.path().filename() != tonight.filename())
      others.push_back(entry.path().filename());
  }
  // By date, then by run: of two numbers the shorter is the smaller.
  const auto age = [](const std::string& name) {
    return std::tuple(name.substr(0, name.rfind('-')), name.size(), name);
  };
  std::ranges::sort(others, [&](const auto& one, const auto& other) { return age(one) < age(other); });
  const int surplus = std::max(0, static_cast<int>(others.size()) + 1 - keep);
  return static_cast<int>(std::count_if(others.begin(), others.begin() + surplus, [&](const std::string& name) {
    OutputFolder(root_ / name / "plots").remove_all();
    return OutputFolder(root_ / name).remove_all();
  }));
}

}  // namespace stencilbench::inline driver
