#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace stencilbench::inline driver {

struct Python {
  std::filesystem::path program;
  /// The 12 of 3.12.
  int minor_version = 0;

  /// The command that runs it isolated: it imports nothing from the current folder, PYTHONPATH or site-packages, and
  /// writes no file.
  std::vector<std::string> command(const std::vector<std::string>& arguments) const;
};

/// $STENCILBENCH_PYTHON, else the newest that is on PATH or that scripts/run.sh has installed, since an interpreter
/// parses only the syntax that it knows. Throws a UserError that says what is needed.
Python find_python();

}  // namespace stencilbench::inline driver
