// Raises the diffusion coefficient next to cells that are much colder than their neighbours.
//
// temporary: vp enh_diffu_3d cell,K

#include "reference.hpp"

using namespace stencilbench::nests;
using namespace stencilbench::references;

namespace {

using wp = SB_TYPE_wp;
using vp = SB_TYPE_vp;

// The model calls this for two levels, which would leave half of a higher tile idle.
constexpr int tile_levels = 2;

// ICON allocates enh_diffu_3d for the levels of the call alone. To touch as few cache lines, a group of cells shares
// the column of its first one.
class PackedField {
 public:
  PackedField(Field<vp> field, Range levels, int nlev) : field_(field), levels_(levels) {
    while (levels_contiguous && 2 * group_ * levels.size() <= nlev) group_ *= 2;
  }

  SB_INLINE vp& operator()(int cell, int level) const {
    const int place = cell & (group_ - 1);
    return field_(cell - place, place * levels_.size() - levels_.begin + level);
  }

 private:
  Field<vp> field_;
  Range levels_;
  int group_ = 1;
};

void compute_enh_diffu_3d(const Arguments& args, Range cells, Range levels) {
  const auto C2E2C = args.table<3>("C2E2C");
  const auto theta_v = args.field<wp>("theta_v");
  const auto theta_ref_mc = args.field<vp>("theta_ref_mc");
  const wp thresh_tdiff = args.scalar("thresh_tdiff");
  const vp smallest_vpfloat = args.scalar("smallest_vpfloat");
  const PackedField enh_diffu_3d(args.field<vp>("enh_diffu_3d"), levels, args.integer("nlev"));

  for_blocks(cells, [=](Range block) {
    for_columns<tile_levels>(block, levels, [=](int c, Range column) SB_BODY {
      const NeighbourSum<3, vp> sum_of_neighbours(C2E2C, c);
      SB_FOR_LEVELS(k, column) {
        // The divisor stays 3 when a neighbour is missing.
        const wp tdiff = theta_v(c, k) - sum_of_neighbours(theta_v, k) / 3;
        const wp trefdiff = theta_ref_mc(c, k) - sum_of_neighbours(theta_ref_mc, k) / wp(3);
        const wp anomaly = tdiff - trefdiff;
        if ((anomaly < thresh_tdiff && trefdiff < 0) || anomaly < wp(1.5) * thresh_tdiff) {
          enh_diffu_3d(c, k) = (thresh_tdiff - anomaly) * wp(0.0005);
        } else {
          enh_diffu_3d(c, k) = smallest_vpfloat;
        }
      }
    });
  });
}

void raise_kh_smag_e(const Arguments& args, Range edges, Range levels) {
  const auto E2C = args.table<2>("E2C");
  const PackedField enh_diffu_3d(args.field<vp>("enh_diffu_3d"), levels, args.integer("nlev"));
  const auto kh_smag_e = args.field<vp>("kh_smag_e");

  for_blocks(edges, [=](Range block) {
    for_columns<tile_levels>(block, levels, [=](int e, Range column) SB_BODY {
      // A boundary edge takes its only cell twice, which leaves the maximum as it is.
      const auto cell = E2C.row(e);
      const int c0 = cell[0] == skip_value ? cell[1] : cell[0];
      const int c1 = cell[1] == skip_value ? cell[0] : cell[1];
      if (c0 == skip_value) return;
      SB_FOR_LEVELS(k, column) {
        kh_smag_e(e, k) = max(kh_smag_e(e, k), max(enh_diffu_3d(c0, k), enh_diffu_3d(c1, k)));
      }
    });
  });
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const Range edges = args.horizontal();
  const Range levels = args.vertical();
  if (edges.empty() || levels.empty()) return;

  compute_enh_diffu_3d(args, args.all_cells(), levels);
  raise_kh_smag_e(args, edges, levels);
}
