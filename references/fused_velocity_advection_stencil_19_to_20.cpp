// Advective tendency of the normal wind, with extra diffusion near the CFL limit. The domain holds no boundary edge.
//
// temporary: zeta vertex,K

#include "reference.hpp"

using namespace stencilbench::references;

namespace {

constexpr bool extra_diffu = SB_SWITCH_extra_diffu;

void compute_zeta(const Arguments& args, Range vertices, Range levels) {
  const auto V2E = args.table<6>("V2E");
  const auto geofac_rot = args.per_slot<6>("geofac_rot");
  const auto vn = args.field("vn");
  const auto zeta = args.field("zeta");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(vertices, levels, V2E, geofac_rot, vn, zeta)
  for (int v = vertices.begin; v < vertices.end; ++v) {
    const NeighbourSum curl(V2E, geofac_rot, v);
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      zeta(v, k) = curl(vn, k);
    }
  }
}

void compute_ddt_vn_apc(const Arguments& args, Range edges, Range levels) {
  const auto E2C = args.table<2>("E2C");
  const auto E2V = args.table<2>("E2V");
  const auto E2C2EO = args.table<5>("E2C2EO");
  const auto coeff_gradekin = args.per_slot<2>("coeff_gradekin");
  const auto c_lin_e = args.per_slot<2>("c_lin_e");
  const auto geofac_grdiv = args.per_slot<5>("geofac_grdiv");
  const auto f_e = args.per_element("f_e");
  const auto area_edge = args.per_element("area_edge");
  const auto inv_primal_edge_length = args.per_element("inv_primal_edge_length");
  const auto tangent_orientation = args.per_element("tangent_orientation");
  const auto levelmask = args.per_level<uint8_t>("levelmask");
  const auto vn = args.field("vn");
  const auto vt = args.field("vt");
  const auto vn_ie = args.field("vn_ie");
  const auto z_kin_hor_e = args.field("z_kin_hor_e");
  const auto z_ekinh = args.field("z_ekinh");
  const auto z_w_con_c_full = args.field("z_w_con_c_full");
  const auto ddqz_z_full_e = args.field("ddqz_z_full_e");
  const auto zeta = args.field("zeta");
  const double scalfac_exdiff = args.scalar("scalfac_exdiff");
  const double cfl_w_limit = args.scalar("cfl_w_limit");
  const double d_time = args.scalar("d_time");
  const auto ddt_vn_apc = args.field("ddt_vn_apc");
  const Range diffused = levels.from(max(4, args.integer("nrdmax")) - 2).below(args.integer("nlev") - 3);
  const double cfl_limit = cfl_w_limit * d_time;

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(edges, levels, E2C, E2V, E2C2EO, coeff_gradekin, c_lin_e, geofac_grdiv,   \
                                             f_e, area_edge, inv_primal_edge_length, tangent_orientation, levelmask,   \
                                             vn, vt, vn_ie, z_kin_hor_e, z_ekinh, z_w_con_c_full, ddqz_z_full_e, zeta, \
                                             ddt_vn_apc, diffused)
  for (int e = edges.begin; e < edges.end; ++e) {
    const auto cell = E2C.row(e);
    const auto vertex = E2V.row(e);
    const auto gradekin = coeff_gradekin.row(e);
    const NeighbourSum cells_to_edge(E2C, c_lin_e, e);
    const double coriolis = f_e(e);
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      const double grad_ekin = z_kin_hor_e(e, k) * (gradekin[0] - gradekin[1]) + gradekin[1] * z_ekinh(cell[1], k) -
                               gradekin[0] * z_ekinh(cell[0], k);
      const double vorticity = coriolis + 0.5 * (zeta(vertex[0], k) + zeta(vertex[1], k));
      const double w_con_e = cells_to_edge(z_w_con_c_full, k);
      const double adv_vert = w_con_e * (vn_ie(e, k) - vn_ie(e, k + 1)) / ddqz_z_full_e(e, k);
      ddt_vn_apc(e, k) = -(grad_ekin + vt(e, k) * vorticity + adv_vert);
    }

    if (!extra_diffu) continue;
    const NeighbourSum grad_div(E2C2EO, geofac_grdiv, e);
    const double area = area_edge(e);
    const double inv_tang = tangent_orientation(e) * inv_primal_edge_length(e);
    // Scalar on purpose: few points take the branch, and masked vectors are slower.
#pragma omp simd if (false)
#pragma acc loop seq
    for (int k = diffused.begin; k < diffused.end; ++k) {
      if (!levelmask(k) && !levelmask(k + 1)) continue;
      const double w_con_e = cells_to_edge(z_w_con_c_full, k);
      if (abs(w_con_e) > cfl_w_limit * ddqz_z_full_e(e, k)) {
        const double cfl = abs(w_con_e) * d_time / ddqz_z_full_e(e, k);
        const double difcoef = scalfac_exdiff * min(0.85 - cfl_limit, cfl - cfl_limit);
        const double nabla2_vn = grad_div(vn, k) + inv_tang * (zeta(vertex[1], k) - zeta(vertex[0], k));
        ddt_vn_apc(e, k) += difcoef * area * nabla2_vn;
      }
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
    compute_zeta(args, args.all_vertices(), levels);
    compute_ddt_vn_apc(args, edges, levels);
  }
}
