#include "device/outside_files.hpp"

#include <algorithm>
#include <set>

#include "bundle/foreign_code.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench::inline device {
namespace {

bool comes_with_compilers(const std::string& header) {
  static const std::set<std::string> headers = {
      "assert.h",   "float.h",     "limits.h",       "math.h",         "stdbool.h",
      "stddef.h",   "stdint.h",    "stdio.h",        "stdlib.h",       "string.h",
      "omp.h",      "openacc.h",   "immintrin.h",    "arm_neon.h",     "emmintrin.h",
      "cpuid.h",    "sched.h",     "dlfcn.h",        "signal.h",       "unistd.h",
      "features.h", "cuda_fp16.h", "cuda_runtime.h", "hip/hip_fp16.h", "hip/hip_runtime.h"};
  return headers.contains(header) || header.find_first_of("./") == std::string::npos;
}

/// Covers C's `#include`, and Fortran's `include`.
bool includes_outside_file(std::string_view line, const Bundle& bundle) {
  constexpr std::string_view keyword = "include";
  line = trim(line);
  const bool is_directive = line.starts_with('#');
  if (is_directive) line = trim(line.substr(1));
  if (to_lower(line.substr(0, keyword.size())) != keyword) return false;
  line = trim(line.substr(keyword.size()));
  if (line.find_first_of("<\"'") != 0) return is_directive;
  const std::string name(line.substr(1, line.find_first_of(">\"'", 1) - 1));
  return line[0] == '<' ? !comes_with_compilers(name) : !bundle.files.contains(name);
}

bool names_outside_file(const std::string& flag) {
  if (flag == "-lm" || flag == "-lmvec") return false;
  const auto starts_with = [&](const char* start) { return flag.starts_with(start); };
  return flag.find('/') != std::string::npos || std::ranges::any_of(std::array{"-I", "-i", "-L", "-l"}, starts_with);
}

}  // namespace

bool is_self_contained(const Bundle& bundle) {
  if (bundle.files.contains(foreign_library_file)) return true;
  return std::ranges::none_of(bundle.flags, names_outside_file) &&
         std::ranges::none_of(bundle.files, [&](const auto& file) {
           return std::ranges::any_of(split(file.second, '\n'),
                                      [&](const std::string& line) { return includes_outside_file(line, bundle); });
         });
}

std::map<std::string, std::string> libraries_loaded_with(const std::filesystem::path& object) {
  constexpr std::size_t digits = 12;
  constexpr std::string_view arrow = " => ";
  std::map<std::string, std::string> libraries;
  for (const std::string& line : split(run_process({"ldd", object}, {.timeout_seconds = 60}).output, '\n')) {
    const std::size_t end = line.rfind(" (0x");
    const std::size_t gap = line.find(arrow);
    const std::size_t start = gap == std::string::npos ? 0 : gap + arrow.size();
    const std::filesystem::path file = trim(std::string_view(line).substr(start, end - start));
    if (end != std::string::npos && file.is_absolute())
      libraries[std::filesystem::path(trim(std::string_view(line).substr(0, std::min(gap, end)))).filename()] =
          digest_of_file(file).hex(digits);
  }
  return libraries;
}

}  // namespace stencilbench::inline device
