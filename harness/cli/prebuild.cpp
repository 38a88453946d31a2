#include <filesystem>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "device/vendor/openacc_prebuilt.hpp"
#include "driver/build_info.hpp"
#include "driver/gt4py/saved_programs.hpp"
#include "driver/selection/catalog.hpp"
#include "driver/selection/programs.hpp"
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
  std::string compiler_name;
  try {
    compiler_name = compiler.toolchain_of(bundles[0]);
  } catch (const UserError& error) {
    return fmt::format("Built no OpenACC reference, so the node needs a compiler for them: {}", error.what());
  }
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

// For that script and scripts/gpu-check.sh.
int pretranslate_command(Command& command) {
  std::string file;
  std::vector<std::string> given;
  std::filesystem::path gt4py;
  std::vector<std::filesystem::path> calls;
  command.positional("FILE", file, "A new FILE.programs, which --gt4py then takes with no Python");
  command.positionals("[SELECT]", given, "Programs (default: the benchmarks)");
  gt4py_options(command, gt4py, calls);
  command.parse();

  const SortedSelectors selectors(given, gt4py, calls);
  if (selectors.asks_for_stencils) fail("beside --gt4py DIR, select only GT4Py programs");
  if (std::filesystem::exists(file)) fail("{} exists; remove it, or name another", file);
  Progress progress;
  const std::vector<Gt4pyProgram> programs = ask_front_end(selectors.programs, data_folder(), progress).programs;
  if (programs.empty()) fail("no GT4Py program is selected");
  for (const Gt4pyProgram& program : programs) {
    if (!program.error.empty()) progress.note(fmt::format("{} will fail: {}", program.id, program.error));
  }
  const auto checkout = find_repository(programs[0].file.parent_path());
  save_programs(file, programs, checkout ? current_revision(*checkout) : Revision());
  progress.clear();
  print(fmt::format("Translated {}.\n", counted(std::ssize(programs), "GT4Py program")));
  return exit_fine;
}

}  // namespace stencilbench::inline cli
