// Changes one word of a shipped stencil at a time. The calls that validation makes must tell each such mutant from the
// original, unless it means the same.

#include <random>
#include <regex>

#include "measure/inputs/level_cut.hpp"
#include "mesh/grid.hpp"
#include "optimizer/ir/printer.hpp"
#include "optimizer/pipeline.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

struct Mutant {
  /// The line as it now is.
  std::string line;
  std::string text;
};

/// Constants, signs, slots, shifts, bounds and comparisons.
std::vector<std::string> replacements_for(const std::string& word) {
  static const std::map<std::string, std::vector<std::string>> table = {{"+", {"-"}},
                                                                        {"-", {"+"}},
                                                                        {"*", {"/"}},
                                                                        {"/", {"*"}},
                                                                        {"<", {"<=", ">"}},
                                                                        {"<=", {"<", ">"}},
                                                                        {">", {">=", "<"}},
                                                                        {">=", {">", "<"}},
                                                                        {"==", {"!=", "<="}},
                                                                        {"and", {"or"}},
                                                                        {"or", {"and"}},
                                                                        {"min", {"max"}},
                                                                        {"max", {"min"}},
                                                                        {"max_j", {"min_j"}},
                                                                        {"k]", {"k-1]", "k+1]"}},
                                                                        {"j]", {"0]"}},
                                                                        {"vs", {"(vs+1)", "0"}},
                                                                        {"ve", {"(ve-1)", "nlev"}}};
  if (table.contains(word)) return table.at(word);
  if (const auto whole = parse_integer(word)) return {std::to_string(*whole + 1), std::to_string(*whole - 1)};
  const auto real = parse_real(word);
  return real ? std::vector{fmt::format("{}", *real * 1.02)} : std::vector<std::string>();
}

std::vector<Mutant> mutants_of(const std::string& text) {
  static const std::regex word(R"(<-|[<>=]=|[0-9][0-9.]*|[jk]\]|\w+|\S)");
  static const std::regex no_formula(
      R"(^\s*(#|(stencil|type|precision|domain|property|in|out|inout|scalar|switch|variant)\s))");
  const std::vector<std::string> lines = split(text, '\n');
  std::vector<Mutant> mutants;
  for (std::size_t number = 0; number < lines.size(); ++number) {
    const std::string& line = lines[number];
    if (std::regex_search(line, no_formula)) continue;
    for (std::sregex_iterator found(line.begin(), line.end(), word); found != std::sregex_iterator(); ++found) {
      for (const std::string& replacement : replacements_for(found->str())) {
        std::vector<std::string> changed = lines;
        changed[number].replace(found->position(), found->length(), replacement);
        mutants.push_back({changed[number], join(changed, "\n")});
      }
    }
  }
  return mutants;
}

/// The programs of mutants, by their lines. What the language refuses is left out, and so is what the switches undo.
using MutantPrograms = std::multimap<std::string, ir::Program>;

class MutationTrial {
 public:
  MutationTrial(const Source& source, const std::string& variant, const Mesh& mesh, int nlev)
      : stencil_(parse_stencil(source).typed_for(variant)),
        variant_(stencil_.variant(variant)),
        mesh_(mesh),
        nlev_(nlev) {}

  MutantPrograms programs_of(const std::vector<Mutant>& mutants) const {
    const std::string original = ir::to_string(with_switches_folded(program_));
    MutantPrograms programs;
    for (const Mutant& mutant : mutants) {
      Source source = stencil_.source;
      source.text = mutant.text;
      try {
        ir::Program program = parse_stencil(source).typed_for(variant_.name).instantiate(variant_);
        if (ir::to_string(with_switches_folded(program)) != original) programs.emplace(mutant.line, std::move(program));
      } catch (const UserError&) {
        continue;
      }
    }
    return programs;
  }

  /// The calls of a validation, in its order.
  void drop_those_that_fail(MutantPrograms& mutants) const {
    const auto judge = [&](Validator* validator) {
      if (validator != nullptr)
        std::erase_if(mutants, [&](const auto& mutant) { return fails(*validator, mutant.second); });
    };
    const auto judge_on = [&](const RandomInputs& inputs) {
      Validator validator(program_, inputs, team_);
      validator.expect_from_interpreter();
      judge(&validator);
    };
    const RandomInputs test = inputs_of(InputSet::test);
    Validator whole(program_, test, team_);
    whole.expect_from_interpreter();
    judge(&whole);
    judge_on(inputs_of(InputSet::model));
    for (const ThinFields thin : further_draws_for(program_)) judge_on(inputs_of(InputSet::test, thin));
    LevelCuts cuts(program_, variant_, test, std::move(whole), team_, nullptr);
    Validator* both = cuts.make({true, true}, {});
    judge(both);
    if (both == nullptr) judge(cuts.make({true, false}, {}));
    if (both == nullptr) judge(cuts.make({false, true}, {}));
    for (const int level : cuts.other_thresholds()) judge(cuts.make_with_thresholds_at(level, {}));
  }

  /// Looks much further than validation does, and for any difference in the bits.
  bool means_the_same(const ir::Program& mutant) const {
    const Scalars usual = inputs_of(InputSet::test).scalars();
    std::vector<Scalars> settings = {{}};
    for (const ScalarSetup& setup : stencil_.scalars) {
      if (setup.type != ValueType::integer || usual.at(setup.name) > nlev_ + 1 || setup.name.starts_with("horizontal"))
        continue;
      for (const int value : {1, 2, 4, nlev_ / 2, nlev_ - 4, nlev_ - 1}) settings.push_back({{setup.name, value}});
    }
    return std::ranges::all_of(settings, [&](const Scalars& given) {
      return std::ranges::all_of(std::array{ThinFields::as_drawn, ThinFields::mirrored, ThinFields::set},
                                 [&](ThinFields thin) { return gives_same_bits(mutant, given, thin); });
    });
  }

 private:
  RandomInputs inputs_of(InputSet set, ThinFields thin = ThinFields::as_drawn, const Scalars& given = {}) const {
    return {stencil_, mesh_, resolve_scalars(stencil_, variant_, mesh_, nlev_, set, given), set, thin};
  }

  static bool fails(Validator& validator, const ir::Program& mutant) {
    try {
      return validator.check_formulas(mutant).has_value();
    } catch (const ir::InvalidCall&) {
      // Compiled, it would read padding or another column.
      return true;
    }
  }

  bool gives_same_bits(const ir::Program& mutant, const Scalars& given, ThinFields thin) const {
    try {
      const RandomInputs inputs = inputs_of(InputSet::test, thin, given);
      const CallData call = inputs.make_call(team_);
      Fields right = inputs.make_call(team_).fields;
      Fields mutated = inputs.make_call(team_).fields;
      const ir::WrittenPoints written = ir::interpret(program_, call, right, team_);
      ir::interpret(mutant, call, mutated, team_);
      return std::ranges::none_of(written, [&](const auto& output) {
        return find_change(output.first, mutated.at(output.first), right.at(output.first)).has_value();
      });
    } catch (const UserError&) {
      // There is no such call.
      return true;
    }
  }

  Stencil stencil_;
  Variant variant_;
  const Mesh& mesh_;
  int nlev_;
  ir::Program program_ = stencil_.instantiate(variant_);
  Team team_;
};

std::vector<std::filesystem::path> shipped_stencil_files() {
  std::vector<std::filesystem::path> files = entries_of(STENCILBENCH_SOURCE_DIR "/stencils");
  std::ranges::sort(files);
  return files;
}

class Mutants : public ::testing::TestWithParam<std::filesystem::path> {};

TEST_P(Mutants, FailUnlessTheyMeanTheSame) {
  const std::vector<int> level_counts = {13, 47, 70, 80, 90};
  const std::size_t mutants_in_a_trial = full_test_run() ? 1000 : 16;
  const Mesh mesh = load_grid("torus:6x5");
  const Mesh larger_mesh = load_grid("R2B2");
  const std::string text = read_text_file(GetParam(), 100'000);
  const Stencil stencil = parse_stencil({GetParam(), text});
  std::vector<Mutant> mutants = mutants_of(text);
  std::mt19937 random(text.size());
  std::size_t tried = 0;
  for (const Variant& variant : stencil.variants) {
    for (const std::string precision : {"", "mixed", "single"}) {
      if (!precision.empty() && !stencil.precisions.contains(precision)) continue;
      for (int turn = 0; turn < (full_test_run() ? 3 : 1); ++turn) {
        const int nlev = level_counts[random() % level_counts.size()];
        std::shuffle(mutants.begin(), mutants.end(), random);
        const Source source{GetParam(), text, precision};
        const MutationTrial trial(source, variant.name, mesh, nlev);
        MutantPrograms left =
            trial.programs_of({mutants.begin(), mutants.begin() + std::min(mutants_in_a_trial, mutants.size())});
        tried += left.size();
        trial.drop_those_that_fail(left);
        // A threshold that is 2% off shows at few points.
        if (!left.empty()) MutationTrial(source, variant.name, larger_mesh, nlev).drop_those_that_fail(left);
        for (const auto& [line, program] : left)
          EXPECT_TRUE(trial.means_the_same(program))
              << variant.name << " " << precision << " " << nlev << " levels: " << line;
      }
    }
  }
  EXPECT_GT(tried, 0);
  RecordProperty("mutants", static_cast<int>(tried));
}

INSTANTIATE_TEST_SUITE_P(Shipped, Mutants, ::testing::ValuesIn(shipped_stencil_files()),
                         [](const auto& file) { return file.param.stem().string(); });

TEST(LevelMutants, AWrongLevelBoundFailsWhateverAMaskOfLevelsHides) {
  const std::string file = STENCILBENCH_SOURCE_DIR "/stencils/fused_velocity_advection_stencil_15_to_18.stencil";
  const std::string text = read_text_file(file, 100'000);
  const Mesh mesh = load_grid("torus:6x5");
  std::vector<Mutant> mutants = mutants_of(text);
  std::erase_if(mutants, [](const Mutant& mutant) { return mutant.line.find("nrdmax") == std::string::npos; });
  for (const int nlev : {70, 90}) {
    const MutationTrial trial({file, text}, "full", mesh, nlev);
    MutantPrograms left = trial.programs_of(mutants);
    ASSERT_GT(left.size(), 10);
    trial.drop_those_that_fail(left);
    for (const auto& mutant : left) ADD_FAILURE() << nlev << " levels: " << mutant.first;
  }
}

}  // namespace
}  // namespace stencilbench
