#include "driver/pull_request/own_packages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>

#include "bundle/foreign_code.hpp"
#include "driver/build_info.hpp"
#include "driver/gt4py/front_end.hpp"
#include "driver/pull_request/work_list.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "results/time_step.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

/// python/stencilbench/against/revisions.py says what each has.
nlohmann::json packages_of_sides(PullRequestJob& job, const std::vector<std::string>& backends) {
  constexpr std::size_t largest_package_reply = 1 << 24;
  const ScratchFolder scratch;
  const nlohmann::json request = {
      {"backends", backends}, {"checkouts", {job.base.checkout.path().string(), job.head.checkout.path().string()}}};
  write_file(scratch / "sides.request", request.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  const ProcessResult result = job.python.emplace(scratch.path()).run("revisions", scratch / "sides.request");
  if (!result.succeeded()) fail("--against: {}", job.without_checkouts(result.last_words()));
  return nlohmann::json::parse(read_file(scratch / "sides.reply", largest_package_reply));
}

void take_packages(PullRequestJob& job, JobSide& side, const nlohmann::json& found) {
  side.packages = found.at("folder").get<std::string>();
  for (const auto& place : found.at("places").items())
    job.copied_folders[side.packages / place.key()] = place.value().get<std::string>();
  const std::string error = job.without_checkouts(found.at("error"));
  if (error.empty()) return;
  job.folder.append(side.log_file(), error);
  job.folder.give_up(fmt::format("the {} does not import", side.name), error, side.log_file());
}

std::vector<std::string> benchmarks_of_head(const PullRequestJob& job, const Matrix& matrix, Progress& progress) {
  const FrontEndRequest request{.task = FrontEndRequest::Task::list,
                                .root = python_root_in(job.head.checkout, matrix.gt4py),
                                .calls = job.head.checkout.own_versions_of(matrix.calls),
                                .step = matrix.step};
  std::vector<std::string> selectors;
  try {
    for (const Gt4pyProgram& program : ask_front_end(request, data_folder(), progress).programs) {
      for (const Gt4pyProgram::SelectedCall& call : program.calls) selectors.push_back(program.id + "." + call.variant);
    }
  } catch (const UserError&) {
    // It has none, or reading all programs will say what is wrong.
    return {};
  }
  return selectors;
}

bool is_ours_for_program(const CaseResult& result) {
  return result.is(ImplementationKind::generated) && axis::language.value_in(*result.config) == gt4py_language;
}

/// Generated sources may differ in no more than the names of temporaries.
bool has_same_library(const Bundle& one, const Bundle& other) {
  return std::ranges::all_of(std::array{foreign_library_file, foreign_description_file}, [&](const char* file) {
    return one.files.contains(file) && other.files.contains(file) && one.files.at(file) == other.files.at(file);
  });
}

bool have_same_call(const Case& one, const Case& other) {
  return one.is_pending() && other.is_pending() &&
         case_detail(one.result, fact::inputs) == case_detail(other.result, fact::inputs);
}

bool changes_our_step(const Plan& plan, const std::set<std::string>& same) {
  return std::ranges::any_of(cases_in(plan.groups), [&](const Case* entry) {
    const CaseResult& result = entry->result;
    return is_ours_for_program(result) && calls_in_step(result) > 0 && result.status != CaseStatus::empty &&
           !same.contains(result.name);
  });
}

}  // namespace

void find_own_packages(PullRequestJob& job, const std::vector<SuiteEntry>& entries, Progress& progress) {
  std::vector<std::string> backends;
  for (const SuiteEntry& entry : entries)
    backends.insert(backends.end(), entry.matrix.against.begin(), entry.matrix.against.end());
  if (backends.empty()) return;
  progress.flash("looking for each revision's GT4Py and DaCe");
  const nlohmann::json reply = packages_of_sides(job, backends);
  job.builds_may_differ = reply.at("builds_may_differ");
  const nlohmann::json& sides = reply.at("sides");
  if (sides.empty()) return;
  take_packages(job, job.head, sides.at(1));
  take_packages(job, job.base, sides.at(0));
  std::set<std::string> borrowed = sides.at(0).at("borrowed");
  borrowed.merge(sides.at(1).at("borrowed").get<std::set<std::string>>());
  if (borrowed.empty()) return;
  for (const std::string& path : borrowed)
    std::erase_if(job.warnings, [&](const std::string& text) { return text.starts_with(left_out_submodule(path)); });
  job.warnings.push_back("Taken from the installed package, since a revision lacks it: " +
                         join(std::vector(borrowed.begin(), borrowed.end()), ", "));
}

Matrix with_benchmarks_selected(const PullRequestJob& job, Matrix matrix, Progress& progress) {
  if (!job.head.packages.empty() && !matrix.against.empty() && !matrix.gt4py.empty() && matrix.selectors.empty())
    matrix.selectors = benchmarks_of_head(job, matrix, progress);
  return matrix;
}

std::vector<std::string> programs_built_anyway(const PullRequestJob& job, const Matrix& matrix, Progress& progress) {
  if (!job.builds_may_differ || matrix.against.empty()) return {};
  if (!matrix.selectors.empty()) return matrix.selectors;
  const std::vector<std::string> benchmarks = benchmarks_of_head(job, matrix, progress);
  return benchmarks.empty() ? std::vector<std::string>{"*"} : benchmarks;
}

void name_after_back_ends(SideWork& side) {
  const Matrix& matrix = side.matrices[0];
  if (matrix.packages.empty() || matrix.against.empty()) return;
  std::vector<CaseResult> results;
  for (CaseResult& result : side.without_code) {
    if (!is_ours_for_program(result) || result.message != same_source_message) {
      results.push_back(result);
      continue;
    }
    result.config->implementation = ImplementationKind::foreign;
    result.config->fusion.reset();
    for (const std::string& backend : matrix.against) {
      result.config->axes[axis::foreign.name] = backend;
      result.name = case_name(*result.config);
      results.push_back(result);
    }
  }
  side.without_code = std::move(results);
}

void keep_builds_that_differ(Plan& base, Plan& head, const std::vector<ComparedSum>& sums, bool keeps_step) {
  std::map<std::string, Case*> old_cases;
  for (Case* entry : cases_in(base.groups)) old_cases[entry->result.name] = entry;
  std::set<std::string> ours;
  for (Group& group : head.groups) {
    if (is_term_of(sums, &ComparedSum::head, group)) continue;
    for (Case& entry : group.cases) {
      Case* old = old_cases[entry.result.name];
      if (old == nullptr || !have_same_call(*old, entry)) continue;
      if (is_ours_for_program(entry.result) && old->result.bundle_digest == entry.result.bundle_digest) {
        if (!keeps_step || calls_in_step(old->result) == calls_in_step(entry.result)) ours.insert(entry.result.name);
      } else if (has_same_library(old->bundle(), entry.bundle()) && !(keeps_step && is_in_either_step(*old, entry))) {
        set_aside(old->result, same_source_message);
        set_aside_as_same(entry.result);
      }
    }
  }
  // What is left of our step would pass for the whole.
  if (keeps_step && (changes_our_step(base, ours) || changes_our_step(head, ours))) return;
  for (Plan* plan : {&base, &head}) {
    for (Group& group : plan->groups)
      std::erase_if(group.cases, [&](const Case& entry) { return ours.contains(entry.result.name); });
    std::erase_if(plan->groups, [](const Group& group) { return group.cases.empty() && !group.is_broken; });
  }
}

}  // namespace stencilbench::inline driver
