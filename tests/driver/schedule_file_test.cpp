#include "driver/schedules/schedule_file.hpp"

#include "driver/schedules/schedule_fit.hpp"
#include "driver/tuning_fixture.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"

namespace stencilbench {
namespace {

class ScheduleFile : public TuningFixture {
 protected:
  /// As `tune` would have written it, had this distance won for compute_b.
  ScheduleEntry tuned_entry(const std::string& distance, const Matrix& matrix = {}) {
    const Case usual = planned(matrix);
    ScheduleEntry entry = entry_describing(usual, true);
    entry.tuning.kernels["compute_b"]["prefetch_distance"] = distance;
    entry.digests.kernels = digest_of_kernels(Draft(*usual.recipe, mesh_, {}));
    return entry;
  }

  Case with_file(Matrix matrix = {}) {
    matrix.schedules = {file_};
    return planned(matrix);
  }

  static Matrix with(const Axis& axis, const std::string& value) {
    Matrix matrix;
    matrix[axis] = {value};
    return matrix;
  }

  static std::string distance_in(const Case& entry) {
    return choice_in(bundle_in(entry), "compute_b", "prefetch_distance");
  }
  static std::string warning_in(const Case& entry) { return case_detail(entry.result, fact::warning); }

  void write_entries(const std::string& entries) const {
    write_file(file_, R"({"format": "stencilbench-schedules", "version": 1, "entries": [)" + entries + "]}");
  }

  const std::filesystem::path file_ = folder_ / "tuned.json";
};

TEST_F(ScheduleFile, ChangesTheCodeOfItsCaseAndNeitherItsNameNorAnyOtherCase) {
  save_schedule_entry(file_, tuned_entry("37"));
  const Case usual = planned();
  const Case tuned = with_file();
  EXPECT_EQ(distance_in(tuned), "37");
  EXPECT_EQ(tuned.result.name, usual.result.name);
  EXPECT_NE(tuned.result.bundle_digest, usual.result.bundle_digest);
  EXPECT_EQ(bundle_in(tuned).plan.back().schedule, bundle_in(usual).plan.back().schedule);
  EXPECT_EQ(case_detail(tuned.result, fact::tuned_choices), "compute_b: prefetch_distance 37");
  EXPECT_EQ(warning_in(tuned), "");
  EXPECT_NE(distance_in(with_file(with(axis::fusion, "off"))), "37");
  EXPECT_NE(distance_in(with_file(with(axis::without, "cse"))), "37");
}

TEST_F(ScheduleFile, KeepsOneEntryForEachSetOfConditionsAndUsesTheNearest) {
  save_schedule_entry(file_, tuned_entry("11"));
  save_schedule_entry(file_, tuned_entry("47", with(axis::levels, "47")));
  save_schedule_entry(file_, tuned_entry("37"));
  EXPECT_EQ(read_schedule_file(file_).size(), 2);
  EXPECT_EQ(distance_in(with_file()), "37");
  Matrix other_grid = with(axis::levels, "47");
  other_grid[axis::grid] = {"torus:7x5"};
  EXPECT_EQ(distance_in(with_file(other_grid)), "47");
}

TEST_F(ScheduleFile, UnderOtherConditionsItIsUsedWithAWarningThatNamesThem) {
  ScheduleEntry entry = tuned_entry("37");
  save_schedule_entry(file_, entry);
  EXPECT_THAT(warning_in(with_file(with(axis::levels, "47"))),
              AllOf(HasSubstr("tuned.json is used, but no longer fits"), HasSubstr("levels 80, not 47")));
  EXPECT_THAT(warning_in(with_file(with(axis::grid, "torus:7x5"))), HasSubstr("grid torus:6x5, not torus:7x5"));
  entry.digests.default_code = "older";
  save_schedule_entry(file_, entry);
  EXPECT_THAT(warning_in(with_file()), HasSubstr("the generated code has changed"));
  entry.conditions["machine"] = "Another";
  std::filesystem::remove(file_);
  save_schedule_entry(file_, entry);
  EXPECT_THAT(warning_in(with_file()), HasSubstr("machine Another, not " + host_cpu().description));
  EXPECT_EQ(distance_in(with_file()), "37");
}

TEST_F(ScheduleFile, ForOtherCodeItIsNotUsedAndSaysWhy) {
  const auto expect_unused = [&](const Matrix& matrix, const std::string& reason) {
    const Case entry = with_file(matrix);
    EXPECT_EQ(entry.result.bundle_digest, planned(matrix).result.bundle_digest);
    EXPECT_THAT(warning_in(entry), AllOf(HasSubstr("no longer fits, so the default"), HasSubstr(reason)));
  };
  ScheduleEntry entry = tuned_entry("37");
  save_schedule_entry(file_, entry);
  expect_unused(on_emulator(), "target cpu, not h100");
  std::string edited = two_kernel_stencil;
  write_stencil(edited.insert(edited.find("domain"), "# No formula changes.\ntype wp\nprecision single: wp = float\n"));
  EXPECT_EQ(warning_in(with_file()), "");
  expect_unused(with(axis::precision, "single"), "precision double, not single");
  write_stencil(edited.replace(edited.find("3*u"), 1, "4"));
  expect_unused({}, "formulas have changed");
  write_stencil(two_kernel_stencil);
  entry.digests.kernels = "older";
  save_schedule_entry(file_, entry);
  expect_unused({}, "other kernels");
}

TEST_F(ScheduleFile, ABlockWithNoRoomForMoreLevelsIsNotUsedWithThem) {
  write_stencil(
      "stencil pair\nin cell,K a\nout cell,K y\n"
      "scan down {\n s[c,k] = a[c,k] + s[c,k-1]  initially 0\n}\ny[c,k] <- s[c,k] + s[c,ve-1]\n");
  Matrix matrix = on_emulator();
  const Case usual = planned(matrix);
  ScheduleEntry entry = entry_describing(usual, true);
  entry.tuning.kernels["compute_y"]["block_elements"] = "64";
  entry.digests.kernels = digest_of_kernels(Draft(*usual.recipe, mesh_, {}));
  save_schedule_entry(file_, entry);
  EXPECT_EQ(choice_in(bundle_in(with_file(matrix)), "compute_y", "block_elements"), "64");
  matrix[axis::levels] = {"120"};
  const Case longer = with_file(matrix);
  EXPECT_EQ(longer.result.bundle_digest, planned(matrix).result.bundle_digest);
  EXPECT_THAT(warning_in(longer),
              AllOf(HasSubstr("so the default"), HasSubstr("tiles of 64 elements"), HasSubstr("levels 80, not 120")));
}

TEST_F(ScheduleFile, AnEntryByHandNeedsOnlyItsTarget) {
  write_entries(R"({"variant": "pair.default", "tuned_for": {"target": "sm_90"}, "fusion": "off", // Unfused.
                    "kernels": {"compute_t": {"block_elements": 32}}})");
  const Case tuned = with_file(on_emulator());
  EXPECT_EQ(choice_in(bundle_in(tuned), "compute_t", "block_elements"), "32");
  EXPECT_EQ(warning_in(tuned), "");
}

TEST_F(ScheduleFile, EachMistakeIsRefusedWithItsPlace) {
  const std::string head = R"({"variant": "pair.default", "tuned_for": {"target": "cpu"})";
  for (const auto& mistake : std::vector<std::pair<std::string, std::string>>{
           {"[]", "entry 1: an entry is an object"},
           {R"({"variant": "pair"})", "entry 1: 'variant' must be"},
           {R"({"variant": "pair.default"})", "entry 1: 'tuned_for' must have a 'target'"},
           {fmt::format("{0}}}, {0}}}", head), "entry 2: entry 1 is for the same"},
           {head + R"(, "kernel": {}})", "Did you mean 'kernels'?"},
           {head + R"(, "kernels": {}, "kernels": {}})", "appears twice"},
           {head + R"(, "fusion": "of"})", "unknown fusion mode"},
           {head + R"(, "without": "cse"})", "must be a list of passes"},
           {head + R"(, "without": ["chiplets"]})", "unknown optional pass"},
           {head + R"(, "kernels": {"compute_b": 3}})", "'compute_b' must be an object"},
           {head + R"(, "kernels": {"compute_b": {"block_levels": 2}}})", "compute_b: unknown schedule choice"},
           {head + R"(, "kernels": {"compute_b": {"prefetch_distance": -1}}})", "must be a whole number from 0"},
           {head + R"(, "kernels": {"compute_x": {}}})", "entry 1: pair.default has no kernel 'compute_x'"},
           {head + R"(, "kernels": {"compute_b": {"streamed_outputs": ["a"]}}})", "entry 1: compute_b: it streams a"},
           {std::string(100'000, '['), "nested deeper"},
           {head, "broken JSON"}}) {
    write_entries(mistake.first);
    EXPECT_THAT(user_error_of([&] { with_file(); }), AllOf(HasSubstr("tuned.json: "), HasSubstr(mistake.second)));
  }
  write_file(file_, R"({"format": "stencilbench-schedules", "version": 2})");
  EXPECT_THAT(user_error_of([&] { with_file(); }), HasSubstr("it has version 2"));
}

TEST_F(ScheduleFile, TuningKeepsWhatTheUserWrote) {
  write_file(file_, R"(// Tuned on "node 7" ] }
{"format": "stencilbench-schedules", "version": 1, "description": ["two", {"lines": "]"}],
 "entries": [ /* none yet */ ]}  // The end.
)");
  create_schedule_file(file_);
  save_schedule_entry(file_, tuned_entry("11"));
  std::string text = read_file(file_, 100'000);
  text.insert(text.find("\"variant\""), "// Why this one.\n\"description\": \"http://wiki\", ");
  text.insert(text.rfind("\n  ]"), " // After the last.");
  write_file(file_, text);
  save_schedule_entry(file_, tuned_entry("47", with(axis::levels, "47")));
  save_schedule_entry(file_, tuned_entry("37"));
  EXPECT_EQ(read_schedule_file(file_).size(), 2);
  EXPECT_EQ(distance_in(with_file()), "37");
  for (const char* kept : {"// Tuned on \"node 7\" ] }", "/* none yet */", "// Why this one.", "http://wiki",
                           "// After the last.", "// The end."})
    EXPECT_THAT(read_file(file_, 100'000), HasSubstr(kept));
}

TEST_F(ScheduleFile, TuningNeverOverwritesAFileOfAnotherKind) {
  write_file(file_, R"({"entries": [{"grid": "R2B4"}]})");
  EXPECT_THAT(user_error_of([&] { require_schedule_file_or_nothing(file_); }),
              AllOf(HasSubstr("no schedules file"), HasSubstr("left as it is")));
  write_file(file_, "");
  require_schedule_file_or_nothing(file_);
  create_schedule_file(file_);
  EXPECT_TRUE(read_schedule_file(file_).empty());
}

}  // namespace
}  // namespace stencilbench
