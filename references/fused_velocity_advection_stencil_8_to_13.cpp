// Kinetic energy on cells and the contravariant vertical wind. The vertical bounds count half levels.
//
// temporary: z_w_concorr_mc cell,K

#include "reference.hpp"

using namespace stencilbench::references;

namespace {

constexpr bool predictor = SB_SWITCH_istep == 1;

void interpolate_to_cells(const Arguments& args, Field<double> on_edges, Field<double> on_cells, Range cells,
                          Range levels) {
  const auto C2E = args.table<3>("C2E");
  const auto e_bln_c_s = args.per_slot<3>("e_bln_c_s");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(on_edges, on_cells, cells, levels, C2E, e_bln_c_s)
  for (int c = cells.begin; c < cells.end; ++c) {
    const NeighbourSum edges_to_cell(C2E, e_bln_c_s, c);
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      on_cells(c, k) = edges_to_cell(on_edges, k);
    }
  }
}

SB_INLINE double on_half_level(const Field<double>& x, const Field<double>& wgtfac_c, int c, int k) {
  return wgtfac_c(c, k) * x(c, k) + (1 - wgtfac_c(c, k)) * x(c, k - 1);
}

void compute_w_concorr_c(const Arguments& args, Range cells, Range levels) {
  const auto wgtfac_c = args.field("wgtfac_c");
  const auto z_w_concorr_mc = args.field("z_w_concorr_mc");
  const auto w_concorr_c = args.field("w_concorr_c");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, levels, wgtfac_c, z_w_concorr_mc, w_concorr_c)
  for (int c = cells.begin; c < cells.end; ++c) {
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      w_concorr_c(c, k) = on_half_level(z_w_concorr_mc, wgtfac_c, c, k);
    }
  }
}

// In the predictor, w_concorr_c must already hold its new values.
void compute_z_w_con_c(const Arguments& args, Range cells, Range half_levels, Range sloping) {
  const auto w = args.field("w");
  const auto w_concorr_c = args.field("w_concorr_c");
  const auto wgtfac_c = args.field("wgtfac_c");
  const auto z_w_concorr_mc = args.field("z_w_concorr_mc");
  const auto z_w_con_c = args.field("z_w_con_c");
  const int nlev = args.integer("nlev");
  const Range flat = half_levels.below(sloping.begin).below(nlev);
  // The predictor does not store w_concorr_c at the last half level of the domain, even if that is above the ground.
  const int last = half_levels.end - 1;
  const bool separate_last = predictor && sloping.contains(last);
  const Range stored = separate_last ? sloping.below(last) : sloping;
  const bool has_ground = half_levels.contains(nlev);

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, w, w_concorr_c, wgtfac_c, z_w_concorr_mc, z_w_con_c, flat, stored)
  for (int c = cells.begin; c < cells.end; ++c) {
#pragma omp simd
#pragma acc loop seq
    for (int k = flat.begin; k < flat.end; ++k) {
      z_w_con_c(c, k) = w(c, k);
    }
#pragma omp simd
#pragma acc loop seq
    for (int k = stored.begin; k < stored.end; ++k) {
      z_w_con_c(c, k) = w(c, k) - w_concorr_c(c, k);
    }
    if (separate_last) z_w_con_c(c, last) = w(c, last) - on_half_level(z_w_concorr_mc, wgtfac_c, c, last);
    if (has_ground) z_w_con_c(c, nlev) = 0;
  }
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const Range cells = args.horizontal();
  const Range half_levels = args.vertical();
  const Range levels = half_levels.below(half_levels.end - 1);
  const int nlev = args.integer("nlev");
  const int first_sloping = min(args.integer("nflatlev"), nlev) + 1;
  const Range sloping = half_levels.from(first_sloping).below(nlev);

#pragma omp parallel
  {
    interpolate_to_cells(args, args.field("z_kin_hor_e"), args.field("z_ekinh"), cells, levels);
    if (predictor) {
      interpolate_to_cells(args, args.field("z_w_concorr_me"), args.field("z_w_concorr_mc"), cells,
                           sloping.with_level_above());
      compute_w_concorr_c(args, cells, levels.from(first_sloping));
    }
    compute_z_w_con_c(args, cells, half_levels, sloping);
  }
}
