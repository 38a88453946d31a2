// The details that say how a case's code differs from what the optimizer makes by itself.
#pragma once

namespace stencilbench::inline results::fact {

/// What a file of --schedules changed.
inline constexpr const char* tuned_choices = "tuned_choices";
/// What was changed because the GPU vendor's compiler spilled registers.
inline constexpr const char* backed_off = "backed_off";

}  // namespace stencilbench::inline results::fact
