#include "driver/jobs/prebuild.hpp"

#include "cli/commands.hpp"

namespace stencilbench::inline cli {

// For scripts/gpu-kit.sh, and so left out of the help.
int prebuild_command(Command& command) {
  std::string arch;
  std::string folder;
  std::vector<std::string> selectors;
  command.positional("ARCH", arch, Command::Need::required, "The GPU to build OpenACC references for");
  command.positional("DIR", folder, Command::Need::required, "The folder to put them in");
  command.positionals("SELECT", selectors, Command::Need::optional, "Stencils (default: all)");
  command.parse();

  print(prebuild_references(selectors, arch, folder) + "\n");
  return exit_fine;
}

}  // namespace stencilbench::inline cli
