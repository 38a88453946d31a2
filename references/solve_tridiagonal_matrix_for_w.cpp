// The implicit vertical solve for w: a downward elimination, then an upward substitution. Needs vertical_start >= 1.

#include "reference.hpp"

using namespace stencilbench::nests;
using namespace stencilbench::references;

namespace {

using wp = SB_TYPE_wp;
using vp = SB_TYPE_vp;

// a*w[k-1] + b*w[k] + c*w[k+1] = rhs
struct Equation {
  vp a, b, c;
  wp rhs;
};

// What elimination leaves of it: w[k] = w_fwd + q*w[k+1]
struct Reduced {
  vp q;
  wp w_fwd;
};

SB_INLINE Reduced eliminate(const Equation& equation, const Reduced& above) {
  const vp g = 1 / (equation.b + equation.a * above.q);
  return {-equation.c * g, (equation.rhs - equation.a * above.w_fwd) * g};
}

auto equations(const Arguments& args) {
  const auto vwind_impl_wgt = args.per_element<wp>("vwind_impl_wgt");
  const auto theta_v_ic = args.field<wp>("theta_v_ic");
  const auto ddqz_z_half = args.field<vp>("ddqz_z_half");
  const auto z_alpha = args.field<vp>("z_alpha");
  const auto z_beta = args.field<vp>("z_beta");
  const auto z_w_expl = args.field<wp>("z_w_expl");
  const auto z_exner_expl = args.field<wp>("z_exner_expl");
  const wp dtime = args.scalar("dtime");
  const wp cpd = args.scalar("cpd");

  return [=](int c, int k) SB_BODY {
    const vp z_gamma = dtime * cpd * vwind_impl_wgt(c) * theta_v_ic(c, k) / ddqz_z_half(c, k);
    const vp z_a = -z_gamma * z_beta(c, k - 1) * z_alpha(c, k - 1);
    const vp z_c = -z_gamma * z_beta(c, k) * z_alpha(c, k + 1);
    const vp z_b = 1 + z_gamma * z_alpha(c, k) * (z_beta(c, k - 1) + z_beta(c, k));
    const wp rhs = z_w_expl(c, k) - z_gamma * (z_exner_expl(c, k - 1) - z_exner_expl(c, k));
    return Equation{z_a, z_b, z_c, rhs};
  };
}

#ifdef SB_LEVELS_CONTIGUOUS

// The equations are vectorised along a column. The recurrences go through the columns of a block side by side, as in
// ICON, so that one column's division does not hold up the next.
void solve_columns(const Arguments& args, Range cells, Range levels) {
  const auto equation_at = equations(args);
  const auto z_q = args.field<vp>("z_q");
  const auto w = args.field<wp>("w");

  for_blocks(cells, [=](Range block) {
    SB_BLOCK_TEMPORARY(vp, z_a, args, block, levels);
    SB_BLOCK_TEMPORARY(vp, z_b, args, block, levels);
    for_columns(block, levels, [=](int c, Range column) SB_BODY {
      SB_FOR_LEVELS(k, column) {
        const Equation equation = equation_at(c, k);
        z_a(c, k) = equation.a;
        z_b(c, k) = equation.b;
        z_q(c, k) = equation.c;
        w(c, k) = equation.rhs;
      }
    });
    for (int k = levels.begin; k < levels.end; ++k) {
#pragma omp simd
      for (int c = block.begin; c < block.end; ++c) {
        const Reduced reduced = eliminate({z_a(c, k), z_b(c, k), z_q(c, k), w(c, k)}, {z_q(c, k - 1), w(c, k - 1)});
        z_q(c, k) = reduced.q;
        w(c, k) = reduced.w_fwd;
      }
    }
    for (int k = levels.end - 2; k >= levels.begin; --k) {
      for (int c = block.begin; c < block.end; ++c) w(c, k) += z_q(c, k) * w(c, k + 1);
    }
  });
}

#else

// One thread a column.
void solve_columns(const Arguments& args, Range cells, Range levels) {
  const auto equation_at = equations(args);
  const auto z_q = args.field<vp>("z_q");
  const auto w = args.field<wp>("w");

  launch(cells.size(), [=](int i) SB_BODY {
    const int c = cells.begin + i;
    Reduced reduced{z_q(c, levels.begin - 1), w(c, levels.begin - 1)};
    for (int k = levels.begin; k < levels.end; ++k) {
      reduced = eliminate(equation_at(c, k), reduced);
      z_q(c, k) = reduced.q;
      w(c, k) = reduced.w_fwd;
    }
    wp w_back = reduced.w_fwd;
    for (int k = levels.end - 2; k >= levels.begin; --k) {
      w_back = w(c, k) + z_q(c, k) * w_back;
      w(c, k) = w_back;
    }
  });
}

#endif

}  // namespace

extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const Range levels = args.vertical();
  if (levels.empty()) return;

  solve_columns(args, args.horizontal(), levels);
}
