#include "report/run/export.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

#include "results/case_facts.hpp"
#include "results/import.hpp"
#include "results/sample_run.hpp"
#include "results/shard.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

Run imported_again(const std::string& exported) {
  const ScratchFolder folder;
  write_file(folder / "exported", exported);
  return read_import(folder / "exported").run;
}

TEST(Export, JsonHasOneIterationRowASample) {
  const auto json = nlohmann::json::parse(export_json(sample_run()));
  EXPECT_EQ(json["context"]["date"], "2026-01-31T23:59:59Z");
  ASSERT_EQ(json["benchmarks"].size(), 8);
  EXPECT_EQ(json["benchmarks"][2], nlohmann::json::parse(R"({
    "name": "vn.lam/generated/cpu/R2B4/L80/fusion=on", "run_name": "vn.lam/generated/cpu/R2B4/L80/fusion=on",
    "run_type": "iteration", "family_index": 0, "per_family_instance_index": 0, "repetitions": 4,
    "repetition_index": 2, "threads": 2, "iterations": 1, "real_time": 1.25e8, "cpu_time": 1.25e8, "time_unit": "ns",
    "process": 1, "round": 0, "stencil": "vn", "variant": "lam", "implementation": "generated", "backend": "cpu",
    "grid": "R2B4", "levels": 80, "fusion": "on", "chiplets": 1, "cache": "cold", "compulsory_bytes": 5000000000,
    "precision": "double", "bandwidth_fraction": 0.5, "reference_name": "vn.lam/reference/cpu/R2B4/L80"})"));
  EXPECT_EQ(json["benchmarks"][4]["per_family_instance_index"], 1);
  ASSERT_EQ(json["untimed"].size(), 1);
  EXPECT_EQ(json["untimed"][0]["status"], "failed");
  EXPECT_EQ(json["untimed"][0]["message"], "wrong at (3, 4)");
}

TEST(Export, JsonIsStrictWhateverTheRunHolds) {
  auto run = sample_run();
  run.cases[2].message = "\xFF\x1B";
  run.bandwidth = {{"triad", 2, CacheState::cold, std::nan("")}};
  const auto json = nlohmann::json::parse(export_json(run));
  EXPECT_FALSE(json["benchmarks"][0].contains("bandwidth_fraction"));
  EXPECT_EQ(json["untimed"][0]["message"], "\uFFFD\x1B");
}

TEST(Export, CsvQuotesTextAndDefusesFormulas) {
  auto run = sample_run();
  run.cases = {{.name = "=SUM(A1,\"x\")", .status = CaseStatus::timed, .samples = {{1, 2, 0.001}}}};
  const std::vector<std::string> lines = split(export_csv(run), '\n');
  ASSERT_EQ(lines.size(), 3);
  EXPECT_THAT(lines[0], ::testing::StartsWith("name,real_time,time_unit,process,round,status,"));
  EXPECT_THAT(lines[1], AllOf(::testing::StartsWith(R"csv("'=SUM(A1,""x"")",0.001,"s",1,2,"timed",)csv"),
                              ::testing::EndsWith("\r")));
}

TEST(Export, ASpreadsheetsTotalRowIsNoCase) {
  auto run = sample_run();
  run.cases[0].name = "total";
  run.cases[2].name = "sum";
  EXPECT_EQ(imported_again(export_csv(run) + "Total,3.4,,4,4\r\n").cases.size(), run.cases.size());
}

TEST(Export, OfTheFirstVersionKeepsItsTimingMethodApart) {
  auto run = sample_run();
  EXPECT_EQ(setting_of(imported_again(export_csv(run)).info, run_setting::timing_method), "");
  run.info.harness_version = "0.1.0";
  EXPECT_EQ(setting_of(imported_again(export_json(run)).info, run_setting::timing_method), "without write-backs");
}

TEST(Export, BothFormatsImportBack) {
  auto run = sample_run();
  run.cases.back().message = "-1 is wrong,\nsee \"x\"";
  for (const char* name : {"=1+1", "'quoted", "a;b,c", "gr\u00F6\u00DFe_stddev", "@x"}) {
    run.cases.insert(run.cases.begin(), {.name = name, .status = CaseStatus::timed, .samples = {{3, 4, 1.125}}});
  }
  std::vector<CaseResult> expected = run.cases;
  for (CaseResult& result : expected) {
    result.bundle_digest.clear();
    result.details.clear();
    result.metrics.clear();
    result.replay.reset();
  }
  for (const std::string& text : {export_json(run), export_csv(run)}) {
    const auto back = imported_again(text);
    ASSERT_EQ(back.cases.size(), expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_TRUE(back.cases[i] == expected[i]) << expected[i].name;
    EXPECT_EQ(std::tie(back.info.started_at, back.info.commit, back.info.dirty, back.info.compiler, back.info.machine),
              std::tie(run.info.started_at, run.info.commit, run.info.dirty, run.info.compiler, run.info.machine));
  }
  const auto from_json = imported_again(export_json(run));
  EXPECT_EQ(from_json.bandwidth, run.bandwidth);
  auto settings = run.info.settings;
  settings["imported_file"] = from_json.info.command_line.substr(std::string_view("import ").size());
  EXPECT_EQ(from_json.info.settings, settings);
  EXPECT_EQ(from_json.info.selection, run.info.selection);
}

TEST(Export, KeepsThePairedShareAndTheMarkOfDisturbance) {
  auto run = sample_run();
  EXPECT_EQ(nlohmann::json::parse(export_json(run))["context"]["stencilbench"]["disturbed"], false);
  run.cases[0].metrics[fact::bandwidth_fraction] = 0.75;
  run.cases[0].metrics[fact::probe_rate] = 4e10;
  run.cases[0].details[fact::disturbance] = "other work";
  for (const std::string& exported : {export_json(run), export_csv(run)}) {
    const CaseResult again = imported_again(exported).cases.at(0);
    EXPECT_EQ(case_metric(again, fact::bandwidth_fraction), 0.75);
    EXPECT_TRUE(is_disturbed(again));
  }
}

}  // namespace
}  // namespace stencilbench
