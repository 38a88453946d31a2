#pragma once

#include <optional>
#include <string>

#include "bundle/bundle.hpp"

namespace stencilbench::inline bundle {

inline constexpr int most_streams = 16;

/// Whether its source is kernel text for a GPU, which an OpenACC reference's is not.
inline bool has_gpu_kernels(const Bundle& bundle) {
  return bundle.backend != Backend::cpu && bundle.backend != Backend::openacc;
}

/// The value of a number, a scalar's name, or a call such as "ceil_div(subtract(num_cells, 1), 256)".
/// Throws a UserError for anything else.
double evaluate_formula(const std::string& formula, const Scalars& scalars);

/// What is wrong with a launch, whatever the call: an unknown argument, stream or launch, a bad block or formula.
std::optional<std::string> launch_fault(const Bundle& bundle, std::size_t launch);

/// A count among the choices that the kernel was generated from, if its bundle has a record of it and it is above 0.
std::optional<int> recorded_count(const Launch& launch, const std::string& choice);

/// The blocks in each dimension. Throws a UserError if the bundle's GPU cannot launch as many.
std::array<std::int64_t, 3> grid_of(const Bundle& bundle, const Launch& launch, const Scalars& scalars);

}  // namespace stencilbench::inline bundle
