// Divergence and horizontal deformation on half levels, for the turbulence scheme. Needs vertical_start >= 1.
//
// block temporary: kh_c cell,K
// block temporary: div cell,K

#include "reference.hpp"

using namespace stencilbench::nests;
using namespace stencilbench::references;

namespace {

using wp = SB_TYPE_wp;
using vp = SB_TYPE_vp;

void compute_div_ic_and_hdef_ic(const Arguments& args, Range cells, Range levels) {
  const auto C2E = args.table<3>("C2E");
  const auto e_bln_c_s = args.per_slot<3, wp>("e_bln_c_s");
  const auto geofac_div = args.per_slot<3, wp>("geofac_div");
  const auto kh_smag_ec = args.field<vp>("kh_smag_ec");
  const auto vn = args.field<wp>("vn");
  const auto diff_multfac_smag = args.per_level<vp>("diff_multfac_smag");
  const auto wgtfac_c = args.field<vp>("wgtfac_c");
  const auto div_ic = args.field<vp>("div_ic");
  const auto hdef_ic = args.field<vp>("hdef_ic");

  for_blocks(cells, [=](Range block) {
    SB_BLOCK_TEMPORARY(vp, kh_c, args, block, levels);
    SB_BLOCK_TEMPORARY(vp, div, args, block, levels);
    for_columns(block, levels.with_level_above(), [=](int c, Range column) SB_BODY {
      const NeighbourSum edges_to_cell(C2E, e_bln_c_s, c);
      const NeighbourSum divergence(C2E, geofac_div, c);
      SB_FOR_LEVELS(k, column) {
        kh_c(c, k) = edges_to_cell(kh_smag_ec, k) / diff_multfac_smag(k);
        div(c, k) = divergence(vn, k);
      }
    });
    for_columns(block, levels, [=](int c, Range column) SB_BODY {
      SB_FOR_LEVELS(k, column) {
        const vp weight = wgtfac_c(c, k);
        div_ic(c, k) = weight * div(c, k) + (wp(1) - weight) * div(c, k - 1);
        hdef_ic(c, k) = squared(weight * kh_c(c, k) + (wp(1) - weight) * kh_c(c, k - 1));
      }
    });
  });
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  compute_div_ic_and_hdef_ic(args, args.horizontal(), args.vertical());
}
