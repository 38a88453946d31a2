// Finds the stencils and GT4Py programs of one revision, without generating any code.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "driver/planning/matrix.hpp"
#include "driver/revisions/checkout.hpp"

namespace stencilbench::inline driver {

struct FoundVariant {
  /// A .stencil file that does not parse counts as one variant, named after the file.
  VariantIdentity identity;
  /// As in the user's working tree, so that it is the same for both revisions.
  std::filesystem::path file;
  /// Selects it alone, in its own checkout.
  std::string selector;
  /// The stencil, or a program's translation.
  std::string text;
  /// What else its cases are made from: the reference, or the Python statements that it uses.
  std::string support;
  /// Why it cannot be had, or empty.
  std::string error;

  /// A stencil and a GT4Py program may have the same name.
  std::string key() const { return (identity.gt4py ? gt4py_pattern_prefix : "") + identity.name(); }
};

/// Those of every .stencil file outside hidden folders, and of the GT4Py programs beneath --gt4py, or else in the whole
/// checkout. Files that the matrix names count wherever they lie. It may hold more than the selectors ask for.
std::vector<FoundVariant> variants_of_revision(const Checkout& checkout, const Matrix& matrix, Progress& progress);

/// Those of the stencils that come with this program.
std::vector<FoundVariant> shipped_variants(const Checkout& checkout);

/// The folder in which the checkout's programs are looked for, given the value of --gt4py.
std::filesystem::path python_root_in(const Checkout& checkout, const std::filesystem::path& gt4py);

}  // namespace stencilbench::inline driver
