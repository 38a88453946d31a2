// Advective tendency of the vertical wind, with extra diffusion near the CFL limit.

#include "reference.hpp"

using namespace stencilbench::references;

namespace {

constexpr bool lvn_only = SB_SWITCH_lvn_only;
constexpr bool extra_diffu = SB_SWITCH_extra_diffu;

void compute_z_w_con_c_full(const Arguments& args, Range cells, Range levels) {
  const auto z_w_con_c = args.field("z_w_con_c");
  const auto z_w_con_c_full = args.field("z_w_con_c_full");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, levels, z_w_con_c, z_w_con_c_full)
  for (int c = cells.begin; c < cells.end; ++c) {
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      z_w_con_c_full(c, k) = 0.5 * (z_w_con_c(c, k) + z_w_con_c(c, k + 1));
    }
  }
}

void compute_ddt_w_adv(const Arguments& args, Range cells, Range levels) {
  const auto C2E = args.table<3>("C2E");
  const auto C2E2CO = args.table<4>("C2E2CO");
  const auto e_bln_c_s = args.per_slot<3>("e_bln_c_s");
  const auto geofac_n2s = args.per_slot<4>("geofac_n2s");
  const auto area = args.per_element("area");
  const auto owner_mask = args.per_element<uint8_t>("owner_mask");
  const auto levelmask = args.per_level<uint8_t>("levelmask");
  const auto cfl_clipping = args.field<uint8_t>("cfl_clipping");
  const auto z_w_con_c = args.field("z_w_con_c");
  const auto w = args.field("w");
  const auto coeff1_dwdz = args.field("coeff1_dwdz");
  const auto coeff2_dwdz = args.field("coeff2_dwdz");
  const auto z_v_grad_w = args.field("z_v_grad_w");
  const auto ddqz_z_half = args.field("ddqz_z_half");
  const double scalfac_exdiff = args.scalar("scalfac_exdiff");
  const double cfl_w_limit = args.scalar("cfl_w_limit");
  const double dtime = args.scalar("dtime");
  const auto ddt_w_adv = args.field("ddt_w_adv");
  const Range diffused = levels.from(max(4, args.integer("nrdmax")) - 2).below(args.integer("nlev") - 3);
  const double cfl_limit = cfl_w_limit * dtime;

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, levels, C2E, C2E2CO, e_bln_c_s, geofac_n2s, area, owner_mask, \
                                             levelmask, cfl_clipping, z_w_con_c, w, coeff1_dwdz, coeff2_dwdz,     \
                                             z_v_grad_w, ddqz_z_half, ddt_w_adv, diffused)
  for (int c = cells.begin; c < cells.end; ++c) {
    const NeighbourSum edges_to_cell(C2E, e_bln_c_s, c);
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      const double coeff1 = coeff1_dwdz(c, k);
      const double coeff2 = coeff2_dwdz(c, k);
      const double adv_vert =
          -z_w_con_c(c, k) * (w(c, k - 1) * coeff1 - w(c, k + 1) * coeff2 + w(c, k) * (coeff2 - coeff1));
      ddt_w_adv(c, k) = adv_vert + edges_to_cell(z_v_grad_w, k);
    }

    if (!extra_diffu || !owner_mask(c)) continue;
    const NeighbourSum nabla2(C2E2CO, geofac_n2s, c);
    const double cell_area = area(c);
    // Scalar on purpose: few points take the branch, and masked vectors are slower.
#pragma omp simd if (false)
#pragma acc loop seq
    for (int k = diffused.begin; k < diffused.end; ++k) {
      if (levelmask(k) & cfl_clipping(c, k)) {  // One branch is cheaper than the two of &&.
        const double cfl = abs(z_w_con_c(c, k)) * dtime / ddqz_z_half(c, k);
        const double difcoef = scalfac_exdiff * min(0.85 - cfl_limit, cfl - cfl_limit);
        ddt_w_adv(c, k) += difcoef * cell_area * nabla2(w, k);
      }
    }
  }
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const Range cells = args.horizontal();
  const Range advected_cells = cells.from(args.integer("cell_lower_bound")).below(args.integer("cell_upper_bound"));
  const Range levels = args.vertical();

#pragma omp parallel
  {
    compute_z_w_con_c_full(args, cells, levels);
    if (!lvn_only) compute_ddt_w_adv(args, advected_cells, levels.from(1));
  }
}
