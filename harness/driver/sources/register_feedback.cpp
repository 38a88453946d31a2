#include "driver/sources/register_feedback.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "driver/sources/sources.hpp"
#include "driver/workers/group_measurer.hpp"
#include "results/case_facts.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"

namespace stencilbench::inline driver {
namespace {

constexpr const char* feedback_pass = "register-feedback";

/// Those that give up least traffic come first.
std::vector<Tuning> pipelines_that_fuse_less() {
  return {{.without = {"scan-fusion", "tile-fusion"}},
          {.without = {"parallel-fusion"}},
          {.without = {"parallel-fusion", "scan-fusion", "serial-fusion", "tile-fusion"}}};
}

/// A GPU case whose code is not final yet.
struct Unsettled {
  Case* owner;
  Bundle bundle;
  /// Made once the code has spilled.
  std::optional<RegisterFeedback> feedback;
};

class SpillBackOff : public ImplementationSource {
 public:
  using ImplementationSource::ImplementationSource;

  void refine(std::span<Group> groups, const Mesh& mesh) override {
    std::list<Unsettled> open;
    for (Case* entry : cases_in(groups)) {
      const bool is_for_vendor =
          entry->recipe && (entry->recipe->backend == Backend::cuda || entry->recipe->backend == Backend::hip);
      // Tuned code stays as it was measured, even if it spills.
      if (is_for_vendor && entry->recipe->tuning.empty() && finds_compiler_for(*entry))
        open.push_back({entry, entry->bundle()});
    }
    for (const char* again = ""; !open.empty(); again = " again, to avoid spills") {
      const auto bundles = mapped(open, [](const Unsettled& code) { return &code.bundle; });
      auto code = open.begin();
      for (const Compiled& compiled : compile_with_progress(*compiler_, bundles, progress_, again))
        code = needs_another_try(*code, compiled, mesh) ? std::next(code) : open.erase(code);
    }
  }

 private:
  bool finds_compiler_for(const Case& generated) {
    try {
      if (!compiler_) compiler_.emplace();
      compiler_->toolchain_of(generated.bundle());
      return true;
    } catch (const UserError&) {
      // Whatever goes on to compile the code says how to install the compiler.
      if (!options_.for_running && !matrix_.compile_only)
        progress_.note("the GPU vendor's compiler is missing, so kernels that would spill are not backed off");
      return false;
    }
  }

  bool needs_another_try(Unsettled& code, const Compiled& compiled, const Mesh& mesh) const {
    Case& owner = *code.owner;
    if (compiled.seconds > 0) owner.result.metrics["compile_seconds"] += compiled.seconds;
    if (!code.feedback && spill_bytes_of(compiled.kernels) == 0) return false;
    if (!code.feedback) code.feedback.emplace(*owner.recipe, mesh, options_.optimize);
    if (code.feedback->respond(compiled.kernels)) {
      code.bundle = code.feedback->draft().bundle();
      return true;
    }
    if (!code.feedback->draft().tuning().empty()) {
      owner.set_draft(code.feedback->draft());
      owner.result.details[fact::backed_off] = describe_tuning(owner.recipe->tuning);
    }
    return false;
  }

  std::optional<Compiler> compiler_;
};

}  // namespace

int spill_bytes_of(const std::vector<KernelResources>& figures) {
  int bytes = 0;
  for (const KernelResources& kernel : figures) bytes += kernel.spill_bytes;
  return bytes;
}

RegisterFeedback::RegisterFeedback(const Recipe& recipe, const Mesh& mesh, const OptimizeFunction& optimize_with)
    : recipe_(recipe), mesh_(mesh), optimize_with_(optimize_with), draft_(recipe, mesh, {}, optimize_with) {}

bool RegisterFeedback::respond(const std::vector<KernelResources>& figures) {
  const int spill_bytes = spill_bytes_of(figures);
  if (spill_bytes == 0) return false;
  if (spill_bytes < least_spill_bytes_) {
    least_spill_bytes_ = spill_bytes;
    best_ = draft_;
  }
  bool changed = false;
  for (const KernelResources& kernel : figures) changed |= kernel.spill_bytes > 0 && back_off(kernel);
  if (changed || fuse_less(spill_bytes)) return true;
  draft_ = *best_;
  return false;
}

bool RegisterFeedback::back_off(const KernelResources& figures) {
  const std::vector<std::string>& names = draft_.kernel_names();
  const std::size_t kernel = std::find(names.begin(), names.end(), figures.kernel) - names.begin();
  if (kernel == names.size()) return false;
  const auto lower = [&](const char* choice, int from, int to) {
    if (to < 1 || to >= from || draft_.choose(kernel, {{choice, std::to_string(to)}})) return false;
    draft_.note(feedback_pass, fmt::format("{} spills {} bytes with {} registers, so {} goes from {} to {}",
                                           figures.kernel, figures.spill_bytes, figures.registers, choice, from, to));
    return true;
  };
  const Schedule schedule = draft_.program().schedules[kernel];
  // A quarter fewer blocks leave a third more registers for each thread.
  return (!recipe_.options.gpu->levels_per_thread && lower("levels_per_thread", schedule.levels_per_thread, 1)) ||
         lower("least_resident", schedule.least_resident, schedule.least_resident * 3 / 4);
}

bool RegisterFeedback::fuse_less(int spill_bytes) {
  const std::vector<Tuning> pipelines = pipelines_that_fuse_less();
  if (recipe_.options.fusion != Fusion::on || pipelines_tried_ == pipelines.size()) return false;
  const Tuning& pipeline = pipelines[pipelines_tried_++];
  draft_ = Draft(recipe_, mesh_, pipeline, optimize_with_);
  draft_.note(feedback_pass, fmt::format("{} bytes spill under the loosest launch bounds, so the optimizer runs {}",
                                         spill_bytes, describe_tuning(pipeline)));
  return true;
}

std::unique_ptr<ImplementationSource> spill_back_off(const PlanContext& context) {
  return std::make_unique<SpillBackOff>(context);
}

}  // namespace stencilbench::inline driver
