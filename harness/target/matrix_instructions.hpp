#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "mesh/shape.hpp"
#include "target/gpu.hpp"

namespace stencilbench::inline target {

/// How the lanes of a warp hold one operand of a matrix instruction.
struct Fragment {
  ValueType type = ValueType::real;
  /// Values in each lane. Of these, only every `stride`th is used.
  int per_lane = 1;
  int stride = 1;
  /// Where value `i` of lane `lane` lies in the logical tile, as C++.
  const char* row = "";
  const char* column = "";
};

/// C += A*B, where C has `rows` by `columns` values and the sum has `depth` terms.
struct MatrixInstruction {
  /// The vendor's name, as it stands in compiled code.
  const char* name;
  /// The function in gpu_prelude.hpp, which takes the three fragments as arrays.
  const char* wrapper;
  std::vector<std::string_view> architectures;
  int lanes;
  int rows;
  int columns;
  int depth;
  /// A, B and C.
  std::array<Fragment, 3> fragments;
};

std::span<const MatrixInstruction> matrix_instructions();

/// Null if the GPU has none for these types.
const MatrixInstruction* find_matrix_instruction(const GpuModel& model, ValueType operands, ValueType sum);

}  // namespace stencilbench::inline target
