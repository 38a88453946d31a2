#include "driver/pull_request/side_plan.hpp"

#include <algorithm>
#include <set>

#include "results/case_facts.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace stencilbench::inline driver {
namespace {

constexpr const char* least_stencil =
    "stencil any\ndomain cell[0, n), K[0, nlev)\nin cell,K a test [1, 2] model [1, 2]\nout cell,K b\nb[c,k] <- "
    "a[c,k]\n";

/// The part of the matrix that applies to any stencil.
Matrix common_part_of(const Matrix& matrix) {
  Matrix common{
      .values = matrix.values, .flags = matrix.flags, .compile_only = matrix.compile_only, .device = matrix.device};
  std::erase_if(common.values, [](const auto& entry) {
    const Axis* declared = entry.first;
    return declared->decides == Axis::Decides::other_code || declared->paths == Axis::Paths::all ||
           declared == &axis::set || declared == &axis::precision;
  });
  return common;
}

Matrix matrix_for(Matrix matrix, const std::vector<FoundVariant>& variants) {
  for (const FoundVariant& variant : variants) matrix.selectors.push_back(variant.selector);
  const auto is_program = [](const FoundVariant& variant) { return variant.identity.gt4py.has_value(); };
  if (std::ranges::none_of(variants, is_program)) {
    matrix.gt4py.clear();
    matrix.calls.clear();
  }
  std::erase_if(matrix[axis::set], [&](const std::string& setting) {
    return std::ranges::none_of(variants, [&](const FoundVariant& variant) { return takes_setting(variant, setting); });
  });
  return matrix;
}

Plan plan_all(const std::vector<SideWork>& work, Progress& progress) {
  std::vector<SuiteEntry> suite;
  for (const SideWork& part : work) {
    for (const Matrix& matrix : part.matrices) {
      if (!part.variants.empty()) suite.push_back({part.place, matrix_for(matrix, part.variants)});
    }
  }
  return suite.empty() ? Plan() : plan_suite(suite, progress);
}

void set_aside_unplannable(SideWork& part, Progress& progress) {
  for (FoundVariant& variant : part.variants) {
    try {
      for (const Matrix& matrix : part.matrices) plan_for_run(matrix_for(matrix, {variant}), progress);
    } catch (const UserError& error) {
      variant.error = error.what();
      for (CaseResult& result : part.templates->cases_of(variant, "")) part.without_code.push_back(std::move(result));
    }
  }
  std::erase_if(part.variants, [](const FoundVariant& variant) { return !variant.error.empty(); });
}

void add_modelled_groups(Plan& plan, const SideWork& part, Progress& progress) {
  if (!part.modelled || part.variants.empty()) return;
  try {
    for (Group& group : plan_for_run(matrix_for(*part.modelled, part.variants), progress).groups) {
      if (!group.is_broken && !group.is_empty()) plan.groups.push_back(std::move(group));
    }
  } catch (const UserError& error) {
    if (part.variants.size() == 1) return progress.note(fmt::format("GPU traffic is not modelled: {}", error.what()));
    for (const FoundVariant& variant : part.variants)
      add_modelled_groups(plan, {.variants = {variant}, .modelled = part.modelled}, progress);
  }
}

void name_after(const VariantIdentity& identity, CaseConfig& config) {
  config.stencil = identity.stencil;
  config.variant = identity.variant;
  if (const std::optional<Gt4pyOrigin>& origin = identity.gt4py) {
    axis::language.record(config.axes, gt4py_language);
    axis::python_module.record(config.axes, origin->id.substr(0, origin->id.rfind(':')), origin->name);
  }
}

Group group_without_code(const std::vector<SideWork>& work, const Plan& plan) {
  std::set<std::string> names;
  for (const Case* entry : cases_in(plan.groups)) names.insert(entry->result.name);
  Group group{.compile_only = true, .is_broken = true};
  for (const SideWork& part : work) {
    for (const CaseResult& result : part.without_code) {
      if (names.insert(result.name).second) group.cases.push_back({result});
    }
  }
  return group;
}

}  // namespace

CaseTemplates::CaseTemplates(const Matrix& matrix, Progress& progress) {
  const ScratchFolder scratch;
  write_file(scratch / "any.stencil", least_stencil);
  Matrix common = common_part_of(matrix);
  common.selectors = {scratch / "any.stencil"};
  for (const Group& group : plan_for_run(common, progress).groups) {
    for (const Case& entry : group.cases) configs_.push_back(*entry.result.config);
  }
}

std::vector<CaseResult> CaseTemplates::cases_of(const FoundVariant& variant, const std::string& message) const {
  std::vector<CaseResult> results;
  for (CaseConfig config : configs_) {
    name_after(variant.identity, config);
    CaseResult& result = results.emplace_back(CaseResult{case_name(config), config, CaseStatus::failed, variant.error});
    if (variant.error.empty()) set_aside(result, message);
  }
  return results;
}

bool is_case_of(const FoundVariant& variant, const CaseResult& result) {
  CaseConfig config = *result.config;
  config.axes.erase(axis::language.name);
  config.axes.erase(axis::python_module.name);
  name_after(variant.identity, config);
  return config == *result.config;
}

void set_aside(CaseResult& result, const std::string& message) {
  // As with code that is only compiled, nothing may take it for validated.
  leave_untimed(result, Untimed::compiled_only);
  result.message = message;
}

Plan plan_side(std::vector<SideWork> work, Progress& progress) {
  Plan plan;
  try {
    plan = plan_all(work, progress);
  } catch (const UserError&) {
    // Other inputs may be for one variant alone, and would be refused with each of the others.
    for (SideWork& part : work) {
      if (!has_other_inputs(part.matrices[0])) set_aside_unplannable(part, progress);
    }
    plan = plan_all(work, progress);
  }
  for (const SideWork& part : work) add_modelled_groups(plan, part, progress);
  plan.groups.insert(plan.groups.begin(), group_without_code(work, plan));
  return plan;
}

bool takes_setting(const FoundVariant& variant, const std::string& setting) {
  const std::optional<Stencil> stencil = variant.parsed();
  return stencil && std::ranges::any_of(settable_in(*stencil), [&](const ScalarSetup& setup) {
           return stencil->outside_name(setup.name) == setting.substr(0, setting.find('='));
         });
}

bool has_other_inputs(const Matrix& matrix) {
  return std::ranges::any_of(matrix.values, [](const auto& entry) {
    const bool is_input = entry.first->decides == Axis::Decides::other_code || entry.first == &axis::case_file;
    return is_input && !entry.second.empty();
  });
}

}  // namespace stencilbench::inline driver
