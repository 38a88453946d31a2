#include <algorithm>
#include <set>

#include "bundle/bundle_format.hpp"
#include "driver/sources/sources.hpp"
#include "results/case_facts.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

struct EditedFolder {
  std::string path;
  Bundle bundle;
  std::optional<Bundle> unedited;
  /// The selector of its file, the file of a recorded call, or empty for a shipped stencil.
  std::string origin;
  bool used = false;

  bool is_recorded() const { return origin.ends_with(".json"); }
  std::string recording() const { return std::filesystem::path(origin).parent_path().parent_path().string(); }

  std::string selector() const {
    if (is_recorded()) return bundle.stencil + "." + bundle.variant;
    const bool is_stencil_file = !origin.empty() && !python_file_in(origin);
    return (origin.empty() ? bundle.stencil : origin) + (is_stencil_file ? ":" : ".") + bundle.variant;
  }
};

class EditedCode : public ImplementationSource {
 public:
  explicit EditedCode(const PlanContext& context) : ImplementationSource(context) {
    for (const std::string& path : matrix_[axis::bundle])
      folders_.push_back({path, read_bundle_folder(path), unedited_bundle_in(path), stencil_path_in(path)});
  }

  /// Bundles run what, and where, they were made for.
  void complete(Matrix& matrix) const override {
    for (const EditedFolder& folder : folders_) {
      if (matrix_.selectors.empty() && !matrix_.has_stored_calls()) {
        matrix.selectors.push_back(folder.selector());
        if (folder.is_recorded()) matrix[axis::recording] = {folder.recording()};
      }
      if (matrix_[axis::backend].empty()) matrix[axis::backend].push_back(name_of(folder.bundle.backend));
      if (matrix_[axis::arch].empty() && !folder.bundle.arch.empty()) matrix[axis::arch].push_back(folder.bundle.arch);
    }
  }

  void add_cases(Group& group, const PlannedCall& call) override {
    std::set<std::string> labels;
    for (EditedFolder& folder : folders_) {
      if (!is_for(folder, group, call)) continue;
      folder.used = true;
      if (const auto obstacle = obstacle_to(folder.bundle, group, call))
        fail("{}: the bundle cannot run as {}: {}. Give `explain --emit` the options that you run with", folder.path,
             group.label, *obstacle);
      const std::string label = printable(std::filesystem::canonical(folder.path).filename().string());
      if (!labels.insert(label).second)
        fail("two bundle folders are called '{}', and that name is what tells their cases apart", label);
      const std::string origin = case_before_edit(group, call, folder, label);
      CaseResult& added = add(group, call, folder, folder.bundle, label);
      if (!origin.empty()) added.details[fact::edited_from] = origin;
    }
  }

  void conclude(Plan& plan) override {
    for (const EditedFolder& folder : folders_) {
      if (folder.used || !faults_of(plan.groups).empty()) continue;
      fail("{}: the bundle is for {}.{}, which is not selected for {}", folder.path, folder.bundle.stencil,
           folder.bundle.variant, folder.bundle.backend == Backend::cpu ? "the CPU" : "a GPU");
    }
  }

 private:
  bool is_for(const EditedFolder& folder, const Group& group, const PlannedCall& call) const {
    const ir::Program& program = call.program;
    // In a sweep of precisions, a bundle runs in the one that it was made for.
    if (matrix_[axis::precision].size() > 1 && argument_mismatch(folder.bundle, program.arguments)) return false;
    return folder.bundle.stencil == program.stencil && folder.bundle.variant == call.shared.config->variant &&
           (python_file_in(folder.origin) || folder.is_recorded()) == group.gt4py.has_value() &&
           (folder.bundle.backend == Backend::cpu) == (group.workload.backend == Backend::cpu);
  }

  static std::optional<std::string> obstacle_to(const Bundle& bundle, const Group& group, const PlannedCall& call) {
    if (auto mismatch = argument_mismatch(bundle, call.program.arguments)) return mismatch;
    return unmet_precondition(bundle, call.mesh, group.scalars);
  }

  static CaseResult& add(Group& group, const PlannedCall& call, const EditedFolder& folder, Bundle bundle,
                         const std::string& label) {
    // One kernel text serves every GPU back end.
    bundle.backend = group.workload.backend;
    bundle.arch = group.workload.arch;
    Case& added = group.add_case(call.shared, ImplementationKind::edited, {{axis::bundle.name, label}});
    added.set_bundle(std::move(bundle));
    added.result.details[fact::bundle_folder] = folder.path;
    return added.result;
  }

  /// Its name, or "". It is added unless it is there: another grid, options or release may give other code today.
  std::string case_before_edit(Group& group, const PlannedCall& call, const EditedFolder& folder,
                               const std::string& label) const {
    if (!options_.for_timing || !folder.unedited || obstacle_to(*folder.unedited, group, call)) return "";
    const auto same = std::ranges::find_if(group.cases, [&](const Case& entry) {
      return !entry.result.details.contains(fact::edited_from) && entry.bundle().files == folder.unedited->files &&
             entry.bundle().flags == folder.unedited->flags;
    });
    return (same != group.cases.end() ? same->result : add(group, call, folder, *folder.unedited, label + ".unedited"))
        .name;
  }

  std::vector<EditedFolder> folders_;
};

}  // namespace

std::unique_ptr<ImplementationSource> edited_code(const PlanContext& context) {
  return std::make_unique<EditedCode>(context);
}

}  // namespace stencilbench::inline driver
