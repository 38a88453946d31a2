// Divergence and horizontal deformation on half levels, for the turbulence scheme. Needs vertical_start >= 1.
//
// temporary: kh_c cell,K
// temporary: div cell,K

#include "reference.hpp"

using namespace stencilbench::references;

namespace {

void compute_kh_c(const Arguments& args, Range cells, Range levels) {
  const auto C2E = args.table<3>("C2E");
  const auto e_bln_c_s = args.per_slot<3>("e_bln_c_s");
  const auto kh_smag_ec = args.field("kh_smag_ec");
  const auto diff_multfac_smag = args.per_level("diff_multfac_smag");
  const auto kh_c = args.field("kh_c");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, levels, C2E, e_bln_c_s, kh_smag_ec, diff_multfac_smag, kh_c)
  for (int c = cells.begin; c < cells.end; ++c) {
    const NeighbourSum edges_to_cell(C2E, e_bln_c_s, c);
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      kh_c(c, k) = edges_to_cell(kh_smag_ec, k) / diff_multfac_smag(k);
    }
  }
}

void compute_div(const Arguments& args, Range cells, Range levels) {
  const auto C2E = args.table<3>("C2E");
  const auto geofac_div = args.per_slot<3>("geofac_div");
  const auto vn = args.field("vn");
  const auto div = args.field("div");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, levels, C2E, geofac_div, vn, div)
  for (int c = cells.begin; c < cells.end; ++c) {
    const NeighbourSum divergence(C2E, geofac_div, c);
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      div(c, k) = divergence(vn, k);
    }
  }
}

void interpolate_to_half_levels(const Arguments& args, Range cells, Range levels) {
  const auto wgtfac_c = args.field("wgtfac_c");
  const auto div = args.field("div");
  const auto kh_c = args.field("kh_c");
  const auto div_ic = args.field("div_ic");
  const auto hdef_ic = args.field("hdef_ic");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, levels, wgtfac_c, div, kh_c, div_ic, hdef_ic)
  for (int c = cells.begin; c < cells.end; ++c) {
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      const double weight = wgtfac_c(c, k);
      div_ic(c, k) = weight * div(c, k) + (1 - weight) * div(c, k - 1);
      hdef_ic(c, k) = square(weight * kh_c(c, k) + (1 - weight) * kh_c(c, k - 1));
    }
  }
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const Range cells = args.horizontal();
  const Range levels = args.vertical();

#pragma omp parallel
  {
    compute_kh_c(args, cells, levels.with_level_above());
    compute_div(args, cells, levels.with_level_above());
    interpolate_to_half_levels(args, cells, levels);
  }
}
