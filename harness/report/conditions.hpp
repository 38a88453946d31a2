#pragma once

#include <optional>
#include <string>

#include "results/case_facts.hpp"

namespace stencilbench::inline report {

/// Where a case ran. Figures may be set side by side only under the same conditions. Empty or 0 means not stated.
struct Conditions {
  std::string backend;
  /// The GPU model that the code is for.
  std::string arch;
  /// The hardware that was timed. Empty for a GPU case that was only compiled or emulated.
  std::string device;
  std::string grid;
  /// The name of the file, for a grid that is identified by its hash.
  std::string grid_file;
  /// The larger grid that the cache model stood for.
  std::string model_grid;
  int levels = 0;
  int threads = 0;
  std::optional<CacheState> cache;
  /// What a reference ran under: "OpenACC" or "OpenMP".
  std::string directives;

  bool is_modelled() const { return find_named<Backend>(backend) == Backend::emulated; }
  bool operator==(const Conditions&) const = default;
};

/// For an imported case, what was stated at its import.
Conditions case_conditions(const RunInfo& info, const CaseResult& result);

/// Such as "Device: AMD EPYC; 2 threads; cold cache. Grid: R2B4, 80 levels."
std::string conditions_text(const Conditions& conditions);
/// Such as "cuda-h100-R2B4-L80".
std::string conditions_tag(const Conditions& conditions);

/// "OpenMP", or "OpenACC" with the compiler's name, since compilers' offloaded code differs by more than most speedups.
std::string reference_directives(const RunInfo& info, const CaseResult& reference);

}  // namespace stencilbench::inline report
