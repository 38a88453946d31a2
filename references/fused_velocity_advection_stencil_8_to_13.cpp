// Kinetic energy on cells and the contravariant vertical wind. The vertical bounds count half levels.
//
// block temporary: z_w_concorr_mc cell,K

#include "reference.hpp"

using namespace stencilbench::nests;
using namespace stencilbench::references;

namespace {

using wp = SB_TYPE_wp;
using vp = SB_TYPE_vp;

constexpr bool predictor = SB_SWITCH_istep == 1;

void compute_z_ekinh_and_z_w_con_c(const Arguments& args, Range cells, Range half_levels) {
  const auto C2E = args.table<3>("C2E");
  const auto e_bln_c_s = args.per_slot<3, wp>("e_bln_c_s");
  const auto z_kin_hor_e = args.field<vp>("z_kin_hor_e");
  const auto z_w_concorr_me = args.field<vp>("z_w_concorr_me");
  const auto wgtfac_c = args.field<vp>("wgtfac_c");
  const auto w = args.field<wp>("w");
  const auto z_ekinh = args.field<vp>("z_ekinh");
  const auto w_concorr_c = args.field<vp>("w_concorr_c");
  const auto z_w_con_c = args.field<vp>("z_w_con_c");
  const int nlev = args.integer("nlev");
  const int last = half_levels.end - 1;
  const Range levels = half_levels.below(last);
  const Range sloping = half_levels.from(min(args.integer("nflatlev"), nlev) + 1).below(nlev);
  const Range flat = half_levels.below(sloping.begin).below(nlev);
  // The predictor does not store w_concorr_c at the last half level of the domain, even if that is above the ground.
  const bool separate_last = predictor && sloping.contains(last);
  const Range stored = separate_last ? sloping.below(last) : sloping;

  for_blocks(cells, [=](Range block) {
    SB_BLOCK_TEMPORARY(vp, z_w_concorr_mc, args, block, half_levels);
    const auto correction = [=](int c, int k) SB_BODY {
      return wgtfac_c(c, k) * z_w_concorr_mc(c, k) + (1 - wgtfac_c(c, k)) * z_w_concorr_mc(c, k - 1);
    };
    for_columns(block, levels, [=](int c, Range column) SB_BODY {
      const NeighbourSum edges_to_cell(C2E, e_bln_c_s, c);
      SB_FOR_LEVELS(k, column) z_ekinh(c, k) = edges_to_cell(z_kin_hor_e, k);
    });
    if (predictor) {
      for_columns(block, sloping.with_level_above(), [=](int c, Range column) SB_BODY {
        const NeighbourSum edges_to_cell(C2E, e_bln_c_s, c);
        SB_FOR_LEVELS(k, column) z_w_concorr_mc(c, k) = edges_to_cell(z_w_concorr_me, k);
      });
      for_columns(block, stored, [=](int c, Range column) SB_BODY {
        SB_FOR_LEVELS(k, column) w_concorr_c(c, k) = correction(c, k);
      });
    }
    for_columns(block, half_levels, [=](int c, Range column) SB_BODY {
      SB_FOR_LEVELS(k, column.within(flat)) z_w_con_c(c, k) = w(c, k);
      SB_FOR_LEVELS(k, column.within(stored)) z_w_con_c(c, k) = vp(w(c, k)) - w_concorr_c(c, k);
      if (separate_last && column.contains(last)) z_w_con_c(c, last) = vp(w(c, last)) - correction(c, last);
      if (column.contains(nlev)) z_w_con_c(c, nlev) = 0;
    });
  });
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  compute_z_ekinh_and_z_w_con_c(args, args.horizontal(), args.vertical());
}
