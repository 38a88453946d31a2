#pragma once

#include "cli/cli_fixture.hpp"

namespace stencilbench {

/// The folder "repo" is a checkout with the real scripts, whose build only copies the real program.
class CliScripts : public Cli {
 protected:
  void SetUp() override {
    if (!find_program("cmake")) GTEST_SKIP() << "needs cmake on PATH";
    write("repo/stencils/mine.stencil", fast_stencil());
    write("repo/CMakeLists.txt", cmake_lists);
    shell("cd repo && cp -r '" STENCILBENCH_SOURCE_DIR "/CMakePresets.json' '" STENCILBENCH_SOURCE_DIR
          "/scripts' . && echo 'set_up() { :; }' >> scripts/common.sh");
  }

  const std::string cmake_lists =
      "cmake_minimum_required(VERSION 3.21)\nproject(copy NONE)\n"
      "add_custom_target(stencilbench COMMAND cp [[" STENCILBENCH_PROGRAM "]] stencilbench VERBATIM)\n";
};

}  // namespace stencilbench
