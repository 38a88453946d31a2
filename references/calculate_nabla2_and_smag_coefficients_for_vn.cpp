// Smagorinsky diffusion coefficient and Laplacian of the normal wind. The domain holds no boundary edge.

#include "reference.hpp"

using namespace stencilbench::nests;
using namespace stencilbench::references;

namespace {

using wp = SB_TYPE_wp;
using vp = SB_TYPE_vp;

void compute_nabla2_and_smag_coefficients(const Arguments& args, Range edges, Range levels) {
  const auto E2C2V = args.table<4>("E2C2V");
  const auto primal_normal_vert_x = args.per_slot<4, wp>("primal_normal_vert_x");
  const auto primal_normal_vert_y = args.per_slot<4, wp>("primal_normal_vert_y");
  const auto dual_normal_vert_x = args.per_slot<4, wp>("dual_normal_vert_x");
  const auto dual_normal_vert_y = args.per_slot<4, wp>("dual_normal_vert_y");
  const auto tangent_orientation = args.per_element<wp>("tangent_orientation");
  const auto inv_primal_edge_length = args.per_element<wp>("inv_primal_edge_length");
  const auto inv_vert_vert_length = args.per_element<wp>("inv_vert_vert_length");
  const auto u_vert = args.field<vp>("u_vert");
  const auto v_vert = args.field<vp>("v_vert");
  const auto vn = args.field<wp>("vn");
  const auto diff_multfac_smag = args.per_level<vp>("diff_multfac_smag");
  const auto smag_limit = args.per_level<vp>("smag_limit");
  const vp smag_offset = args.scalar("smag_offset");
  const auto kh_smag_e = args.field<vp>("kh_smag_e");
  const auto kh_smag_ec = args.field<vp>("kh_smag_ec");
  const auto z_nabla2_e = args.field<wp>("z_nabla2_e");

  for_blocks(edges, [=](Range block) {
    for_columns(block, levels, [=](int e, Range column) SB_BODY {
      const auto vertex = E2C2V.row(e);
      const auto primal_x = primal_normal_vert_x.row(e);
      const auto primal_y = primal_normal_vert_y.row(e);
      const auto dual_x = dual_normal_vert_x.row(e);
      const auto dual_y = dual_normal_vert_y.row(e);
      const wp orientation = tangent_orientation(e);
      const wp inv_tang = inv_primal_edge_length(e);
      const wp inv_norm = inv_vert_vert_length(e);
      SB_FOR_LEVELS(k, column) {
        const vp un0 = u_vert(vertex[0], k) * primal_x[0] + v_vert(vertex[0], k) * primal_y[0];
        const vp un1 = u_vert(vertex[1], k) * primal_x[1] + v_vert(vertex[1], k) * primal_y[1];
        const vp un2 = u_vert(vertex[2], k) * primal_x[2] + v_vert(vertex[2], k) * primal_y[2];
        const vp un3 = u_vert(vertex[3], k) * primal_x[3] + v_vert(vertex[3], k) * primal_y[3];
        const wp ut0 = u_vert(vertex[0], k) * dual_x[0] + v_vert(vertex[0], k) * dual_y[0];
        const wp ut1 = u_vert(vertex[1], k) * dual_x[1] + v_vert(vertex[1], k) * dual_y[1];
        const wp ut2 = u_vert(vertex[2], k) * dual_x[2] + v_vert(vertex[2], k) * dual_y[2];
        const wp ut3 = u_vert(vertex[3], k) * dual_x[3] + v_vert(vertex[3], k) * dual_y[3];

        const vp dvt_tang = (ut1 - ut0) * orientation;
        const vp dvt_norm = ut3 - ut2;
        const wp kh_smag_1 = squared((un1 - un0) * orientation * inv_tang + dvt_norm * inv_norm);
        const wp kh_smag_2 = squared((un3 - un2) * inv_norm - dvt_tang * inv_tang);
        const wp kh = diff_multfac_smag(k) * sqrt(kh_smag_1 + kh_smag_2);

        z_nabla2_e(e, k) =
            4 * ((un0 + un1 - 2 * vn(e, k)) * squared(inv_tang) + (un2 + un3 - 2 * vn(e, k)) * squared(inv_norm));
        kh_smag_ec(e, k) = kh;
        kh_smag_e(e, k) = min(max<vp>(0, kh - smag_offset), smag_limit(k));
      }
    });
  });
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  compute_nabla2_and_smag_coefficients(args, args.horizontal(), args.vertical());
}
