// Files that could pass for something that they are not.

#include "results/import_fixture.hpp"

namespace stencilbench {
namespace {

TEST(CsvColumns, AreNoTimesIfTheyAreSharesDeviationsCountsOrDates) {
  for (const std::string title : {"sd (us)", "Std Dev [ms]", "time variance", "Time (%)", "time_pct", "timestamp",
                                  "calls", "speedup", "start (ms)", "time_cycles", "items per second"}) {
    EXPECT_THAT(import_error("name," + title + "\na,2\n", "ms"), HasSubstr("found no columns")) << title;
    EXPECT_THAT(import_error("Fall," + title + "\n# b\na,2\n", "ms"), HasSubstr("found no columns")) << title;
    EXPECT_EQ(imported("name," + title + ",best (ms)\na,2,3\n"), "a: 0.003") << title;
  }
  for (const std::string cell : {"2026-01-02", "12:30:01", "40%", "1767225600"}) {
    EXPECT_EQ(imported("name,time,mean_ms\na," + cell + ",3\n", "s"), "a: 0.003") << cell;
  }
  EXPECT_EQ(imported("name,calls,total time (s)\na,4,2\n"), "a: 0.5");
  EXPECT_EQ(imported("name,end_to_end_ms\na,4\n"), "a: 0.004");
}

TEST(CsvUnits, AreHonouredOrRefusedButNeverOverridden) {
  for (const char* file :
       {"name,time (min)\na,2\n", "name,time [h]\na,0.033333333333333\n", "name,time\n,s\na,120\n",
        "name,time\nunit,[min]\na,2\n", "# All times in seconds\nname,time\na,120\n", "name,ms/step\na,120000\n",
        "name,time\uFF08s\uFF09\na,120\n", "name,time (min),time (max),mean (s)\na,1,999,120\n"}) {
    EXPECT_EQ(imported(file, "us"), "a: 120") << file;
  }
  EXPECT_THAT(import_error("name,time (jiffies)\na,2\n", "us"), HasSubstr("unknown time unit 'jiffies'"));
  EXPECT_THAT(import_error("name,time (10 ms)\na,2\n", "us"), HasSubstr("unknown time unit '10 ms'"));
  EXPECT_THAT(import_error("name,time_min\na,2\n", "us"), HasSubstr("minutes or the minimum"));
}

TEST(CsvHeaders, EachGovernsItsOwnRows) {
  EXPECT_EQ(imported("name,time (s)\na,1\ntime (ms),kernel\n2,b\nname,stddev (ms)\nc,3\nFall,Dauer in us\nd,4\n"),
            "a: 1; b: 0.002; d: 4e-06");
  EXPECT_THAT(import_error("name,time (s)\na,1\nname,time\nb,2\n"),
              HasSubstr("line 4: the file does not state the unit"));
  EXPECT_EQ(imported("name,real_time,time_unit\na,1,s\ntime_unit,name,real_time\nms,b,2\n"), "a: 1; b: 0.002");
}

TEST(CsvRows, OfDifferentBenchmarksAreKeptApart) {
  EXPECT_EQ(imported("name,flavour,size,run,s\na,x,8,1,1\na,x,8,2,2\na,y,9,1,3\nb,x,8,1,4\n"),
            "a/flavour=x/size=8: 1 2; a/flavour=y/size=9: 3; b: 4");
  for (const std::string title : {"k", "bytes", "count", "cell count", "mask_share", "dt (s)", "run mode", "mesh id"})
    EXPECT_EQ(imported("name," + title + ",s\na,1,1\na,2,2\na,1,3\n"), fmt::format("a/{0}=1: 1 3; a/{0}=2: 2", title));
  for (const std::string title : {"", "run id", "sample", "date", "calls", "stddev", "GB/s", "peak memory (MB)", "max"})
    EXPECT_EQ(imported("name," + title + ",s\na,1,1\na,2,2\n"), "a: 1 2") << title;
  EXPECT_EQ(imported("name,k,s\na,8,1\na,8.0,2\n"), "a: 1 2");
  EXPECT_THAT(import_error("name,k,s\n,1,1\n,2,2\n"), HasSubstr("line 2: a result has no name"));
  EXPECT_EQ(imported("name,opt,s\na,-O2,1\na,,2\n"), "a/opt=-O2: 1; a/opt=: 2");
  EXPECT_EQ(imported("name,k,s\na,1,1\nk,name,ms\n2,a,2\nname,s\na,3\n"), "a/k=1: 1; a/k=2: 0.002; a: 3");
  EXPECT_EQ(imported("name,real_time,time_unit,k\na,1,s,x\na,2,s,y\na,3,s,x\n"), "a/k=x: 1 3; a/k=y: 2");
  EXPECT_EQ(imported("name,iterations,real_time,time_unit,misses,size\na,9,1,s,5,8\na,9,2,s,6,16\na,9,3,s,7,8\n"),
            "a/size=8: 1 3; a/size=16: 2");
  EXPECT_EQ(imported("name,cpu time (s)\na,1\nname,gpu time (s)\na,2\n"), "a: 1; a/gpu time: 2");
}

TEST(SharedNames, AreKeptApartInEveryFormat) {
  const auto rows = [](const char* key, const std::vector<std::pair<int, int>>& values) {
    std::vector<std::string> objects;
    objects.reserve(values.size());
    for (const auto& [index, time] : values) {
      objects.push_back(
          fmt::format(R"({{"name": "a", "{}": {}, "real_time": {}, "time_unit": "s"}})", key, index, time));
    }
    return "{\"benchmarks\": [" + join(objects, ",") + "]}";
  };
  EXPECT_EQ(imported(rows("family_index", {{7, 1}, {2, 2}, {7, 3}})), "a #2: 1 3; a: 2");
  EXPECT_EQ(imported(rows("per_family_instance_index", {{0, 1}, {0, 2}})), "a: 1 2");
  EXPECT_EQ(imported(rows("repetition_index", {{0, 1}, {1, 2}, {0, 3}})), "a: 1 2; a #2: 3");
  EXPECT_EQ(imported("name,iterations,real_time,time_unit\na,9,1,s\na,9,2,s\na_mean,2,1.5,s\na,9,3,s\na,900,4,s\n"),
            "a: 1 2; a #2: 3; a #3: 4");
  const std::string pytest =
      R"({"benchmarks": [{"name": "a", "stats": {"data": [1]}}, {"name": "a", "stats": {"data": [2]}}]})";
  EXPECT_EQ(imported(pytest), "a: 1; a #2: 2");
  EXPECT_THAT(import_notes(pytest), HasSubstr("kept apart"));
  EXPECT_THAT(import_error(R"({"a": [1], "a": [2]})", "s"), HasSubstr("\"a\" comes twice"));
}

TEST(PlainJson, HasSamplesByNameInTheStatedUnit) {
  EXPECT_EQ(imported(R"({"a": [1, 2], "b": 3, "host": "x"})", "ms"), "a: 0.001 0.002; b: 0.003");
  EXPECT_EQ(imported(R"({"a": [1, "2 s"], "unit": "us"})", "ms"), "a: 1e-06 2");
  EXPECT_EQ(imported(R"({"a_ns": 4})", "ms"), "a_ns: 4e-09");
  EXPECT_THAT(import_error(R"({"a": [1]})"), HasSubstr("--unit"));
  EXPECT_THAT(import_error(R"({"name": "x", "version": 3})", "s"), HasSubstr("holds no results"));
}

TEST(Refusals, SayWhatWasLookedFor) {
  for (const auto& [file, what] : std::vector<std::pair<std::string, std::string>>{
           {" Time (%)  Total Time (ns)  Instances  Name\n 100.0  1,000  4  k\n", "found no columns"},
           {"==PROF== Connected\n  k (1, 1, 1)x(8, 1, 1)\n  Section: Occupancy\n", "found no columns"},
           {"Benchmark      Time      CPU   Iterations\nBM_a  1 ns  1 ns  9\n", "found no columns"},
           {" master_control: start model initialization.\n", "found no columns"},
           {R"({"traceEvents": [{"ts": 1}]})", "holds no results"},
           {R"({"serialbox_version": 261, "prefix": "a"})", "holds no results"},
           {"CDF\1", "found no columns"},
           {"\x1F\x8B", "line 1: the byte 0x8B is not valid UTF-8"},
           {"Dear all\n", "found no columns"},
           {"x,y,z\n1,2,3\n", "found no columns"}}) {
    EXPECT_THAT(import_error(file, "s"), HasSubstr(what)) << file;
  }
}

TEST(Refusals, ComeAtOncePastTheLimitOfSize) {
  const ScratchFolder folder;
  write_file(folder / "huge.log", "log\n");
  std::filesystem::resize_file(folder / "huge.log", 1'000'000'001);
  EXPECT_THAT(user_error_of([&] { read_import(folder / "huge.log"); }), HasSubstr("limit of 1.0 GB"));
}

}  // namespace
}  // namespace stencilbench
