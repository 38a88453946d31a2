#include "driver/pull_request/work_list.hpp"

#include <algorithm>
#include <set>

#include "driver/pull_request/built_inputs.hpp"
#include "driver/pull_request/changes.hpp"
#include "driver/pull_request/own_packages.hpp"
#include "measure/inputs/case_file.hpp"
#include "results/case_facts.hpp"
#include "support/files.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

using Changes = std::vector<VariantChange>;

bool is_any_named_by(const Changes& changes, const std::string& selector) {
  return std::ranges::any_of(changes, [&](const VariantChange& change) { return change.is_named_by(selector); });
}

const FoundVariant& latest_of(const VariantChange& change) { return change.head ? *change.head : *change.base; }

bool is_called_on_either_side(const VariantChange& change) {
  return latest_of(change).calls().value_or(0) > 0 || (change.base && change.base->calls().value_or(0) > 0);
}

class WorkLister {
 public:
  WorkLister(PullRequestJob& job, WorkList& work, Progress& progress) : job_(job), work_(work), progress_(progress) {}

  void add(const SuiteEntry& entry) {
    Matrix matrix = with_benchmarks_selected(job_, entry.matrix.fused_by_default(), progress_);
    const std::vector<std::string> built_anyway = programs_built_anyway(job_, matrix, progress_);
    // Here it adds the step's calls to what changed, and leaves out nothing.
    matrix.step = false;
    const CaseTemplates& templates = work_.templates.emplace_back(matrix, progress_);
    SideWork base{entry.place, {matrix_at(job_, job_.base, matrix)}, &templates};
    SideWork head{entry.place, {matrix_at(job_, job_.head, matrix)}, &templates};
    const Changes changes = selected_changes(matrix, base.matrices[0], head.matrices[0]);
    require_known_settings(matrix, changes);
    has_step_ |= std::ranges::any_of(changes, is_called_on_either_side);
    std::set<std::string> keys;
    for (const VariantChange& change : changes) {
      const auto names_it = [&](const std::string& selector) { return change.is_named_by(selector); };
      const bool builds_may_differ = latest_of(change).identity.gt4py && std::ranges::any_of(built_anyway, names_it);
      if (keys.insert(latest_of(change).key()).second)
        sort_in(change, has_other_inputs(matrix) || builds_may_differ, base, head);
    }
    name_after_back_ends(base);
    name_after_back_ends(head);
    if (job_.checks_registers() && !head.variants.empty()) add_gpus(base, head);
    work_.base.push_back(std::move(base));
    work_.head.push_back(std::move(head));
  }

  void require_all_pairs_used() const {
    for (const std::string& pair : job_.request.pairs) {
      if (!used_pairs_.contains(pair)) fail("--pair {}: the revisions have no such stencils or programs", pair);
    }
  }

  void warn_of_empty_step() {
    if (job_.request.run.matrix.step && !has_step_)
      job_.warnings.emplace_back("--step gives no verdict, since no description gives a selected program any calls.");
  }

  void warn_of_unreadable() {
    if (unreadable_.empty()) return;
    job_.warnings.push_back(fmt::format("Left out, as unchanged and broken at both revisions: {}. The first error: {}",
                                        counted(std::ssize(unreadable_), "variant"),
                                        job_.without_checkouts(split(unreadable_.begin()->second, '\n')[0])));
  }

 private:
  /// The front end has advice on every program. That on the changed ones is shown when they are planned.
  Progress log_of(const JobSide& side) const {
    return Progress(true, [this, &side](const std::string& text) {
      job_.folder.append(side.log_file(), job_.without_checkouts(text));
      return "";
    });
  }

  std::vector<FoundVariant> variants_at(const JobSide& side, const Matrix& matrix) {
    progress_.step("reading " + side.description());
    Progress logged = log_of(side);
    return variants_of_revision(side.checkout, matrix, logged);
  }

  /// What was renamed keeps its description, whichever of its names that has.
  void share_descriptions(const std::vector<Descent>& descents, const JobSide& side, Matrix& matrix,
                          std::vector<FoundVariant>& variants) {
    const DescriptionAliases aliases = aliases_for(descents, &side == &job_.head);
    if (aliases.programs.empty()) return;
    job_.folder.append(side.log_file(), aliases.text);
    matrix.calls.push_back(work_.scratch / fmt::format("{}-{}.calls", side.name, work_.templates.size()));
    write_file(matrix.calls.back(), aliases.text);
    Progress logged = log_of(side);
    read_again(variants, aliases.programs, side.checkout, matrix, logged);
  }

  Changes all_changes(const Matrix& matrix, Matrix& base_matrix, Matrix& head_matrix, std::vector<Descent>& descents) {
    std::vector<FoundVariant> base = variants_at(job_.base, matrix);
    std::vector<FoundVariant> head = variants_at(job_.head, matrix);
    find_remaining_uses(base, head, job_.head.checkout);
    descents = descents_between(base, head, job_.request.pairs);
    for (const Descent& descent : descents) used_pairs_.insert(descent.stated);
    share_descriptions(descents, job_.base, base_matrix, base);
    share_descriptions(descents, job_.head, head_matrix, head);
    return changes_between(std::move(base), std::move(head), descents);
  }

  /// A sum is selected with any of its terms.
  void keep_selected(Changes& changes, const std::vector<Descent>& descents,
                     const std::vector<std::string>& selectors) {
    const auto is_selected = [&](const VariantChange& change) {
      return selectors.empty() ||
             std::ranges::any_of(selectors, [&](const std::string& one) { return change.is_named_by(one); });
    };
    for (const Descent& descent : descents) {
      const auto has_selected_variant = [&](const VariantChange& change) {
        return is_selected(change) && descent.involves(latest_of(change));
      };
      if (descent.is_one_to_one() || std::ranges::none_of(changes, has_selected_variant)) continue;
      if (descent.is_guess()) {
        job_.warnings.push_back(
            fmt::format("This looks like a merge or a split. To compare the sums, add --pair {}", descent.text()));
      } else {
        for (ComparedSum& sum : sums_for(descent, changes)) work_.sums.push_back(std::move(sum));
      }
    }
    std::erase_if(changes, [&](const VariantChange& change) { return change.sum.empty() && !is_selected(change); });
  }

  /// Without a selector, case files and other people's code say what they are for.
  static std::vector<std::string> stencils_implied_by(const std::vector<Matrix>& sides) {
    std::set<std::string> names;
    for (const Matrix& matrix : sides) {
      for (const std::string& path : matrix[axis::case_file]) names.insert(CaseFile(path).stencil_name());
      for (std::string& name : stencils_with_other_code(matrix)) names.insert(std::move(name));
    }
    return {names.begin(), names.end()};
  }

  Changes selected_changes(const Matrix& matrix, Matrix& base_matrix, Matrix& head_matrix) {
    std::vector<Descent> descents;
    Changes changes = all_changes(matrix, base_matrix, head_matrix, descents);
    if (!matrix.gt4py.empty() && matrix.selectors.empty())
      std::erase_if(changes, [](const VariantChange& change) { return !latest_of(change).identity.gt4py; });
    std::vector<std::string> selectors = matrix.selectors;
    if (selectors.empty()) selectors = stencils_implied_by({base_matrix, head_matrix});
    for (const std::string& selector : selectors) {
      if (has_other_inputs(matrix) && !is_any_named_by(changes, selector)) add_shipped(changes, selector);
      if (!matrix.selectors.empty()) require_match(changes, selector);
    }
    keep_selected(changes, descents, selectors);
    if (changes.empty() && !selectors.empty()) require_match(changes, selectors[0]);
    if (changes.empty()) {
      fail("neither revision has a {}", matrix.gt4py.empty() ? ".stencil file or a GT4Py program"
                                                             : "GT4Py program beneath " + matrix.gt4py.string());
    }
    return changes;
  }

  /// A team's own kernels may be for our stencils.
  void add_shipped(Changes& changes, const std::string& selector) const {
    for (const FoundVariant& variant : shipped_variants(job_.head.checkout)) {
      if (const VariantChange change{variant, variant}; change.is_named_by(selector)) changes.push_back(change);
    }
  }

  static void require_match(const Changes& changes, const std::string& selector) {
    if (is_any_named_by(changes, selector)) return;
    std::vector<std::string> names =
        mapped(changes, [](const VariantChange& change) { return latest_of(change).identity.stencil; });
    fail("'{}' matches no stencil or GT4Py program that is committed in either revision.{}", selector,
         suggestion(selector, names));
  }

  static void require_known_settings(const Matrix& matrix, const Changes& changes) {
    for (const std::string& setting : matrix[axis::set]) {
      const auto may_take_it = [&](const VariantChange& change) {
        return takes_setting(latest_of(change), setting) || (change.base && takes_setting(*change.base, setting));
      };
      if (std::ranges::none_of(changes, may_take_it))
        fail("--set {}: no selected stencil has this name; `stencilbench list --details` shows them", setting);
    }
  }

  void sort_in(const VariantChange& change, bool inputs_may_differ, SideWork& base, SideWork& head) {
    const bool is_unchanged = change.is_unchanged() && change.sum.empty();
    if (!change.head) work_.gone.push_back(change);
    if (is_unchanged && !change.head->error.empty()) {
      unreadable_[change.head->key()] = change.head->error;
      return;
    }
    if (change.base && change.head) note_rename(*change.base, *change.head, *head.templates);
    const bool weighs_in_step =
        job_.request.run.matrix.step && latest_of(change).error.empty() && is_called_on_either_side(change);
    const bool needs_code = weighs_in_step || !change.sum.empty() ||
                            (change.head && change.head->error.empty() && (!is_unchanged || inputs_may_differ));
    const auto give = [&](const std::optional<FoundVariant>& variant, SideWork& side) {
      if (!variant) return;
      if (needs_code && variant->error.empty()) return side.variants.push_back(*variant);
      for (CaseResult& result : side.templates->cases_of(*variant, is_unchanged ? same_source_message : "not run")) {
        if (is_unchanged && &side == &head) set_aside_as_same(result);
        if (!is_unchanged && variant->calls()) result.metrics[fact::calls_per_step] = variant->calls().value_or(0);
        side.without_code.push_back(std::move(result));
      }
    };
    give(change.base, base);
    give(change.head, head);
  }

  void note_rename(const FoundVariant& before, const FoundVariant& after, const CaseTemplates& templates) {
    if (before.key() == after.key()) return;
    const std::vector<CaseResult> old_cases = templates.cases_of(before, "");
    const std::vector<CaseResult> new_cases = templates.cases_of(after, "");
    // Where only the module in its cases' names has changed, each needs an alias of its own.
    const std::size_t length = before.identity.stencil == after.identity.stencil ? 0 : old_cases[0].name.find('/');
    if (length > 0) work_.renames[old_cases[0].name.substr(0, length)] = split(new_cases[0].name, '/')[0];
    for (std::size_t i = 0; i < old_cases.size(); ++i) work_.renames[old_cases[i].name] = new_cases[i].name;
  }

  static Matrix matrix_on_gpu(Matrix matrix, Backend backend, const char* arch) {
    std::erase_if(matrix.values, [](const auto& entry) { return entry.first->paths == Axis::Paths::all; });
    matrix.against.clear();
    matrix[axis::backend] = {name_of(backend)};
    matrix[axis::arch] = {arch};
    return matrix;
  }

  void add_gpus(SideWork& base, SideWork& head) {
    for (SideWork* side : {&base, &head}) {
      Matrix matrix = matrix_on_gpu(side->matrices[0], Backend::emulated, modelled_gpu);
      matrix[axis::grid] = {emulated_grid};
      matrix[axis::model_grid] = {grid_for_traffic};
      if (!matrix.compile_only) side->modelled = std::move(matrix);
    }
    const Compiler compiler;
    for (const CheckedGpu& gpu : checked_gpus) {
      try {
        compiler.toolchain_of({.backend = gpu.backend, .arch = gpu_model_named(gpu.architecture).name});
      } catch (const UserError& error) {
        job_.warn_of_unchecked_registers(gpu.architecture, split(error.what(), '\n')[0]);
        continue;
      }
      for (SideWork* side : {&base, &head}) {
        Matrix matrix = matrix_on_gpu(side->matrices[0], gpu.backend, gpu.architecture);
        matrix.compile_only = true;
        if (matrix[axis::grid].empty()) matrix[axis::grid] = {grid_for_registers};
        side->matrices.push_back(std::move(matrix));
      }
    }
  }

  PullRequestJob& job_;
  WorkList& work_;
  Progress& progress_;
  /// Errors by variant.
  std::map<std::string, std::string> unreadable_;
  std::set<std::string> used_pairs_;
  bool has_step_ = false;
};

}  // namespace

void list_work(PullRequestJob& job, WorkList& work, Progress& progress) {
  std::vector<SuiteEntry> entries = job.request.run.suite;
  if (entries.empty()) entries.push_back({"the selection", job.request.run.matrix});
  build_inputs(job, entries, progress);
  find_own_packages(job, entries, progress);
  WorkLister lister(job, work, progress);
  for (const SuiteEntry& entry : entries) lister.add(entry);
  lister.require_all_pairs_used();
  lister.warn_of_empty_step();
  lister.warn_of_unreadable();
}

}  // namespace stencilbench::inline driver
