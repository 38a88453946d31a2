#include "results/import.hpp"

#include "results/import_fixture.hpp"
#include "results/store_fixture.hpp"
#include "results/summary.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

TEST(GoogleBenchmarkImport, TellsSamplesFromAggregatesErrorsAndSkips) {
  EXPECT_EQ(imported(R"({"benchmarks": [
    {"name": "a", "run_type": "iteration", "real_time": 1, "time_unit": "ms", "process": 7, "x": -Infinity},
    {"name": "a", "run_type": "iteration", "real_time": 3000, "time_unit": "us", "x": inf},
    {"name": "a", "run_type": "iteration", "real_time": NaN, "time_unit": "us"},
    {"name": "a_cv", "run_name": "a", "run_type": "aggregate", "aggregate_name": "cv", "real_time": -nan},
    {"name": "a_mean", "run_name": "a", "run_type": "aggregate", "real_time": 2, "time_unit": "ms"},
    {"name": "b_mean", "run_name": "b", "run_type": "aggregate", "real_time": 5, "time_unit": "s"},
    {"name": "b_median", "run_name": "b", "run_type": "aggregate", "real_time": 4, "time_unit": "s"},
    {"name": "NaN_stddev", "run_type": "iteration", "real_time": 6, "time_unit": "s"},
    {"name": "d", "real_time": 1, "time_unit": "s"},
    {"name": "d", "error_occurred": true, "error_message": "no \"NaN\"", "real_time": 0, "time_unit": "ns"},
    {"name": "e", "skipped": true, "skip_message": "no GPU", "real_time": 0, "time_unit": "ns"},
    {"name": "f", "real_time": -1, "time_unit": "ns"},
    {"name": "g_BigO", "run_name": "g", "run_type": "aggregate", "aggregate_name": "BigO"}]})"),
            "a: 0.001 0.003; b: 4 as median; NaN_stddev: 6; d: failed (no \"NaN\"); e: untimed (skipped: no GPU); "
            "f: failed (its time is -1)");
}

TEST(GoogleBenchmarkImport, ReadsCsvWhereOnlySuffixesMarkAggregates) {
  EXPECT_EQ(
      imported("Running ./bench, twice\n"
               "name,iterations,real_time,cpu_time,time_unit,label,error_occurred,error_message\n"
               "\"a\",90,1,9,s,,,\n\"a\",90,3,9,s,,,\n\"a_mean\",2,2,9,s,,,\n\"a_stddev\",2,1,9,s,,,\n"
               "\"a_max\",2,3,9,s,,,\n\"a_fast\",70,0.5,9,s,,,\n\"zonal_mean\",5,7,9,s,,,\n"
               "\"a_BigO\",,3,3,N^3,,,\n\"a_RMS\",,5,5,,,,\n\"b\",,,,,,TRUE,\"oh, no\"\n\"c\",,,,,,false,later\n"),
      "a: 1 3; a_fast: 0.5; zonal_mean: 7; b: failed (oh, no); c: untimed (skipped: later)");
}

TEST(GoogleBenchmarkImport, JsonAndCsvGiveTheSameDateAndMachine) {
  const RunInfo json = import_text(R"({"context": {"date": "2026-01-11T00:30:00+01:00", "num_cpus": 8, "commit": "abc",
    "host_name": "x", "mhz_per_cpu": 1, "caches": [{"type": "Data", "level": 1, "size": 32768}]},
    "benchmarks": [{"name": "a", "real_time": 1, "time_unit": "s"}]})")
                           .run.info;
  const RunInfo csv = import_text(
                          "2026-01-11T00:30:00+01:00\nRun on (8 X 4400 MHz CPU s)\nCPU Caches:\n"
                          "  L1 Data 32 KiB (x4)\nname,real_time,time_unit\na,1,s\n")
                          .run.info;
  EXPECT_EQ(json.started_at, "2026-01-10T23:30:00Z");
  EXPECT_EQ(json.commit, "abc");
  EXPECT_EQ(json.machine.description, "8 CPUs, L1 Data 32 KiB");
  EXPECT_EQ(csv.started_at, json.started_at);
  EXPECT_EQ(csv.machine, json.machine);
}

TEST(PytestImport, PrefersGt4pyTimesThenWholeDataThenTheMedian) {
  const std::string file = R"({"datetime": "2019-12-06T08:58:58.115974", "commit_info": {"id": "b8e9", "dirty": true},
    "benchmarks": [
    {"fullname": "a", "extra_info": {"gtx_metrics": [0.1, 0.2]}, "stats": {"data": [9], "median": 9}},
    {"fullname": "b", "extra_info": {"gtx_metrics": []}, "stats": {"data": [1, 2], "rounds": 2, "median": 9}},
    {"fullname": "c", "stats": {"data": [1, "... cut"], "median": 3}},
    {"fullname": "d", "stats": {"data": [1], "rounds": 50, "median": 4}},
    {"name": "e", "stats": {"mean": 5}}]})";
  EXPECT_EQ(imported(file), "a: 0.1 0.2; b: 1 2; c: 3 as median; d: 4 as median; e: 5 as mean");
  const RunInfo info = import_text(file).run.info;
  EXPECT_EQ(std::tie(info.origin, info.started_at, info.commit, info.dirty),
            std::tuple("pytest-benchmark", "2019-12-06T08:58:58Z", "b8e9", true));
}

TEST(NvbenchImport, ReadsTheCurrentLayout) {
  const std::string file = R"({"devices": [{"id": 0.0, "name": "H100"}, {"id": 1, "name": "unused"}],
    "benchmarks": [{"name": "copy", "states": [
    {"name": "Device=0 N=2^20", "device": 0, "axis_values": [{"name": "N", "value": "1048576"}], "summaries": [
      {"tag": "nv/batch/time/gpu/mean", "name": "Batch GPU", "data": [{"name": "value", "value": "9"}]},
      {"tag": "nv/cold/time/gpu/mean", "name": "GPU Time", "data": [{"name": "value", "value": "1.5e-05"}]}]},
    {"name": "Device=0 N=0", "summaries": null, "is_skipped": true, "skip_reason": "too small"},
    {"name": "Device=0 N=1", "is_skipped": true, "skip_reason": "Unexpected error: x"}]}]})";
  EXPECT_EQ(imported(file),
            "copy/Device=0 N=2^20: 1.5e-05 as mean; copy/Device=0 N=0: untimed (skipped: too small); "
            "copy/Device=0 N=1: failed (Unexpected error: x)");
  EXPECT_EQ(import_text(file).run.info.machine.description, "H100");
}

TEST(NvbenchImport, ReadsOlderLayouts) {
  EXPECT_EQ(imported(R"json({"benchmarks": [
    {"name": "a", "states": {"Device=0 T=I8": {"axis_values": {"T": {"value": "I8"}},
      "summaries": {"Average GPU Time (Cold)": {"value": {"type": "float64", "value": "0.25"}}}}}},
    {"name": "b", "states": [{"description": "Device=0", "axis_values": [{"name": "N", "value": 4}],
      "summaries": [{"name": "Average GPU Time (Cold)", "values": [{"name": "value", "value": 0.5}]}]}]}]})json"),
            "a/Device=0 T=I8: 0.25 as mean; b/Device=0 N=4: 0.5 as mean");
}

TEST(BencherImport, TakesTheLatencyInTheGivenUnit) {
  const std::string file = R"({"a": {"latency": {"value": 2}, "latency_total": {"value": 9}},
    "b": {"throughput": {"value": 1}}, "c": {"latency": {"value": 0}}})";
  EXPECT_EQ(imported(file, "ms"), "a: 0.002 as latency; c: untimed (its time is below the timer's resolution)");
  EXPECT_THAT(import_error(file), HasSubstr("--unit"));
}

TEST(CsvImport, ReadsTablesAsPeopleSaveThem) {
  for (const char* file : {
           "name,time (ms)\na,1.5\nb,2000\na,3\n",
           "\xEF\xBB\xBFName;Zeit [ms]\r\na;1,5\r\n;\r\nb;2.000\r\na;3\r\n",
           "Nightly run, 2026\n\nbenchmark\tdate\ttime_ms\na\tx\t1.5\nb\tx\t2,000\n# note\na\tx\t3",
           "sep=;\nSchablone;Dauer in ms\na;1,5\nb;2 000\na;3\nTotal;2004,5\n",
           "\"unit\", \"time\", \"name\"\nms, \"1,5\", \"a\"\ns, 2, b\nus, 3e3, a\n",
           "a,1.5 ms\nb,2s\na,3000 \u00B5s\n",
           "a,1.5,ms\nb,2,seconds\na,3000000,ns\n",
           "```csv\nkernel,min_ms,median_ms,mean_ms\na,1,1.5,9\nb,1,2000,9\na,1,3,9\n```\n",
       }) {
    EXPECT_EQ(imported(file), "a: 0.0015 0.003; b: 2") << file;
  }
}

TEST(Import, ReadsAnotherEncodingOnlyWhenTold) {
  const ScratchFolder folder;
  write_file(folder / "times.csv", "name;time\r\nZ\xFCrich;1,5 \xB5s\r\n");
  EXPECT_THAT(user_error_of([&] { read_import(folder / "times.csv"); }),
              AllOf(HasSubstr("times.csv: line 2: the byte 0xFC is not valid UTF-8"), HasSubstr("--encoding")));
  const Import told = read_import(folder / "times.csv", {.encoding = "WINDOWS-1252"});
  EXPECT_EQ(cases_text(told.run), "Z\u00FCrich: 1.5e-06");
  EXPECT_EQ(told.run.info.uuid, import_text("Z\u00FCrich,1.5 us\n").run.info.uuid);
}

TEST(CsvImport, CountsTheLinesWithinQuotes) {
  EXPECT_THAT(import_error("name,ms,note\na,1,\"two\nlines\"\nb,1.2.3\n"), HasSubstr("line 4: '1.2.3' is not a time"));
}

TEST(CsvImport, KeepsNamesAndRowsWithoutATime) {
  EXPECT_EQ(imported("first,n/a\n\"x, \"\"y\"\"\",1.234\nzero,0\ntotal,9\n", "s"),
            "first: failed (its time is not a number); x, \"y\": 1.234; zero: failed (its time is 0); total: 9");
}

TEST(CsvImport, RefusesToGuess) {
  EXPECT_THAT(import_error("name,time\na,1\n"), AllOf(HasSubstr("line 2"), HasSubstr("--unit")));
  EXPECT_THAT(import_error("name;ms\na;1,234\n"), HasSubstr("line 2: '1,234' may mean 1.234 or 1234"));
  EXPECT_THAT(import_error("name;ms\na;1.234\n"), HasSubstr("may mean"));
  EXPECT_THAT(import_error("name,ms\na,1,5\n"), HasSubstr("line 2: 3 cells"));
  EXPECT_THAT(import_error("a,1,5\nb,2\n", "s"), HasSubstr("found no columns"));
  EXPECT_THAT(import_error("a,1.2.3\nb,2\n", "s"), HasSubstr("line 1: '1.2.3' is not a time"));
  EXPECT_THAT(import_error("name,ms\na,\uFF15\n"), HasSubstr("is not a time"));
  EXPECT_THAT(import_error("name,ms\na,5 parsecs\n"), HasSubstr("unknown time unit 'parsecs'"));
  EXPECT_THAT(import_error("name,old_ms,new_ms\na,1,2\n"), HasSubstr("both 'old_ms' and 'new_ms'"));
  EXPECT_THAT(import_error("name,GB/s\na,1\n"), HasSubstr("found no columns"));
  EXPECT_THAT(import_error("name,ms\n\"a,1\n"), HasSubstr("line 2: a quote is never closed"));
}

TEST(Import, RefusesBadFilesWithTheCause) {
  EXPECT_THAT(import_error(" \n"), HasSubstr("input: the file is empty"));
  EXPECT_THAT(import_error("{\n\"benchmarks\": [{"), AllOf(HasSubstr("cut-off JSON"), HasSubstr("line 2")));
  EXPECT_THAT(import_error(std::string(100'000, '[')), HasSubstr("nested deeper"));
  EXPECT_THAT(import_error(R"({"benchmarks": 3})"), HasSubstr("holds no results of"));
  EXPECT_THAT(import_error(R"({"benchmarks": [3]})"), HasSubstr("row 1 of \"benchmarks\": a result has no name"));
  EXPECT_THAT(import_error(R"({"benchmarks": [{"name": "a_stddev", "real_time": 1, "time_unit": "s"}]})"),
              HasSubstr("no usable timing"));
  EXPECT_THAT(import_error(std::string("PK\3\4\0", 5)), HasSubstr("not a text file"));
  EXPECT_THAT(import_error("a\x1B[0m,1\n", "s"), AllOf(HasSubstr("control character"), Not(HasSubstr("\x1B"))));
  EXPECT_THAT(import_error("a,1\n", "hours"), HasSubstr("unknown unit"));
}

TEST(Import, AddsAFileOnceAndReportsAnotherUnit) {
  const ScratchFolder folder;
  Store store = Store::open_for_writing(folder / "results.db");
  EXPECT_TRUE(store_import(store, import_text("a,1.5\n", "ms")).is_new);
  EXPECT_FALSE(store_import(store, import_text("name;time\r\na;1,50\r\n", "ms")).is_new);
  EXPECT_THAT(user_error_of([&] { store_import(store, import_text("a,1.5\n", "s")); }),
              HasSubstr("already imported as run 1, with --unit ms"));
  EXPECT_EQ(store.load_run(1).cases[0].samples[0].seconds, 0.0015);
  EXPECT_FALSE(store_import(store, import_text("a,1.5\n", "s"), true).is_new);
  EXPECT_EQ(store.load_run(1).cases[0].samples[0].seconds, 1.5);
  EXPECT_TRUE(store_import(store, import_text("a,1.6\n", "s")).is_new);
}

TEST(Import, ReadsRealFiles) {
  SKIP_WITHOUT_TEST_DATA();
  struct Expected {
    const char* file;
    std::size_t cases;
    const char* name;
    std::size_t samples;
    double seconds;
  };
  for (const Expected& expected : std::vector<Expected>{
           {"gbench-repetitions.json", 19, "BM_EdgeCreation", 20, 1.439959308e-08},
           {"gbench-repetitions.json", 19, "AddEdge", 20, 6.088089120e-08},
           {"gbench-complexity.json", 19, "BellmanFord_X/262144", 1, 1.646958005e-01},
           {"gbench-preamble.csv", 269, "BFS_X/262144", 1, 61.8306},
           {"gbench-preamble.csv", 269, "EdgeGetId", 1, 2.10001e-19},
           {"gbench-mixed-units.json", 154, "Increment/unbounded/0/100000", 1, 4.964109055e-04},
           {"gbench-mixed-units.json", 154, "FilterPoly/Degree0/FullScan", 1, 5.840788040e-01},
           {"gbench-gpu-2018.json", 26, "NUMA_Memcpy_GPUToHost/33/0/0/manual_time", 5, 9.335359335e-01},
           {"pytest-with-data.json", 3, "benchmarks/test_stat_overhead.py::test_bootstrap_n1000", 29, 3.081595799e-02},
           {"pytest-no-data.json", 1, "tests/test_normal.py::test_xfast_parametrized[0]", 1, 2.201637923e-07},
           {"pytest-cut-data.json", 4, "bench.py::test_fib_10", 1, 2.805300000e-05},
           {"icon-openacc-bmf.json", 84, "apply_diffusion_to_vn", 1, 1.7648e-04},
           {"icon-openacc-bmf.json", 84, "compute_advection_in_predictor_vertical_momentum", 1, 3.6407e-04}}) {
    SCOPED_TRACE(expected.name);
    const StoredRun run = read_import(test_data() / "results-samples" / expected.file, {.unit = "ms"}).run;
    EXPECT_EQ(run.cases.size(), expected.cases);
    const CaseResult* result = find_case(run, expected.name);
    ASSERT_NE(result, nullptr);
    ASSERT_EQ(result->samples.size(), expected.samples);
    EXPECT_NEAR(typical_seconds(result->samples), expected.seconds, 1e-8 * expected.seconds);
  }
  EXPECT_THAT(user_error_of([] { read_import(test_data() / "results-samples/gbench-stddev-only-error.json"); }),
              AllOf(HasSubstr("no usable timing"), HasSubstr("fake error!")));
}

}  // namespace
}  // namespace stencilbench
