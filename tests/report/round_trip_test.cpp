// What survives `export` and then `import`, and what counts once.

#include "report/run/export.hpp"
#include "results/import_fixture.hpp"
#include "results/sample_run.hpp"
#include "results/stated_conditions.hpp"

namespace stencilbench {
namespace {

class RoundTrip : public ::testing::Test {
 protected:
  ScratchFolder folder;
  Store store = Store::open_for_writing(folder / "results.db");
};

TEST_F(RoundTrip, KeepsCompiledAndModelledFiguresWithOrWithoutTimes) {
  auto run = sample_run();
  run.cases.resize(1);
  run.cases[0].metrics = {{"registers", 40}, {"occupancy", 0.75}, {"occupancy/Sweep_A", 0.75}, {"modelled_bytes", 5e9}};
  for (const bool is_timed : {true, false}) {
    if (!is_timed) run.cases[0].samples.clear();
    if (!is_timed) run.cases[0].status = CaseStatus::untimed;
    for (const std::string& text : {export_json(run), export_csv(run)}) {
      EXPECT_EQ(import_text(text).run.cases.at(0).metrics, run.cases[0].metrics);
    }
  }
  store.add_run(run);
  EXPECT_FALSE(store_import(store, import_text(export_csv(run))).is_new);
  run.cases[0].metrics["occupancy/Sweep_A"] = 0.5;
  EXPECT_TRUE(store_import(store, import_text(export_csv(run))).is_new);
}

TEST_F(RoundTrip, AddsNothingBesideItsOwnRunUnlessEdited) {
  auto run = sample_run();
  store.add_run(run);
  const auto before = store.load_run(1);
  for (const std::string& text : {export_json(run), export_csv(run)}) {
    EXPECT_FALSE(store_import(store, import_text(text), true).is_new);
  }
  EXPECT_TRUE(store.load_run(1) == before);
  run.cases[0].samples[0].seconds *= 1.01;
  EXPECT_TRUE(store_import(store, import_text(export_json(run))).is_new);
}

TEST_F(RoundTrip, CountsOnceInTheHistoryIfTheRunArrivesLater) {
  EXPECT_TRUE(store_import(store, import_text(export_json(sample_run()))).is_new);
  EXPECT_FALSE(store_import(store, import_text(export_csv(sample_run()))).is_new);
  store.add_run(sample_run());
  const std::vector<SeriesPoint> points = store.series().at(0).points;
  ASSERT_EQ(points.size(), 1);
  EXPECT_EQ(points[0].run_id, 2);
}

TEST_F(RoundTrip, KeepsWhatWasStatedAboutAnImport) {
  std::vector<Import> imports = {import_text(R"({"a": {"compute": [1, 2]}, "b": {"compute": [3, 4]}})")};
  state_conditions(imports, {.grid = "ch1", .levels = 80, .names = {{"?", "a"}}});
  const auto run = store.load_run(store_import(store, imports[0]).id);
  EXPECT_FALSE(store_import(store, import_text(export_csv(run))).is_new);
  Store other = Store::open_for_writing(folder / "other.db");
  EXPECT_TRUE(other.load_run(store_import(other, import_text(export_json(run))).id).cases == run.cases);
}

}  // namespace
}  // namespace stencilbench
