#include "cli/foreign_fixture.hpp"
#include "driver/foreign/source.hpp"
#include "testing/environment.hpp"

namespace stencilbench {
namespace {

const std::string dace_case = "flux.plain/foreign/cpu/R2B0/L6/fusion=none/foreign=dace";

TEST_F(CliForeign, ADaceFolderIsPairedWithItsSuccessorUnderAnyName) {
  const std::string run =
      "run flux.stencil:plain --grid R2B0 --levels 6 --fusion on --processes 4 --rounds 3 --threshold 200% --json -";
  build_dace("flux_1a2b");
  EXPECT_THAT(timed_foreign_cases(fine(run + " --foreign flux_1a2b")), ElementsAre(dace_case));
  std::filesystem::rename(path("flux_1a2b"), path("moved"));
  fine(run + " --foreign moved --baseline 1");
  EXPECT_EQ(verdict("1 2", "/foreign/"), "unchanged identical");

  // The old library now exists only in the database.
  std::filesystem::remove_all(path("moved"));
  build_dace("flux_3c4d", {.prologue = "usleep(10000);"});
  EXPECT_EQ(call(run + " --foreign flux_3c4d --baseline 1 --budget 100").status, 1);
  EXPECT_EQ(verdict("1 3", "/foreign/"), "regressed paired");

  fine("merge results/stencilbench.db --db other.db");
  const std::string elsewhere =
      "run flux.stencil:plain --grid R2B0 --levels 6 --fusion on --processes 1 --rounds 1 --foreign flux_3c4d --db "
      "other.db --baseline 1";
  EXPECT_THAT(call(elsewhere).err, HasSubstr("only with --trust-baseline"));
}

TEST_F(CliForeign, TheNewBuildInACacheIsComparedWhateverItsDate) {
  const std::string run =
      "run flux.stencil:plain --foreign cache --processes 4 --rounds 3 --threshold 200% --budget 100" + tiny_call;
  build_dace("cache/flux_m");
  fine(run);
  build_dace("cache/flux_a", {.prologue = "usleep(3000);"});
  ASSERT_EQ(shell("touch -d 2001-01-01 cache/flux_a/build/*").status, 0);
  expect(1, run + " --baseline 1");
  fine(run + " --baseline 2");
  EXPECT_EQ(verdict("2 3", "foreign=dace"), "unchanged identical");
}

TEST_F(CliForeign, WrongCodeFailsAloneAndGetsNoTime) {
  build_dace("right");
  build_dace("wrong", {.factor = "1.000001"});
  build_dace("crashes", {.prologue = "*(volatile int*)8 = 1;"});
  build_dace("overruns", {.prologue = "div[6*__div_K_stride + 3] = 1;"});
  build_dace("scribbles", {.prologue = "gt_conn_C2E[2] = gt_conn_C2E[1];"});
  build_dace("complains", {.exit_status = "7"});
  build_dace("ignores", {.prologue = "dtime = 3;"});
  build_dace("tires", {.prologue = "static int calls; if (++calls == 5) return;"});
  std::string options = " --rounds 6 --processes 1 --json -";
  for (const char* name : {"right", "wrong", "crashes", "overruns", "scribbles", "complains", "ignores", "tires"})
    options += fmt::format(" --foreign {}", name);
  const Reply reply = call("run flux.stencil:plain" + tiny_call + options);
  EXPECT_EQ(reply.status, 3) << reply;
  EXPECT_THAT(timed_foreign_cases(reply.out), ElementsAre(HasSubstr("foreign=right")));
  EXPECT_THAT(reply.out, HasSubstr("/generated/"));
  for (const char* cause : {"div[cell ", "crashed (Segmentation fault)", "25 bytes past the end of div",
                            "it changed the input C2E[cell 2, slot 0]", "__dace_exit_flux reported a failure",
                            "with the test inputs", "went wrong in a timed call"})
    EXPECT_THAT(reply.out, HasSubstr(cause));
}

TEST_F(CliForeign, AnotherRegionIsNamedWithTheSettingsThatMatch) {
  build_dace("inner", {.first_cell = 7, .end_cell = 70});
  build_dace("shallow", {.levels = 4, .factor = "3"});
  const std::string settings = "--set horizontal_start=7 --set horizontal_end=70";
  EXPECT_THAT(expect(3, "validate flux.stencil:plain --foreign inner --foreign shallow" + tiny_call),
              AllOf(HasSubstr("div at cells [7, 70), levels [0, 6), where the call has cells [0, 80)"),
                    HasSubstr(settings + " would match"),
                    HasSubstr("With --set vertical_end=4 the region would be right, but not the values")));
  fine("validate flux.stencil:plain --foreign inner " + settings + tiny_call);
}

TEST_F(CliForeign, WhatCannotBeBoundIsRefusedByName) {
  build_dace("odd", {.more_parameters = ", double * __restrict__ geofak, int __vn_Cell_stride, int * gt_conn_C2X"});
  EXPECT_THAT(refusal("run flux.stencil --foreign odd" + tiny_run),
              AllOf(HasSubstr("odd/include/flux.h"), HasSubstr("'geofak' cannot be bound"),
                    HasSubstr("Did you mean 'geofac'?"), HasSubstr("'__vn_Cell_stride'"), HasSubstr("'gt_conn_C2X'")));
  write("odd/include/flux.h", replaced(read("odd/include/flux.h"), "double * __restrict__ vn", "float * vn"));
  EXPECT_THAT(refusal("validate flux.stencil --foreign odd" + tiny_call),
              HasSubstr("'vn' cannot be bound: it holds float"));
  EXPECT_THAT(refusal("validate mine.stencil --foreign odd" + tiny_call),
              HasSubstr("implements flux, which is not selected"));
  EXPECT_THAT(refusal("validate --foreign odd"), HasSubstr("'flux', which is not built in"));
  EXPECT_THAT(refusal("validate --foreign absent"), HasSubstr("no such folder"));
  EXPECT_THAT(refusal("validate --foreign tmp"), HasSubstr("found no DaCe build folder"));
  write("odd/include/flux.h", "#include <dace/dace.h>\n");
  EXPECT_THAT(refusal("validate flux.stencil --foreign odd" + tiny_call), HasSubstr("does not declare __program_flux"));
  write("bare/libdacestub_flux.so", "");
  EXPECT_THAT(refusal("validate flux.stencil --foreign bare" + tiny_call),
              HasSubstr("DACE_compiler_build_folder_mode"));
  EXPECT_FALSE(has("results"));
}

TEST_F(CliForeign, EachBuildInACacheGoesToTheCallThatItFits) {
  build_dace(".gt4py_cache/flux_a", {.factor = "2"});
  build_dace(".gt4py_cache/flux_b");
  build_dace(".gt4py_cache/flux_c", {.levels = 4});
  build_dace(".gt4py_cache/other_d", {}, "other");
  const Reply reply = call("run flux.stencil --foreign .gt4py_cache" + tiny_run);
  EXPECT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(timed_foreign_cases(reply.out),
              ElementsAre(AllOf(HasSubstr("flux.doubled/"), ::testing::EndsWith("foreign=dace/threads=1")),
                          AllOf(HasSubstr("flux.plain/"), ::testing::EndsWith("foreign=dace/threads=1"))));
  EXPECT_THAT(reply.err, AllOf(HasSubstr("other_d: it implements other"), HasSubstr("flux_a is built for flux.doubled"),
                               HasSubstr("flux_c is built for other bounds")));
  EXPECT_THAT(fine("export"), HasSubstr("flux_c is built for other bounds"));
  EXPECT_THAT(expect(3, "validate flux.stencil:plain --foreign .gt4py_cache/flux_a" + tiny_call),
              HasSubstr("for another variant"));
  // Nothing shows that a build which overruns is right for any call.
  build_dace(".gt4py_cache/flux_c", {.levels = 400});
  EXPECT_THAT(expect(3, "validate flux.stencil --foreign .gt4py_cache" + tiny_call), HasSubstr("more --levels"));
}

TEST_F(CliForeign, AWrongBuildFailsBesideARightOneInTheSameCache) {
  const std::string validate = "validate flux.stencil:plain --foreign cache" + tiny_call;
  build_dace("cache/flux_a");
  build_dace("cache/flux_b", {.factor = "2"});
  const Reply reply = call(validate);
  EXPECT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.err, HasSubstr("flux_b is built for the variant doubled"));
  build_dace("cache/flux_c", {.factor = "1.01"});
  EXPECT_THAT(expect(3, validate), HasSubstr("flux_c passes no variant"));
}

TEST_F(CliForeign, EachBuildOfAPullRequestIsPairedWithThatOfItsVariant) {
  const std::string commit =
      "export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=T GIT_COMMITTER_NAME=T EMAIL=t@example.invalid && cd model "
      "&& git init -q && git add -A && git commit -q -m builds";
  write("model/flux.stencil", read("flux.stencil"));
  build_dace("model/cache/flux_a");
  build_dace("model/cache/flux_b", {.factor = "2"});
  ASSERT_EQ(shell(commit).status, 0);
  std::filesystem::remove_all(path("model/cache/flux_a"));
  build_dace("model/cache/flux_c", {.factor = "1.0 * dtime / dtime"});
  ASSERT_EQ(shell(commit).status, 0);

  const json report =
      json::parse(fine("pr HEAD~1 --repo model --out out --no-gpu --format json --foreign model/cache --" + tiny_call +
                       " --processes 1 --rounds 2 --threshold 900%"));
  std::set<std::string> methods;
  for (const json& entry : report.at("cases")) {
    const std::string name = entry.at("name");
    if (name.find("/foreign/") != std::string::npos)
      methods.insert(name.substr(0, name.find('/')) + " " + entry.at("method").get<std::string>());
  }
  EXPECT_THAT(methods, ElementsAre("flux.doubled identical", "flux.plain paired"));
}

TEST_F(CliForeign, AnExternalWorkspaceIsSetAndGuarded) {
  const auto with_workspace = [](int used) {
    return DaceBuild{.prologue = fmt::format("for (int i = 0; i < {}; ++i) workspace[i] = i;", used),
                     .more_functions = R"(static double* workspace;
extern "C" unsigned long __dace_get_external_memory_size_CPU_Heap(void*, int, int k_stride) { return 8*6*k_stride; }
extern "C" void __dace_set_external_memory_CPU_Heap(void*, char* memory) { workspace = (double*)memory; })"};
  };
  build_dace("roomy", with_workspace(6 * 80));
  EXPECT_THAT(timed_foreign_cases(fine("run flux.stencil:plain --foreign roomy" + tiny_run)),
              ElementsAre(HasSubstr("dace")));
  build_dace("greedy", with_workspace(7 * 80));
  EXPECT_THAT(expect(3, "validate flux.stencil:plain --foreign greedy" + tiny_call),
              HasSubstr("past the end of its workspace"));
}

TEST_F(CliForeign, AGpuBuildIsRefusedForAnotherDevice) {
  build_dace("gpu", {.more_functions = "extern \"C\" void __dace_init_cuda() {}"});
  const Stencil stencil = load_stencil(path("flux.stencil"));
  const auto build = read_dace_folder(path("gpu"));
  EXPECT_EQ(build->bind({stencil, {80, 120, 42}, 6}).backend, Backend::cuda);
  EXPECT_THAT(user_error_of([&] {
                build->bind({.stencil = stencil, .counts = {80, 120, 42}, .levels = 6, .device = 2});
              }),
              HasSubstr("CUDA_VISIBLE_DEVICES=2"));
}

TEST_F(CliForeign, AProgramsUnusedParametersAndTuplesAreBound) {
  SKIP_WITHOUT_PYTHON();
  write("scale.py", R"(import gt4py.next as gtx

Cell, K = gtx.Dimension("Cell"), gtx.Dimension("K", gtx.DimensionKind.VERTICAL)
Field = gtx.Field[gtx.Dims[Cell, K], float]


@gtx.field_operator
def _scale(pair: tuple[Field, Field]) -> Field:
    return pair[0] - 2.0 * pair[1]


@gtx.program
def scale(pair: tuple[Field, Field], spare: Field, idle: float, out: Field):
    _scale(pair, out=out)
)");
  // As GT4Py builds it by default, with a stride for the elements and with the extents of `out`.
  const std::string program =
      "extern \"C\" void __program_scale(void* handle, double * out, double * pair_0, double * pair_1, double * spare, "
      "int __out_Cell_range_1, int __out_K_range_1, int __out_Cell_stride, int __pair_0_Cell_stride, "
      "int __pair_1_Cell_stride, int __out_K_stride, int __spare_Cell_stride, double idle)";
  const std::string start = "extern \"C\" void* __dace_init_scale()";
  const std::string end = "extern \"C\" int __dace_exit_scale(void* handle)";
  write("built/include/scale.h", program + ";\n" + start + ";\n" + end + ";\n");
  write("library.cpp", "static int state;\n" + start + "{ return &state; }\n" + end + "{ return 0; }\n" + program + R"({
  for (int c = 0; c < __out_Cell_range_1; ++c)
    for (int k = 0; k < __out_K_range_1; ++k)
      out[c*__out_Cell_stride + k*__out_K_stride] =
          pair_0[c*__pair_0_Cell_stride + k*__out_K_stride] - 2*pair_1[c*__pair_1_Cell_stride + k*__out_K_stride];
  // GT4Py's allocators make elements contiguous, and pad them to 64 bytes.
  if (__out_Cell_stride != 1 || __out_K_stride != (__out_Cell_range_1 + 7)/8*8 || (long)out % 64 != 0) __builtin_trap();
})");
  build_library("library.cpp", "built/build/libscale.so");
  EXPECT_THAT(fine("validate scale.py --foreign built --grid torus:6x5 --levels 6 --fusion on"),
              HasSubstr("2 cases passed"));
  write("built/include/scale.h", replaced(read("built/include/scale.h"), "double idle", "double stranger"));
  EXPECT_THAT(refusal("validate scale.py --foreign built" + tiny_call), HasSubstr("'stranger' cannot be bound"));
}

}  // namespace
}  // namespace stencilbench
