// A manifest says how to build and call code that is not DaCe's. docs/foreign.md gives its lines.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "bundle/foreign_code.hpp"

namespace stencilbench::inline driver {

struct Manifest {
  /// With the levels contiguous, with the elements contiguous, or as in ICON.
  enum class Layout : std::uint8_t { by_columns, by_levels, blocks };

  /// One word of an `arguments` line.
  struct Word {
    std::string text;
    int line = 0;
  };

  std::filesystem::path file;
  std::string stencil;
  std::string variants = "*";
  /// Relative to the manifest. Among the sources are the headers that they include.
  std::vector<std::string> sources;
  std::string library;
  std::vector<std::string> flags;
  Directives directives = Directives::openmp;
  Backend device = Backend::cpu;
  /// Scalars go by reference, a bool is a LOGICAL, and the compiler may have changed the routines' names.
  bool is_fortran = false;
  std::string routine;
  std::string set_up;
  std::string tear_down;
  Layout layout = Layout::by_columns;
  /// 0 means that one block holds the whole grid.
  std::int64_t nproma = 0;
  int first_index = 0;
  std::vector<Argument> temporaries;
  std::vector<Word> arguments;
};

/// Throws a UserError with the line of the first mistake.
Manifest parse_manifest(const std::filesystem::path& file);

}  // namespace stencilbench::inline driver
