// Fourth-order diffusion of the vertical wind, its damping under the model top, and its horizontal gradients.
//
// temporary: z_nabla2_c cell,K

#include "reference.hpp"

using namespace stencilbench::references;

namespace {

constexpr int type_shear = SB_SWITCH_type_shear;

void compute_gradients(const Arguments& args, Range cells, Range levels) {
  const auto C2E2CO = args.table<4>("C2E2CO");
  const auto geofac_grg_x = args.per_slot<4>("geofac_grg_x");
  const auto geofac_grg_y = args.per_slot<4>("geofac_grg_y");
  const auto w_old = args.field("w_old");
  const auto dwdx = args.field("dwdx");
  const auto dwdy = args.field("dwdy");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, levels, C2E2CO, geofac_grg_x, geofac_grg_y, w_old, dwdx, dwdy)
  for (int c = cells.begin; c < cells.end; ++c) {
    const NeighbourSum gradient_x(C2E2CO, geofac_grg_x, c);
    const NeighbourSum gradient_y(C2E2CO, geofac_grg_y, c);
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      const double grad_x = gradient_x(w_old, k);
      const double grad_y = gradient_y(w_old, k);
      dwdx(c, k) = grad_x;
      dwdy(c, k) = grad_y;
    }
  }
}

void compute_z_nabla2_c(const Arguments& args, Range cells, Range levels) {
  const auto C2E2CO = args.table<4>("C2E2CO");
  const auto geofac_n2s = args.per_slot<4>("geofac_n2s");
  const auto w_old = args.field("w_old");
  const auto z_nabla2_c = args.field("z_nabla2_c");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, levels, C2E2CO, geofac_n2s, w_old, z_nabla2_c)
  for (int c = cells.begin; c < cells.end; ++c) {
    const NeighbourSum nabla2(C2E2CO, geofac_n2s, c);
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      z_nabla2_c(c, k) = nabla2(w_old, k);
    }
  }
}

void diffuse_w(const Arguments& args, Range cells, Range levels) {
  const auto C2E2CO = args.table<4>("C2E2CO");
  const auto geofac_n2s = args.per_slot<4>("geofac_n2s");
  const auto area = args.per_element("area");
  const auto w_old = args.field("w_old");
  const auto z_nabla2_c = args.field("z_nabla2_c");
  const auto diff_multfac_n2w = args.per_level("diff_multfac_n2w");
  const double diff_multfac_w = args.scalar("diff_multfac_w");
  const auto w = args.field("w");
  const Range damping_layer = levels.from(1).below(args.integer("nrdmax"));

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, levels, C2E2CO, geofac_n2s, area, w_old, z_nabla2_c, \
                                             diff_multfac_n2w, w, damping_layer)
  for (int c = cells.begin; c < cells.end; ++c) {
    const NeighbourSum nabla2(C2E2CO, geofac_n2s, c);
    const double cell_area = area(c);
    const double factor = diff_multfac_w * square(cell_area);
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      w(c, k) = w_old(c, k) - factor * nabla2(z_nabla2_c, k);
    }
#pragma omp simd
#pragma acc loop seq
    for (int k = damping_layer.begin; k < damping_layer.end; ++k) {
      w(c, k) += diff_multfac_n2w(k) * cell_area * z_nabla2_c(c, k);
    }
  }
}

void copy_w(const Arguments& args, Range cells, Range levels) {
  const auto w_old = args.field("w_old");
  const auto w = args.field("w");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, levels, w_old, w)
  for (int c = cells.begin; c < cells.end; ++c) {
#pragma omp simd
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      w(c, k) = w_old(c, k);
    }
  }
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const Range cells = args.horizontal();
  const Range levels = args.vertical();
  const int interior_idx = args.integer("interior_idx");
  const int halo_idx = args.integer("halo_idx");
  const Range lateral_boundary = cells.below(interior_idx);
  const Range inner = cells.from(interior_idx).below(halo_idx);
  const Range halo = cells.from(interior_idx).from(halo_idx);

#pragma omp parallel
  {
    if (type_shear == 2) compute_gradients(args, cells, levels.from(1));
    if (!inner.empty()) {
      compute_z_nabla2_c(args, args.all_cells(), levels);
      diffuse_w(args, inner, levels);
    }
    if (!lateral_boundary.empty()) copy_w(args, lateral_boundary, levels);
    if (!halo.empty()) copy_w(args, halo, levels);
  }
}
