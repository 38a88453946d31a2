// A dense matrix applied to every column, scaled by a factor for each cell.
// Narrow inputs are widened once, since doing so in the sum would take several times as long as the sum itself.

// temporary: A_wide K,K
// temporary: x_wide cell,K

#include "reference.hpp"

using namespace stencilbench::references;

namespace {

using Stored = SB_TYPE_stored;
using Summed = SB_TYPE_summed;
constexpr bool is_narrow = sizeof(Stored) < sizeof(double);

void widen(const Field<Stored> narrow, const Field<double> wide, Range rows, int nlev) {
#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(rows, narrow, wide)
  for (int row = rows.begin; row < rows.end; ++row) {
#pragma omp simd
#pragma acc loop seq
    for (int m = 0; m < nlev; ++m) wide(row, m) = Summed(narrow(row, m));
  }
}

void compute_y(const Arguments& args, Range cells, Range levels, int nlev) {
  const auto A = args.field(is_narrow ? "A_wide" : "A");
  const auto x = args.field(is_narrow ? "x_wide" : "x");
  const auto factor = args.per_element<Summed>("factor");
  const auto y = args.field<Summed>("y");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, levels, A, x, factor, y)
  for (int c = cells.begin; c < cells.end; ++c) {
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      double sum = 0;
#pragma omp simd reduction(+ : sum)
#pragma acc loop seq
      for (int m = 0; m < nlev; ++m) sum += A(k, m) * x(c, m);
      y(c, k) = factor(c) * Summed(sum);
    }
  }
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const int nlev = args.integer("nlev");

#pragma omp parallel
  {
    if (is_narrow) {
      widen(args.field<Stored>("A"), args.field("A_wide"), args.vertical(), nlev);
      widen(args.field<Stored>("x"), args.field("x_wide"), args.horizontal(), nlev);
    }
    compute_y(args, args.horizontal(), args.vertical(), nlev);
  }
}
