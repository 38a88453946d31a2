// Tangential wind, kinetic energy, winds on half levels and horizontal advection of w, on edges.
// The vertical bounds count half levels. [lateral_boundary_7, halo_1) holds no boundary edge.
//
// temporary: vp z_w_v vertex,K

#include "reference.hpp"

using namespace stencilbench::nests;
using namespace stencilbench::references;

namespace {

using wp = SB_TYPE_wp;
using vp = SB_TYPE_vp;

constexpr bool predictor = SB_SWITCH_istep == 1;
constexpr bool lvn_only = SB_SWITCH_lvn_only;

void compute_z_w_v(const Arguments& args, Range vertices, Range levels) {
  const auto V2C = args.table<6>("V2C");
  const auto c_intp = args.per_slot<6, wp>("c_intp");
  const auto w = args.field<wp>("w");
  const auto z_w_v = args.field<vp>("z_w_v");

  for_blocks(vertices, [=](Range block) {
    for_columns(block, levels, [=](int v, Range column) SB_BODY {
      const NeighbourSum cells_to_vertex(V2C, c_intp, v);
      SB_FOR_LEVELS(k, column) {
        z_w_v(v, k) = cells_to_vertex(w, k);
      }
    });
  });
}

auto vt_vn_ie_and_z_kin_hor_e(const Arguments& args, Range levels) {
  const auto E2C2E = args.table<4>("E2C2E");
  const auto rbf_vec_coeff_e = args.per_slot<4, wp>("rbf_vec_coeff_e");
  const auto vn = args.field<wp>("vn");
  const auto wgtfac_e = args.field<vp>("wgtfac_e");
  const auto wgtfacq_e = args.field<vp>("wgtfacq_e");
  const auto vt = args.field<vp>("vt");
  const auto vn_ie = args.field<vp>("vn_ie");
  const auto z_kin_hor_e = args.field<vp>("z_kin_hor_e");
  const int nlev = args.integer("nlev");

  return [=](int e, Range half_levels) SB_BODY {
    const NeighbourSum tangential_wind(E2C2E, rbf_vec_coeff_e, e);
    SB_FOR_LEVELS(k, half_levels.within(levels)) {
      const vp wind = tangential_wind(vn, k);
      vt(e, k) = wind;
      z_kin_hor_e(e, k) = wp(0.5) * (squared(vn(e, k)) + squared(wind));
    }
    if (half_levels.contains(0)) vn_ie(e, 0) = vn(e, 0);
    SB_FOR_LEVELS(k, half_levels.within({1, nlev})) {
      vn_ie(e, k) = wgtfac_e(e, k) * vn(e, k) + (wp(1) - wgtfac_e(e, k)) * vn(e, k - 1);
    }
    if (half_levels.contains(nlev)) {
      vn_ie(e, nlev) = wgtfacq_e(e, nlev - 1) * vn(e, nlev - 1) + wgtfacq_e(e, nlev - 2) * vn(e, nlev - 2) +
                       wgtfacq_e(e, nlev - 3) * vn(e, nlev - 3);
    }
  };
}

auto contravariant_correction(const Arguments& args) {
  const auto vn = args.field<wp>("vn");
  const auto vt = args.field<vp>("vt");
  const auto ddxn_z_full = args.field<vp>("ddxn_z_full");
  const auto ddxt_z_full = args.field<vp>("ddxt_z_full");
  const auto z_w_concorr_me = args.field<vp>("z_w_concorr_me");

  return [=](int e, Range column) SB_BODY {
    SB_FOR_LEVELS(k, column) {
      z_w_concorr_me(e, k) = vn(e, k) * ddxn_z_full(e, k) + vt(e, k) * ddxt_z_full(e, k);
    }
  };
}

// z_v_grad_w, from vt_half(e, k), the tangential wind on half levels. In the predictor, vn_ie must already be new.
template <typename Wind>
auto advection_of_w(const Arguments& args, Wind vt_half) {
  const auto E2C = args.table<2>("E2C");
  const auto E2V = args.table<2>("E2V");
  const auto inv_dual_edge_length = args.per_element<wp>("inv_dual_edge_length");
  const auto inv_primal_edge_length = args.per_element<wp>("inv_primal_edge_length");
  const auto tangent_orientation = args.per_element<wp>("tangent_orientation");
  const auto vn_ie = args.field<vp>("vn_ie");
  const auto w = args.field<wp>("w");
  const auto z_w_v = args.field<vp>("z_w_v");
  const auto z_v_grad_w = args.field<vp>("z_v_grad_w");

  return [=](int e, Range column) SB_BODY {
    const auto cell = E2C.row(e);
    const auto vertex = E2V.row(e);
    const wp inv_norm = inv_dual_edge_length(e);
    const wp inv_tang = inv_primal_edge_length(e) * tangent_orientation(e);
    SB_FOR_LEVELS(k, column) {
      z_v_grad_w(e, k) = vn_ie(e, k) * inv_norm * (w(cell[0], k) - w(cell[1], k)) +
                         vt_half(e, k) * inv_tang * (z_w_v(vertex[0], k) - z_w_v(vertex[1], k));
    }
  };
}

void predict(const Arguments& args, Range edges, Range advected_edges, Range half_levels, Range levels) {
  const auto E2C2E = args.table<4>("E2C2E");
  const auto rbf_vec_coeff_e = args.per_slot<4, wp>("rbf_vec_coeff_e");
  const auto vn = args.field<wp>("vn");
  const auto vt = args.field<vp>("vt");
  const auto wgtfac_e = args.field<vp>("wgtfac_e");
  const Range sloping = levels.from(args.integer("nflatlev"));
  const auto winds = vt_vn_ie_and_z_kin_hor_e(args, levels);
  const auto correction = contravariant_correction(args);
  const auto advection = advection_of_w(args, [=](int e, int k) SB_BODY {
    return vp(wgtfac_e(e, k) * vt(e, k) + (wp(1) - wgtfac_e(e, k)) * vt(e, k - 1));
  });
  // vt is not stored above the first level of the domain.
  const auto advection_at_top = advection_of_w(args, [=](int e, int k) SB_BODY {
    if (k == 0) return vt(e, 0);
    const NeighbourSum tangential_wind(E2C2E, rbf_vec_coeff_e, e);
    return vp(wgtfac_e(e, k) * vt(e, k) + (wp(1) - wgtfac_e(e, k)) * vp(tangential_wind(vn, k - 1)));
  });

  for_blocks(edges, [=](Range block) {
    for_columns(block, half_levels, winds);
    for_columns(block, sloping, correction);
    if (lvn_only) return;
    for_columns<1>(block.within(advected_edges), levels.below(levels.begin + 1), advection_at_top);
    for_columns(block.within(advected_edges), levels.from(levels.begin + 1), advection);
  });
}

void correct(const Arguments& args, Range edges, Range levels) {
  const auto advection = advection_of_w(args, args.field<vp>("z_vt_ie"));
  for_blocks(edges, [=](Range block) { for_columns(block, levels, advection); });
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const Range edges = args.horizontal();
  const Range advected_edges = edges.from(args.integer("lateral_boundary_7")).below(args.integer("halo_1"));
  const bool advects_w = !lvn_only && !advected_edges.empty();
  const Range half_levels = args.vertical();
  const Range levels = half_levels.below(half_levels.end - 1);

  if (advects_w) compute_z_w_v(args, args.all_vertices(), levels);
  if (predictor) predict(args, edges, advected_edges, half_levels, levels);
  if (!predictor && advects_w) correct(args, advected_edges, levels);
}
