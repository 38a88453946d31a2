#pragma once

#include <optional>
#include <string>

#include "optimizer/loops/nest.hpp"

namespace stencilbench::loops {

/// How far a kernel has come: it has formulas, it has none, or it has no Together either.
enum class Stage : std::uint8_t { formulas, flat, printable };

/// The first broken rule, in words. The rules: a variable is declared once, before its uses, and used as what it is; a
/// formula stands where its indices exist; only what is mutable is assigned to; statements stand where they can run.
std::optional<std::string> first_fault(Nest& nest, Stage stage);

}  // namespace stencilbench::loops
