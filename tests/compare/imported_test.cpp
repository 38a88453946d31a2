// Comparisons of other tools' results.

#include "compare/comparison.hpp"
#include "results/case_facts.hpp"
#include "results/import_fixture.hpp"
#include "results/stated_conditions.hpp"

namespace stencilbench {
namespace {

CaseComparison imported_change(const std::string& base, const std::string& candidate,
                               const CompareOptions& options = {}) {
  return compare_runs(import_text(base).run, import_text(candidate).run, options).cases.at(0);
}

std::string pytest_file(double seconds, int iterations, const std::string& options) {
  return fmt::format(
      R"({{"benchmarks": [{{"name": "a", "options": {{{}}}, "stats": {{"iterations": {}, "median": {}, "data": [{}, {}, {}]}}}}]}})",
      options, iterations, seconds, 0.99 * seconds, seconds, 1.01 * seconds);
}

std::string threaded_file(const std::string& context, double time) {
  const auto row = [&](double factor) {
    return fmt::format(R"({{"name": "a/threads:8", "threads": 8, "real_time": {}, "time_unit": "s"}})", factor * time);
  };
  return fmt::format(R"({{"context": {{{}}}, "benchmarks": [{}, {}, {}]}})", context, row(0.99), row(1), row(1.01));
}

TEST(ImportedTimes, GiveNoVerdictAfterAStatedChangeOfMethod) {
  const std::string warm = pytest_file(1, 1, R"("warmup": 5)");
  EXPECT_EQ(imported_change(warm, pytest_file(3, 1, R"("warmup": 5)")).verdict, Verdict::regressed);
  const std::string cold = pytest_file(3, 1, R"("warmup": false)");
  EXPECT_EQ(imported_change(warm, cold).verdict, Verdict::inconclusive);
  EXPECT_THAT(imported_change(warm, cold).note, HasSubstr("warm-ups: 5 -> none"));
  EXPECT_EQ(imported_change(warm, cold, {.allow_mismatch = true}).verdict, Verdict::regressed);
  EXPECT_EQ(imported_change(warm, pytest_file(3, 7, R"("warmup": 5)")).verdict, Verdict::inconclusive);
  EXPECT_EQ(imported_change(R"({"a": {"compute": [1, 1.01, 1.02]}})", R"({"a": {"total": [3, 3.01, 3.02]}})").verdict,
            Verdict::inconclusive);
}

TEST(ImportedTimes, KeepTheirVerdictWhenOnlyTheCalibratedIterationsChange) {
  const std::string options = R"("min_time": 5e-6)";
  EXPECT_EQ(imported_change(pytest_file(2e-7, 30, options), pytest_file(6e-7, 10, options)).verdict,
            Verdict::regressed);
  EXPECT_EQ(imported_change(pytest_file(2e-7, 30, options), pytest_file(6e-7, 1, options)).verdict,
            Verdict::inconclusive);
}

TEST(ImportedTimes, AreScaledAcrossGoogleBenchmarksChangeForThreads) {
  const std::string newer = R"("library_version": "v1.10.2")";
  for (const char* older : {R"("library_version": "v1.8.4")", R"("num_cpus": 8)"}) {
    EXPECT_NEAR(imported_change(threaded_file(older, 1), threaded_file(newer, 8)).change->ratio, 1, 1e-9);
    EXPECT_NEAR(imported_change(threaded_file(newer, 8), threaded_file(older, 1)).change->ratio, 1, 1e-9);
    EXPECT_EQ(imported_change(threaded_file(older, 1), threaded_file(newer, 24)).verdict, Verdict::regressed);
  }
  const ScratchFolder folder;
  Store store = Store::open_for_writing(folder / "results.db");
  store_import(store, import_text(threaded_file(R"("library_version": "v1.8.5")", 1)));
  store_import(store, import_text(threaded_file(newer, 8)));
  EXPECT_DOUBLE_EQ(store.series().at(0).points.at(1).seconds, 1);
}

TEST(ImportedTimes, GiveNoVerdictIfABenchmarkOfTheSameNameIsGone) {
  const std::string header = "name,family_index,real_time,time_unit\n";
  const std::string slow = "a,1,9,s\na,1,9.1,s\na,1,9.2,s\n";
  const auto base = import_text(header + "a,0,1,s\na,0,1.01,s\na,0,1.02,s\n" + slow).run;
  EXPECT_EQ(count_verdict(compare_runs(base, import_text(header + slow).run), Verdict::regressed), 0);
}

TEST(ImportedTimes, OfNvbenchGoByTheGpuAndNotByItsIndex) {
  const auto on_gpu = [](int index, const char* model, double seconds) {
    return fmt::format(R"({{"devices": [{{"id": {0}, "name": "{1}"}}], "benchmarks": [{{"name": "scan", "states": [
      {{"name": "Device={0} N=8", "device": {0}, "summaries": [
        {{"tag": "nv/cold/time/gpu/mean", "data": [{{"name": "value", "value": {2}}}]}}]}}]}}]}})",
                       index, model, seconds);
  };
  const auto base = import_text(on_gpu(1, "A", 1)).run;
  const auto moved = import_text(on_gpu(12, "A", 3)).run;
  EXPECT_EQ(cases_text(moved), "scan/Device=0 N=8: 3 as mean");
  EXPECT_EQ(moved.cases[0].name, base.cases[0].name);
  EXPECT_TRUE(method_changes(base.cases[0], moved.cases[0]).empty());
  EXPECT_EQ(method_changes(base.cases[0], import_text(on_gpu(1, "B", 3)).run.cases[0]).at(0).what, "GPU models");
}

TEST(ImportedTimes, AreMatchedByStencilWhenItsKernelsAreRenamed) {
  const auto summed = [](const std::string& file, const std::string& grid) {
    std::vector<Import> imports = {import_text(file, "s")};
    state_conditions(imports, {.grid = grid, .names = {{"vn_*", "vn"}}});
    add_sums(imports[0].run);
    return imports[0].run;
  };
  const auto base = summed(R"({"vn_10": [1, 1.01, 1.02], "vn_20": [1, 1.01, 1.02]})", "ch1");
  const std::string slower = R"({"vn_12": [6, 6.06, 6.12]})";
  const Comparison comparison = compare_runs(base, summed(slower, "ch1"));
  EXPECT_EQ(exit_status(comparison), 1);
  EXPECT_NEAR(comparison.geometric_mean.value_or(0), 3, 1e-9);
  EXPECT_EQ(exit_status(compare_runs(base, summed(slower, "ch2"))), 0);
}

}  // namespace
}  // namespace stencilbench
