// The implicit vertical solve for w: a downward elimination, then an upward substitution. Needs vertical_start >= 1.

#include "reference.hpp"

using namespace stencilbench::references;

namespace {

// Each level needs the one before it, so neither level loop can be vectorised.
void solve_columns(const Arguments& args, Range cells, Range levels) {
  const auto vwind_impl_wgt = args.per_element("vwind_impl_wgt");
  const auto theta_v_ic = args.field("theta_v_ic");
  const auto ddqz_z_half = args.field("ddqz_z_half");
  const auto z_alpha = args.field("z_alpha");
  const auto z_beta = args.field("z_beta");
  const auto z_w_expl = args.field("z_w_expl");
  const auto z_exner_expl = args.field("z_exner_expl");
  const double dtime = args.scalar("dtime");
  const double cpd = args.scalar("cpd");
  const auto z_q = args.field("z_q");
  const auto w = args.field("w");

#pragma omp for schedule(static)
#pragma acc parallel loop gang vector copyin(cells, levels, vwind_impl_wgt, theta_v_ic, ddqz_z_half, z_alpha, z_beta, \
                                             z_w_expl, z_exner_expl, z_q, w)
  for (int c = cells.begin; c < cells.end; ++c) {
    const double factor = dtime * cpd * vwind_impl_wgt(c);
    double q = z_q(c, levels.begin - 1);
    double w_fwd = w(c, levels.begin - 1);
#pragma acc loop seq
    for (int k = levels.begin; k < levels.end; ++k) {
      const double z_gamma = factor * theta_v_ic(c, k) / ddqz_z_half(c, k);
      const double z_a = -z_gamma * z_beta(c, k - 1) * z_alpha(c, k - 1);
      const double z_c = -z_gamma * z_beta(c, k) * z_alpha(c, k + 1);
      const double z_b = 1 + z_gamma * z_alpha(c, k) * (z_beta(c, k - 1) + z_beta(c, k));
      const double rhs = z_w_expl(c, k) - z_gamma * (z_exner_expl(c, k - 1) - z_exner_expl(c, k));
      const double g = 1 / (z_b + z_a * q);
      q = -z_c * g;
      w_fwd = (rhs - z_a * w_fwd) * g;
      z_q(c, k) = q;
      w(c, k) = w_fwd;
    }

    double w_back = w_fwd;
#pragma acc loop seq
    for (int k = levels.end - 2; k >= levels.begin; --k) {
      w_back = w(c, k) + z_q(c, k) * w_back;
      w(c, k) = w_back;
    }
  }
}

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const Range levels = args.vertical();
  if (levels.empty()) return;

#pragma omp parallel
  solve_columns(args, args.horizontal(), levels);
}
