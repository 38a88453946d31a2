// Summing timers into stencils, and pooling files.

#include "results/case_facts.hpp"
#include "results/import_fixture.hpp"
#include "results/stated_conditions.hpp"
#include "results/summary.hpp"

namespace stencilbench {
namespace {

Import with_map(Import imported, const std::vector<std::string>& pairs, bool weigh_by_calls = false) {
  StatedConditions conditions{.weigh_by_calls = weigh_by_calls};
  for (const std::string& pair : pairs) add_mapped_name(conditions.names, pair, "--map");
  std::vector<Import> imports = {std::move(imported)};
  state_conditions(imports, conditions);
  return imports.front();
}

class Mapping : public ::testing::Test {
 protected:
  std::string stored(const Import& imported, bool replace = false) {
    return cases_text(store.load_run(store_import(store, imported, replace).id));
  }

  ScratchFolder folder;
  Store store = Store::open_for_writing(folder / "results.db");
};

TEST_F(Mapping, SumsTheMediansOfWhatAPatternMatches) {
  const Import file =
      import_text(R"json({"k_1": [3, 1, 2], "k_2": [10, 30, 20], "k_3": [100, 400], "f(int*)": [7]})json", "s");
  EXPECT_THAT(stored(with_map(file, {"k_[12]=vn", "f(int*)=w"})), ::testing::EndsWith("k_3: 100 400; vn: 11 22 33"));
  EXPECT_EQ(case_detail(store.load_run(1).cases.front(), fact::stands_for), "w");
  EXPECT_EQ(case_detail(store.load_run(1).cases.back(), fact::stands_for), "vn");
  EXPECT_THAT(user_error_of([&] { stored(with_map(file, {"k*=w"})); }), HasSubstr("--replace"));
  EXPECT_THAT(stored(with_map(file, {"k*=w", "k_2=other"}), true), ::testing::EndsWith("k_3: 100 400; w: 252"));
  EXPECT_THAT(user_error_of([&] { with_map(file, {"x*=w"}); }), HasSubstr("cannot map 'x*'"));
  EXPECT_THAT(user_error_of([&] { with_map(file, {"k*=a", "*1=b"}); }), HasSubstr("matches both"));
}

TEST_F(Mapping, KeepsTheMapWhenTheUnitIsCorrected) {
  EXPECT_EQ(stored(with_map(import_text("vn,1\nhalo,2\n", "s"), {"vn=vn", "halo=vn"})),
            "vn (alone): 1; halo: 2; vn: 3");
  EXPECT_EQ(stored(import_text("vn,1\nhalo,2\n", "ms"), true), "vn (alone): 0.001; halo: 0.002; vn: 0.003");
}

TEST_F(Mapping, CountsEachPartAsOftenAsItIsCalled) {
  using ::testing::EndsWith;
  const Import file = import_text("name,calls,total (s)\na,10,10\nb,20,60\n");
  EXPECT_THAT(join(with_map(file, {"?=s"}).notes, "\n"), HasSubstr("'a' has 10 calls and 'b' has 20"));
  EXPECT_EQ(stored(with_map(file, {"?=s"})), "a: 1; b: 3; s: 7");
  EXPECT_THAT(stored(with_map(import_text("name,calls,mean (s)\na,10,1\nb,30,3\n"), {"?=s"}), true), EndsWith("s: 10"));
  EXPECT_THAT(stored(with_map(import_text(R"({"a": {"compute": [1]}, "b": {"compute": [2, 2]}})"), {"?=s"})),
              EndsWith("s: 5"));
  const Import trace =
      import_text("Start (s),Duration (s),CorrId,GrdX,BlkX,Name\n1,1,1,8,32,k\n2,4,2,9,32,k\n3,4,3,9,32,k\n");
  EXPECT_THAT(stored(with_map(trace, {"k=s"})), EndsWith("s: 9"));
  EXPECT_THAT(stored(with_map(trace, {"?=t"}), true), EndsWith("t: 9"));
  EXPECT_THAT(user_error_of([] { with_map(import_text("name,calls,s\na,2,1\nb,,3\n"), {"?=s"}); }),
              HasSubstr("how often 'a' is called, but not 'b'"));
}

TEST_F(Mapping, TakesRepetitionsForCallsOnlyWhenTold) {
  const Import file = import_text("a,1\nb,3\nb,3\n", "s");
  EXPECT_EQ(stored(with_map(file, {"?=s"})), "a: 1; b: 3 3; s: 4");
  EXPECT_EQ(stored(with_map(file, {"?=s"}, true), true), "a: 1; b: 3 3; s: 7");
}

TEST_F(Mapping, NeverSetsASumThatIgnoredCallsAgainstOneThatDoesNot) {
  const Import file = with_map(import_text("name,calls,total (s)\na,10,10\nb,20,60\n"), {"?=s"});
  auto run = file.run;
  add_sums(run);
  const CaseResult weighed = run.cases.back();
  run.cases.back().details.at(fact::method("kinds of sum")) = "each part once";
  run.cases.back().samples = {{0, 0, 4}};
  EXPECT_EQ(method_changes(run.cases.back(), weighed).size(), 1);
  EXPECT_TRUE(method_changes(weighed, weighed).empty());
  store.add_run(run);
  EXPECT_EQ(stored(file, true), "a: 1; b: 3; s: 7");
}

TEST_F(Mapping, GivesNoSumThatLacksAPartOfUnknownTime) {
  const std::string log = "name      # calls  t_avg\na         1  5.0000s\nb         1  0.00000s\n";
  EXPECT_THAT(stored(with_map(import_text(log), {"?=s"})), ::testing::EndsWith("s: 5 as mean"));
  EXPECT_THAT(stored(with_map(import_text(log + "c         1  negative\n"), {"?=s"})),
              HasSubstr("untimed (its part 'c' has no time"));
}

TEST_F(Mapping, LeavesOutANegligiblePartWhateverItsMessage) {
  Import file = with_map(import_text(R"({"a": {"compute": [5]}, "b": {"compute": []}})"), {"?=s"});
  file.run.cases.back().message = "other words";
  EXPECT_THAT(stored(file), ::testing::EndsWith("s: 5"));
}

TEST_F(Mapping, KnowsANegligiblePartInAnExportThatHasOnlyTheMessage) {
  const Import file = import_text(R"({"context": {"stencilbench": {}},
    "benchmarks": [{"name": "a", "real_time": 5, "time_unit": "s"}],
    "untimed": [{"name": "b", "status": "untimed", "message": "its time is below the timer's resolution"}]})");
  EXPECT_THAT(stored(with_map(file, {"?=s"})), ::testing::EndsWith("s: 5"));
}

TEST_F(Mapping, CountsNoNestedTimerTwiceAndHidesNoFailure) {
  const Import log = import_text(
      "name      # calls  t_avg\nsolve     1  5.0000s\n L x      1  3.0000s\n    L sub 1  2.0000s\nsync      1  "
      "1.0000s\n");
  EXPECT_THAT(stored(with_map(log, {"s*=all"})), ::testing::EndsWith("all: 6 as mean"));
  EXPECT_THAT(stored(with_map(import_text("a,1\nb,nan\n", "s"), {"*=all"})),
              ::testing::EndsWith("all: failed (its part 'b' failed)"));
}

TEST(MapFile, TellsANumberedNameFromAComment) {
  const ScratchFolder folder;
  write_file(folder / "map", "a/n=1 #2 = vn #3 is best\n");
  std::map<std::string, std::string> names;
  read_mapped_names(names, folder / "map");
  EXPECT_THAT(names, ElementsAre(std::pair<const std::string, std::string>("a/n=1 #2", "vn")));
}

TEST(Pooling, MakesAProcessOfEachFileInAnyOrder) {
  const Import first = import_text("a,1\na,2\n", "s");
  const Import second = import_text("a,5\nb,6\n", "s");
  const auto pooled = pool_imports({first, second, first}).run;
  EXPECT_THAT(process_medians(find_case(pooled, "a")->samples), ::testing::UnorderedElementsAre(1.5, 5));
  EXPECT_EQ(find_case(pooled, "b")->samples.size(), 1);
  EXPECT_EQ(pool_imports({second, first}).run.info.uuid, pooled.info.uuid);
  EXPECT_NE(pooled.info.uuid, first.run.info.uuid);
}

TEST(Pooling, RefusesRunsThatAreNoRepetitions) {
  const auto error = [](const std::string& one, const std::string& other) {
    return user_error_of([&] { pool_imports({import_text(one, "s"), import_text(other, "s")}); });
  };
  EXPECT_THAT(error("a,1\n", R"({"a": [2]})"), HasSubstr("different formats"));
  EXPECT_THAT(error(R"({"a": {"total": [1]}})", R"({"a": {"compute": [2]}})"), HasSubstr("different timers for 'a'"));
  const auto of_commit = [](const char* commit) {
    return fmt::format(R"({{"context": {{"commit": "{}"}}, "benchmarks": [{{"name": "a", "real_time": 1}}]}})", commit);
  };
  EXPECT_THAT(error(of_commit("abc"), of_commit("def")), HasSubstr("different commits"));
}

}  // namespace
}  // namespace stencilbench
