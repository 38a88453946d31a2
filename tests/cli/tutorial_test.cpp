// Runs the commands of docs/tutorial.md, and looks in their output for the page's lines that hold no measurement.

#include "cli/cli_fixture.hpp"

namespace stencilbench {
namespace {

struct TutorialPart {
  std::string commands;
  std::vector<std::string> steady_lines;
};

bool is_steady(const std::string& line) {
  const bool is_status = line.size() == 1;
  const bool is_edit = line.starts_with("    +") || line.starts_with("    -");
  return is_status || is_edit || line.starts_with("Regression: 1 regressed.");
}

/// The page's console blocks in the clone of stencilbench, and those in that of icon4py.
std::vector<TutorialPart> tutorial_parts() {
  std::vector<TutorialPart> parts;
  bool in_console = false;
  for (const std::string& line : split(read_text_file(STENCILBENCH_SOURCE_DIR "/docs/tutorial.md", 100'000), '\n')) {
    if (line.find("git clone ") != std::string::npos) parts.emplace_back();
    if (line.starts_with("```")) in_console = line == "```console";
    if (in_console && line.starts_with("$ ")) parts.back().commands += line.substr(2) + "\n";
    if (in_console && is_steady(line)) parts.back().steady_lines.push_back(line);
  }
  return parts;
}

class CliTutorial : public Cli {
 protected:
  /// `fill` is a command that gives the folder "clone" its files.
  void follow(const TutorialPart& part, const std::string& fill) const {
    ASSERT_GE(part.steady_lines.size(), 3);
    // Only in a full run does the program work at the page's sizes.
    const std::string smaller = full_test_run() ? "" : small_matrix + " --processes 4 --rounds 5";
    write("bin/stencilbench", fmt::format("#!/bin/sh\ncase $1 in\n"
                                          "  run) set -- \"$@\" {0} --budget 100 ;;\n"
                                          "  pr) set -- \"$@\" -- {0} --budget 100 ;;\n"
                                          "  validate) set -- \"$@\" --grid R2B1 ;;\n"
                                          "esac\nexec '{1}' \"$@\"\n",
                                          smaller, STENCILBENCH_PROGRAM));
    const Reply reply = shell(
        "export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=T GIT_COMMITTER_NAME=T EMAIL=t@example.invalid\n"
        "chmod +x bin/* && PATH=$PWD/bin:$PATH && mkdir clone && " +
        fill + " && cd clone && git init -q && git add -A && git commit -q -m start || exit\n" + part.commands);
    EXPECT_EQ(reply.status, 0) << reply;
    EXPECT_THAT(reply.err, Not(HasSubstr("error:")));
    std::size_t place = 0;
    for (const std::string& line : part.steady_lines) {
      place = reply.out.find("\n" + line + "\n", place);
      ASSERT_NE(place, std::string::npos) << "the page has: " << line << "\n" << reply;
    }
  }
};

TEST_F(CliTutorial, FindsTheSlowLineOfAStencil) {
  follow(tutorial_parts().at(0),
         "cp -r '" STENCILBENCH_SOURCE_DIR "/stencils' '" STENCILBENCH_SOURCE_DIR "/references' clone");
}

TEST_F(CliTutorial, FindsTheSlowLineInIcon4py) {
  const std::string checkout = environment_variable("STENCILBENCH_TEST_ICON4PY");
  if (checkout.empty()) GTEST_SKIP() << "STENCILBENCH_TEST_ICON4PY does not name a checkout of icon4py";
  follow(tutorial_parts().at(1), "cp -r \"$STENCILBENCH_TEST_ICON4PY/model\" clone");
}

}  // namespace
}  // namespace stencilbench
