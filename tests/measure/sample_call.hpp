#pragma once

#include "measure/inputs/inputs.hpp"
#include "measure/validation/reference.hpp"
#include "mesh/grid.hpp"
#include "support/files.hpp"
#include "testing/testing.hpp"

namespace stencilbench {

/// Has an argument of every role and type.
inline constexpr const char* sample_stencil = R"(stencil sample
domain cell[2, n-2), K[1, nlev)
property mask_share = 0.05
property mask_pattern = clustered
in      cell,K  a      test [0.5, 1.5]  model [2, 3]
in      edge,K  flux
in bool cell,K  mask   test share(0.5)  model share(mask_share, mask_pattern)
in int  cell,K  shift  valid [-k, nlev-1-k]  model [max(-1, -k), min(1, nlev-1-k)]
out     cell,K  b
inout   cell,K+1  w
scalar factor  test 0.5  model 2
switch bool negated
variant plain: negated = false
variant minus: negated = true

t[c,k] = factor*sum_j(flux[C2E[c,j],k])
b[c,k] <- t[c,k] + a[c,k + shift[c,k]] if mask[c,k] else t[c,k]
w[c,k] <- w[c,k] - a[c,k] if negated else w[c,k] + a[c,k]
)";

/// The start of a reference for it. A struct that derives from Sample can call right(), and then do harm.
inline constexpr const char* sample_reference_start = R"(// temporary: t cell,K
#include "reference.hpp"
using namespace stencilbench::references;
struct Sample {
  Arguments args;
  Field<double> a = args.field("a"), flux = args.field("flux"), b = args.field("b"), w = args.field("w");
  Field<double> t = args.field("t");
  Field<uint8_t> mask = args.field<uint8_t>("mask");
  Field<int32_t> shift = args.field<int32_t>("shift");
  Table<3> C2E = args.table<3>("C2E");
  double factor = args.scalar("factor");
  Range cells = args.horizontal(), levels = args.vertical();
  int n = args.integer("num_cells"), nlev = args.integer("nlev");

  void step() {
    for (int c = cells.begin; c < cells.end; ++c)
      for (int k = levels.begin; k < levels.end; ++k)
        t(c, k) = factor * (flux(C2E(c, 0), k) + flux(C2E(c, 1), k) + flux(C2E(c, 2), k));
  }
  void write() {
    for (int c = cells.begin; c < cells.end; ++c)
      for (int k = levels.begin; k < levels.end; ++k) {
        b(c, k) = mask(c, k) ? t(c, k) + a(c, k + shift(c, k)) : t(c, k);
        w(c, k) += SB_SWITCH_negated ? -a(c, k) : a(c, k);
      }
  }
  void right() { step(), write(); }
};
#define KERNEL(name, ...)                                                                \
  struct name##_body : Sample { void run() { __VA_ARGS__ } };                            \
  extern "C" void name(const sb_call* call) { name##_body{{Arguments(call)}}.run(); }
)";

/// The sample stencil's first variant, by default on 60 cells with 11 levels.
struct SampleCall {
  explicit SampleCall(const std::string& grid = "torus:6x5", int levels = 11) : mesh(load_grid(grid)), nlev(levels) {}

  RandomInputs inputs(InputSet set, const Scalars& given = {}) const {
    return {stencil, mesh, resolve_scalars(stencil, variant, mesh, nlev, set, given), set};
  }

  /// `kernels` are KERNEL(name, statements) lines. The plan calls the one named "reference".
  Bundle bundle(const std::string& kernels) const {
    const ReferenceSource source{"sample.cpp", sample_reference_start + kernels,
                                 read_file(STENCILBENCH_SOURCE_DIR "/references/reference.hpp", 100'000)};
    Bundle built = reference_bundle(source, stencil, variant, mesh, ReferenceBuild::oracle);
    built.flags.emplace_back("-O0");
    return built;
  }

  Stencil stencil = parse_stencil({"sample.stencil", sample_stencil});
  Variant variant = stencil.variants[0];
  ir::Program program = stencil.instantiate(variant);
  Mesh mesh;
  int nlev;
  Team team;
};

inline double value_at(const Field& field, std::int64_t element, int level) {
  return field.get(field.layout().offset(element, 0, level));
}

/// Every value without the padding, the last index fastest.
inline std::vector<double> values_of(const Field& field) {
  const Layout& layout = field.layout();
  std::vector<double> values;
  for (std::int64_t column = 0; column < layout.elements * layout.slots; ++column) {
    for (int level = 0; level < layout.levels(); ++level)
      values.push_back(field.get(column * layout.column_size + level));
  }
  return values;
}

}  // namespace stencilbench
