// Tangential wind, kinetic energy, winds on half levels and horizontal advection of w, on edges.
// The vertical bounds count half levels. [lateral_boundary_7, halo_1) holds no boundary edge.
//
// temporary: vt1 edge,K
// temporary: z_w_v vertex,K

#include "reference.hpp"

using namespace stencilbench::references;

namespace {

constexpr bool predictor = SB_SWITCH_istep == 1;
constexpr bool lvn_only = SB_SWITCH_lvn_only;

void compute_vt1(const Arguments& args, Range edges, Range levels) {
  const auto E2C2E = args.table<4>("E2C2E");
  const auto rbf_vec_coeff_e = args.per_slot<4>("rbf_vec_coeff_e");
  const auto vn = args.field("vn");
  const auto vt1 = args.field("vt1");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(edges, levels, E2C2E, rbf_vec_coeff_e, vn, vt1)
  for (int e = edges.begin; e < edges.end; ++e) {
    const NeighbourSum tangential_wind(E2C2E, rbf_vec_coeff_e, e);
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      vt1(e, k) = tangential_wind(vn, k);
    }
  }
}

void compute_vn_ie(const Arguments& args, Range edges, Range half_levels) {
  const auto vn = args.field("vn");
  const auto wgtfac_e = args.field("wgtfac_e");
  const auto wgtfacq_e = args.field("wgtfacq_e");
  const auto vn_ie = args.field("vn_ie");
  const int nlev = args.integer("nlev");
  const bool has_top = half_levels.contains(0);
  const Range between = half_levels.from(1).below(nlev);
  const bool has_ground = half_levels.contains(nlev);

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(edges, vn, wgtfac_e, wgtfacq_e, vn_ie, between)
  for (int e = edges.begin; e < edges.end; ++e) {
    if (has_top) vn_ie(e, 0) = vn(e, 0);
#pragma omp simd
#pragma acc loop seq
    for (int k = between.begin; k < between.end; ++k) {
      vn_ie(e, k) = wgtfac_e(e, k) * vn(e, k) + (1 - wgtfac_e(e, k)) * vn(e, k - 1);
    }
    if (has_ground) {
      vn_ie(e, nlev) = wgtfacq_e(e, nlev - 1) * vn(e, nlev - 1) + wgtfacq_e(e, nlev - 2) * vn(e, nlev - 2) +
                       wgtfacq_e(e, nlev - 3) * vn(e, nlev - 3);
    }
  }
}

void compute_vt_and_z_kin_hor_e(const Arguments& args, Range edges, Range levels) {
  const auto vn = args.field("vn");
  const auto vt1 = args.field("vt1");
  const auto vt = args.field("vt");
  const auto z_kin_hor_e = args.field("z_kin_hor_e");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(edges, levels, vn, vt1, vt, z_kin_hor_e)
  for (int e = edges.begin; e < edges.end; ++e) {
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      const double tangential_wind = vt1(e, k);
      vt(e, k) = tangential_wind;
      z_kin_hor_e(e, k) = 0.5 * (square(vn(e, k)) + square(tangential_wind));
    }
  }
}

void compute_z_w_concorr_me(const Arguments& args, Range edges, Range levels) {
  const auto vn = args.field("vn");
  const auto vt1 = args.field("vt1");
  const auto ddxn_z_full = args.field("ddxn_z_full");
  const auto ddxt_z_full = args.field("ddxt_z_full");
  const auto z_w_concorr_me = args.field("z_w_concorr_me");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(edges, levels, vn, vt1, ddxn_z_full, ddxt_z_full, z_w_concorr_me)
  for (int e = edges.begin; e < edges.end; ++e) {
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      z_w_concorr_me(e, k) = vn(e, k) * ddxn_z_full(e, k) + vt1(e, k) * ddxt_z_full(e, k);
    }
  }
}

void compute_z_w_v(const Arguments& args, Range vertices, Range levels) {
  const auto V2C = args.table<6>("V2C");
  const auto c_intp = args.per_slot<6>("c_intp");
  const auto w = args.field("w");
  const auto z_w_v = args.field("z_w_v");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(vertices, levels, V2C, c_intp, w, z_w_v)
  for (int v = vertices.begin; v < vertices.end; ++v) {
    const NeighbourSum cells_to_vertex(V2C, c_intp, v);
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      z_w_v(v, k) = cells_to_vertex(w, k);
    }
  }
}

// In the predictor, vn_ie must already hold its new values.
void compute_z_v_grad_w(const Arguments& args, Range edges, Range levels) {
  const auto E2C = args.table<2>("E2C");
  const auto E2V = args.table<2>("E2V");
  const auto inv_dual_edge_length = args.per_element("inv_dual_edge_length");
  const auto inv_primal_edge_length = args.per_element("inv_primal_edge_length");
  const auto tangent_orientation = args.per_element("tangent_orientation");
  const auto vn_ie = args.field("vn_ie");
  const auto z_vt_ie = args.field("z_vt_ie");
  const auto vt1 = args.field("vt1");
  const auto wgtfac_e = args.field("wgtfac_e");
  const auto w = args.field("w");
  const auto z_w_v = args.field("z_w_v");
  const auto z_v_grad_w = args.field("z_v_grad_w");
  // The predictor interpolates vt1 to half levels, which it cannot do at the top.
  const bool separate_top = predictor && levels.contains(0);
  const Range other_levels = separate_top ? levels.from(1) : levels;

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(edges, E2C, E2V, inv_dual_edge_length, inv_primal_edge_length,            \
                                             tangent_orientation, vn_ie, z_vt_ie, vt1, wgtfac_e, w, z_w_v, z_v_grad_w, \
                                             other_levels)
  for (int e = edges.begin; e < edges.end; ++e) {
    const auto cell = E2C.row(e);
    const auto vertex = E2V.row(e);
    const double inv_norm = inv_dual_edge_length(e);
    const double inv_tang = inv_primal_edge_length(e) * tangent_orientation(e);
    const auto grad_w = [&](int k, double vt_half) __attribute__((always_inline)) {
      return vn_ie(e, k) * inv_norm * (w(cell[0], k) - w(cell[1], k)) +
             vt_half * inv_tang * (z_w_v(vertex[0], k) - z_w_v(vertex[1], k));
    };
    if (separate_top) z_v_grad_w(e, 0) = grad_w(0, vt1(e, 0));
#pragma omp simd
#pragma acc loop seq
    for (int k = other_levels.begin; k < other_levels.end; ++k) {
      const double vt_half =
          predictor ? wgtfac_e(e, k) * vt1(e, k) + (1 - wgtfac_e(e, k)) * vt1(e, k - 1) : z_vt_ie(e, k);
      z_v_grad_w(e, k) = grad_w(k, vt_half);
    }
  }
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const Range edges = args.horizontal();
  const Range advected_edges = edges.from(args.integer("lateral_boundary_7")).below(args.integer("halo_1"));
  const bool advects_w = !lvn_only && !advected_edges.empty();
  const Range half_levels = args.vertical();
  const Range levels = half_levels.below(half_levels.end - 1);

#pragma omp parallel
  {
    if (predictor) {
      compute_vt1(args, edges, advects_w ? levels.with_level_above() : levels);
      compute_vn_ie(args, edges, half_levels);
      compute_vt_and_z_kin_hor_e(args, edges, levels);
      compute_z_w_concorr_me(args, edges, levels.from(args.integer("nflatlev")));
    }
    if (advects_w) {
      compute_z_w_v(args, args.all_vertices(), levels);
      compute_z_v_grad_w(args, advected_edges, levels);
    }
  }
}
