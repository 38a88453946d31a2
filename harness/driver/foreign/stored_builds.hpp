// The builds of --against that a run elsewhere has stored, for a node with no GT4Py.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "driver/foreign/gt4py_builds.hpp"
#include "results/store.hpp"

namespace stencilbench::inline driver {

class StoredBuilds {
 public:
  explicit StoredBuilds(const std::filesystem::path& database);

  /// The latest build of the same call, for any GPU of its architecture. It is an omission if there is none.
  Gt4pyBuild find(const CaseConfig& config, const Workload& workload) const;

 private:
  Store store_;
  std::map<std::string, CaseResult> by_call_;
};

}  // namespace stencilbench::inline driver
