#include <list>

#include "driver/sources/register_feedback.hpp"
#include "driver/sources/sources.hpp"
#include "driver/workers/group_measurer.hpp"
#include "results/case_facts.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"

namespace stencilbench::inline driver {
namespace {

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

std::unique_ptr<ImplementationSource> spill_back_off(const PlanContext& context) {
  return std::make_unique<SpillBackOff>(context);
}

}  // namespace stencilbench::inline driver
