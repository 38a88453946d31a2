#include <filesystem>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "device/vendor/openacc_prebuilt.hpp"
#include "driver/build_info.hpp"
#include "driver/selection/catalog.hpp"
#include "mesh/grid.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

/// Builds the OpenACC reference of each selected variant for the GPU `arch` into a folder that another machine can
/// use as $STENCILBENCH_ACC_PREBUILT. Returns a line on what it built.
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
  // Fills the cache on all cores.
  compiler.compile_all(mapped(bundles, [](const Bundle& bundle) { return &bundle; }), [](std::size_t, std::size_t) {});
  for (const Bundle& bundle : bundles) save_prebuilt(folder, compiler.build(bundle, bundle.source), compiler_name);
  return fmt::format("Built {} with {}.", counted(std::ssize(bundles), "OpenACC reference"), compiler_name);
}

}  // namespace

// For scripts/gpu-kit.sh, and so left out of the help.
int prebuild_command(Command& command) {
  std::string arch;
  std::string folder;
  std::vector<std::string> selectors;
  command.positional("ARCH", arch, "The GPU to build OpenACC references for");
  command.positional("DIR", folder, "The folder to put them in");
  command.positionals("[SELECT]", selectors, "Stencils (default: all)");
  command.parse();

  print(prebuild_references(selectors, arch, folder) + "\n");
  return exit_fine;
}

}  // namespace stencilbench::inline cli
