#include "target/matrix_instructions.hpp"

#include <algorithm>

namespace stencilbench::inline target {

std::span<const MatrixInstruction> matrix_instructions() {
  constexpr ValueType f64 = ValueType::real;
  // Both halves of an RDNA3 wave hold the whole of A and B.
  constexpr Fragment wmma_a{ValueType::half, 16, 1, "lane % 16", "i"};
  constexpr Fragment wmma_b{ValueType::half, 16, 1, "i", "lane % 16"};
  static const std::vector<MatrixInstruction> instructions = {
      {"v_wmma_f32_16x16x16_f16",
       "wmma_f32",
       {"gfx1100"},
       32,
       16,
       16,
       16,
       {wmma_a, wmma_b, {ValueType::single, 8, 1, "2*i + lane / 16", "lane % 16"}}},
      {"v_wmma_f16_16x16x16_f16",
       "wmma_f16",
       {"gfx1100"},
       32,
       16,
       16,
       16,
       {wmma_a, wmma_b, {ValueType::half, 16, 2, "i + lane / 16", "lane % 16"}}},
      {"v_mfma_f64_16x16x4",
       "mfma_f64",
       {"gfx90a", "gfx942"},
       64,
       16,
       16,
       4,
       {{{f64, 1, 1, "lane % 16", "lane / 16"},
         {f64, 1, 1, "lane / 16", "lane % 16"},
         {f64, 4, 1, "4*i + lane / 16", "lane % 16"}}}},
      {"mma.sync.aligned.m8n8k4.row.col.f64",
       "mma_f64",
       {"sm_80", "sm_90"},
       32,
       8,
       8,
       4,
       {{{f64, 1, 1, "lane / 4", "lane % 4"},
         {f64, 1, 1, "lane % 4", "lane / 4"},
         {f64, 2, 1, "lane / 4", "2*(lane % 4) + i"}}}},
  };
  return instructions;
}

const MatrixInstruction* find_matrix_instruction(const GpuModel& model, ValueType operands, ValueType sum) {
  for (const MatrixInstruction& instruction : matrix_instructions()) {
    const auto& architectures = instruction.architectures;
    if (instruction.fragments[0].type == operands && instruction.fragments[2].type == sum &&
        std::find(architectures.begin(), architectures.end(), model.architecture) != architectures.end())
      return &instruction;
  }
  return nullptr;
}

}  // namespace stencilbench::inline target
