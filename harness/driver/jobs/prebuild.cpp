#include "driver/jobs/prebuild.hpp"

#include "device/vendor/openacc_prebuilt.hpp"
#include "driver/build_info.hpp"
#include "driver/selection/catalog.hpp"
#include "mesh/grid.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {

std::string prebuild_references(const std::vector<std::string>& selectors, const std::string& arch,
                                const std::filesystem::path& folder) {
  // A reference's code is the same for every grid.
  const Mesh mesh = load_grid("R2B0");
  std::vector<Bundle> bundles;
  for (const SelectedVariant& selected : select_variants(selectors, data_folder()).variants) {
    const Stencil stencil = selected.stencil->typed_for(selected.variant.name);
    const std::optional<ReferenceSource> source = find_reference(selected);
    if (!source) continue;
    bundles.push_back(reference_bundle(*source, stencil, selected.variant, mesh, ReferenceBuild::openacc));
    bundles.back().arch = gpu_model_named(arch).name;
  }
  if (bundles.empty()) return "No selected stencil has a reference.";

  const Compiler compiler;
  const std::string compiler_name = compiler.toolchain_of(bundles[0]);
  std::vector<const Bundle*> all = mapped(bundles, [](const Bundle& bundle) { return &bundle; });
  // Fills the cache on all cores.
  compiler.compile_all(all, [](std::size_t, std::size_t) {});
  for (const Bundle& bundle : bundles) save_prebuilt(folder, compiler.build(bundle, bundle.source), compiler_name);
  return fmt::format("Built {} with {}.", counted(std::ssize(bundles), "OpenACC reference"), compiler_name);
}

}  // namespace stencilbench::inline driver
