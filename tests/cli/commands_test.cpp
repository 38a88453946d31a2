#include "cli/cli_fixture.hpp"

namespace stencilbench {
namespace {

/// The first word of each line that starts with `lead` under a heading of the help.
std::vector<std::string> listed_in_help(const std::string& help, const std::string& heading, const std::string& lead) {
  std::vector<std::string> words;
  if (help.find(heading) == std::string::npos) return words;
  for (const std::string& line : split(help.substr(help.find(heading)), '\n')) {
    if (line.starts_with("Examples:")) break;
    if (line.starts_with(lead) && line[2] != ' ') words.push_back(split(trim(line), ' ')[0]);
  }
  return words;
}

TEST_F(Cli, EveryCommandHasHelpAndIsInTheManual) {
  const std::string manual = read_file(STENCILBENCH_SOURCE_DIR "/docs/commands.md", 1'000'000);
  std::vector<std::string> commands = listed_in_help(fine("--help"), "Commands:", "  ");
  EXPECT_THAT(commands, ::testing::IsSupersetOf({"list", "doctor", "validate", "run", "explain", "baseline", "compare",
                                                 "import", "export", "merge", "history", "bisect", "calibrate"}));
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const std::string command = commands[i];
    const std::string help = fine(command + " --help");
    EXPECT_THAT(help, HasSubstr("Examples:\n  stencilbench " + command));
    EXPECT_EQ(fine("help " + command), help);
    EXPECT_THAT(manual, HasSubstr("`" + command));
    for (const std::string& option : listed_in_help(help, "Options:", "  --"))
      EXPECT_THAT(manual, ContainsRegex(option + "[] `]")) << command;
    for (const std::string& verb : listed_in_help(help, "Commands:", "  "))
      commands.push_back(fmt::format("{} {}", command, verb));
  }
  EXPECT_THAT(fine("--version"), ContainsRegex("^stencilbench [0-9]+\\.[0-9]+"));
}

TEST_F(Cli, BadUsageIsRefusedWithAHintAndStoresNothing) {
  write("broken.stencil", replaced(fast_stencil(), "factor*a", "factor*"));
  write("beyond.stencil", replaced(fast_stencil(), "factor*a[c,k]", "factor*a[c,k-1]"));
  write("grid.nc", "not a grid");
  const std::vector<std::pair<std::string, std::string>> table = {
      {"", "needs a command: list, translate, doctor"},
      {"rnu", "Did you mean 'run'?"},
      {"baseline sav x", "Did you mean 'save'?"},
      {"baseline", "needs a command: save, accept"},
      {"baseline save", "NAME is required"},
      {"run --gird R2B0", "Did you mean '--grid'?"},
      {"run --fusion gredy", "Did you mean 'greedy'?"},
      {"run --backend cpy", "Did you mean 'cpu'?"},
      {"run --without prefech", "Did you mean 'prefetch'?"},
      {"run calculate_nabla5", "Did you mean 'calculate_nabla4'?"},
      {"run mine.stencil --set factr=1", "Did you mean 'factor'?"},
      {"compare a --format markdwn", "Did you mean 'markdown'?"},
      {"import a.csv --unit msec", "the choices are s, ms, us, ns"},
      {"run 'nothing*'", "matches no stencil"},
      {"run absent.stencil", "absent.stencil: cannot read"},
      {"run broken.stencil", "broken.stencil:6:"},
      {"run beyond.stencil" + quick, "beyond.stencil:6:"},
      {"run mine.stencil --set horizontal_end=100000" + quick, "horizontal_end"},
      {"run mine.stencil --grid grid.nc", "grid.nc"},
      {"run mine.stencil --grid R2B11 --levels 1000", "memory"},
      {"run --grid", "--grid"},
      {"run --grid --quiet", "--grid needs a value"},
      {"run --levels 8,,9", "empty value"},
      {"run --processes 0", "from 1 to 1000, but got '0'"},
      {"run --budget soon", "takes seconds"},
      {"run --threshold 5", "such as 5% or 0.05"},
      {"run --alpha 60%", "alpha"},
      {"run --changed-only", "needs --baseline"},
      {"run --baseline main --changed-only --replay", "only one of them"},
      {"run --baseline main", "no such database"},
      {"run --json results/stencilbench.db", "that is the database"},
      {"run --json mine.stencil/out.json", "is not a folder"},
      {"run --db mine.stencil/out.db", "is not a folder"},
      {"compare a b c", "no further argument, but got 'c'"},
      {"bisect a b --bundle edited", "has no option --bundle"},
      {"baseline save main", "no such database"},
      {"baseline remove main", "no such database"},
      {"baseline import absent.db", "absent.db: no such database"},
      {"alias remove old", "no such database"},
      {"merge absent.db", "absent.db: no such database"},
      {"export", "no such database"},
      {"history", "no such database"},
      {"explain", "needs a stencil"},
      {"list >/dev/full", "cannot write to standard output"}};
  for (const auto& [arguments, hint] : table) {
    EXPECT_THAT(refusal(arguments), HasSubstr(hint)) << arguments;
    ASSERT_FALSE(has("results")) << arguments;
  }
}

TEST_F(Cli, ListsVariantsAndWhatCanBeSet) {
  EXPECT_EQ(fine("list 'apply_diffusion_to_v*'"), "apply_diffusion_to_vn.lam\napply_diffusion_to_vn.no_lam\n");
  EXPECT_THAT(fine("list"), AllOf(HasSubstr("calculate_nabla4.default\n"), HasSubstr("solve_tridiagonal")));
  EXPECT_THAT(fine("list mine.stencil --details"), AllOf(HasSubstr("the interpreter"), HasSubstr("factor")));
}

TEST_F(Cli, DoctorAndRunSayWhenThereIsNoCompiler) {
  EXPECT_THAT(fine("doctor"), ContainsRegex("ok +compiler"));
  for (const char* variables : {"STENCILBENCH_CXX= CXX= PATH=/nowhere", "STENCILBENCH_CXX=/nowhere/g++"}) {
    const Reply reply = call("doctor", variables);
    EXPECT_EQ(reply.status, 2);
    EXPECT_THAT(reply.out, ContainsRegex("PROBLEM +compiler +no C\\+\\+ compiler"));
    EXPECT_THAT(refusal("run mine.stencil" + quick, variables), HasSubstr("no C++ compiler"));
  }
  EXPECT_FALSE(has("results"));
}

TEST_F(Cli, ExplainShowsThePartsAskedForAndProtectsEdits) {
  const auto ir = HasSubstr("-- as written");
  const auto decision = HasSubstr("\n* t into b");
  EXPECT_THAT(fine("explain mine.stencil"), AllOf(ir, decision, Not(HasSubstr("-- assembly"))));
  EXPECT_THAT(fine("explain mine.stencil --show ir"), AllOf(ir, Not(decision)));
  EXPECT_THAT(fine("explain mine.stencil --show decisions"), AllOf(Not(ir), decision));
  EXPECT_THAT(fine("explain mine.stencil --show source,assembly"),
              AllOf(HasSubstr("extern \"C\" void compute_b"), HasSubstr("\ncompute_b:\n")));

  EXPECT_THAT(fine("explain mine.stencil --emit edited"), HasSubstr("run --bundle edited"));
  EXPECT_EQ(json::parse(read("edited/bundle.json")).at("stencil"), "mine");
  write("edited/kernels.cpp", "// my work");
  EXPECT_THAT(refusal("explain mine.stencil --emit edited"), HasSubstr("kernels.cpp"));
  EXPECT_EQ(read("edited/kernels.cpp"), "// my work");
  fine("explain mine.stencil --emit edited --force");
  EXPECT_THAT(read("edited/kernels.cpp"), HasSubstr("compute_b"));
}

TEST_F(Cli, ValidateAndProfileStoreNothing) {
  EXPECT_THAT(fine("validate mine.stencil" + small_matrix), HasSubstr("2 cases passed."));
  EXPECT_THAT(fine("profile mine.stencil --iterations 7 --kernel compute_b" + small_matrix),
              HasSubstr("7 calls, median"));
  EXPECT_THAT(refusal("profile mine.stencil --kernel compute_c" + small_matrix), HasSubstr("Did you mean 'compute_b'"));
  EXPECT_THAT(refusal("profile mine.stencil --fusion off,on" + small_matrix), HasSubstr("one case, but 2"));
  EXPECT_THAT(refusal("profile mine.stencil --reference" + small_matrix), HasSubstr("has no reference"));
  EXPECT_FALSE(has("results"));
}

TEST_F(Cli, ProfileGivesEachLoopItsTimeAndItsBytes) {
  write("two.stencil",
        "stencil two\nin cell,K a\nin edge,K b\nout cell,K y\nout edge,K z\n"
        "y[c,k] <- exp(a[c,k])\non edge\nz[e,k] <- 2*b[e,k]\n");
  const std::string command = "profile two.stencil --grid R2B2 --levels 50 --threads 1 --iterations 2";
  const std::string time = " *[0-9.]+ .?s";
  const std::string table = fine(command);
  EXPECT_THAT(table, ContainsRegex(time + time + time + " +1.0[0-9]* MB +y\n"));
  EXPECT_THAT(table, ContainsRegex(time + time + time + " +1.5[0-9]* MB +z\n"));
  EXPECT_THAT(table, ContainsRegex("2.[56][0-9]* MB +all loops\n"));
  EXPECT_THAT(fine(command + " --no-loops"), Not(HasSubstr("all loops")));
}

TEST_F(Cli, CodeForDataThatStaysInTheCachesLeavesItThere) {
  const std::string command = "explain calculate_nabla4 --grid R2B0 --levels 16 --show source";
  EXPECT_THAT(fine(command), AllOf(HasSubstr("sb::stream("), HasSubstr("sb::prefetch<")));
  EXPECT_THAT(fine(command + " --cache warm"), Not(ContainsRegex("sb::(stream|prefetch)")));
}

TEST_F(Cli, CalibrateCountsEachComparison) {
  const std::string report = fine("calibrate mine.stencil --comparisons 2 --budget 0.01" + quick);
  for (const std::string row : {"identical", "3% more elements", "5% more elements"})
    EXPECT_THAT(report, ContainsRegex("\n" + row + " +2 +0 +0 +2 +0 "));
  EXPECT_THAT(refusal("calibrate mine.stencil --grid R2B0 --threads 1"), HasSubstr("too few elements"));
}

}  // namespace
}  // namespace stencilbench
