#include "driver/build_info.hpp"

#include "support/process.hpp"

namespace stencilbench {

std::string harness_version() { return STENCILBENCH_VERSION; }

std::string runtime_digest() { return STENCILBENCH_RUNTIME_DIGEST; }

std::filesystem::path data_folder() {
  const std::string chosen = environment_variable("STENCILBENCH_HOME");
  return chosen.empty() ? STENCILBENCH_CHECKOUT : chosen;
}

std::filesystem::path default_database() {
  const std::string chosen = environment_variable("STENCILBENCH_DB");
  return chosen.empty() ? "results/stencilbench.db" : chosen;
}

}  // namespace stencilbench
