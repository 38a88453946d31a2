
#include <algorithm>
#include <set>

#include "report/case_wording.hpp"
#include "report/plots/sections.hpp"
#include "results/axes.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

bool sides_meet(const std::vector<Side>& sides) {
  std::map<std::string, const Side*> by_call;
  for (const Side& side : sides) {
    for (const CaseResult* result : side.cases) {
      if (by_call.try_emplace(call_label(*result->config), &side).first->second != &side) return true;
    }
  }
  return false;
}

}  // namespace

std::string side_name(const CaseResult& result) {
  const CaseConfig& config = *result.config;
  for (const char* name : {foreign_word, axis::bundle.name}) {
    if (config.axes.contains(name)) return name + ("=" + config.axes.at(name));
  }
  return implementation_kind(config);
}

bool names_side(const std::string& word, const CaseResult& result) {
  if (!result.config) return false;
  const std::string name = side_name(result);
  const std::size_t equals = name.find('=');
  return word == name || word == name.substr(0, equals) || word == name.substr(equals + 1);
}

bool has_side(const Run& run, const std::string& word) {
  return std::ranges::any_of(run.cases, [&](const CaseResult& result) { return names_side(word, result); });
}

void require_side(const char* option, const Run& run, const std::string& word) {
  if (word.empty() || has_side(run, word)) return;
  std::set<std::string> names;
  for (const CaseResult& result : run.cases) {
    if (result.config) names.insert(side_name(result));
  }
  fail("{}: run {} has no implementation '{}'; {}", option, run.info.id, printable(word),
       names.empty() ? "it is an import" : "it has " + printable(join({names.begin(), names.end()}, ", ")));
}

std::vector<Side> sides_named(const Section& section, const std::string& word) {
  std::vector<Side> sides;
  for (const CaseResult* result : section.cases) {
    if (names_side(word, *result)) find_or_add(sides, &Side::name, {side_name(*result)}).cases.push_back(result);
  }
  if (word == foreign_word && sides.size() > 1 && !sides_meet(sides)) {
    Side all{foreign_word};
    for (const Side& side : sides) all.cases.insert(all.cases.end(), side.cases.begin(), side.cases.end());
    sides = {all};
  }
  for (Side& side : sides) side.cases = plainest(side.cases);
  return sides;
}

std::vector<Side> usual_sides(const Section& section) {
  std::vector<Side> sides = sides_named(section, foreign_word);
  const CaseList own = plainest(main_cases(section));
  if (!own.empty()) sides.insert(sides.begin(), {side_name(*own.front()), own});
  return sides;
}

}  // namespace stencilbench::inline report
