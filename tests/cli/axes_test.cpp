// Walks the table of axes, so that a new one is tested as soon as it is declared.

#include "results/axes.hpp"

#include <algorithm>

#include "cli/cli_fixture.hpp"
#include "cli/shared_options.hpp"
#include "driver/jobs/revision_plan.hpp"
#include "driver/sources/sources.hpp"
#include "report/run/export.hpp"
#include "results/import.hpp"

namespace stencilbench {
namespace {

class CliAxes : public Cli {
 protected:
  using Words = std::vector<std::string>;

  /// A value that is not the default. A new axis needs an entry only if it takes neither a choice nor a count.
  std::string unusual_value(const Axis& tried) const {
    const std::map<const Axis*, std::string> values = {{&axis::grid, "torus:7x5"},
                                                       {&axis::set, "factor=3"},
                                                       {&axis::simd, "generic"},
                                                       {&axis::without, "hoist"},
                                                       {&axis::arch, "h100"},
                                                       {&axis::model_grid, "R2B2"},
                                                       {&axis::block, "32x3"},
                                                       {&axis::bundle, path("edited")},
                                                       {&axis::threads, std::to_string(host_cpu().usable_cores + 1)}};
    if (values.contains(&tried)) return values.at(&tried);
    if (const auto* choice = dynamic_cast<const ChoiceAxis*>(&tried)) return choice->choices.back();
    return tried.form == Axis::Form::flag ? "true" : "3";
  }

  /// Case files, recordings, foreign code and GT4Py programs have tests of their own.
  static std::vector<const Axis*> swept_axes() {
    std::vector<const Axis*> axes = all_axes();
    std::erase_if(axes, [](const Axis* one) {
      return one == &axis::case_file || one == &axis::recording || one == &axis::foreign ||
             one->form == Axis::Form::no_option;
    });
    if (host_vector_unit().name == "generic") std::erase(axes, &axis::simd);
    return axes;
  }

  /// The options of the smallest matrix that the axis applies to, without its own.
  static Words base_for(const Axis& tried) {
    Words options;
    if (&tried != &axis::grid) options.emplace_back("--grid=torus:6x5");
    if (&tried != &axis::fusion) options.emplace_back("--fusion=on");
    if (tried.gpu_only) options.emplace_back("--backend=emulated");
    return options;
  }

  Matrix parsed(const Words& options, void (*declare)(Command&, Matrix&) = run_matrix_options) const {
    Matrix matrix;
    Command top(options);
    declare(top, matrix);
    top.parse();
    matrix.selectors = {path("mine.stencil")};
    return matrix;
  }

  Matrix with_option(const Axis& tried) const {
    Words options = base_for(tried);
    options.push_back(tried.option() + "=" + unusual_value(tried));
    return parsed(options);
  }

  Group last_group(const Matrix& matrix) { return make_plan(matrix, {.for_running = false}, progress_).groups.back(); }
  CaseResult last_case(const Matrix& matrix) { return last_group(matrix).cases.back().result; }

  static std::string with_precisions() {
    return replaced(fast_stencil(), "domain", "type wp\nprecision single: wp = float\ndomain");
  }

  void SetUp() override {
    write("mine.stencil", with_precisions());
    fine("explain mine.stencil --emit edited");
  }

  Progress progress_{true};
};

TEST_F(CliAxes, EachHasItsHelpAndChangesTheCaseNameAsAnOptionAndAsASuiteKey) {
  const std::string help = fine("run --help");
  for (const Axis* tried : swept_axes()) {
    SCOPED_TRACE(tried->name);
    EXPECT_THAT(help, AllOf(HasSubstr("  " + tried->option() + " "), HasSubstr(tried->help)));
    const CaseResult result = last_case(with_option(*tried));
    EXPECT_NE(result.name, last_case(parsed(base_for(*tried))).name);
    if (tried->keyed) {
      const std::string shown = std::filesystem::path(unusual_value(*tried)).filename();
      EXPECT_THAT(result.name, HasSubstr(fmt::format("/{}={}", tried->name, shown)));
    }
    write("suite.json", json{{"entries", json::array({json{{tried->name, unusual_value(*tried)}}})}}.dump());
    EXPECT_EQ(last_case(load_suite(path("suite.json"), parsed(base_for(*tried))).at(0).matrix).name, result.name);
  }
}

TEST_F(CliAxes, EachSurvivesExportAndImport) {
  for (const Axis* tried : swept_axes()) {
    SCOPED_TRACE(tried->name);
    stencilbench::Run run{.cases = {last_case(with_option(*tried))}};
    run.cases[0].status = CaseStatus::timed;
    run.cases[0].samples = {{0, 0, 1e-3}};
    const json row = json::parse(export_json(run)).at("benchmarks").at(0);
    ASSERT_EQ(row.contains(tried->name), tried->exported);
    if (tried->exported) {
      const json& field = row.at(tried->name);
      EXPECT_EQ(field.is_string() ? field.get<std::string>() : field.dump(), unusual_value(*tried));
      EXPECT_THAT(split(trim(split(export_csv(run), '\n')[0]), ','), ::testing::Contains(tried->name));
    }
    for (const std::string& text : {export_json(run), export_csv(run)}) {
      write("exported", text);
      EXPECT_EQ(read_import(path("exported")).run.cases.at(0).config, run.cases[0].config);
    }
  }
}

TEST_F(CliAxes, BisectPassesOnEachThatShapesTheCode) {
  for (const Axis* tried : swept_axes()) {
    if (tried->decides == Axis::Decides::timing || tried->decides == Axis::Decides::other_code) continue;
    SCOPED_TRACE(tried->name);
    const Group group = last_group(with_option(*tried));
    const CaseResult& wanted = group.cases.back().result;
    const CaseResult again = last_case(parsed(options_for_code_of(*wanted.config, group.workload), code_options));
    EXPECT_EQ(again.name, wanted.name);
    EXPECT_EQ(again.bundle_digest, wanted.bundle_digest);
  }
  const Group timed = last_group(with_option(axis::cache));
  EXPECT_THAT(options_for_code_of(*timed.cases[0].result.config, timed.workload),
              ElementsAre("--grid", "torus:6x5", "--levels", "80", "--fusion", "on"));
}

TEST_F(CliAxes, SetRefusesExactlyTheNamesThatACaseNameUses) {
  for (const Axis* tried : swept_axes()) {
    write("mine.stencil", replaced(with_precisions(), "scalar", fmt::format("scalar {} = 1\nscalar", tried->name)));
    // In double, a scalar may still be called `precision`.
    const Matrix matrix = parsed({"--grid=torus:6x5", "--precision=single", fmt::format("--set={}=2", tried->name)});
    if (tried->keyed) {
      EXPECT_THAT(user_error_of([&] { last_case(matrix); }), HasSubstr("stands for the option " + tried->option()));
    } else {
      EXPECT_THAT(last_case(matrix).name, HasSubstr(fmt::format("/{}=2", tried->name)));
    }
  }
}

}  // namespace
}  // namespace stencilbench
