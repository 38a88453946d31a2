// Advective tendency of the normal wind, with extra diffusion near the CFL limit. The domain holds no boundary edge.
//
// temporary: vp zeta vertex,K

#include "reference.hpp"

using namespace stencilbench::nests;
using namespace stencilbench::references;

namespace {

using wp = SB_TYPE_wp;
using vp = SB_TYPE_vp;

constexpr bool extra_diffu = SB_SWITCH_extra_diffu;

void compute_zeta(const Arguments& args, Range vertices, Range levels) {
  const auto V2E = args.table<6>("V2E");
  const auto geofac_rot = args.per_slot<6, wp>("geofac_rot");
  const auto vn = args.field<wp>("vn");
  const auto zeta = args.field<vp>("zeta");

  for_blocks(vertices, [=](Range block) {
    for_columns(block, levels, [=](int v, Range column) SB_BODY {
      const NeighbourSum curl(V2E, geofac_rot, v);
      SB_FOR_LEVELS(k, column) {
        zeta(v, k) = curl(vn, k);
      }
    });
  });
}

void compute_ddt_vn_apc(const Arguments& args, Range edges, Range levels) {
  const auto E2C = args.table<2>("E2C");
  const auto E2V = args.table<2>("E2V");
  const auto E2C2EO = args.table<5>("E2C2EO");
  const auto coeff_gradekin = args.per_slot<2, vp>("coeff_gradekin");
  const auto c_lin_e = args.per_slot<2, wp>("c_lin_e");
  const auto geofac_grdiv = args.per_slot<5, wp>("geofac_grdiv");
  const auto f_e = args.per_element<wp>("f_e");
  const auto area_edge = args.per_element<wp>("area_edge");
  const auto inv_primal_edge_length = args.per_element<wp>("inv_primal_edge_length");
  const auto tangent_orientation = args.per_element<wp>("tangent_orientation");
  const auto levelmask = args.per_level<uint8_t>("levelmask");
  const auto vn = args.field<wp>("vn");
  const auto vt = args.field<vp>("vt");
  const auto vn_ie = args.field<vp>("vn_ie");
  const auto z_kin_hor_e = args.field<vp>("z_kin_hor_e");
  const auto z_ekinh = args.field<vp>("z_ekinh");
  const auto z_w_con_c_full = args.field<vp>("z_w_con_c_full");
  const auto ddqz_z_full_e = args.field<vp>("ddqz_z_full_e");
  const auto zeta = args.field<vp>("zeta");
  const wp scalfac_exdiff = args.scalar("scalfac_exdiff");
  const vp cfl_w_limit = args.scalar("cfl_w_limit");
  const wp d_time = args.scalar("d_time");
  const auto ddt_vn_apc = args.field<vp>("ddt_vn_apc");
  const Range diffused = levels.from(max(4, args.integer("nrdmax")) - 2).below(args.integer("nlev") - 3);
  const wp cfl_limit = cfl_w_limit * d_time;
  const auto near_cfl_limit = [=](int k) SB_BODY { return levelmask(k) || levelmask(k + 1); };

  for_blocks(edges, [=](Range block) {
    for_columns(block, levels, [=](int e, Range column) SB_BODY {
      const auto cell = E2C.row(e);
      const auto vertex = E2V.row(e);
      const auto gradekin = coeff_gradekin.row(e);
      const NeighbourSum cells_to_edge(E2C, c_lin_e, e);
      const wp coriolis = f_e(e);
      SB_FOR_LEVELS(k, column) {
        const vp grad_ekin = z_kin_hor_e(e, k) * (gradekin[0] - gradekin[1]) + gradekin[1] * z_ekinh(cell[1], k) -
                             gradekin[0] * z_ekinh(cell[0], k);
        const wp vorticity = coriolis + vp(0.5) * (zeta(vertex[0], k) + zeta(vertex[1], k));
        const wp w_con_e = cells_to_edge(z_w_con_c_full, k);
        const wp adv_vert = w_con_e * (vn_ie(e, k) - vn_ie(e, k + 1)) / ddqz_z_full_e(e, k);
        ddt_vn_apc(e, k) = -(grad_ekin + vt(e, k) * vorticity + adv_vert);
      }
    });
    if (!extra_diffu) return;
    for_columns_where(block, diffused, near_cfl_limit, [=](int e, Range column) SB_BODY {
      const NeighbourSum cells_to_edge(E2C, c_lin_e, e);
      const auto is_over_limit = [=](int k) SB_BODY {
        return abs(cells_to_edge(z_w_con_c_full, k)) > cfl_w_limit * ddqz_z_full_e(e, k);
      };
      // One test for the column and then a select, so that both loops are vectorised.
      int64_t points_over_limit = 0;
      for (int k = column.begin; k < column.end; ++k) points_over_limit += is_over_limit(k);
      if (points_over_limit == 0) return;

      const auto vertex = E2V.row(e);
      const NeighbourSum grad_div(E2C2EO, geofac_grdiv, e);
      const wp area = area_edge(e);
      const wp inv_tang = tangent_orientation(e) * inv_primal_edge_length(e);
      SB_FOR_LEVELS(k, column) {
        const wp w_con_e = cells_to_edge(z_w_con_c_full, k);
        const wp cfl = abs(w_con_e) * d_time / ddqz_z_full_e(e, k);
        const wp difcoef = scalfac_exdiff * min(wp(0.85) - cfl_limit, cfl - cfl_limit);
        const wp nabla2_vn = grad_div(vn, k) + inv_tang * (zeta(vertex[1], k) - zeta(vertex[0], k));
        const vp advected = ddt_vn_apc(e, k);
        const vp diffused_too = advected + difcoef * area * nabla2_vn;
        ddt_vn_apc(e, k) = is_over_limit(k) ? diffused_too : advected;
      }
    });
  });
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const Range edges = args.horizontal();
  const Range levels = args.vertical();
  if (edges.empty()) return;

  compute_zeta(args, args.all_vertices(), levels);
  compute_ddt_vn_apc(args, edges, levels);
}
