#include <algorithm>
#include <map>

#include "driver/schedules/schedule_fit.hpp"
#include "driver/sources/sources.hpp"
#include "results/case_facts.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

/// Null unless the case has an option that says how to arrange its code. A file must not override that.
const Axis* explicit_arrangement(const Recipe& recipe) {
  for (const auto& given : recipe.axes) {
    const Axis* axis = keyed_axis(given.first);
    if (axis != nullptr && axis->decides == Axis::Decides::code && axis != &axis::simd && axis != &axis::specialize)
      return axis;
  }
  return nullptr;
}

class TunedCode : public ImplementationSource {
 public:
  explicit TunedCode(const PlanContext& context) : ImplementationSource(context) {
    for (const std::filesystem::path& file : matrix_.schedules) {
      for (ScheduleEntry& entry : read_schedule_file(file)) entries_.push_back(std::move(entry));
    }
    if (matrix_.schedules.empty()) return;
    if (matrix_.ablate)
      fail("--ablate would set tuned code against untuned, so it cannot be combined with --schedules");
    const std::vector<std::string>& modes = matrix_[axis::fusion];
    if (!modes.empty() && !contains(modes, "on"))
      progress_.note("--schedules has no effect, as it applies only to the cases of --fusion on");
  }

  void refine(std::span<Group> groups, const Mesh& mesh) override {
    for (Case* entry : cases_in(groups)) {
      if (!matrix_.schedules.empty() && entry->recipe && entry->recipe->options.fusion == Fusion::on)
        use_files(*entry, mesh);
    }
  }

  void conclude(Plan& /*plan*/) override {
    constexpr std::size_t most_named = 3;
    for (const auto& [text, variants] : remarks_)
      progress_.note(fmt::format("{}: {}.", first_few(variants, most_named), text));
  }

 private:
  void use_files(Case& generated, const Mesh& mesh) {
    if (const Axis* option = explicit_arrangement(*generated.recipe))
      return remark(generated, fmt::format("--schedules does not apply to the cases with {}", option->option()));
    ScheduleFit fit = nearest_entry(entries_, entry_describing(generated, options_.for_timing && options_.for_running));
    if (fit.entry == nullptr) return remark(generated, "--schedules has no entry, so the default schedules are used");
    const ScheduleEntry& entry = *fit.entry;
    const std::string file = entry.place.substr(0, entry.place.rfind(':'));
    if (fit.is_usable) {
      Draft draft(*generated.recipe, mesh, entry.tuning, options_.optimize);
      if (!entry.digests.kernels.empty() && entry.digests.kernels != digest_of_kernels(draft)) {
        fit.is_usable = false;
        fit.change = "the optimizer now makes other kernels";
      } else if (const auto misfit = apply_choices(entry, draft)) {
        // What `tune` wrote can cease to fit, as a block of stages does with more levels. The rest are mistakes.
        if (entry.digests.kernels.empty() || fit.differences().empty()) fail("{}: {}", entry.place, *misfit);
        fit.is_usable = false;
        fit.change = *misfit;
      } else if (!entry.tuning.empty()) {
        const std::string choices = describe_tuning(entry.tuning);
        generated.result.details[fact::tuned_choices] = choices;
        draft.note("schedules", fmt::format("from {}: {}", file, choices));
        generated.set_draft(draft);
      }
    }
    if (fit.differences().empty()) return;
    const std::string warning = printable(
        fit.is_usable
            ? fmt::format("{} is used, but no longer fits exactly and may bring no gain: {}", file, fit.differences())
            : fmt::format("{} no longer fits, so the default schedules are used: {}", file, fit.differences()));
    generated.result.details[fact::warning] = warning;
    remark(generated, warning + ". Run `stencilbench tune` again");
  }

  void remark(const Case& generated, const std::string& text) {
    const CaseConfig& config = *generated.result.config;
    const std::string variant = config.stencil + "." + config.variant;
    std::vector<std::string>& variants = remarks_[text];
    if (!contains(variants, variant)) variants.push_back(variant);
  }

  std::vector<ScheduleEntry> entries_;
  /// For each remark, the variants that it is about.
  std::map<std::string, std::vector<std::string>> remarks_;
};

}  // namespace

std::unique_ptr<ImplementationSource> tuned_code(const PlanContext& context) {
  return std::make_unique<TunedCode>(context);
}

}  // namespace stencilbench::inline driver
