#pragma once

#include <map>

#include "cli/cli_fixture.hpp"

namespace stencilbench {

/// For tests of suites, shards and nights.
class CliJobs : public Cli {
 protected:
  /// A bundle of mine.stencil that runs `statement` at each call.
  void emit_bundle(const std::string& folder, const std::string& statement) const {
    fine("explain mine.stencil --grid R2B1 --levels 64 --cache warm --emit " + folder);
    const std::string entry = "extern \"C\" void compute_b(const sb_call* call) {";
    write(folder + "/kernels.cpp", "#include <signal.h>\n#include <unistd.h>\n" +
                                       replaced(read(folder + "/kernels.cpp"), entry, entry + statement));
  }

  /// The bundle "fuse" kills the run that calls it if the file "armed" exists, and removes that file.
  void emit_fuse() const { emit_bundle("fuse", R"(if (unlink("armed") == 0) { kill(getppid(), SIGKILL); pause(); })"); }

  /// The samples of each timed case.
  std::map<std::string, std::vector<double>> times(const std::string& arguments = "") const {
    std::map<std::string, std::vector<double>> samples;
    const json document = json::parse(fine("export " + arguments));
    for (const json& row : document.at("benchmarks")) samples[row.at("run_name")].push_back(row.at("real_time"));
    return samples;
  }

  int stored_runs() const { return static_cast<int>(split(trim(fine("runs")), '\n').size()) - 1; }
};

}  // namespace stencilbench
