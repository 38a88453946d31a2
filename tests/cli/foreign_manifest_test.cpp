#include "cli/foreign_fixture.hpp"
#include "testing/gpu_stand_ins.hpp"

namespace stencilbench {
namespace {

/// `flux` in C, for any layout without blocks: the first arguments are the strides.
constexpr const char* strided_flux = R"(
static int is_ready;
void prepare(void) { is_ready = 1; }
void flux(int cell, int edge, int cell_level, int edge_level, int row, int slot, int base, int first, int end, int levels,
          _Bool twice, double dtime, double weight, const long* table, const double* geofac, const double* vn, double* div) {
  if (!is_ready) return;
  for (int c = first; c < end; ++c)
    for (int k = 0; k < levels; ++k) {
      double sum = 0;
      for (int j = 0; j < 3; ++j) sum += vn[(table[c*row + j*slot] - base)*edge + k*edge_level]*geofac[c*row + j*slot];
      div[c*cell + k*cell_level] += (twice ? 2 : 1)*weight*dtime*sum;
    }
}
)";

const std::string flux_arguments =
    "  horizontal_start horizontal_end nlev twice dtime weight C2E:int64 geofac vn div\n";

const std::string copy_stencil =
    "stencil copy\ndomain cell[0, n), K[0, nlev)\nin cell,K a\nout cell,K b\nb[c,k] <- a[c,k]\n";

TEST_F(CliForeign, AManifestChoosesTheLayoutAndWhereTablesCountFrom) {
  write("c/flux.c", strided_flux);
  const std::string head = "stencil flux\nsources flux.c\nroutine flux\nsetup prepare\n";
  write("c/columns.manifest", head + "layout levels-contiguous\narguments nlev nlev 1 1 3 1 0\n" + flux_arguments);
  write("c/rows.manifest",
        head + "layout elements-contiguous\ntables from 1\narguments 1 1 num_cells num_edges 1 num_cells 1\n" +
            flux_arguments);
  EXPECT_THAT(timed_foreign_cases(fine("run flux.stencil:doubled --foreign c --cache cold,warm" + tiny_run)),
              ElementsAre(HasSubstr("warm/foreign=columns"), HasSubstr("warm/foreign=rows"),
                          HasSubstr("none/foreign=columns"), HasSubstr("none/foreign=rows")));
  write("c/rows.manifest", replaced(read("c/rows.manifest"), "tables from 1", "tables from 0"));
  EXPECT_THAT(expect(3, "validate flux.stencil:plain --foreign mine=c/rows.manifest" + tiny_call), HasSubstr("mine"));
}

TEST_F(CliForeign, TheFortranExampleRunsInBlocksOfAnySize) {
  if (!find_program("gfortran")) GTEST_SKIP() << "gfortran is not installed";
  ASSERT_EQ(shell("cp -r '" STENCILBENCH_SOURCE_DIR "/examples/icon-fortran' icon").status, 0);
  const std::string manifest = read("icon/icon.manifest");
  write("icon/odd.manifest", replaced(manifest, "blocks 16", "blocks 7"));
  write("icon/whole.manifest", replaced(manifest, "blocks 16", "blocks all"));
  EXPECT_EQ(timed_foreign_cases(
                fine("run --foreign icon --grid lam:200 --levels 5 --fusion on --processes 1 --rounds 2 --json -"))
                .size(),
            3);
  // R2B0 has 120 edges, so that the last block of 16 is half full.
  write("icon/nabla4.f90",
        replaced(read("icon/nabla4.f90"), "  end subroutine", "nabla4(nproma, 1, nblks_e) = 0\nend subroutine"));
  EXPECT_THAT(expect(3, "validate --foreign icon/icon.manifest" + tiny_call),
              HasSubstr("z_nabla4_e2[edge 127, level 0], in the unused part of the last block"));
}

TEST_F(CliForeign, FortranGetsLogicalsWorkArraysAndScalarsByReference) {
  if (!find_program("gfortran")) GTEST_SKIP() << "gfortran is not installed";
  write(
      "pick.stencil",
      "stencil pick\ndomain cell[0, n), K[0, nlev)\nscalar factor = 3\nin bool cell,K mask\nin cell,K a\nout cell,K b\n"
      "b[c,k] <- factor*a[c,k] if mask[c,k] else a[c,k]\n");
  write("f/pick.f90", R"(subroutine pick(n, nlev, factor, mask, a, work, b)
  logical :: mask(n, nlev)
  real(8) :: factor, a(n, nlev), work(n, nlev), b(n, nlev)
  work = factor*a
  b = merge(work, a, mask)
end subroutine
)");
  write("f/pick.manifest",
        "stencil pick\nsources pick.f90\nroutine PICK\nlayout elements-contiguous\ndirectives openacc\n"
        "temporary work cell,K\narguments num_cells nlev factor mask a work b\n");
  EXPECT_EQ(timed_foreign_cases(fine("run pick.stencil --foreign f" + tiny_run)).size(), 1);
}

TEST_F(CliForeign, AManifestsMistakesAreNamedWithTheirLine) {
  const std::string good = "stencil flux\nsources flux.c\nroutine flux\nlayout blocks 8\narguments nproma vn C2E.idx\n";
  write("c/flux.c", "syntax error");
  const std::map<std::string, std::string> mistakes = {
      {replaced(good, "sources", "source"), "a.manifest:2: "},
      {good + "routine other\n", "a.manifest:6: 'routine' is given twice"},
      {replaced(good, "blocks 8", "blocks 0"), "a.manifest:4: write 'layout blocks NPROMA'"},
      {replaced(good, "layout blocks 8\n", ""), "the line 'layout' is missing"},
      {good + "library x.so\n", "either 'sources' or a 'library'"},
      {good + "  geofak\n", "a.manifest:6: the argument 'geofak' cannot be bound"},
      {replaced(good, "C2E.idx", "C2E"), "C2E.idx and C2E.blk"},
      {replaced(good, "vn", "vn(element,level)"), "each of block, element, level once"},
      {replaced(good, "vn", "vn:float"), "it holds float there, but double"},
      {replaced(good, "vn", "dtime:int32"), "of type int32 there, but double"},
      {replaced(good, "flux.c", "lost.c"), "lost.c"},
      {good + "device cuda\n", "so give --backend cuda"},
      {good, "the sources do not compile"}};
  for (const auto& [text, message] : mistakes) {
    write("c/a.manifest", text);
    EXPECT_THAT(refusal("validate flux.stencil:plain --foreign c" + tiny_call), HasSubstr(message)) << text;
  }
}

TEST_F(CliForeign, AGpuLibraryGetsDeviceAddressesAndIsWaitedFor) {
  write("copy.stencil", copy_stencil);
  // The stand-in refuses any address that is not its own, and copies nothing before the host waits.
  write("library.cpp", R"(extern "C" void* dlopen(const char*, int);
extern "C" void* dlsym(void*, const char*);
extern "C" char* getenv(const char*);
extern "C" void copy(long cells, long levels, void* a, void* b) {
  void* driver = dlopen(getenv("STENCILBENCH_HIP_RUNTIME"), 2);
  if (((int (*)(void*, void*, long))dlsym(driver, "hipMemcpyDtoD"))(b, a, cells*levels*8) != 0) __builtin_trap();
})");
  build_library("library.cpp", "gpu/libcopy.so");
  const std::string manifest =
      "stencil copy\nlibrary libcopy.so\ndevice hip\nroutine copy\nlayout elements-contiguous\n"
      "arguments num_cells:int64 nlev:int64 a b\n";
  write("gpu/right.manifest", manifest);
  write("gpu/long.manifest", replaced(manifest, "nlev:", "nlev+1:"));
  const Reply reply =
      call("run copy.stencil --foreign gpu --backend hip" + tiny_run, stand_in_environment() + " STAND_IN_ARCH=gfx90a");
  EXPECT_EQ(reply.status, 3) << reply;
  EXPECT_THAT(timed_foreign_cases(reply.out),
              ElementsAre("copy.default/foreign/hip/R2B0/L6/fusion=none/arch=mi250x/foreign=right"));
  EXPECT_THAT(reply.out, HasSubstr("past the end of b"));
}

TEST_F(CliForeign, OpenAccSourcesMustRunOnTheDevice) {
  write("copy.stencil", copy_stencil);
  write("acc/copy.c", R"(void copy(int cells, int levels, const double* a, double* b) {
#pragma acc parallel loop deviceptr(a, b)
  for (int i = 0; i < cells*levels; ++i) b[i] = a[i];
})");
  write("acc/acc.manifest",
        "stencil copy\nsources copy.c\ndirectives openacc\ndevice cuda\nroutine copy\n"
        "layout elements-contiguous\narguments num_cells nlev a b\n");
  const std::string command = "validate copy.stencil --foreign acc --backend cuda" + tiny_call;
  EXPECT_THAT(call(command, stand_in_environment()).out, HasSubstr("2 cases passed"));
  EXPECT_THAT(call(command, stand_in_environment() + " STAND_IN_OPENACC_ON_HOST=1").out,
              HasSubstr("fell back to the host"));
}

}  // namespace
}  // namespace stencilbench
