#include "driver/planning/recipe.hpp"

#include <utility>

#include "optimizer/codegen/bundling.hpp"
#include "optimizer/codegen/cpu.hpp"
#include "optimizer/codegen/gpu.hpp"
#include "optimizer/ir/verifier.hpp"
#include "optimizer/pipeline.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {

std::string describe_tuning(const Tuning& tuning) {
  std::vector<std::string> parts;
  if (!tuning.fusion.empty()) parts.push_back("fusion " + tuning.fusion);
  if (!tuning.without.empty()) parts.push_back("without " + join({tuning.without.begin(), tuning.without.end()}, "+"));
  for (const auto& [kernel, choices] : tuning.kernels) {
    const auto spell = [](const auto& choice) { return choice.first + " " + choice.second; };
    parts.push_back(kernel + ": " + join(mapped(choices, spell), ", "));
  }
  return join(parts, "; ");
}

Draft::Draft(const Recipe& recipe, const Mesh& mesh, const Tuning& pipeline, const OptimizeFunction& optimize_with)
    : recipe_(&recipe), pipeline_(pipeline.pipeline()) {
  OptimizerOptions options = recipe.options;
  options.mesh = &mesh;
  options.without.insert(pipeline.without.begin(), pipeline.without.end());
  if (!pipeline.fusion.empty()) options.fusion = fusion_named(pipeline.fusion);
  if (options.fusion == recipe.options.fusion) pipeline_.fusion.clear();
  program_ = optimize_with ? optimize_with(recipe.program, options, explanation_) : optimize(recipe.program, options);
  schedules_of_passes_ = program_.schedules;
  loops::Identifiers taken;
  for (const ir::Kernel& kernel : program_.scheduled_kernels())
    names_.push_back(codegen::launch_of(kernel, taken).kernel);
}

std::optional<std::string> Draft::choose(std::size_t kernel, const ScheduleChoices& choices) {
  Schedule schedule;
  try {
    schedule = with_choices(program_.schedules.at(kernel), choices);
  } catch (const UserError& error) {
    return error.what();
  }
  // The tile of a scan across columns is one vector wide at most, and the verifier does not know that width.
  if (const int widest = schedules_of_passes_[kernel].tile_columns;
      schedule.scan_across_columns && widest > 0 && schedule.tile_columns > widest)
    return fmt::format("\"tile_columns\" must be at most {}, as the kernel scans one vector of columns at a time",
                       widest);
  std::optional<std::string> misfit =
      ir::schedule_misfit(program_, {std::as_const(program_).kernels()[kernel], schedule});
  if (!misfit) program_.schedules[kernel] = std::move(schedule);
  return misfit;
}

void Draft::note(const std::string& pass, const std::string& text) {
  const bool continues = !program_.decisions.empty() && program_.decisions.back().pass == pass;
  if (!explanation_.empty()) explanation_ += fmt::format("{}* {}\n", continues ? "" : "\n-- " + pass + "\n", text);
  program_.decisions.push_back({pass, text});
}

Tuning Draft::tuning() const {
  Tuning tuning = pipeline_;
  for (std::size_t kernel = 0; kernel < names_.size(); ++kernel) {
    const ScheduleChoices usual = choices_of(schedules_of_passes_[kernel]);
    for (const auto& [name, value] : choices_of(program_.schedules[kernel])) {
      if (value != usual.at(name)) tuning.kernels[names_[kernel]][name] = value;
    }
  }
  return tuning;
}

Bundle Draft::bundle() const {
  const OptimizerOptions& options = recipe_->options;
  Bundle bundle =
      options.gpu ? generate_gpu_bundle(program_, *options.gpu) : generate_cpu_bundle(program_, options.vector_unit);
  bundle.backend = recipe_->backend;
  return bundle;
}

}  // namespace stencilbench::inline driver
