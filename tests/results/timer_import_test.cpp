// ICON's log, GT4Py's metrics and GPU profilers.

#include "results/case_facts.hpp"
#include "results/import_fixture.hpp"
#include "results/summary.hpp"

namespace stencilbench {
namespace {

/// A table as ICON prints it, a line each. A row's cells are separated by '|'.
std::vector<std::string> icon_table(const std::string& header, const std::vector<std::string>& rows) {
  const auto padded = [](const std::string& row, bool as_rule) {
    std::string line;
    for (const std::string& cell : split(row, '|')) {
      const std::size_t width = line.empty() ? 24 : 14;
      line += fmt::format("{:{}}   ", as_rule ? std::string(width, '-') : cell, width);
    }
    return line;
  };
  std::vector<std::string> lines = {padded(header, true), padded(header, false), padded(header, true), ""};
  for (const std::string& row : rows) lines.push_back(padded(row, false));
  lines.emplace_back(lines[0].size(), '-');
  return lines;
}

std::string icon_log(const std::vector<std::string>& lines, const std::string& prefix = "") {
  return prefix + " " + join(lines, "\n" + prefix + " ") + "\n";
}

const std::string one_rank_header = "name|# calls|t_min|t_avg|t_max|total min (s)|total max (s)|total avg (s)";
const std::string ranks_header =
    "name|# calls|t_min|min rank|t_avg|t_max|max rank|total min (s)|total min rank|total max (s)|total max rank|"
    "total avg (s)";

std::string ranks_row(const std::string& name, const std::string& calls, const std::string& average,
                      const std::string& total) {
  return fmt::format("{0}|{1}|{2}|[1]|{2}|{2}|[10]|{3}|[0]|{3}|[3]|{3}", name, calls, average, total);
}

TEST(IconImport, ReadsEachFormOfTimeBehindAnyPrefix) {
  const std::vector<std::string> table = icon_table(
      ranks_header,
      {ranks_row("total", "4", "02h05m", "7530.250"), ranks_row(" L time loop 2", "40", "12.5000s", "125.000"),
       ranks_row("    L nabla4", "4000", "0.00023s", "0.227"), ranks_row("    L few", "4", "0.00123s", "0.001"),
       ranks_row("    L tiny", "2.0E+09", "0.00000s", "5.000"), ranks_row(" L none", "4", "0.00000s", "0.000"),
       ranks_row("long", "4", "01d03h", "************"), ranks_row("odd", "4", "negative", "-1.000"),
       "open|<err>|<still active>"});
  for (const char* prefix : {"", "  12:", "2026-03-04T05:06:07.808:  0:", "[1,0]<stderr>:"}) {
    const std::string log = "Timer report: Total 0.5 s\n" + std::string("\0\xC3\xBF\"\n{\n", 7) +
                            icon_log(table, prefix) + icon_log({"Timer report, ranks 0-2,7"}, prefix);
    EXPECT_EQ(imported(log),
              "total: 7530.25 as mean; time loop 2: 12.5 as mean; nabla4: 0.000227 as mean; few: 0.00123 as mean; "
              "tiny: 1e-08 as mean; none: untimed (its time is below the timer's resolution); long: 97200 as mean; "
              "odd: untimed (its time reads 'negative'); open: untimed (it was started, but never stopped)")
        << prefix;
  }
  const auto run = import_text(icon_log(table, "2026-03-04T05:06:07.808:")).run;
  EXPECT_EQ(run.info.started_at, "2026-03-04T05:06:07Z");
  EXPECT_EQ(case_detail(run.cases[3], fact::within), "time loop 2");
  EXPECT_EQ(case_detail(run.cases[5], fact::within), "total");
}

TEST(IconImport, UntanglesTablesAndGivesThePlainNamesToTheWorkingRanks) {
  const auto io = icon_table(one_rank_header, {"total|2|3.0000s|4.0000s|5.0000s|8.000|8.000|1.000"});
  const auto work = icon_table(ranks_header + "|# PEs", {ranks_row("total", "8", "01m02s", "62.750") + "|8",
                                                         ranks_row(" L some", "600", "0.00001s", "0.004") + "|2"});
  std::vector<std::string> mixed;
  for (std::size_t i = 0; i < work.size(); ++i) {
    if (i < io.size()) mixed.push_back("8: " + io[i]);
    mixed.insert(mixed.end(), {"0: " + work[i], "5: wrote 3 files in 0.5s", "0: " + std::string(60, '-')});
  }
  mixed.push_back("0: " + work[4]);
  EXPECT_EQ(imported(icon_log(mixed)), "total: 62.75 as mean; some: 1.33333333e-05 as mean; total #2: 4 as mean");
}

TEST(IconImport, SaysWhenTheLogIsCutOff) {
  const std::string log = icon_log(icon_table(one_rank_header, {"a|1|1.0000s|1.0000s|1.0000s|1.000|1.000|1.000",
                                                                "b|1|2.0000s|2.0000s|2.0000s|2.000|2.000|2.000"}));
  EXPECT_THAT(import_notes(log.substr(0, log.rfind("2.0000s"))),
              AllOf(HasSubstr("no closing rule"), HasSubstr("1 damaged row, first in line 6")));
  EXPECT_THAT(import_error(log.substr(0, log.find("1.0000s"))), HasSubstr("no whole row"));
}

std::string rank_row(int thread, const std::string& name, int calls, double total) {
  return fmt::format("{0:02} {1:29.29}{2:>6}{3:11.5f}s{3:11.5f}s{3:11.5f}s{4:11.4f}s{4:14.5f}", thread, name,
                     calls > 999'999 ? "******" : std::to_string(calls), total / calls, total);
}

std::vector<std::string> rank_report(int rank, std::vector<std::string> rows) {
  rows.insert(rows.begin(), {fmt::format("Timer report of PE {}", rank),
                             "th name                        # calls       t_min   t_average       t_max     t_total",
                             std::string(90, '-')});
  return rows;
}

TEST(IconImport, AddsUpTheReportsOfSingleRanks) {
  const std::vector<std::vector<std::string>> ranks = {
      rank_report(0, {rank_row(0, "total", 1, 9), rank_row(0, " L step 2", 10, 1), rank_row(1, " L step 2", 10, 7),
                      rank_row(0, "    L tiny", 1000, 0.0012)}),
      rank_report(1, {rank_row(0, "total", 1, 11), rank_row(0, " L step 2", 30, 7),
                      rank_row(0, "    L tiny", 1000, 0.0012), rank_row(0, " L halo", 2, 1)}),
      rank_report(2, {rank_row(0, "total", 1, 3), rank_row(0, " L write", 4, 1)})};
  std::string in_turn;
  std::string mixed;
  for (const std::vector<std::string>& lines : ranks) in_turn += icon_log(lines);
  for (std::size_t line = 0; line < ranks[0].size(); ++line) {
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      if (line < ranks[rank].size())
        mixed += icon_log({ranks[rank][line]}, fmt::format("2026-03-04T05:06:0{}.808:  {}:", line, rank));
    }
  }
  for (const std::string& log : {in_turn, mixed}) {
    const auto run = import_text(log).run;
    ASSERT_EQ(cases_text(run),
              "total: 10 as mean; step 2: 0.2 as mean; tiny: 1.2e-06 as mean; halo: 0.5 as mean; total #2: 3 as mean; "
              "write: 0.25 as mean");
    EXPECT_EQ(case_detail(run.cases[1], fact::method("rank counts")), "2");
    EXPECT_EQ(case_detail(run.cases[2], fact::within), "step 2");
    EXPECT_EQ(case_detail(run.cases[3], fact::within), "total");
  }
}

TEST(IconImport, ReadsCrowdedRowsOfASingleRank) {
  const std::string name(29, 'n');
  const std::string log = icon_log(rank_report(
      5, {rank_row(0, name + "a", 200'000, 4), rank_row(0, name + "b", 2'000'000, 60), rank_row(0, "nil", 3, 0)}));
  EXPECT_EQ(imported(log), fmt::format("{0}: 2e-05 as mean; {0} #2: 3e-05 as mean; nil: untimed (its time is below the "
                                       "timer's resolution)",
                                       name));
  EXPECT_EQ(import_text(log + log).run.cases.size(), 6);
  EXPECT_THAT(import_error(icon_log(rank_report(0, {}))), HasSubstr("no whole row"));
}

TEST(Gt4pyImport, NamesVariantsByWhatDiffersAndNeverByTheHash) {
  const auto entry = [](const char* key, const char* first, const char* metrics) {
    return fmt::format(
        R"("{}": {{"metadata": {{"backend": "dace", "static_args": {{"n": 9, "first": {}}}}}, "metrics": {{{}}}}})",
        key, first, metrics);
  };
  EXPECT_EQ(imported("{" +
                     join({entry("solve<dace>#0[-5]", "true", R"("total": [9], "compute": [1, 2])"),
                           entry("solve<dace>#1[1]", "false", R"("compute": [4])"),
                           entry("solve<dace>#0[7]", "false", R"("compute": [3])"),
                           entry("copy<dace>#0[1]", "true", R"("total": [5], "compute": [])"),
                           entry("copy<dace>#0[2]", "false", ""), entry("idle<dace>#0[2]", "false", "")},
                          ",") +
                     "}"),
            "copy: 5; idle: untimed (it was compiled, but has no time); solve/first=true: 1 2; solve/first=false: 3; "
            "solve/first=false #2: 4");
  EXPECT_EQ(imported(R"({"old<gtfn>": {"compute": [0.5]}})"), "old: 0.5");
}

TEST(NsightSystemsImport, ReadsTheSummaryOfEachVersion) {
  for (
      const auto& [file, statistic] : std::vector<std::pair<std::string, std::string>>{
          {"Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name\n"
           "100.0,36000,4,9000.0,7000.0,1,2,3.0,\"f<a, b>\"\n",
           "median"},
          {"Time (%);Total Time (ms);Instances;Avg (us);Med (us);Name\n100,0;0,036;4;9,000;7,000;f<a, b>\n", "median"},
          {"Time(%),Total Time (us),Instances,Average,Minimum,Maximum,Name\n100.0,28,4,7.0,1,9,\"f<a, b>\"\n", "mean"},
          {"Time(%),Total Time,Instances,Average,Minimum,Maximum,Name\n100.0,28000,4,7000.0,1,9,\"f<a, b>\"\n", "mean"},
          {"Time (%),Total Time (ns),Instances,Name\n100.0,\"28,000\",4,\"f<a, b>\"\n", "mean"},
          {"\"Type\",\"Time(%)\",\"Time\",\"Calls\",\"Avg\",\"Name\"\n,%,ms,,us,\n\"GPU activities\",100.0,0.028,4,7.0,"
           "\"f<a, b>\"\n\"API calls\",100.0,1,1,1,\"cudaFree\"\n",
           "mean"}}) {
    EXPECT_EQ(imported("Processing [a.sqlite] with [sum.py]...\n\n" + file), "f<a, b>: 7e-06 as " + statistic) << file;
  }
}

TEST(NsightSystemsImport, TakesOnlyTheKernelsOfSeveralReports) {
  EXPECT_EQ(imported("Time (%),Total Time (ns),Num Calls,Avg (ns),Name\n100.0,9,1,9.0,cudaMalloc\n\n"
                     "Time (%),Total Time (ns),Instances,Avg (ns),Name\n50.0,8,4,2.0,k\n50.0,8,2,4.0,k\n\n"
                     "Total (MB),Count,Avg (MB),Med (MB),Operation\n3.0,3,1.0,1.0,copy\n"),
            "k: 2e-09 as mean; k #2: 4e-09 as mean");
}

TEST(NsightSystemsImport, KeepsLaunchesOfOtherSizesOrModelsApart) {
  const std::string trace =
      "Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Device,Name\n"
      "10,5,1,,,,,,,H100 (0),[CUDA memcpy HtoD]\n20,6,2,8,1,1,32,4,1,H100 (0),k\n30,70,3,90,1,1,32,4,1,H100 (0),k\n"
      "40,2,4,1,1,1,8,1,1,H100 (0),m\n50,3,5,1.0,1,1,8.0,1,1,H100 (1),m\n";
  EXPECT_EQ(imported(trace), "k/grid=8x1x1/block=32x4x1: 6e-09; k/grid=90x1x1/block=32x4x1: 7e-08; m: 2e-09 3e-09");
  const auto run = import_text(trace, "", Launches::named).run;
  EXPECT_THAT(cases_text(run), ::testing::EndsWith("7e-08; m/grid=1x1x1/block=8x1x1: 2e-09 3e-09"));
  EXPECT_EQ(run.info.machine.description, "H100");
  EXPECT_THAT(imported(trace + "60,9,6,1,1,1,8,1,1,T4 (2),m\n"),
              ::testing::EndsWith("m/device=H100: 2e-09 3e-09; m/device=T4: 9e-09"));
  EXPECT_EQ(imported("Time (%),Total Time (ns),Instances,Avg (ns),GridXYZ,BlockXYZ,Name\n"
                     "50.0,8,4,2.0,2 1 1,8 1 1,k\n50.0,8,2,4.0,4 1 1,8 1 1,k\n"),
            "k/grid=2x1x1/block=8x1x1: 2e-09 as mean; k/grid=4x1x1/block=8x1x1: 4e-09 as mean");
}

TEST(NsightComputeImport, TakesOneDurationALaunchInItsOwnUnit) {
  std::string output;
  for (int i = 0; i < 500; ++i) output += "step,1.5,\"of the model\n";
  const std::string header =
      "\"ID\",\"Kernel Name\",\"Kernel Time\",\"Section Name\",\"Metric Name\",\"Metric Unit\",\"Metric Value\"\n";
  const std::string cycles = "0,a,2021-May-06 10:00:00,SOL,Elapsed Cycles,cycle,\"9,000\"\n";
  EXPECT_EQ(imported(output + header + cycles + R"(0,a,2021-May-06 10:00:00,SOL,Duration,us,"1,250.5"
0,a,2021-May-06 10:00:00,Command line,gpu__time_duration.sum,nsecond,"1,250,500"
1,a,2021-May-06 10:00:01,SOL,Duration,msecond,1.25
==WARNING== done, at last
2,b,2021-May-06 10:00:02,SOL,Duration,ns,"3,100"
)"),
            "a: 0.0012505 0.00125; b: 3.1e-06");
  EXPECT_EQ(imported(header + "0,a,x,SOL,Duration,ns,\"3,100\"\n"), "a: 3.1e-06");
  EXPECT_EQ(imported(header + "0,a,x,SOL,Memory,%,\"10,50\"\n0,a,x,SOL,Duration,ns,3.100\n"), "a: 3.1e-06");
  EXPECT_THAT(import_error(header + cycles), HasSubstr("no duration"));
  EXPECT_THAT(import_error(header + "0,a,x,SOL,Duration,cycle,5\n", "ms"), HasSubstr("unknown time unit 'cycle'"));
}

TEST(NsightComputeImport, ReadsTheRawPageAndTheSummary) {
  EXPECT_EQ(imported("ID,Kernel Name,dram__bytes.sum,gpu__time_duration.sum\n,,Mbyte,usecond\n0,a,9,2.5\n1,a,9,3\n"),
            "a: 2.5e-06 3e-06");
  EXPECT_EQ(
      imported("Kernel Name,Invocations,Metric Name,Metric Unit,Minimum,Maximum,Average\na,4,Duration,us,1,9,2\n"),
      "a: 2e-06 as mean");
}

TEST(RocprofImport, SubtractsTimestampsAsIntegers) {
  const std::string header = "Dispatch_Id,Kernel_Name,Counter_Name,Start_Timestamp,End_Timestamp\n";
  EXPECT_EQ(imported(header + "1,a,WAVES,18000000000000000001,18000000000000000004\n"
                              "1,a,BYTES,18000000000000000001,18000000000000000004\n2,a,WAVES,10,15\n"),
            "a: 3e-09 5e-09");
  EXPECT_EQ(
      imported("Index,KernelName,DispatchNs,BeginNs,EndNs,CompleteNs\n0,a.kd,1,9007199254740993,9007199254741000,9\n"),
      "a.kd: 7e-09");
  EXPECT_THAT(import_error(header + "1,a,W,9.1E+15,9.1E+15\n"), HasSubstr("line 2: the timestamp '9.1E+15'"));
}

TEST(RocprofImport, TellsASpreadsheetsTotalFromAKernel) {
  EXPECT_EQ(imported("Name,Calls,TotalDurationNs\na,2,8\nSum,3,9\nTotal,5,17\n"),
            "a: 4e-09 as mean; Sum: 3e-09 as mean");
}

TEST(RocprofImport, ShortensLongNamesAndKeepsThemApart) {
  const std::string stem(5000, 'x');
  const auto run =
      import_text("Name,Calls,TotalDurationNs,AverageNs,Percentage\n" + stem + "a,2,8,4,40\n" + stem + "b,2,12,6,60\n")
          .run;
  ASSERT_EQ(run.cases.size(), 2);
  EXPECT_LT(run.cases[0].name.size(), 300);
  EXPECT_THAT(cases_text(run), AllOf(HasSubstr(": 4e-09 as mean; xxx"), HasSubstr(": 6e-09"), Not(HasSubstr("#2"))));
}

}  // namespace
}  // namespace stencilbench
