#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "driver/revisions/checkout.hpp"

namespace stencilbench::inline driver {

struct OwnProgram {
  /// Empty if the build failed.
  std::filesystem::path file;
  /// Nothing if none was needed.
  std::optional<ProcessResult> build;
};

/// Whether the running program is an up-to-date build of the same sources as the checkout has.
bool is_source_of_this_program(const Checkout& checkout);

/// The program that a revision of stencilbench builds, which is kept in $STENCILBENCH_BUILDS. `name` is for messages.
OwnProgram program_of(const Checkout& checkout, const std::string& name, Progress& progress);

}  // namespace stencilbench::inline driver
