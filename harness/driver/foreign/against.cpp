// The cases of --against. They get their code at the end of planning, when all builds are made together.

#include <algorithm>
#include <cctype>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "bundle/foreign_code.hpp"
#include "driver/foreign/foreign_cases.hpp"
#include "driver/foreign/gt4py_builds.hpp"
#include "driver/foreign/stored_builds.hpp"
#include "results/case_facts.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

void require_backend_name(const std::string& word) {
  const std::vector<std::string> parts = split(word, ':');
  const auto is_dotted_name = [](const std::string& part) {
    const auto is_letter = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
    };
    return !part.empty() && std::ranges::all_of(part, is_letter);
  };
  if (word == "dace" || word == "gtfn" || (parts.size() == 2 && std::ranges::all_of(parts, is_dotted_name))) return;
  fail("--against takes dace, gtfn or a back end as MODULE:SYMBOL, but got '{}'.{}", printable(word),
       suggestion(word, {"dace", "gtfn"}));
}

void take_build(Case& entry, const Gt4pyBuild& build) {
  if (!build.bundle) return entry.fail_with("GT4Py could not build it: " + printable(build.error, true));
  entry.set_bundle(*build.bundle);
  entry.implementation.is_built_for_call = true;
  entry.result.details[fact::foreign_layout] = foreign_code_of(*build.bundle).layout;
  entry.result.details[fact::build_versions] = build.versions;
  entry.result.details[fact::build_options] = build.options;
  if (build.seconds > 0) entry.result.metrics[fact::build_seconds] = build.seconds;
}

class BuildsOfGt4py : public ImplementationSource {
 public:
  explicit BuildsOfGt4py(const PlanContext& context) : ImplementationSource(context) {
    for (const std::string& word : matrix_.against) require_backend_name(word);
    if (matrix_.against.empty()) return;
    builds_ = std::make_unique<Gt4pyBuilds>(context);
    const std::string database = environment_variable("STENCILBENCH_AGAINST_PREBUILT");
    // A revision of GT4Py or DaCe that is being judged must do its own building.
    if (!database.empty() && matrix_.packages.empty()) stored_.emplace(database);
  }

  void add_cases(Group& group, const PlannedCall& call) override {
    if (!builds_ || !group.gt4py || group.is_empty()) return;
    if (group.workload.backend == Backend::emulated)
      return progress_.note("--against does not apply to the emulated back end");
    if (group.workload.backend != Backend::cpu && group.workload.device != 0)
      fail("GT4Py's builds use device 0, so choose one with CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES");
    for (const std::string& backend : std::set(matrix_.against.begin(), matrix_.against.end())) {
      const Case& entry = group.add_case(call.shared, ImplementationKind::foreign, {{axis::foreign.name, backend}});
      positions_.emplace(entry.result.name, stored_ ? found_.size() : builds_->request(backend, group, call));
      if (stored_) found_.push_back(stored_->find(*entry.result.config, group.workload));
    }
  }

  void conclude(Plan& plan) override {
    if (builds_ && !options_.is_partial &&
        std::ranges::none_of(plan.groups, [](const Group& group) { return group.gt4py.has_value(); }))
      fail("--against builds GT4Py programs, but none is selected; give --gt4py DIR, FILE.py or --recording DIR");
    if (positions_.empty()) return;
    const InterruptGuard guard;
    // Within the guard, so that an interrupt removes their folder.
    const std::unique_ptr<Gt4pyBuilds> requested = std::move(builds_);
    const std::vector<Gt4pyBuild> builds = stored_ ? std::move(found_) : requested->make_all();
    for (Group& group : plan.groups) {
      std::set<std::string> omitted;
      for (Case& entry : group.cases) {
        if (!positions_.contains(entry.result.name)) continue;
        const Gt4pyBuild& build = builds[positions_.at(entry.result.name)];
        take_build(entry, build);
        if (build.omission.empty()) continue;
        omitted.insert(entry.result.name);
        leave_out(plan, group, axis::foreign.value_in(*entry.result.config) + ": " + build.omission, progress_);
      }
      std::erase_if(group.cases, [&](const Case& entry) { return omitted.contains(entry.result.name); });
    }
  }

 private:
  std::unique_ptr<Gt4pyBuilds> builds_;
  /// If there are stored builds, nothing is built, and `found_` has what they give.
  std::optional<StoredBuilds> stored_;
  std::vector<Gt4pyBuild> found_;
  /// Of each case's build, by its name.
  std::map<std::string, std::size_t> positions_;
};

}  // namespace

std::unique_ptr<ImplementationSource> gt4py_code(const PlanContext& context) {
  return std::make_unique<BuildsOfGt4py>(context);
}

}  // namespace stencilbench::inline driver
