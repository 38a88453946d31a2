// Advective tendency of the vertical wind, with extra diffusion near the CFL limit.

#include "reference.hpp"

using namespace stencilbench::nests;
using namespace stencilbench::references;

namespace {

using wp = SB_TYPE_wp;
using vp = SB_TYPE_vp;

constexpr bool lvn_only = SB_SWITCH_lvn_only;
constexpr bool extra_diffu = SB_SWITCH_extra_diffu;

void compute_tendency(const Arguments& args, Range cells, Range levels) {
  const auto C2E = args.table<3>("C2E");
  const auto C2E2CO = args.table<4>("C2E2CO");
  const auto e_bln_c_s = args.per_slot<3, wp>("e_bln_c_s");
  const auto geofac_n2s = args.per_slot<4, wp>("geofac_n2s");
  const auto area = args.per_element<wp>("area");
  const auto owner_mask = args.per_element<uint8_t>("owner_mask");
  const auto levelmask = args.per_level<uint8_t>("levelmask");
  const auto cfl_clipping = args.field<uint8_t>("cfl_clipping");
  const auto z_w_con_c = args.field<vp>("z_w_con_c");
  const auto w = args.field<wp>("w");
  const auto coeff1_dwdz = args.field<vp>("coeff1_dwdz");
  const auto coeff2_dwdz = args.field<vp>("coeff2_dwdz");
  const auto z_v_grad_w = args.field<vp>("z_v_grad_w");
  const auto ddqz_z_half = args.field<vp>("ddqz_z_half");
  const wp scalfac_exdiff = args.scalar("scalfac_exdiff");
  const vp cfl_w_limit = args.scalar("cfl_w_limit");
  const wp dtime = args.scalar("dtime");
  const auto z_w_con_c_full = args.field<vp>("z_w_con_c_full");
  const auto ddt_w_adv = args.field<vp>("ddt_w_adv");
  const Range advected = cells.from(args.integer("cell_lower_bound")).below(args.integer("cell_upper_bound"));
  const Range diffused = levels.from(max(4, args.integer("nrdmax")) - 2).below(args.integer("nlev") - 3);
  const wp cfl_limit = cfl_w_limit * dtime;
  const auto near_cfl_limit = [=](int k) SB_BODY { return levelmask(k) != 0; };

  for_blocks(cells, [=](Range block) {
    for_columns(block, levels, [=](int c, Range column) SB_BODY {
      SB_FOR_LEVELS(k, column) {
        z_w_con_c_full(c, k) = vp(0.5) * (z_w_con_c(c, k) + z_w_con_c(c, k + 1));
      }
    });
    if (lvn_only) return;
    for_columns(block.within(advected), levels.from(1), [=](int c, Range column) SB_BODY {
      const NeighbourSum edges_to_cell(C2E, e_bln_c_s, c);
      SB_FOR_LEVELS(k, column) {
        const vp coeff1 = coeff1_dwdz(c, k);
        const vp coeff2 = coeff2_dwdz(c, k);
        const vp adv_vert =
            -z_w_con_c(c, k) * (w(c, k - 1) * coeff1 - w(c, k + 1) * coeff2 + w(c, k) * (coeff2 - coeff1));
        ddt_w_adv(c, k) = adv_vert + edges_to_cell(z_v_grad_w, k);
      }
    });
    if (!extra_diffu) return;
    for_columns_where(block.within(advected), diffused, near_cfl_limit, [=](int c, Range column) SB_BODY {
      if (!owner_mask(c) || !any_set(cfl_clipping, c, column)) return;
      const NeighbourSum nabla2(C2E2CO, geofac_n2s, c);
      const wp cell_area = area(c);
      // Scalar on purpose: few points take the branch, and masked vectors are slower.
      for (int k = column.begin; k < column.end; ++k) {
        if (cfl_clipping(c, k)) {
          const wp cfl = abs(z_w_con_c(c, k)) * dtime / ddqz_z_half(c, k);
          const wp difcoef = scalfac_exdiff * min(wp(0.85) - cfl_limit, cfl - cfl_limit);
          ddt_w_adv(c, k) += difcoef * cell_area * nabla2(w, k);
        }
      }
    });
  });
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  compute_tendency(args, args.horizontal(), args.vertical());
}
