#include "driver/jobs/prebuild.hpp"

#include "cli/commands.hpp"

namespace stencilbench::inline cli {

// For scripts/gpu-kit.sh, and so left out of the help.
void declare_prebuild(Command& top) {
  struct Options {
    std::string arch;
    std::string folder;
    std::vector<std::string> selectors;
  };
  Command command = top.subcommand("prebuild", "");
  auto& options = command.make<Options>();
  command.positional("ARCH", options.arch, Command::Need::required, "The GPU to build OpenACC references for");
  command.positional("DIR", options.folder, Command::Need::required, "The folder to put them in");
  command.positionals("SELECT", options.selectors, Command::Need::optional, "Stencils (default: all)");
  command.action([&options] {
    print(prebuild_references(options.selectors, options.arch, options.folder) + "\n");
    return exit_fine;
  });
}

}  // namespace stencilbench::inline cli
