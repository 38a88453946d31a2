// A dense matrix applied to every column, scaled by a factor for each cell.

#include "reference.hpp"

using namespace stencilbench::references;

namespace {

using Stored = SB_TYPE_stored;
using Summed = SB_TYPE_summed;

void compute_y(const Arguments& args, Range cells, Range levels) {
  const auto A = args.field<Stored>("A");
  const auto x = args.field<Stored>("x");
  const auto factor = args.per_element<Summed>("factor");
  const auto y = args.field<Summed>("y");
  const int nlev = args.integer("nlev");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, levels, A, x, factor, y)
  for (int c = cells.begin; c < cells.end; ++c) {
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      Summed sum = 0;
#pragma omp simd reduction(+ : sum)
#pragma acc loop seq
      for (int m = 0; m < nlev; ++m) sum += Summed(A(k, m)) * Summed(x(c, m));
      y(c, k) = factor(c) * sum;
    }
  }
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);

#pragma omp parallel
  compute_y(args, args.horizontal(), args.vertical());
}
