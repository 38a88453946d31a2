// What a case's code took from outside its bundle. A replay gets today's, so it cannot see a change in those.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace stencilbench::inline results {

/// Short hashes, by the name of a shared library or `outside_build_inputs`.
using Dependencies = std::map<std::string, std::string>;

/// Stands for the headers and static libraries that went into the object.
inline constexpr const char* outside_build_inputs = "headers or static libraries";

/// As a case's detail.
std::string dependencies_text(const Dependencies& dependencies);
/// The names of those in `now` that `before` has otherwise, or lacks.
std::vector<std::string> changed_dependencies(const std::string& before, const std::string& now);
/// Whether it comes with the C library or the compiler.
bool is_runtime_library(const std::string& name);

}  // namespace stencilbench::inline results
