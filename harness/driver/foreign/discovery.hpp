#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "driver/foreign/source.hpp"

namespace stencilbench::inline driver {

/// A value of --foreign: DIR, or NAME=DIR.
struct ForeignOption {
  /// Empty if there is none.
  std::string name;
  std::filesystem::path path;
};

ForeignOption split_foreign_option(const std::string& value);

/// Every implementation that the values of --foreign lead to, each once. Throws a UserError for a value with none.
std::vector<std::shared_ptr<const ForeignSource>> find_foreign_sources(const std::vector<std::string>& values);
/// Only those. None if there is no such folder.
std::vector<std::unique_ptr<ForeignSource>> find_dace_builds(const std::filesystem::path& folder);

}  // namespace stencilbench::inline driver
