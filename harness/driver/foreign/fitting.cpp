#include "driver/foreign/fitting.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "driver/foreign/foreign_cases.hpp"
#include "driver/workers/foreign_checks.hpp"
#include "support/error.hpp"

namespace stencilbench::inline driver {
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
      if (!entry.fits_one_call || !entry.is_pending() || group.is_empty()) continue;
      const CaseConfig& config = *entry.result.config;
      std::string call = fmt::format("{} {} {}", config.grid, config.levels, axis::python_module.value_in(config));
      const Stencil stencil = parse_stencil(group.workload.stencil);
      for (const auto& [name, value] : compiled_in_scalars(entry.bundle(), stencil, group.scalars))
        call += fmt::format(" {}={}", name, value);
      fittings.push_back({&group, &entry, call});
    }
  }
  return fittings;
}

/// Validates the library by itself. Nothing if the call itself is invalid.
std::optional<Case> trial_of(const Fitting& fitting, const Workload& workload, const std::optional<Executable>& oracle,
                             const GroupMeasurer& measurer) {
  const Group& group = *fitting.group;
  Group trial{group.label, workload, group.scalars, oracle, group.reference_path, {*fitting.entry}};
  trial.cases[0].result.status = CaseStatus::pending;
  measurer.compile({&trial, 1});
  try {
    measurer.validate(trial, false);
  } catch (const UserError&) {
    return std::nullopt;
  }
  return std::move(trial.cases[0]);
}

void try_out(Fitting& fitting, const GroupMeasurer& measurer, Progress& progress) {
  const Group& group = *fitting.group;
  progress.flash(fmt::format("trying {} on {}", fitting.source().path.filename().string(), group.label));
  const std::optional<Case> tried = trial_of(fitting, group.workload, group.oracle, measurer);
  // The call's own validation will say that it is invalid.
  if (!tried) return;
  fitting.passes = tried->is_pending();
  if (!fitting.passes) fitting.entry->fail_with(tried->result.message, tried->failure);
}

/// The stencil's other variants, and then other settings of the bool switches, since GT4Py builds each combination.
std::vector<Variant> alternatives_to(const Variant& own, const Stencil& stencil) {
  constexpr std::size_t most_combinations = 32;
  std::vector<Variant> variants = {own};
  const auto add = [&](const Variant& variant) {
    if (std::ranges::count(variants, variant.switches, &Variant::switches) == 0) variants.push_back(variant);
  };
  for (const Variant& variant : stencil.variants) add(variant);
  for (std::size_t i = 0; i < variants.size(); ++i) {
    for (const auto& [name, type] : stencil.switch_types) {
      if (type != ValueType::boolean || variants.size() >= most_combinations) continue;
      Variant flipped = variants[i];
      flipped.switches[name] = flipped.switches[name] == 0 ? 1 : 0;
      add(flipped);
    }
  }
  variants.erase(variants.begin());
  return variants;
}

/// Names other switches with which the library passes, whether they are selected or not.
std::optional<std::string> variant_that_fits(const Fitting& failed, const GroupMeasurer& measurer) {
  Workload other = failed.group->workload;
  const Stencil stencil = parse_stencil(other.stencil);
  for (const Variant& variant : alternatives_to(failed.group->workload.variant, stencil)) {
    other.variant = variant;
    // The reference is built for this call's switches.
    const std::optional<Case> tried = trial_of(failed, other, std::nullopt, measurer);
    if (!tried || (!tried->is_pending() && tried->failure != FailureCause::other_bounds)) continue;
    std::string text = variant.name;
    for (const auto& [name, value] : variant.switches) {
      if (value != stencil.variant(variant.name).switches.at(name))
        text += fmt::format(", {}={}", stencil.outside_name(name), value);
    }
    return text;
  }
  return std::nullopt;
}

}  // namespace

void fit_foreign_cases(Plan& plan, const GroupMeasurer& measurer, Progress& progress) {
  std::vector<Fitting> fittings = fittings_in(plan.groups);
  const auto any = [&](auto test) { return std::ranges::any_of(fittings, test); };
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
    const auto home = std::ranges::find_if(
        fittings, [&](const Fitting& other) { return other.passes && other.is_elsewhere_than(own); });
    const std::string path = own.source().path.string();
    if (home != fittings.end()) {
      leave_out(plan, *own.group, fmt::format("{} is built for {}", path, home->group->label), progress);
    } else if (!any([&](const Fitting& other) { return other.passes && other.is_rival_of(own); })) {
      continue;
    } else if (own.entry->failure == FailureCause::other_bounds) {
      leave_out(plan, *own.group, fmt::format("{} is built for other bounds: {}", path, own.entry->result.message),
                progress);
    } else if (const std::optional<std::string> variant = variant_that_fits(own, measurer)) {
      leave_out(plan, *own.group, fmt::format("{} is built for the variant {}", path, *variant), progress);
    } else {
      own.entry->result.message += fmt::format(
          ". {} passes no variant; remove it if it is outdated or built for other scalars, or select its grid and "
          "levels too",
          path);
      continue;
    }
    left_out[own.group].insert(own.entry->result.name);
  }
  for (const auto& entry : left_out) {
    std::erase_if(entry.first->cases, [&](const Case& one) { return entry.second.contains(one.result.name); });
    name_foreign_cases(*entry.first);
  }
}

}  // namespace stencilbench::inline driver
