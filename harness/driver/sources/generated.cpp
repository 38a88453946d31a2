#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "driver/planning/memory_needs.hpp"
#include "driver/planning/model_grids.hpp"
#include "driver/sources/sources.hpp"
#include "mesh/grid.hpp"
#include "optimizer/pipeline.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"

namespace stencilbench::inline driver {
namespace {

Digest digest_apart_from_omissions(const Bundle& bundle, const Build& build) {
  Hasher code = Hasher().add(code_digest(bundle)).add(name_of(build.options.fusion));
  for (const auto& [name, value] : build.axes) {
    if (name != axis::without.name) code.add(name).add(value);
  }
  return code.digest();
}

bool stays_cached(const Workload& workload, const PlannedCall& call) {
  // More lies mostly in the last cache, which is far enough away for prefetches to pay.
  constexpr double share_of_caches = 1.0 / 3;
  if (workload.backend != Backend::cpu || workload.cache != CacheState::warm) return false;
  const std::vector<ThreadReach>& reach = host_cpu().reach;
  const ThreadReach& team = reach.at(std::min<std::size_t>(workload.threads, reach.size()) - 1);
  return used_field_bytes(with_switches_folded(call.program), call.mesh.counts, workload.levels) <
         share_of_caches * static_cast<double>(team.cache_bytes);
}

class GeneratedCode : public ImplementationSource {
 public:
  explicit GeneratedCode(const PlanContext& context) : ImplementationSource(context) {
    for (const std::string& unit : matrix_[axis::simd]) {
      if (!host_supports(vector_unit_named(unit).name) && options_.for_running)
        fail("--simd {}: this CPU cannot run that code", unit);
    }
  }

  void add_cases(Group& group, const PlannedCall& call) override {
    std::set<Digest> whole_pipelines;
    for (Build& build : call.target.builds_for(matrix_)) {
      build.options.scalars = group.scalars;
      build.options.stays_cached = stays_cached(group.workload, call);
      if (!group.workload.model_grid.empty()) build.options.gpu->modelled_mesh = mesh_of(group.workload.model_grid);
      const auto recipe =
          std::make_shared<const Recipe>(Recipe{call.program, build.options, call.target.backend, build.axes});
      const Stopwatch clock;
      const Draft draft(*recipe, call.mesh, {}, options_.optimize);
      Bundle bundle = draft.bundle();
      const double seconds = clock.seconds();

      const Digest code = digest_apart_from_omissions(bundle, build);
      if (build.options.without.empty()) whole_pipelines.insert(code);
      // A pass that changes nothing here would only show the noise.
      if (matrix_.ablate && !build.options.without.empty() && whole_pipelines.contains(code)) continue;
      Case& added = group.add_case(call.shared, ImplementationKind::generated, build.axes, build.options.fusion);
      added.set_bundle(std::move(bundle));
      added.result.config->chiplets = build.options.gpu ? build.options.gpu->chiplets : 1;
      added.result.metrics["optimize_seconds"] = seconds;
      added.explanation = draft.explanation();
      added.recipe = recipe;
    }
  }

 private:
  std::shared_ptr<const Mesh> mesh_of(const std::string& model_grid) {
    std::shared_ptr<const Mesh>& mesh = model_meshes_[model_grid];
    if (mesh) return mesh;
    const std::vector<ModelGrid> grids = model_grids_of(matrix_);
    return mesh =
               std::make_shared<const Mesh>(load_grid(std::ranges::find(grids, model_grid, &ModelGrid::name)->source));
  }

  std::map<std::string, std::shared_ptr<const Mesh>> model_meshes_;
};

}  // namespace

std::unique_ptr<ImplementationSource> generated_code(const PlanContext& context) {
  return std::make_unique<GeneratedCode>(context);
}

}  // namespace stencilbench::inline driver
