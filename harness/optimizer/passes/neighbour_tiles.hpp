#pragma once

#include <optional>
#include <span>

#include "optimizer/ir/program.hpp"
#include "optimizer/options.hpp"

namespace stencilbench::passes {

/// The element that a load's index leads to, or the skip value.
std::int64_t element_reached(const ir::Expr& index, const Mesh& mesh, std::int64_t from);

/// How often each column of the first map would be computed if it ran on demand in a kernel with the others, on the
/// mesh of the options. Nothing if they cannot read it that way.
std::optional<double> repeats_on_demand(const ir::Program& program, std::span<const ir::Map> maps,
                                        const OptimizerOptions& options);

}  // namespace stencilbench::passes
