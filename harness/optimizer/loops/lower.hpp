#pragma once

#include <functional>
#include <optional>
#include <string>

#include "optimizer/loops/nest.hpp"

namespace stencilbench::loops {

/// Is shown the statements after each rewrite that leaves the formulas in them.
using RewriteObserver = std::function<void(const std::string& rewrite, const Routine& routine)>;

/// The statements that run a kernel as its schedule says, ready to be printed.
Routine lower(ProgramScope& shared, const ir::Kernel& kernel, const RewriteObserver& observe = {});

/// How far a kernel has come: it has formulas, it has none, or it has no Together either.
enum class Stage : std::uint8_t { formulas, flat, printable };

/// The first broken rule, in words. The rules: a variable is declared once, before its uses, and used as what it is; a
/// formula stands where its indices exist; only what is mutable is assigned to; statements stand where they can run.
std::optional<std::string> first_fault(Nest& nest, Stage stage);

}  // namespace stencilbench::loops
