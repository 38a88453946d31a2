// What compiled code takes from outside its bundle.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "bundle/bundle.hpp"

namespace stencilbench::inline device {

/// Whether its sources and flags name nothing but each other and what comes with a compiler. Only then does the same
/// bundle give the same object again.
bool is_self_contained(const Bundle& bundle);

/// A short hash of each shared library that the loader would bring in for the object, by its name.
std::map<std::string, std::string> libraries_loaded_with(const std::filesystem::path& object);

}  // namespace stencilbench::inline device
