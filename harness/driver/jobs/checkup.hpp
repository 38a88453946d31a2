#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace stencilbench::inline driver {

struct Check {
  std::string subject;
  /// Nothing can run without it.
  bool essential = false;
  bool passed = false;
  /// What was found, or what is wrong. One line.
  std::string finding;
};

/// Tries each thing that a run needs. It never creates or changes the database.
std::vector<Check> check_setup(const std::filesystem::path& database);

}  // namespace stencilbench::inline driver
