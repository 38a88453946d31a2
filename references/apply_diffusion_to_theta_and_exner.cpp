// Temperature diffusion, truly horizontal over steep terrain. Every cell of the domain has three neighbours.
//
// temporary: wp z_nabla2_e edge,K
// block temporary: z_temp cell,K

#include "reference.hpp"

using namespace stencilbench::nests;
using namespace stencilbench::references;

namespace {

using wp = SB_TYPE_wp;
using vp = SB_TYPE_vp;

void compute_z_nabla2_e(const Arguments& args, Range edges, Range levels) {
  const auto E2C = args.table<2>("E2C");
  const auto inv_dual_edge_length = args.per_element<wp>("inv_dual_edge_length");
  const auto kh_smag_e = args.field<vp>("kh_smag_e");
  const auto theta_v_in = args.field<wp>("theta_v_in");
  const auto z_nabla2_e = args.field<wp>("z_nabla2_e");

  for_blocks(edges, [=](Range block) {
    for_columns(block, levels, [=](int e, Range column) SB_BODY {
      const auto cell = E2C.row(e);
      if (cell[0] == skip_value || cell[1] == skip_value) return;  // No cell of the domain has a boundary edge.
      const wp inv_length = inv_dual_edge_length(e);
      SB_FOR_LEVELS(k, column) {
        z_nabla2_e(e, k) = kh_smag_e(e, k) * inv_length * (theta_v_in(cell[1], k) - theta_v_in(cell[0], k));
      }
    });
  });
}

// The value of a neighbour's column between a level and the one below it.
SB_INLINE wp interpolate(const Field<wp>& x, int cell, int level, wp weight) {
  return weight * x(cell, level) + (1 - weight) * x(cell, level + 1);
}

void update_theta_and_exner(const Arguments& args, Range cells, Range levels) {
  const auto C2E = args.table<3>("C2E");
  const auto geofac_div = args.per_slot<3, wp>("geofac_div");
  const auto z_nabla2_e = args.field<wp>("z_nabla2_e");
  const auto C2E2C = args.table<3>("C2E2C");
  const auto geofac_n2s_nbh = args.per_slot<3, wp>("geofac_n2s_nbh");
  const auto geofac_n2s_c = args.per_element<wp>("geofac_n2s_c");
  const auto area = args.per_element<wp>("area");
  const auto mask = args.field<uint8_t>("mask");
  const auto zd_vertoffset = args.field<int32_t>("zd_vertoffset");
  const auto zd_diffcoef = args.field<wp>("zd_diffcoef");
  const auto vcoef = args.field<wp>("vcoef");
  const auto theta_v_in = args.field<wp>("theta_v_in");
  const vp rd_o_cvd = args.scalar("rd_o_cvd");
  const auto theta_v = args.field<wp>("theta_v");
  const auto exner = args.field<wp>("exner");

  for_blocks(cells, [=](Range block) {
    SB_BLOCK_TEMPORARY(vp, z_temp, args, block, levels);
    for_columns(block, levels, [=](int c, Range column) SB_BODY {
      const NeighbourSum divergence(C2E, geofac_div, c);
      SB_FOR_LEVELS(k, column) {
        z_temp(c, k) = divergence(z_nabla2_e, k);
      }
    });
    for_columns(block, levels, [=](int c, Range column) SB_BODY {
      if (!any_set(mask, c, column)) return;
      const auto neighbour = C2E2C.row(c);
      const auto n2s_nbh = geofac_n2s_nbh.row(c);
      const wp n2s_c = geofac_n2s_c(c);
      // Scalar on purpose: few points take the branch, and masked vectors are slower.
      for (int k = column.begin; k < column.end; ++k) {
        if (mask(c, k)) {
          const wp theta0 = interpolate(theta_v_in, neighbour[0], k + zd_vertoffset(c, 0, k), vcoef(c, 0, k));
          const wp theta1 = interpolate(theta_v_in, neighbour[1], k + zd_vertoffset(c, 1, k), vcoef(c, 1, k));
          const wp theta2 = interpolate(theta_v_in, neighbour[2], k + zd_vertoffset(c, 2, k), vcoef(c, 2, k));
          const wp steep = n2s_c * theta_v_in(c, k) + n2s_nbh[0] * theta0 + n2s_nbh[1] * theta1 + n2s_nbh[2] * theta2;
          z_temp(c, k) += zd_diffcoef(c, k) * steep;
        }
      }
    });
    for_columns(block, levels, [=](int c, Range column) SB_BODY {
      const wp cell_area = area(c);
      SB_FOR_LEVELS(k, column) {
        const wp theta_old = theta_v_in(c, k);
        const wp theta_new = theta_old + cell_area * z_temp(c, k);
        theta_v(c, k) = theta_new;
        exner(c, k) *= 1 + rd_o_cvd * (theta_new / theta_old - 1);
      }
    });
  });
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const Range cells = args.horizontal();
  const Range levels = args.vertical();
  if (cells.empty()) return;

  compute_z_nabla2_e(args, args.all_edges(), levels);
  update_theta_and_exner(args, cells, levels);
}
