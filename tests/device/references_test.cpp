// The shipped references and reference.hpp, in both layouts, against the interpreter.

#include <set>

#include "device/vendor/devices.hpp"
#include "measure/validation/reference.hpp"
#include "measure/validation/validator.hpp"
#include "mesh/grid.hpp"
#include "support/files.hpp"
#include "testing/gpu_stand_ins.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

// As references were written for the first release. Its own names include some of those in stencilbench::nests.
constexpr const char* reference_with_own_directives = R"(// temporary: div cell,K
// temporary: kh_c cell,K
// block temporary: a remark, since this file has none
#include "reference.hpp"
using namespace stencilbench::references;
constexpr int block_size = 2;
static void launch(const Arguments& args, Range cells, Range levels) {
  const auto C2E = args.table<3>("C2E");
  const auto geofac_div = args.per_slot<3>("geofac_div"), e_bln_c_s = args.per_slot<3>("e_bln_c_s");
  const auto smag = args.per_level("diff_multfac_smag");
  const auto vn = args.field("vn"), kh = args.field("kh_smag_ec"), weight = args.field("wgtfac_c");
  const auto div = args.field("div"), kh_c = args.field("kh_c");
  const auto div_ic = args.field("div_ic"), hdef_ic = args.field("hdef_ic");
  const Range read = levels.with_level_above();
#pragma omp for schedule(static, block_size)
#pragma acc parallel loop gang vector copyin(cells, levels, read, C2E, geofac_div, e_bln_c_s, smag, vn, kh, weight, \
                                             div, kh_c, div_ic, hdef_ic)
  for (int c = cells.begin; c < cells.end; ++c) {
    const NeighbourSum divergence(C2E, geofac_div, c), to_cell(C2E, e_bln_c_s, c);
#pragma omp simd
#pragma acc loop seq
    for (int k = read.begin; k < read.end; ++k) {
      div(c, k) = divergence(vn, k);
      kh_c(c, k) = to_cell(kh, k) / smag(k);
    }
    for (int k = levels.begin; k < levels.end; ++k) {
      div_ic(c, k) = weight(c, k) * div(c, k) + (1 - weight(c, k)) * div(c, k - 1);
      hdef_ic(c, k) = square(weight(c, k) * kh_c(c, k) + (1 - weight(c, k)) * kh_c(c, k - 1));
    }
  }
}
extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
#pragma omp parallel
  launch(args, args.horizontal(), args.vertical());
}
)";

class References : public ::testing::Test {
 protected:
  Stencil shipped_stencil(const std::string& name) const {
    const std::filesystem::path path = home_ / "stencils" / (name + ".stencil");
    return parse_stencil({path, read_text_file(path, 100'000)});
  }

  std::string shipped_reference(const std::string& name) const {
    return read_text_file(home_ / "references" / (name + ".cpp"), 100'000);
  }

  Bundle bundle_of(const std::string& text, const Stencil& stencil, const Variant& variant,
                   ReferenceBuild build) const {
    const ReferenceSource source{"it.cpp", text, read_text_file(home_ / "references/reference.hpp", 100'000)};
    Bundle bundle = reference_bundle(source, stencil, variant, mesh_, build);
    if (build == ReferenceBuild::openacc) bundle.arch = "h100";
    return bundle;
  }

  /// What is wrong with a build of `text`, or "".
  std::string fault_of(const std::string& text, const Stencil& untyped, const Variant& variant, ReferenceBuild build,
                       int nlev, const Scalars& given = {}) const {
    const Stencil stencil = untyped.typed_for(variant.name);
    const ir::Program program = stencil.instantiate(variant);
    const RandomInputs inputs(stencil, mesh_, resolve_scalars(stencil, variant, mesh_, nlev, InputSet::test, given),
                              InputSet::test);
    const auto gpu = open_device(GpuVendor::nvidia, 0);
    Validator validator(program, inputs, team_, gpu.get());
    validator.expect_from_interpreter();
    return validator.check(compiler_.build(bundle_of(text, stencil, variant, build), "it")).value_or("");
  }

  const ScopedStandIns stand_ins_;
  const std::filesystem::path home_ = STENCILBENCH_SOURCE_DIR;
  const std::string turbulence_ = "calculate_diagnostic_quantities_for_turbulence";
  // Neither blocks nor tiles divide its numbers of elements.
  const Mesh mesh_ = load_grid("torus:7x5");
  const Compiler compiler_;
  Team team_;
};

TEST_F(References, AreRightInTheLayoutOfAGpu) {
  const std::set<std::string> parts_of_others = {"no_lam", "no_shear", "vn_only", "no_extra_diffu",
                                                 "predictor_vn_only"};
  int checked = 0;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(home_ / "stencils")) {
    const Stencil stencil = shipped_stencil(file.stem());
    const std::string text = shipped_reference(stencil.name());
    for (const Variant& variant : stencil.variants) {
      if (parts_of_others.contains(variant.name) && !full_test_run()) continue;
      SCOPED_TRACE(stencil.name() + "." + variant.name);
      EXPECT_EQ(fault_of(text, stencil, variant, ReferenceBuild::openacc, 13), "");
      const Scalars cut = {{"vertical_start", 3}, {"vertical_end", 9}};
      EXPECT_EQ(fault_of(text, stencil, variant, ReferenceBuild::openacc, 14, cut), "");
      ++checked;
    }
  }
  EXPECT_GE(checked, 13);
}

TEST_F(References, HoldBlockTemporariesOfTheMostLevels) {
  const Stencil stencil = shipped_stencil(turbulence_);
  EXPECT_EQ(fault_of(shipped_reference(turbulence_), stencil, stencil.variants[0], ReferenceBuild::timed, max_levels),
            "");
}

TEST_F(References, GetWholeBlockTemporariesOnlyOnAGpu) {
  const Stencil stencil = shipped_stencil(turbulence_);
  const auto temporaries = [&](const std::string& text, ReferenceBuild build) {
    std::vector<std::string> names;
    for (const Argument& argument : bundle_of(text, stencil, stencil.variants[0], build).arguments) {
      if (argument.role == Role::temporary) names.push_back(argument.name);
    }
    return names;
  };
  const std::string text = shipped_reference(turbulence_);
  EXPECT_THAT(temporaries(text, ReferenceBuild::timed), ::testing::IsEmpty());
  EXPECT_THAT(temporaries(text, ReferenceBuild::openacc), ElementsAre("kh_c", "div"));
  EXPECT_THAT(user_error_of([&] { temporaries("// block temporary: u\n" + text, ReferenceBuild::timed); }),
              AllOf(HasSubstr("it.cpp:1:"), HasSubstr("'// block temporary: NAME edge,K'")));
}

TEST_F(References, MayHaveTheirOwnDirectives) {
  const Stencil stencil = shipped_stencil(turbulence_);
  for (const ReferenceBuild build : {ReferenceBuild::timed, ReferenceBuild::openacc})
    EXPECT_EQ(fault_of(reference_with_own_directives, stencil, stencil.variants[0], build, 13), "");
}

}  // namespace
}  // namespace stencilbench
