#include "compare/matching.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "results/axes.hpp"
#include "results/case_facts.hpp"
#include "results/shard.hpp"
#include "results/stated_conditions.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"

namespace stencilbench::inline compare {
namespace {

/// The `stencil.variant` that a case name starts with.
std::string program_of(const std::string& name) { return name.substr(0, name.find('/')); }

std::string stencil_of(const std::string& program) { return program.substr(0, program.find('.')); }

bool is_gt4py(const CaseResult& result) {
  return result.config && axis::language.value_in(*result.config) == gt4py_language;
}

bool is_from_own_file(const CaseResult& result) {
  const std::filesystem::path file = case_detail(result, fact::stencil_file);
  return !is_gt4py(result) && !file.empty() && file.parent_path().filename() != "stencils";
}

/// What the user asked of a run, as far as its patterns and the configurations of its cases show.
class Selection {
 public:
  Selection(const Run& run, const Aliases& aliases) : patterns_(run.info.selection), aliases_(aliases) {
    for (const CaseResult& result : run.cases) {
      if (!result.config) continue;
      const std::string program = program_of(aliases.current_name(result.name));
      stencils_.insert(stencil_of(program));
      matrix_.insert(cell_of(*result.config));
      all_axes_.insert(result.config->axes);
      axes_by_program_[program].insert(result.config->axes);
    }
  }

  bool includes(const CaseResult& result) const {
    const std::string program = program_of(aliases_.current_name(result.name));
    const bool gt4py = is_gt4py(result);
    if (!matches_pattern(program, gt4py) && !matches_pattern(program_of(result.name), gt4py)) return false;
    if (!result.config || matrix_.empty()) return true;
    // Neither a wildcard nor "all" reaches a file outside the suite.
    if (is_from_own_file(result) && !stencils_.contains(stencil_of(program))) return false;
    // An edited bundle is given for one run; no pattern selects it.
    if (result.config->implementation == ImplementationKind::edited || !matrix_.contains(cell_of(*result.config)))
      return false;
    // An axis such as a mask's share exists only for some stencils, so a stencil's own cases know best.
    const auto own_axes = axes_by_program_.find(program);
    return (own_axes == axes_by_program_.end() ? all_axes_ : own_axes->second).contains(result.config->axes);
  }

 private:
  using Cell = std::tuple<ImplementationKind, std::string, std::string, int, std::optional<Fusion>>;
  using AxesSet = std::set<std::map<std::string, std::string>>;

  static Cell cell_of(const CaseConfig& config) {
    return {config.implementation, config.backend, config.grid, config.levels, config.fusion};
  }

  /// A pattern stands either for GT4Py programs or for stencils, which may have the same names.
  bool matches_pattern(std::string program, bool gt4py) const {
    if (gt4py) program.insert(0, gt4py_pattern_prefix);
    const std::string stencil = stencil_of(program);
    const auto matches = [&](const std::string& pattern) {
      if (pattern.starts_with(gt4py_pattern_prefix) != gt4py) return false;
      return fnmatch(pattern.c_str(), program.c_str(), 0) == 0 || fnmatch(pattern.c_str(), stencil.c_str(), 0) == 0;
    };
    return patterns_.empty() || std::ranges::any_of(patterns_, matches);
  }

  const std::vector<std::string>& patterns_;
  const Aliases& aliases_;
  std::set<std::string> stencils_;
  std::set<Cell> matrix_;
  AxesSet all_axes_;
  std::map<std::string, AxesSet> axes_by_program_;
};

/// Gives each pair without a base the one of `unmatched` that has the same key, and returns the others.
template <class Key>
std::vector<const CaseResult*> match_by(Key key, const std::vector<const CaseResult*>& unmatched,
                                        std::vector<CasePair>& pairs) {
  std::map<std::string, CasePair*> waiting;
  for (CasePair& pair : pairs) {
    if (pair.base == nullptr) waiting.emplace(key(*pair.candidate), &pair);
  }
  std::vector<const CaseResult*> rest;
  for (const CaseResult* base : unmatched) {
    if (const auto partner = waiting.extract(key(*base))) {
      partner.mapped()->base = base;
    } else {
      rest.push_back(base);
    }
  }
  return rest;
}

}  // namespace

Matching match_cases(const Run& base, const Run& candidate, const Aliases& aliases) {
  Matching matching;
  for (const CaseResult& result : candidate.cases) matching.pairs.push_back({nullptr, &result});

  std::vector<const CaseResult*> unmatched = mapped(base.cases, [](const CaseResult& result) { return &result; });
  const auto current_name = [&](const CaseResult& result) { return aliases.current_name(result.name); };
  unmatched = match_by([](const CaseResult& result) { return result.name; }, unmatched, matching.pairs);
  unmatched = match_by(current_name, unmatched, matching.pairs);
  unmatched = match_by(mapped_name, unmatched, matching.pairs);

  // The kernels of a stencil come and go, and are renamed with its source lines. Their sum is what must not be lost.
  std::set<std::string> stencils;
  for (const CaseResult& result : candidate.cases) stencils.insert(mapped_name(result));
  std::erase_if(unmatched, [&](const CaseResult* result) {
    return result->details.contains(fact::summed_into) && stencils.contains(result->details.at(fact::summed_into));
  });

  const Selection selection(candidate, aliases);
  const bool selects_all = !setting_of(candidate.info, run_setting::pull_request).empty();
  for (const CaseResult* result : unmatched) {
    // The code that a bundle was edited from has a case only while it is not the generated one.
    if (result->config && axis::bundle.value_in(*result->config).ends_with(".unedited")) continue;
    // A shard cannot tell a lost case from one that another shard has.
    if (selects_all || (!shard_of(candidate.info) && selection.includes(*result))) {
      matching.pairs.push_back({result, nullptr});
    } else {
      ++matching.not_selected;
    }
  }
  return matching;
}

}  // namespace stencilbench::inline compare
