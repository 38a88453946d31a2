#include "driver/pull_request/build_choice.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>

#include "driver/foreign/foreign_cases.hpp"

namespace stencilbench::inline driver {
namespace {

using CodeDigests = std::set<std::string>;

bool is_fitting_build(const Case& entry) { return entry.fits_one_call && entry.is_pending(); }

/// By call.
std::map<std::string, CodeDigests> builds_of_calls(const Plan& plan) {
  std::map<std::string, CodeDigests> builds;
  for (const Group& group : plan.groups) {
    for (const Case& entry : group.cases) {
      if (is_fitting_build(entry)) builds[group.label].insert(entry.result.bundle_digest);
    }
  }
  return builds;
}

/// Returns the names of the cases to leave out.
std::set<std::string> choose_among(std::vector<Case*> rivals, const CodeDigests& of_other_side, const std::string& call,
                                   std::vector<std::string>& left_out) {
  const auto rank = [&](const Case* entry) {
    return std::pair(of_other_side.contains(entry->result.bundle_digest), entry->result.bundle_digest);
  };
  std::ranges::sort(rivals, {}, rank);
  std::set<std::string> names;
  for (std::size_t i = 1; i < rivals.size(); ++i) {
    const std::string chosen = rivals[0]->foreign->path.string();
    const std::string path = rivals[i]->foreign->path.string();
    if (rank(rivals[i]).first || rank(rivals[i]) == rank(rivals[0])) {
      names.insert(rivals[i]->result.name);
      left_out.push_back(fmt::format("{}: {} fits too, but is {}", call, path,
                                     rank(rivals[i]).first ? "the same at both revisions" : "the same as " + chosen));
    } else {
      rivals[i]->fail_with(fmt::format(
          "{} and {} both fit this call, and only one can be compared; give each a folder and a --foreign NAME=DIR",
          chosen, path));
    }
  }
  return names;
}

void choose_in(Plan& plan, std::map<std::string, CodeDigests> of_other_side) {
  for (Group& group : plan.groups) {
    std::map<std::filesystem::path, std::vector<Case*>> by_folder;
    for (Case& entry : group.cases) {
      if (is_fitting_build(entry)) by_folder[entry.foreign->given].push_back(&entry);
    }
    std::set<std::string> names;
    for (const auto& entry : by_folder)
      names.merge(choose_among(entry.second, of_other_side[group.label], group.label, plan.left_out));
    if (names.empty()) continue;
    std::erase_if(group.cases, [&](const Case& entry) { return names.contains(entry.result.name); });
    name_foreign_cases(group);
  }
}

}  // namespace

void choose_builds(Plan& base, Plan& head) {
  auto of_base = builds_of_calls(base);
  choose_in(base, builds_of_calls(head));
  choose_in(head, std::move(of_base));
}

}  // namespace stencilbench::inline driver
