#pragma once

#include <filesystem>

#include "bundle/bundle.hpp"
#include "optimizer/language/stencil.hpp"

namespace stencilbench::inline measure {

/// The text of a reference, and of the header that it may include.
struct ReferenceSource {
  std::string path;
  std::string text;
  std::string header;
};

enum class ReferenceBuild : std::uint8_t {
  /// Serial, with strict floating point: what every other implementation must agree with.
  oracle,
  /// With OpenMP and the flags of generated code: the speed to beat.
  timed,
  /// The speed to beat on a GPU. The caller sets the bundle's `arch`.
  openacc,
};

/// Whether it takes any type from the stencil, without which it cannot follow a change of precision.
bool follows_types(const ReferenceSource& source);

/// Throws a UserError for a malformed "// temporary:" or "// block temporary:" line.
Bundle reference_bundle(const ReferenceSource& source, const Stencil& stencil, const Variant& variant, const Mesh& mesh,
                        ReferenceBuild build);

}  // namespace stencilbench::inline measure
