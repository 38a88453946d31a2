#pragma once

#include "driver/planning/recipe.hpp"
#include "driver/sources/sources.hpp"
#include "mesh/grid.hpp"
#include "testing/testing.hpp"

namespace stencilbench {

/// Its two outputs are on different elements, so it has a kernel for each.
inline const std::string two_kernel_stencil = R"(stencil pair
domain cell[0, n), K[0, nlev)
in  cell,K  a
in  edge,K  u
out cell,K  b
out edge,K  w
t[c,k] = 2*a[c,k]
b[c,k] <- t[c,k] + u[C2E[c,0],k]
on edge
w[e,k] <- 3*u[e,k]
)";

/// Plans pair.stencil on a small torus, and runs nothing.
class TuningFixture : public ::testing::Test {
 protected:
  TuningFixture() { write_stencil(two_kernel_stencil); }

  void write_stencil(const std::string& text) const { write_file(folder_ / "pair.stencil", text); }

  /// The last case of the last group.
  Case planned(Matrix matrix = {}) {
    matrix.selectors = {folder_ / "pair.stencil"};
    if (matrix[axis::grid].empty()) matrix[axis::grid] = {"torus:6x5"};
    if (matrix[axis::fusion].empty()) matrix[axis::fusion] = {"on"};
    return make_plan(matrix, {.for_running = false}, progress_).groups.back().cases.back();
  }

  static Matrix on_emulator(const std::string& arch = "h100") {
    Matrix matrix;
    matrix[axis::backend] = {"emulated"};
    matrix[axis::arch] = {arch};
    return matrix;
  }

  /// As JSON text.
  static std::string choice_in(const Bundle& bundle, const std::string& kernel, const std::string& choice) {
    for (const Launch& launch : bundle.plan) {
      if (launch.kernel == kernel) return launch.schedule.at(choice);
    }
    return "(no such kernel)";
  }

  static const Bundle& bundle_in(const Case& entry) { return entry.implementation.executable.bundle; }

  ScratchFolder folder_;
  Progress progress_{true};
  const Mesh mesh_ = load_grid("torus:6x5");
};

}  // namespace stencilbench
