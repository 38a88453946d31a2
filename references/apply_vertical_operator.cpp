// A dense matrix applied to every column, scaled by a factor for each cell.
// Narrow inputs are widened once, since doing so in the sum would take several times as long as the sum itself.
//
// temporary: A_transposed K,K
// block temporary: x_wide cell,K

#include "reference.hpp"

using namespace stencilbench::nests;
using namespace stencilbench::references;

namespace {

using Stored = SB_TYPE_stored;
using Summed = SB_TYPE_summed;
constexpr bool is_narrow = sizeof(Stored) < sizeof(double);

// The timed builds sum in the program's own type. The oracle is as exact as it can be.
#if defined(_OPENMP) || defined(_OPENACC)
using Sum = Summed;
#else
using Sum = double;
#endif

void transpose_A(const Arguments& args, Range levels, Range inputs) {
  const auto A = args.field<Stored>("A");
  const auto A_transposed = temporary<Sum>(args, "A_transposed");

  for_blocks(inputs, [=](Range block) {
    for_columns(block, levels, [=](int m, Range column) SB_BODY {
      SB_FOR_LEVELS(k, column) A_transposed(m, k) = Summed(A(k, m));
    });
  });
}

#ifdef SB_LEVELS_CONTIGUOUS

// A tile of sums stays in registers: a cache line of levels, for enough cells to hide the latency of an addition.
constexpr int tile_levels = 64 / sizeof(Sum);
#ifdef __AVX512F__
constexpr int tile_cells = 8;
#else
constexpr int tile_cells = 4;
#endif

// Surplus cells of a tile repeat the last one, and surplus levels read the matrix's padding. Neither is stored.
template <typename Columns>
SB_INLINE void multiply(Range block, Range levels, int nlev, Field<Sum> A_transposed, Columns x,
                        PerElement<Summed> factor, Field<Summed> y) {
  for (int c0 = block.begin; c0 < block.end; c0 += tile_cells) {
    for (int k0 = levels.begin; k0 < levels.end; k0 += tile_levels) {
      Sum sums[tile_cells][tile_levels] = {};
      for (int m = 0; m < nlev; ++m) {
        const Sum* row = &A_transposed(m, k0);
#pragma GCC unroll 8
        for (int i = 0; i < tile_cells; ++i) {
          const Sum value = x(min(c0 + i, block.end - 1), m);
#pragma omp simd
          for (int j = 0; j < tile_levels; ++j) sums[i][j] += row[j] * value;
        }
      }
      for (int c = c0; c < min(c0 + tile_cells, block.end); ++c) {
        SB_FOR_LEVELS(k, levels.within({k0, k0 + tile_levels})) y(c, k) = factor(c) * Summed(sums[c - c0][k - k0]);
      }
    }
  }
}

#else

template <typename Columns>
void multiply(Range block, Range levels, int nlev, Field<Sum> A_transposed, Columns x, PerElement<Summed> factor,
              Field<Summed> y) {
  for_columns(block, levels, [=](int c, Range column) SB_BODY {
    SB_FOR_LEVELS(k, column) {
      Sum sum = 0;
      for (int m = 0; m < nlev; ++m) sum += A_transposed(m, k) * x(c, m);
      y(c, k) = factor(c) * Summed(sum);
    }
  });
}

#endif

void compute_y(const Arguments& args, Range cells, Range levels, Range inputs) {
  const auto A_transposed = temporary<Sum>(args, "A_transposed");
  const auto x = args.field<Stored>("x");
  const auto factor = args.per_element<Summed>("factor");
  const auto y = args.field<Summed>("y");

  for_blocks(cells, [=](Range block) {
    if constexpr (is_narrow) {
      SB_BLOCK_TEMPORARY(Sum, x_wide, args, block, inputs);
      for_columns(block, inputs, [=](int c, Range column) SB_BODY {
        SB_FOR_LEVELS(m, column) {
          x_wide(c, m) = Summed(x(c, m));
        }
      });
      multiply(block, levels, inputs.end, A_transposed, x_wide, factor, y);
    } else {
      multiply(block, levels, inputs.end, A_transposed, x, factor, y);
    }
  });
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const Range inputs{0, args.integer("nlev")};

  transpose_A(args, args.vertical(), inputs);
  compute_y(args, args.horizontal(), args.vertical(), inputs);
}
