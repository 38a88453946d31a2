#include "driver/foreign/fitting.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "driver/foreign/foreign_cases.hpp"
#include "driver/workers/foreign_checks.hpp"
#include "support/error.hpp"

namespace stencilbench {
namespace {

/// One library in one call.
struct Fitting {
  Group* group;
  Case* entry;
  /// All that the library can only have compiled in.
  std::string call;
  bool passes = false;

  const ForeignSource& source() const { return *entry->foreign; }
  bool is_elsewhere_than(const Fitting& other) const { return &source() == &other.source() && call != other.call; }
  bool is_rival_of(const Fitting& other) const {
    return group == other.group && entry != other.entry && source().given == other.source().given;
  }
};

std::vector<Fitting> fittings_in(std::vector<Group>& groups) {
  std::vector<Fitting> fittings;
  for (Group& group : groups) {
    for (Case& entry : group.cases) {
      if (!entry.foreign || !entry.foreign->fits_one_call || !entry.is_pending() || has_empty_domain(group.scalars))
        continue;
      const CaseConfig& config = *entry.result.config;
      std::string call = fmt::format("{} {} {}", config.grid, config.levels, axis::python_module.value_in(config));
      const Stencil stencil = parse_stencil(group.workload.stencil);
      for (const auto& [name, value] :
           compiled_in_scalars(entry.implementation.executable.bundle, stencil, group.scalars))
        call += fmt::format(" {}={}", name, value);
      fittings.push_back({&group, &entry, call});
    }
  }
  return fittings;
}

void try_out(Fitting& fitting, const GroupMeasurer& measurer, Progress& progress) {
  const Group& group = *fitting.group;
  progress.flash(fmt::format("trying {} on {}", fitting.source().path.filename().string(), group.label));
  std::vector<Group> trial = {
      {group.label, group.workload, group.scalars, group.oracle, group.reference_path, {*fitting.entry}}};
  measurer.compile(trial);
  try {
    measurer.validate(trial[0], false);
  } catch (const UserError&) {
    // The call itself is invalid, which its own validation will say.
    return;
  }
  const Case& tried = trial[0].cases[0];
  fitting.passes = tried.is_pending();
  if (!fitting.passes) fitting.entry->fail_with(tried.result.message);
}

}  // namespace

void fit_foreign_cases(std::vector<Group>& groups, const GroupMeasurer& measurer, Progress& progress) {
  std::vector<Fitting> fittings = fittings_in(groups);
  const auto any = [&](auto test) { return std::any_of(fittings.begin(), fittings.end(), test); };
  for (Fitting& own : fittings) {
    if (any([&](const Fitting& other) { return other.is_elsewhere_than(own) || other.is_rival_of(own); }))
      try_out(own, measurer, progress);
  }
  std::map<Group*, std::set<std::string>> left_out;
  for (const Fitting& own : fittings) {
    if (own.entry->is_pending()) continue;
    // It has passed the very same call, as under another thread count, so it is this call's, and wrong.
    if (any([&](const Fitting& other) {
          return other.passes && &other.source() == &own.source() && other.call == own.call;
        }))
      continue;
    const auto home = std::find_if(fittings.begin(), fittings.end(),
                                   [&](const Fitting& other) { return other.passes && other.is_elsewhere_than(own); });
    const std::string path = own.source().path.string();
    if (home != fittings.end()) {
      progress.note(fmt::format("left out of {}: {} is built for {}", own.group->label, path, home->group->label));
    } else if (any([&](const Fitting& other) { return other.passes && other.is_rival_of(own); })) {
      progress.note(fmt::format("left out of {}, which another build fits: {} is for another call, or wrong: {}",
                                own.group->label, path, own.entry->result.message));
    } else {
      continue;
    }
    left_out[own.group].insert(own.entry->result.name);
  }
  for (const auto& entry : left_out) {
    std::erase_if(entry.first->cases, [&](const Case& one) { return entry.second.contains(one.result.name); });
    name_foreign_cases(*entry.first);
  }
}

}  // namespace stencilbench
