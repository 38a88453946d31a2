// What the two ways of running a pull request's revisions share.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "driver/gt4py/building_python.hpp"
#include "driver/pull_request/pull_request.hpp"
#include "driver/pull_request/report_folder.hpp"
#include "driver/revisions/checkout.hpp"

namespace stencilbench::inline driver {

struct JobSide {
  /// "base" or "head".
  std::string name;
  Checkout checkout;
  /// Builds that are not this revision's, each with the reason.
  std::vector<std::string> left_out;
  /// By stencil: why nothing tells which of its builds are this revision's.
  std::map<std::string, std::string> unclaimed_builds;
  /// Its own copy of each folder outside the repository, by the folder as given.
  std::map<std::filesystem::path, std::filesystem::path> copies;
  /// As in Matrix. Sides with the same content have the same folder.
  std::filesystem::path packages;

  /// Such as "the base, 1a2b3c4d5e".
  std::string description() const { return fmt::format("the {}, {:.10}", name, checkout.commit()); }
  std::string log_file() const { return "run-" + name + ".log"; }
  std::string table_file() const { return "run-" + name + ".txt"; }
};

struct PullRequestJob {
  const PullRequest& request;
  const ReportFolder& folder;
  JobSide base;
  JobSide head;
  /// For the report.
  std::vector<std::string> warnings;
  /// Scratch folders, and the user's folders that they stand for.
  std::map<std::filesystem::path, std::filesystem::path> copied_folders;
  /// Those of --against, even for a program that is the same: the sides have other packages, or other icon4py options.
  bool builds_may_differ = false;
  /// It has made the sides' `packages`.
  std::optional<BuildingPython> python;

  /// The text with the files of both checkouts named from the top of the repository.
  std::string without_checkouts(std::string text) const;
  /// Writes the log, and throws NoComparison if the build failed.
  void require_built(const JobSide& side, const ProcessResult& build) const;
  /// Whether it adds compiled and modelled GPU cases to the user's matrix.
  bool checks_registers() const;
  void warn_of_unchecked_registers(const std::string& architecture, const std::string& reason);
};

struct CheckedGpu {
  Backend backend;
  const char* architecture;
};

inline constexpr std::array<CheckedGpu, 2> checked_gpus = {{{Backend::cuda, "sm_90"}, {Backend::hip, "gfx942"}}};
/// Planning on a GPU's usual grid takes long, and nothing runs on it.
inline constexpr const char* grid_for_registers = "R2B4";
/// The cache model's traffic is checked for this GPU, on a grid that stands for the usual one.
inline constexpr const char* modelled_gpu = "h100";
inline constexpr const char* emulated_grid = "R2B2";
inline constexpr const char* grid_for_traffic = "R2B6";
inline constexpr const char* pull_request_baseline = "base";

// Each stores the base's run under that name, and then the head's.

/// Generates both sides' code here, and runs only what differs.
void run_changed_variants(PullRequestJob& job);
/// Has each side's own program run its stencils/.
void run_own_programs(PullRequestJob& job);

}  // namespace stencilbench::inline driver
