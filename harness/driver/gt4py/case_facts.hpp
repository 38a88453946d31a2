#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace stencilbench::inline driver {

/// What a case file says about a call of a GT4Py program. It takes the place of a call description.
struct CaseFacts {
  std::string file;
  /// Empty in a file that `--write-case` wrote.
  std::string module;
  std::string program;
  std::int64_t nlev = 0;
  /// The first and the end level of each variable that has levels.
  std::map<std::string, std::array<std::int64_t, 2>> levels;
  std::map<std::string, double> scalars;
  std::vector<std::string> variables;
};

/// Whether it holds a call of a GT4Py program. A stencil's file may have an attribute `program` for some other purpose.
bool names_gt4py_program(const std::filesystem::path& case_file);

CaseFacts read_case_facts(const std::filesystem::path& case_file);

}  // namespace stencilbench::inline driver
