// Fourth-order diffusion of the vertical wind, its damping under the model top, and its horizontal gradients.
//
// temporary: vp z_nabla2_c cell,K

#include "reference.hpp"

using namespace stencilbench::nests;
using namespace stencilbench::references;

namespace {

using wp = SB_TYPE_wp;
using vp = SB_TYPE_vp;

constexpr int type_shear = SB_SWITCH_type_shear;

void compute_z_nabla2_c_and_gradients(const Arguments& args, Range nabla2_cells, Range gradient_cells, Range levels) {
  const auto C2E2CO = args.table<4>("C2E2CO");
  const auto geofac_grg_x = args.per_slot<4, wp>("geofac_grg_x");
  const auto geofac_grg_y = args.per_slot<4, wp>("geofac_grg_y");
  const auto w_old = args.field<wp>("w_old");
  const auto dwdx = args.field<vp>("dwdx");
  const auto dwdy = args.field<vp>("dwdy");
  const auto geofac_n2s = args.per_slot<4, wp>("geofac_n2s");
  const auto z_nabla2_c = args.field<vp>("z_nabla2_c");

  for_blocks(args.all_cells(), [=](Range block) {
    for_columns(block.within(nabla2_cells), levels, [=](int c, Range column) SB_BODY {
      const NeighbourSum nabla2(C2E2CO, geofac_n2s, c);
      SB_FOR_LEVELS(k, column) {
        z_nabla2_c(c, k) = nabla2(w_old, k);
      }
    });
    if (type_shear != 2) return;
    for_columns(block.within(gradient_cells), levels.from(1), [=](int c, Range column) SB_BODY {
      const NeighbourSum gradient_x(C2E2CO, geofac_grg_x, c);
      const NeighbourSum gradient_y(C2E2CO, geofac_grg_y, c);
      SB_FOR_LEVELS(k, column) {
        const wp grad_x = gradient_x(w_old, k);
        const wp grad_y = gradient_y(w_old, k);
        dwdx(c, k) = grad_x;
        dwdy(c, k) = grad_y;
      }
    });
  });
}

void diffuse_w(const Arguments& args, Range cells, Range inner, Range levels) {
  const auto C2E2CO = args.table<4>("C2E2CO");
  const auto geofac_n2s = args.per_slot<4, wp>("geofac_n2s");
  const auto area = args.per_element<wp>("area");
  const auto w_old = args.field<wp>("w_old");
  const auto z_nabla2_c = args.field<vp>("z_nabla2_c");
  const auto diff_multfac_n2w = args.per_level<wp>("diff_multfac_n2w");
  const wp diff_multfac_w = args.scalar("diff_multfac_w");
  const auto w = args.field<wp>("w");
  const Range damping_layer = levels.from(1).below(args.integer("nrdmax"));

  for_blocks(cells, [=](Range block) {
    for_columns(block, levels, [=](int c, Range column) SB_BODY {
      if (!inner.contains(c)) {
        SB_FOR_LEVELS(k, column) w(c, k) = w_old(c, k);
        return;
      }
      const NeighbourSum nabla2(C2E2CO, geofac_n2s, c);
      const wp cell_area = area(c);
      const wp factor = diff_multfac_w * squared(cell_area);
      SB_FOR_LEVELS(k, column) {
        w(c, k) = w_old(c, k) - factor * nabla2(z_nabla2_c, k);
      }
      SB_FOR_LEVELS(k, column.within(damping_layer)) {
        w(c, k) += diff_multfac_n2w(k) * cell_area * z_nabla2_c(c, k);
      }
    });
  });
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const Range cells = args.horizontal();
  const Range levels = args.vertical();
  const Range inner = cells.from(args.integer("interior_idx")).below(args.integer("halo_idx"));

  compute_z_nabla2_c_and_gradients(args, inner.empty() ? inner : args.all_cells(), cells, levels);
  diffuse_w(args, cells, inner, levels);
}
