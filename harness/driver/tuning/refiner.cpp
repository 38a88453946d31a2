#include "driver/tuning/refiner.hpp"

#include <algorithm>
#include <list>

#include "driver/tuning/register_feedback.hpp"
#include "driver/tuning/schedule_fit.hpp"
#include "results/case_facts.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

void take_draft(Case& generated, const Draft& draft) {
  generated.set_bundle(draft.bundle());
  generated.explanation = draft.explanation();
  Recipe recipe = *generated.recipe;
  recipe.tuning = draft.tuning();
  generated.recipe = std::make_shared<const Recipe>(std::move(recipe));
}

/// Null unless the case has an option that says how to arrange its code. A file must not override that.
const Axis* explicit_arrangement(const Recipe& recipe) {
  for (const auto& given : recipe.axes) {
    const Axis* axis = keyed_axis(given.first);
    if (axis != nullptr && axis->decides == Axis::Decides::code && axis != &axis::simd && axis != &axis::specialize)
      return axis;
  }
  return nullptr;
}

/// A GPU case whose code is not final yet.
struct Unsettled {
  Case* owner;
  Bundle bundle;
  /// Made once the code has spilled.
  std::optional<RegisterFeedback> feedback;
};

}  // namespace

Refiner::Refiner(const Matrix& matrix, const PlanOptions& options, Progress& progress)
    : matrix_(matrix), options_(options), progress_(progress) {
  for (const std::filesystem::path& file : matrix.schedules) {
    for (ScheduleEntry& entry : read_schedule_file(file)) entries_.push_back(std::move(entry));
  }
  if (matrix.schedules.empty()) return;
  if (matrix.ablate) fail("--ablate would set tuned code against untuned, so it cannot be combined with --schedules");
  const std::vector<std::string>& modes = matrix[axis::fusion];
  if (!modes.empty() && std::count(modes.begin(), modes.end(), "on") == 0)
    progress.note("--schedules has no effect, as it applies only to the cases of --fusion on");
}

void Refiner::refine(std::vector<Group>& groups, const Mesh& mesh) {
  std::vector<Case*> for_vendors;
  for (; groups_done_ < groups.size(); ++groups_done_) {
    for (Case& entry : groups[groups_done_].cases) {
      if (!entry.recipe) continue;
      if (!matrix_.schedules.empty() && entry.recipe->options.fusion == Fusion::on) use_files(entry, mesh);
      const Backend backend = entry.recipe->backend;
      // Tuned code stays as it was measured, even if it spills.
      if ((backend == Backend::cuda || backend == Backend::hip) && entry.recipe->tuning.empty() &&
          finds_compiler_for(entry))
        for_vendors.push_back(&entry);
    }
  }
  avoid_spills(for_vendors, mesh);
}

void Refiner::use_files(Case& generated, const Mesh& mesh) {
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
    } else if (!entry.tuning.empty()) {
      apply_choices(entry, draft);
      const std::string choices = describe_tuning(entry.tuning);
      generated.result.details[fact::tuned_choices] = choices;
      draft.note("schedules", fmt::format("from {}: {}", file, choices));
      take_draft(generated, draft);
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

bool Refiner::finds_compiler_for(const Case& generated) {
  try {
    if (!compiler_) compiler_.emplace();
    compiler_->toolchain_of(generated.implementation.executable.bundle);
    return true;
  } catch (const UserError&) {
    // Whatever goes on to compile the code says how to install the compiler.
    if (!options_.for_running && !matrix_.compile_only)
      progress_.note("the GPU vendor's compiler is missing, so kernels that would spill are not backed off");
    return false;
  }
}

void Refiner::avoid_spills(const std::vector<Case*>& cases, const Mesh& mesh) {
  std::list<Unsettled> open;
  for (Case* entry : cases) open.push_back({entry, entry->implementation.executable.bundle});
  for (const char* again = ""; !open.empty(); again = " again, to avoid spills") {
    std::vector<const Bundle*> bundles;
    bundles.reserve(open.size());
    for (const Unsettled& code : open) bundles.push_back(&code.bundle);
    const std::vector<Compiled> results = compiler_->compile_all(bundles, [&](std::size_t done, std::size_t total) {
      const std::string text = fmt::format("compiled {} of {}{}", done, total, again);
      done % 10 == 1 ? progress_.step(text) : progress_.flash(text);
    });
    auto code = open.begin();
    for (const Compiled& compiled : results) {
      Case& owner = *code->owner;
      if (compiled.seconds > 0) owner.result.metrics["compile_seconds"] += compiled.seconds;
      if (!code->feedback && spill_bytes_of(compiled.kernels) > 0)
        code->feedback.emplace(*owner.recipe, mesh, options_.optimize);
      if (code->feedback && code->feedback->respond(compiled.kernels)) {
        code->bundle = code->feedback->draft().bundle();
        ++code;
        continue;
      }
      if (code->feedback && !code->feedback->draft().tuning().empty()) {
        take_draft(owner, code->feedback->draft());
        owner.result.details[fact::backed_off] = describe_tuning(owner.recipe->tuning);
      }
      code = open.erase(code);
    }
  }
}

void Refiner::remark(const Case& generated, const std::string& text) {
  const CaseConfig& config = *generated.result.config;
  const std::string variant = config.stencil + "." + config.variant;
  std::vector<std::string>& variants = remarks_[text];
  if (std::count(variants.begin(), variants.end(), variant) == 0) variants.push_back(variant);
}

void Refiner::conclude() {
  constexpr std::ptrdiff_t most_named = 3;
  for (const auto& [text, variants] : remarks_) {
    const std::ptrdiff_t named = std::min(most_named, std::ssize(variants));
    const std::string more = named < std::ssize(variants) ? fmt::format(" and {} more", variants.size() - named) : "";
    progress_.note(fmt::format("{}{}: {}.", join({variants.begin(), variants.begin() + named}, ", "), more, text));
  }
}

}  // namespace stencilbench::inline driver
