// Fourth-order diffusion operator of the normal wind. The domain holds no boundary edge.

#include "reference.hpp"

using namespace stencilbench::nests;
using namespace stencilbench::references;

namespace {

using wp = SB_TYPE_wp;
using vp = SB_TYPE_vp;

void compute_z_nabla4_e2(const Arguments& args, Range edges, Range levels) {
  const auto E2C2V = args.table<4>("E2C2V");
  const auto primal_normal_vert_v1 = args.per_slot<4, wp>("primal_normal_vert_v1");
  const auto primal_normal_vert_v2 = args.per_slot<4, wp>("primal_normal_vert_v2");
  const auto inv_vert_vert_length = args.per_element<wp>("inv_vert_vert_length");
  const auto inv_primal_edge_length = args.per_element<wp>("inv_primal_edge_length");
  const auto u_vert = args.field<vp>("u_vert");
  const auto v_vert = args.field<vp>("v_vert");
  const auto z_nabla2_e = args.field<wp>("z_nabla2_e");
  const auto z_nabla4_e2 = args.field<vp>("z_nabla4_e2");

  for_blocks(edges, [=](Range block) {
    for_columns(block, levels, [=](int e, Range column) SB_BODY {
      const auto vertex = E2C2V.row(e);
      const auto normal_v1 = primal_normal_vert_v1.row(e);
      const auto normal_v2 = primal_normal_vert_v2.row(e);
      const wp inv_norm_squared = squared(inv_vert_vert_length(e));
      const wp inv_tang_squared = squared(inv_primal_edge_length(e));
      SB_FOR_LEVELS(k, column) {
        const wp un0 = u_vert(vertex[0], k) * normal_v1[0] + v_vert(vertex[0], k) * normal_v2[0];
        const wp un1 = u_vert(vertex[1], k) * normal_v1[1] + v_vert(vertex[1], k) * normal_v2[1];
        const wp un2 = u_vert(vertex[2], k) * normal_v1[2] + v_vert(vertex[2], k) * normal_v2[2];
        const wp un3 = u_vert(vertex[3], k) * normal_v1[3] + v_vert(vertex[3], k) * normal_v2[3];
        const vp nabv_tang = un0 + un1;
        const vp nabv_norm = un2 + un3;
        z_nabla4_e2(e, k) = 4 * ((nabv_norm - 2 * z_nabla2_e(e, k)) * inv_norm_squared +
                                 (nabv_tang - 2 * z_nabla2_e(e, k)) * inv_tang_squared);
      }
    });
  });
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  compute_z_nabla4_e2(args, args.horizontal(), args.vertical());
}
