// Raises the diffusion coefficient next to cells that are much colder than their neighbours.
//
// temporary: enh_diffu_3d cell,K

#include "reference.hpp"

using namespace stencilbench::references;

namespace {

void compute_enh_diffu_3d(const Arguments& args, Range cells, Range levels) {
  const auto C2E2C = args.table<3>("C2E2C");
  const auto theta_v = args.field("theta_v");
  const auto theta_ref_mc = args.field("theta_ref_mc");
  const double thresh_tdiff = args.scalar("thresh_tdiff");
  const double smallest_vpfloat = args.scalar("smallest_vpfloat");
  const auto enh_diffu_3d = args.field("enh_diffu_3d");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, levels, C2E2C, theta_v, theta_ref_mc, enh_diffu_3d)
  for (int c = cells.begin; c < cells.end; ++c) {
    const NeighbourSum sum_of_neighbours(C2E2C, c);
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      // The divisor stays 3 when a neighbour is missing.
      const double tdiff = theta_v(c, k) - sum_of_neighbours(theta_v, k) / 3;
      const double trefdiff = theta_ref_mc(c, k) - sum_of_neighbours(theta_ref_mc, k) / 3;
      const double anomaly = tdiff - trefdiff;
      if ((anomaly < thresh_tdiff && trefdiff < 0) || anomaly < 1.5 * thresh_tdiff) {
        enh_diffu_3d(c, k) = (thresh_tdiff - anomaly) * 0.0005;
      } else {
        enh_diffu_3d(c, k) = smallest_vpfloat;
      }
    }
  }
}

void raise_kh_smag_e(const Arguments& args, Range edges, Range levels) {
  const auto E2C = args.table<2>("E2C");
  const auto enh_diffu_3d = args.field("enh_diffu_3d");
  const auto kh_smag_e = args.field("kh_smag_e");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(edges, levels, E2C, enh_diffu_3d, kh_smag_e)
  for (int e = edges.begin; e < edges.end; ++e) {
    // A boundary edge takes its only cell twice, which leaves the maximum as it is.
    const auto cell = E2C.row(e);
    const int c0 = cell[0] == skip_value ? cell[1] : cell[0];
    const int c1 = cell[1] == skip_value ? cell[0] : cell[1];
    if (c0 == skip_value) continue;
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      kh_smag_e(e, k) = max(kh_smag_e(e, k), max(enh_diffu_3d(c0, k), enh_diffu_3d(c1, k)));
    }
  }
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const Range edges = args.horizontal();
  const Range levels = args.vertical();
  if (edges.empty()) return;

#pragma omp parallel
  {
    compute_enh_diffu_3d(args, args.all_cells(), levels);
    raise_kh_smag_e(args, edges, levels);
  }
}
