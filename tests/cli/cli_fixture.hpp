#pragma once

#include <csignal>
#include <nlohmann/json.hpp>
#include <ostream>

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "testing/testing.hpp"

namespace stencilbench {

using nlohmann::json;
using ::testing::ContainsRegex;

struct Reply {
  /// 128 plus the signal, if one ended the program.
  int status = 0;
  std::string out;
  std::string err;

  friend std::ostream& operator<<(std::ostream& stream, const Reply& reply) {
    return stream << "status " << reply.status << "\n" << reply.out << reply.err;
  }
};

inline const std::string small_matrix = " --grid R2B1 --levels 64 --threads 1 --cache warm";
/// Options for one quickly timed case of each variant.
inline const std::string quick = small_matrix + " --fusion on --processes 1 --rounds 3";
/// Options under which a replay always ends with a verdict, and noise cannot be a regression.
inline const std::string decisive =
    small_matrix + " --fusion on --processes 4 --rounds 5 --budget 100 --threshold 200%";

inline std::string fast_stencil(const std::string& name = "mine") {
  return "stencil " + name + R"(
domain cell[0, n), K[0, nlev)
in  cell,K  a  test [1, 2]  model [1, 2]
out cell,K  b
scalar factor = 2
t[c,k] = factor*a[c,k]
b[c,k] <- t[c,k] + 1
)";
}

inline std::string replaced(std::string text, const std::string& old_part, const std::string& new_part) {
  return text.replace(text.find(old_part), old_part.size(), new_part);
}

/// Adds a hundred square roots to each point. With a weight of 0 the results stay those of fast_stencil().
inline std::string slow_stencil(int weight = 0) {
  std::string steps = fmt::format("scalar weight = {}\ns0[c,k] = a[c,k] + 1\n", weight);
  for (int i = 1; i <= 20; ++i) steps += fmt::format("s{}[c,k] = sqrt(sqrt(sqrt(sqrt(sqrt(s{}[c,k])))))\n", i, i - 1);
  return replaced(replaced(fast_stencil(), "t[c,k] =", steps + "t[c,k] ="), "t[c,k] + 1",
                  "t[c,k] + 1 + weight*s20[c,k]");
}

/// Runs the real program in a folder of its own, which starts with mine.stencil.
class Cli : public ::testing::Test {
 protected:
  Cli() {
    // A shell's background job ignores Ctrl-C, and so would the program.
    std::signal(SIGINT, SIG_DFL);
    make_folder(path("tmp"));
    write("mine.stencil", fast_stencil());
  }

  std::filesystem::path path(const std::string& name) const { return folder_ / name; }
  bool has(const std::string& name) const { return std::filesystem::exists(path(name)); }
  void write(const std::string& name, const std::string& text) const { write_file(path(name), text); }
  std::string read(const std::string& name) const { return read_file(path(name), 100'000'000); }

  Reply shell(const std::string& script) const {
    const ProcessResult result =
        run_process({"sh", "-c", "exec 2>stderr.txt; export TMPDIR=\"$PWD/tmp\"; " + script},
                    {.folder = folder_.path(), .hidden_variables = {"STENCILBENCH_DB=", "STENCILBENCH_HOME=", "GIT_"}});
    return {result.signal != 0 ? 128 + result.signal : result.exit_status, result.output, read("stderr.txt")};
  }

  /// Both parameters are shell words.
  Reply call(const std::string& arguments, const std::string& variables = "") const {
    return shell("exec env " + variables + " '" STENCILBENCH_PROGRAM "' " + arguments);
  }

  /// The standard output of a call that must end with this status.
  std::string expect(int status, const std::string& arguments) const {
    const Reply reply = call(arguments);
    EXPECT_EQ(reply.status, status) << "stencilbench " << arguments << "\n" << reply;
    return reply.out;
  }

  std::string fine(const std::string& arguments) const { return expect(0, arguments); }

  /// The message of a call that must be refused as bad input.
  std::string refusal(const std::string& arguments, const std::string& variables = "") const {
    const Reply reply = call(arguments, variables);
    EXPECT_EQ(reply.status, 2) << "stencilbench " << arguments << "\n" << reply;
    EXPECT_EQ(reply.out, "") << arguments;
    return reply.err;
  }

  /// The first case whose name holds `part` in the JSON of `compare`.
  json compared(const std::string& runs, const std::string& part = "/generated/") const {
    const json report = json::parse(call("compare --format json " + runs).out);
    for (const json& entry : report.at("cases")) {
      if (entry.at("name").get<std::string>().find(part) != std::string::npos) return entry;
    }
    throw std::runtime_error("no case with " + part + " in " + report.dump(2));
  }

  /// As "verdict method".
  std::string verdict(const std::string& runs, const std::string& part = "/generated/") const {
    const json entry = compared(runs, part);
    return entry.at("verdict").get<std::string>() + " " + entry.at("method").get<std::string>();
  }

 private:
  ScratchFolder folder_;
};

}  // namespace stencilbench
