#include "report/conditions.hpp"

#include <fmt/core.h>

#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {

Conditions case_conditions(const RunInfo& info, const CaseResult& result) {
  const std::string device = case_detail(result, fact::device);
  if (!result.config) {
    return {.device = device.empty() ? info.machine.description : device,
            .grid = case_detail(result, fact::grid),
            .levels = static_cast<int>(parse_integer(case_detail(result, fact::levels)).value_or(0)),
            .directives = case_detail(result, fact::directives)};
  }
  const CaseConfig& config = *result.config;
  const bool on_cpu = config.is_on(Backend::cpu);
  Conditions conditions{.backend = config.backend,
                        .arch = value_or_empty(config.axes, "arch"),
                        .device = on_cpu ? info.machine.description : device,
                        .grid = config.grid,
                        .model_grid = on_cpu ? "" : value_or_empty(config.axes, "model_grid"),
                        .levels = config.levels,
                        .threads = config.threads,
                        .cache = config.cache};
  if (config.grid.starts_with("file:"))
    conditions.grid_file = split(case_detail(result, fact::grid) + case_detail(result, fact::case_file), '/').back();
  if (!conditions.is_modelled()) conditions.directives = on_cpu ? "OpenMP" : "OpenACC";
  return conditions;
}

std::string conditions_text(const Conditions& conditions) {
  if (conditions == Conditions{.directives = conditions.directives}) return "Device, grid and levels: not stated.";
  std::string device = conditions.device.empty() ? "not stated" : conditions.device;
  if (conditions.is_modelled()) {
    device = "a model of " + conditions.arch;
  } else if (!conditions.arch.empty()) {
    device += fmt::format(" ({} code for {})", conditions.backend, conditions.arch);
  }
  if (conditions.threads > 0) device += "; " + counted(conditions.threads, "thread");
  if (conditions.cache && !conditions.is_modelled()) device += "; " + name_of(*conditions.cache) + " cache";
  std::string grid = conditions.grid.empty() ? "not stated" : conditions.grid;
  if (!conditions.grid_file.empty()) grid = fmt::format("{} ({})", conditions.grid_file, grid);
  if (!conditions.model_grid.empty()) grid = fmt::format("{}, as modelled from {}", conditions.model_grid, grid);
  return fmt::format("Device: {}. Grid: {}, {}.", device, grid,
                     conditions.levels > 0 ? counted(conditions.levels, "level") : "levels not stated");
}

std::string conditions_tag(const Conditions& conditions) {
  return join_stated({conditions.backend, conditions.arch, conditions.grid,
                      conditions.model_grid.empty() ? "" : "for-" + conditions.model_grid,
                      conditions.levels > 0 ? fmt::format("L{}", conditions.levels) : "",
                      conditions.cache == CacheState::warm ? "warm" : ""},
                     "-");
}

std::string reference_directives(const RunInfo& info, const CaseResult& reference) {
  std::string directives = case_conditions(info, reference).directives;
  if (directives != "OpenACC") return directives;
  const std::string compiler = case_detail(reference, fact::openacc_compiler);
  return fmt::format("{} [{}]", directives, compiler.empty() ? "compiler not stated" : compiler);
}

}  // namespace stencilbench::inline report
