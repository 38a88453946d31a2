#include "results/dependencies.hpp"

#include <algorithm>
#include <set>

#include "support/text.hpp"

namespace stencilbench::inline results {

std::string dependencies_text(const Dependencies& dependencies) {
  std::vector<std::string> lines;
  for (const auto& [name, digest] : dependencies) lines.push_back(printable(name).append("=").append(digest));
  return join(lines, "\n");
}

std::vector<std::string> changed_dependencies(const std::string& before, const std::string& now) {
  const std::vector<std::string> known = split(before, '\n');
  std::vector<std::string> names;
  for (const std::string& line : split(now, '\n')) {
    if (!line.empty() && std::ranges::count(known, line) == 0) names.push_back(line.substr(0, line.rfind('=')));
  }
  return names;
}

bool is_runtime_library(const std::string& name) {
  static const std::set<std::string> stems = {"libc",        "libm",      "libmvec",  "libdl",
                                              "libpthread",  "librt",     "libgomp",  "libgfortran",
                                              "libquadmath", "libstdc++", "libgcc_s", "libomp"};
  return name.starts_with("ld-") || stems.contains(name.substr(0, name.find('.')));
}

}  // namespace stencilbench::inline results
