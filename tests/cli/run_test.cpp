#include <set>

#include "cli/cli_fixture.hpp"
#include "mesh/netcdf_file.hpp"

namespace stencilbench {
namespace {

std::set<std::string> values_of(const json& rows, const char* key) {
  std::set<std::string> values;
  for (const json& row : rows) values.insert(row.at(key).get<std::string>());
  return values;
}

class CliRun : public Cli {
 protected:
  /// Emits mine.stencil's bundle, with a statement at the start of its kernel.
  void emit_with(const std::string& folder, const std::string& statement) const {
    fine("explain mine.stencil --grid R2B1 --levels 64 --cache warm --emit " + folder);
    const std::string entry = "extern \"C\" void compute_b(const sb_call* call) {";
    write(folder + "/kernels.cpp", "#include <signal.h>\n#include <unistd.h>\n" +
                                       replaced(read(folder + "/kernels.cpp"), entry, entry + statement));
  }

  json exported() const { return json::parse(fine("export")); }
};

TEST_F(CliRun, PrintsATableAndWritesGoogleBenchmarkJson) {
  const std::string table = fine("run calculate_nabla4 --processes 2 --rounds 3 --json out/run.json" + small_matrix);
  EXPECT_THAT(table, ContainsRegex("fusion=off +fusion=on +reference +speedup +spread +GB/s +of bandwidth +variant"));
  EXPECT_THAT(table, ContainsRegex(" .?s +[0-9.]+x( .drift.)? +[0-9.]+% +[0-9.]+ +[0-9]+% "
                                   "\\[([0-9]+%, [0-9]+%|too few processes)] +calculate_nabla4"));
  EXPECT_THAT(table, HasSubstr("Stored as run 1 in results/stencilbench.db."));
  EXPECT_EQ(fine("baseline list"), "There are no baselines.\n");

  const json document = json::parse(read("out/run.json"));
  const json& rows = document.at("benchmarks");
  ASSERT_EQ(rows.size(), 3 * 2 * 3);
  EXPECT_THAT(values_of(rows, "implementation"), ElementsAre("generated", "reference"));
  EXPECT_THAT(values_of(rows, "fusion"), ElementsAre("none", "off", "on"));
  EXPECT_EQ(values_of(rows, "run_name").size(), 3);
  const json shared = {{"run_type", "iteration"}, {"stencil", "calculate_nabla4"},
                       {"variant", "default"},    {"backend", "cpu"},
                       {"time_unit", "ns"},       {"chiplets", 1}};
  for (const json& row : rows) {
    for (const auto& [key, value] : shared.items()) EXPECT_EQ(row.at(key), value) << key;
    for (const char* key : {"real_time", "cpu_time", "iterations", "compulsory_bytes", "bandwidth_fraction"})
      EXPECT_GT(row.at(key).get<double>(), 0) << key;
  }
  EXPECT_EQ(document.at("untimed"), json::array());
  EXPECT_EQ(exported(), document);
  EXPECT_THAT(fine("export 1 --format csv"), ::testing::StartsWith("name,real_time,time_unit"));
  EXPECT_TRUE(std::filesystem::is_empty(path("tmp")));
}

TEST_F(CliRun, SweepsNameOnlyWhatDiffersFromTheDefault) {
  const Reply reply = call("run mine.stencil --set factor=2,-0.5 --json - --quiet" + quick, "STENCILBENCH_DB=other.db");
  ASSERT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(values_of(json::parse(reply.out).at("benchmarks"), "run_name"),
              ::testing::UnorderedElementsAre(
                  ::testing::MatchesRegex("mine.default/generated/cpu/R2B1/L64/fusion=on/cache=warm(/threads=1)?"),
                  HasSubstr("/cache=warm/factor=-0.5")));
  EXPECT_THAT(reply.err, AllOf(HasSubstr("Stored as run 1 in other.db"), Not(HasSubstr("[1/2]"))));
}

TEST_F(CliRun, AblationTimesOnlyThePassesThatMatter) {
  EXPECT_THAT(fine("run mine.stencil --ablate" + quick),
              AllOf(HasSubstr("time against the whole pipeline"), HasSubstr("without=serial-fusion"),
                    Not(HasSubstr("without=vectorize-scans"))));
}

TEST_F(CliRun, AnEmptyDomainIsReportedAndNotTimed) {
  EXPECT_THAT(fine("run mine.stencil --set horizontal_end=0" + quick), HasSubstr("the domain is empty"));
  const json document = exported();
  EXPECT_EQ(document.at("benchmarks"), json::array());
  EXPECT_THAT(values_of(document.at("untimed"), "status"), ElementsAre("empty"));
}

TEST_F(CliRun, AWrittenCaseRunsAgainUnderTheNameOfItsContent) {
  if (!netcdf_available()) GTEST_SKIP() << "built without NetCDF";
  fine("run mine.stencil --write-case call.nc" + quick);
  write("copy.nc", read("call.nc"));
  const std::string options = " --threads 1 --cache warm --fusion on --processes 1 --rounds 3";
  EXPECT_THAT(fine("run mine.stencil --case call.nc" + options), HasSubstr("On case:"));
  EXPECT_THAT(fine("run mine.stencil --case copy.nc --baseline 2 --changed-only" + options), HasSubstr("1 unchanged"));
}

TEST_F(CliRun, ABadEditFailsItsOwnCaseAndNoOther) {
  SKIP_UNLESS_FULL();
  emit_with("right", "");
  EXPECT_THAT(fine("run --bundle right" + quick), ContainsRegex("[0-9.]+ .?s [^\n]* mine.default bundle=right"));

  emit_with("wrong", "return;");
  emit_with("crash", "raise(SIGSEGV);");
  emit_with("quit", "_exit(0);");
  emit_with("hang", "while (true) pause();");
  const std::string table =
      expect(3, "run --bundle wrong --bundle crash --bundle right --bundle quit --bundle hang --timeout 8" + quick);
  for (const std::string reason : {"wrong[^\n]*b\\[[^\n]*expected", "crash[^\n]*Segmentation fault",
                                   "quit[^\n]*exited with status 0", "hang[^\n]*hung[^\n]*--timeout"})
    EXPECT_THAT(table, ContainsRegex("FAILED [^\n]*bundle=" + reason));
  const json document = exported();
  EXPECT_THAT(values_of(document.at("benchmarks"), "run_name"),
              ElementsAre(HasSubstr("bundle=right"), HasSubstr("/generated/")));
  EXPECT_EQ(document.at("untimed").size(), 4);
  EXPECT_THAT(values_of(document.at("untimed"), "status"), ElementsAre("failed"));
  EXPECT_THAT(expect(3, "compare 1"), HasSubstr("Failed: 4 failed"));
  EXPECT_THAT(expect(3, "validate --bundle wrong --fusion on" + small_matrix), HasSubstr("1 case passed, 1 failed."));

  emit_with("typo", "oops");
  EXPECT_THAT(refusal("run --bundle typo" + quick), AllOf(HasSubstr("typo: "), HasSubstr("kernels.cpp:")));
}

TEST_F(CliRun, AKillKeepsTheFinishedCases) {
  write("first.stencil", fast_stencil("first"));
  for (const int signal : {SIGINT, SIGKILL}) {
    const std::string folder = "signal" + std::to_string(signal);
    emit_with(folder, fmt::format("kill(getppid(), {}); pause();", signal));
    expect(128 + signal, fmt::format("run first.stencil mine.stencil --bundle {}{}", folder, quick));
    if (signal == SIGINT) {
      EXPECT_TRUE(std::filesystem::is_empty(path("tmp")));
    }
    const json document = exported();
    EXPECT_THAT(values_of(document.at("benchmarks"), "stencil"), ElementsAre("first"));
    EXPECT_THAT(values_of(document.at("untimed"), "status"), ElementsAre("pending"));
  }
  EXPECT_THAT(fine("runs"), ContainsRegex("1 of 3[^\n]*unfinished"));
  EXPECT_THAT(expect(3, "compare 1 2"), AllOf(HasSubstr("did not finish"), HasSubstr("2 missing")));
}

TEST_F(CliRun, BadInputInALaterCallKeepsTheEarlierOnes) {
  write("beyond.stencil", replaced(fast_stencil("beyond"), "factor*a[c,k]", "factor*a[c,k-1]"));
  EXPECT_THAT(expect(2, "run mine.stencil beyond.stencil" + quick), HasSubstr("beyond.stencil:6:"));
  EXPECT_THAT(values_of(exported().at("benchmarks"), "stencil"), ElementsAre("mine"));
}

}  // namespace
}  // namespace stencilbench
