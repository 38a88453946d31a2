#include <algorithm>

#include "bundle/bundle_format.hpp"
#include "driver/selection/catalog.hpp"
#include "measure/sample_call.hpp"
#include "mesh/netcdf_file.hpp"
#include "optimizer/pipeline.hpp"
#include "results/store.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

using Words = std::vector<std::string>;

#define SKIP_WITHOUT_NETCDF() \
  if (!netcdf_available()) GTEST_SKIP() << "built without libnetcdf"

ProcessResult run_program(Words words, const Words& more = {}) {
  words.insert(words.begin(), STENCILBENCH_PROGRAM);
  words.insert(words.end(), more.begin(), more.end());
  return run_process(words);
}

/// Expects `validate` to pass exactly this many cases, so none of them may have an empty domain.
void expect_valid(const Words& options, std::size_t cases, const char* threads = "1") {
  const ProcessResult result = run_program({"validate", "--quiet", "--threads", threads}, options);
  EXPECT_EQ(result.exit_status, 0) << result.output;
  EXPECT_THAT(result.output, HasSubstr("\n" + counted(static_cast<std::int64_t>(cases), "case") + " passed.\n"));
}

/// Options that each give several implementations: the fusion modes, and in a full run also passes and vector units.
std::vector<std::pair<Words, std::size_t>> pipelines() {
  std::vector<std::pair<Words, std::size_t>> all = {{{"--fusion", "off,on,greedy"}, 3}};
  if (!full_test_run()) return all;
  all.push_back({{"--fusion", "on,greedy", "--without", join(optional_passes(), ",")}, 2 * optional_passes().size()});
  for (const char* unit : {"avx512", "avx2", "sse2", "neon", "generic"}) {
    if (host_supports(unit) && unit != host_vector_unit().name)
      all.push_back({{"--simd", unit, "--fusion", "off,on"}, 2});
  }
  all.push_back({{"--specialize", "--fusion", "on"}, 1});
  return all;
}

Words files_in(const char* folder, const std::string& ending) {
  Words files;
  for (const auto& entry : std::filesystem::directory_iterator(test_data() / folder)) {
    if (entry.path().string().ends_with(ending)) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

TEST(Golden, EveryCaseFilePassesInEveryPipeline) {
  SKIP_WITHOUT_TEST_DATA();
  SKIP_WITHOUT_NETCDF();
  const Words files = files_in("cases", ".nc");
  ASSERT_EQ(files.size(), 57);
  for (auto [options, implementations] : pipelines()) {
    options.emplace_back("--case");
    options.insert(options.end(), files.begin(), files.end());
    expect_valid(options, files.size() * (implementations + 1));
  }
}

TEST(Golden, EveryCaseFilePassesOnTheEmulator) {
  SKIP_WITHOUT_TEST_DATA();
  SKIP_WITHOUT_NETCDF();
  const Words files = files_in("cases", ".nc");
  const auto check = [](Words options, const Words& chosen, std::size_t builds) {
    options.insert(options.end(), {"--backend", "emulated", "--case"});
    options.insert(options.end(), chosen.begin(), chosen.end());
    expect_valid(options, chosen.size() * builds);
  };
  if (full_test_run())
    return check({"--fusion", "off,on,greedy", "--chiplets", "1,2,3,6,8", "--schedule", "tiled,persistent"}, files, 30);
  // Every pair of values meets in one of these 15 builds, which share the files among them.
  constexpr std::size_t builds = 15;
  for (std::size_t build = 0; build < builds; ++build) {
    Words chosen;
    for (std::size_t i = build; i < files.size(); i += builds) chosen.push_back(files[i]);
    check({"--fusion", Words{"off", "on", "greedy"}[build % 3], "--chiplets", Words{"1", "2", "3", "6", "8"}[build % 5],
           "--schedule", build % 2 == 0 ? "tiled" : "persistent"},
          chosen, 1);
  }
}

TEST(Golden, EveryVariantAgreesWithItsReferenceOnGeneratedGrids) {
  const std::vector<SelectedVariant> variants = select_variants({}, STENCILBENCH_SOURCE_DIR).variants;
  ASSERT_EQ(variants.size(), 21);
  const std::vector<Words> grids = {{"--grid", "lam:1200", "--levels", "13"},
                                    {"--grid", "R2B0", "--levels", "16"},
                                    {"--grid", "torus:6x5", "--levels", "7"}};
  const Words fusions = {"off", "on", "greedy"};
  // Every variant meets every grid and every fusion mode, and so does every grid; a full run has all triples.
  for (std::size_t grid = 0; grid < grids.size(); ++grid) {
    for (std::size_t fusion = 0; fusion < fusions.size(); ++fusion) {
      Words options = {"--fusion", fusions[fusion]};
      options.insert(options.end(), grids[grid].begin(), grids[grid].end());
      std::size_t chosen = 0;
      for (std::size_t i = 0; i < variants.size(); ++i) {
        if (!full_test_run() && (i + grid) % fusions.size() != fusion) continue;
        options.insert(options.begin(), variants[i].name());
        ++chosen;
      }
      expect_valid(options, 2 * chosen, grid == 0 ? "2" : "1");
    }
  }
}

TEST(Golden, TheVerticalOperatorValidatesAtLevelCountsThatFitNoTile) {
  const Words options = {"apply_vertical_operator",        "--grid", "torus:9x7", "--levels", "7,16,65,80", "--fusion",
                         full_test_run() ? "off,on" : "on"};
  const std::size_t builds = full_test_run() ? 2 : 1;
  expect_valid(options, 8 * (builds + 1), "2");
  Words emulated = {"--backend", "emulated", "--arch", "gfx1100,gfx942,sm_90", "--chiplets", "1,6"};
  emulated.insert(emulated.begin(), options.begin(), options.end());
  expect_valid(emulated, builds * 8 * 3 * 2);
}

TEST(Golden, RealGridsValidate) {
  SKIP_UNLESS_FULL();
  SKIP_WITHOUT_TEST_DATA();
  SKIP_WITHOUT_NETCDF();
  const Words grids = files_in("grids", ".nc");
  ASSERT_EQ(grids.size(), 4);
  for (const std::string& grid : grids) {
    const ProcessResult result =
        run_program({"validate", "--quiet", "--threads", "1", "--levels", "9", "--fusion", "on", "--grid", grid});
    EXPECT_EQ(result.exit_status, 0) << result.output;
    // The cropped grid is all boundary, where most stencils have nothing to do.
    const bool cropped = grid.ends_with("cropped.nc");
    EXPECT_THAT(result.output, HasSubstr(cropped ? "with an empty domain" : "\n42 cases passed.\n")) << grid;
  }
}

TEST(Golden, AVersion1BundleStillValidates) {
  const ScratchFolder folder;
  const std::string stored = read_file(STENCILBENCH_SOURCE_DIR "/tests/bundle/fixtures/version-1.json", 100'000);
  write_bundle_folder(bundle_from_json(stored, "fixture"), "", folder.path(), false);
  expect_valid({"--bundle", folder.path(), "--grid", "lam:1200", "--levels", "13", "--fusion", "on"}, 3);
}

/// A user's stencil in a folder of its own.
class UserStencil : public ::testing::Test {
 protected:
  UserStencil() { write_file(stencil_, sample_stencil); }

  /// Runs or validates the first variant on a small grid.
  ProcessResult on_torus(Words command, const Words& options = {}) const {
    command.insert(command.end(), {stencil_ + ":plain", "--grid", "torus:6x5", "--levels", "11", "--fusion", "on"});
    return run_program(command, options);
  }

  /// Emits the generated bundle, and appends a kernel with these statements to its plan.
  std::string bundle_ending_in(const std::string& name, const std::string& statements) const {
    EXPECT_EQ(on_torus({"explain"}, {"--cache", "warm", "--emit", folder_ / name}).exit_status, 0);
    Bundle bundle = read_bundle_folder(folder_ / name);
    const auto is_b = [](const Argument& argument) { return argument.name == "b"; };
    bundle.files[bundle.source] += fmt::format(
        "extern \"C\" void extra(const sb_call* call) {{ double* b = (double*)call->arguments[{}].data; {} }}\n",
        std::find_if(bundle.arguments.begin(), bundle.arguments.end(), is_b) - bundle.arguments.begin(), statements);
    bundle.plan.push_back({"extra"});
    const std::string unedited = read_file(folder_ / name / "unedited.json", 10'000'000);
    write_bundle_folder(bundle, stencil_, folder_ / name, true);
    write_file(folder_ / name / "unedited.json", unedited);
    return folder_ / name;
  }

  const ScratchFolder folder_;
  const std::string stencil_ = folder_ / "sample.stencil";
};

TEST_F(UserStencil, AWrongBundleGetsNoTimeAndSpoilsNoOther) {
  const std::map<std::string, std::pair<std::string, std::string>> wrong = {
      {"value", {"b[9*16 + 4] = 100;", "b[cell 9, level 4]: expected "}},
      {"model_only", {"b[2*16 + 4] = b[2*16 + 4] + 1e-15;", "with the test inputs, b[cell 2, level 4]"}},
      {"crash", {"__builtin_trap();", "the worker crashed"}}};
  Words options = {"--db", folder_ / "db", "--threads", "1", "--cache", "warm"};
  options.insert(options.end(), {"--processes", "1", "--rounds", "2", "--bundle", bundle_ending_in("fine", "")});
  for (const auto& [name, entry] : wrong)
    options.insert(options.end(), {"--bundle", bundle_ending_in(name, entry.first)});
  // This would stop a worker that saw it.
  setenv("BENCHMARK_FORMAT", "nonsense", 1);
  const ProcessResult result = on_torus({"run"}, options);
  EXPECT_EQ(result.exit_status, 3);
  for (const auto& entry : wrong) EXPECT_THAT(result.output, HasSubstr(entry.second.second));

  const Store store = Store::open_for_reading(folder_ / "db");
  const std::vector<CaseResult> cases = store.load_run(store.list_runs().at(0).info.id).cases;
  ASSERT_EQ(cases.size(), 5);
  for (const CaseResult& stored : cases) {
    const bool is_wrong = stored.config->axes.contains("bundle") && wrong.contains(stored.config->axes.at("bundle"));
    EXPECT_EQ(stored.samples.size(), is_wrong ? 0 : 2) << stored.name;
  }
}

TEST_F(UserStencil, ItsOwnReferenceIsTheOracle) {
  const auto with_reference = [&](const std::string& statements) {
    write_file(folder_ / "sample.cpp", sample_reference_start + ("KERNEL(reference, " + statements + ")\n"));
    return on_torus({"validate", "--threads", "1"});
  };
  EXPECT_THAT(with_reference("right();").output, HasSubstr("2 cases passed"));
  const ProcessResult disagreeing = with_reference("factor = 1; right();");
  EXPECT_EQ(disagreeing.exit_status, 3);
  EXPECT_THAT(disagreeing.output, HasSubstr("that file and its reference disagree"));
  const ProcessResult broken = with_reference("oops;");
  EXPECT_EQ(broken.exit_status, 2);
  EXPECT_THAT(broken.output, HasSubstr("sample.cpp does not compile"));
}

TEST_F(UserStencil, AWrittenCaseValidates) {
  SKIP_WITHOUT_NETCDF();
  ASSERT_EQ(on_torus({"validate", "--threads", "1"}, {"--write-case", folder_ / "call.nc"}).exit_status, 0);
  expect_valid({stencil_, "--fusion", "on", "--case", folder_ / "call.nc"}, 1);
}

TEST(Golden, BoundsThatWouldLeaveAnArrayAreBadInput) {
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{"calculate_nabla4", "--set", "hs=0"}, "that neighbour is missing there"},
      {{"solve_tridiagonal_matrix_for_w", "--set", "vs=0"}, "that level is outside the field there"}};
  for (const auto& [options, complaint] : mistakes) {
    const ProcessResult result =
        run_program({"validate", "--grid", "lam:1200", "--levels", "13", "--fusion", "on", "--threads", "1"}, options);
    EXPECT_EQ(result.exit_status, 2);
    EXPECT_THAT(result.output, AllOf(HasSubstr(".stencil:"), HasSubstr(complaint)));
  }
}

}  // namespace
}  // namespace stencilbench
