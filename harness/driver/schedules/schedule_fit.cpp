#include "driver/schedules/schedule_fit.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "optimizer/ir/printer.hpp"
#include "optimizer/pipeline.hpp"
#include "results/case_facts.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

constexpr std::size_t shown_digits = 12;
constexpr const char* machine_condition = "machine";

/// Under another of these, a schedule's numbers mean something else.
bool decides_kind_of_code(const std::string& condition) {
  return condition == "target" || condition == axis::precision.name || condition == axis::simd.name ||
         condition == axis::language.name;
}

/// A command that times nothing lacks these, and a GPU that is only compiled for has no name.
bool may_be_unknown(const std::string& condition) {
  return condition == machine_condition || condition == axis::threads.name || condition == axis::cache.name;
}

TuningConditions conditions_of_case(const Case& generated, bool is_timed) {
  const CaseConfig& config = *generated.result.config;
  const OptimizerOptions& options = generated.recipe->options;
  TuningConditions conditions = config.axes;
  conditions.erase(axis::arch.name);
  conditions["target"] = options.gpu ? options.gpu->model.name : "cpu";
  conditions[axis::grid.name] = config.grid;
  conditions[axis::levels.name] = std::to_string(config.levels);
  conditions[axis::cache.name] = name_of(config.cache);
  if (!options.gpu) {
    conditions[machine_condition] = printable(fmt::format("{} [{}]", host_cpu().description, host_cpu().fingerprint));
    conditions[axis::simd.name] = options.vector_unit.name;
    conditions[axis::threads.name] = std::to_string(config.threads);
  } else if (generated.result.details.contains(fact::device)) {
    conditions[machine_condition] = printable(generated.result.details.at(fact::device));
  }
  if (!is_timed) {
    conditions.erase(axis::threads.name);
    conditions.erase(axis::cache.name);
  }
  return conditions;
}

std::string digest_of_formulas(const ir::Program& program) {
  const ir::Program folded = with_switches_folded(program);
  Hasher hasher = Hasher().add(ir::to_string(folded));
  for (const Argument& argument : folded.arguments)
    hasher.add(argument.name).add(static_cast<std::uint64_t>(argument.type));
  return hasher.digest().hex(shown_digits);
}

std::string condition_in(const TuningConditions& conditions, const std::string& name) {
  if (conditions.contains(name)) return conditions.at(name);
  const Axis* axis = keyed_axis(name);
  return axis != nullptr && *axis->usual != 0 ? axis->usual : "as by default";
}

/// An entry by hand states only what it depends on.
std::set<std::string> conditions_to_compare(const ScheduleEntry& entry, const ScheduleEntry& wanted) {
  std::set<std::string> names;
  for (const auto& condition : entry.conditions) names.insert(condition.first);
  for (const auto& condition : wanted.conditions) {
    if (!entry.digests.formulas.empty()) names.insert(condition.first);
  }
  std::erase_if(names, [&](const auto& name) { return may_be_unknown(name) && !wanted.conditions.contains(name); });
  return names;
}

ScheduleFit fit_of(const ScheduleEntry& entry, const ScheduleEntry& wanted) {
  std::vector<std::string> decisive;
  std::vector<std::string> others;
  for (const std::string& name : conditions_to_compare(entry, wanted)) {
    const std::string tuned = condition_in(entry.conditions, name);
    const std::string here = condition_in(wanted.conditions, name);
    if (tuned == here) continue;
    std::string difference = fmt::format("{} {}, not {}", name, tuned, here);
    // A CPU and a GPU differ in much else, which would only hide the cause.
    if (name == "target") return {&entry, false, {difference}};
    (decides_kind_of_code(name) ? decisive : others).push_back(std::move(difference));
  }
  if (!decisive.empty()) return {&entry, false, decisive};
  const auto differs = [&](std::string TuningDigests::*digest) {
    return !(entry.digests.*digest).empty() && entry.digests.*digest != wanted.digests.*digest;
  };
  if (differs(&TuningDigests::formulas)) return {&entry, false, others, "the stencil's formulas have changed"};
  const bool has_new_code = others.empty() && differs(&TuningDigests::default_code);
  return {&entry, true, others, has_new_code ? "the generated code has changed" : ""};
}

}  // namespace

ScheduleEntry entry_describing(const Case& generated, bool is_timed) {
  const CaseConfig& config = *generated.result.config;
  // One kernel text serves a GPU and the emulator.
  const Bundle& bundle = generated.bundle();
  Hasher code;
  for (const auto& file : bundle.files) code.add(file.second);
  return {.variant = config.stencil + "." + config.variant,
          .conditions = conditions_of_case(generated, is_timed),
          .digests = {.formulas = digest_of_formulas(generated.recipe->program),
                      .default_code = code.digest().hex(shown_digits)}};
}

std::string digest_of_kernels(const Draft& draft) {
  Hasher hasher;
  for (const std::span<const ir::Map> kernel : draft.program().kernels()) {
    hasher.add(kernel.size());
    for (const ir::Map& map : kernel) hasher.add(map.name());
  }
  return hasher.digest().hex(shown_digits);
}

std::string ScheduleFit::differences() const {
  if (other_conditions.empty()) return change;
  return (change.empty() ? "" : change + ", and ") + "it was tuned for " + join(other_conditions, "; ");
}

ScheduleFit nearest_entry(const std::vector<ScheduleEntry>& entries, const ScheduleEntry& wanted) {
  const auto distance = [](const ScheduleFit& fit) {
    return std::tuple(!fit.is_usable, fit.other_conditions.size(), !fit.change.empty());
  };
  ScheduleFit nearest;
  for (const ScheduleEntry& entry : entries) {
    if (entry.variant != wanted.variant) continue;
    ScheduleFit fit = fit_of(entry, wanted);
    if (nearest.entry == nullptr || distance(fit) <= distance(nearest)) nearest = std::move(fit);
  }
  return nearest;
}

std::optional<std::string> apply_choices(const ScheduleEntry& entry, Draft& draft) {
  const std::vector<std::string>& names = draft.kernel_names();
  for (const auto& [name, choices] : entry.tuning.kernels) {
    const std::size_t kernel = std::find(names.begin(), names.end(), name) - names.begin();
    if (kernel == names.size())
      fail("{}: {} has no kernel '{}', but has {}", entry.place, entry.variant, name, join(names, ", "));
    if (const auto misfit = draft.choose(kernel, choices)) return name + ": " + *misfit;
  }
  return std::nullopt;
}

}  // namespace stencilbench::inline driver
