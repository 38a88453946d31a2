#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <new>

#include "cli/commands.hpp"
#include "device/vendor/cxx_library.hpp"
#include "driver/build_info.hpp"
#include "driver/workers/worker_process.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

void declare_worker(Command& top) {
  Command command = top.subcommand("worker", "");
  auto& job_file = command.make<std::string>();
  command.positional("JOB", job_file, Command::Need::required, "written by the driver");
  command.action([&job_file] {
    run_as_worker(job_file);
    return exit_fine;
  });
}

int run_command(const std::vector<std::string>& arguments) {
  // To the parser, what follows "--" would be further revisions.
  const bool is_pr = !arguments.empty() && arguments[0] == "pr";
  const auto dashes = is_pr ? std::find(arguments.begin(), arguments.end(), "--") : arguments.end();
  const std::vector<std::string> handed_on(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());
  return Command::dispatch({arguments.begin(), dashes}, harness_version(), [&](Command& top) {
    declare_list(top);
    declare_translate(top);
    declare_doctor(top);
    declare_validate(top);
    declare_run(top, arguments);
    declare_pr(top, arguments, handed_on);
    declare_nightly(top, arguments);
    declare_explain(top);
    declare_profile(top);
    declare_tune(top);
    declare_runs(top);
    declare_baseline(top);
    declare_compare(top);
    declare_history(top);
    declare_plot(top);
    declare_report(top);
    declare_bisect(top);
    declare_calibrate(top);
    declare_import(top);
    declare_export(top);
    declare_merge(top);
    declare_alias(top);
    declare_prebuild(top);
    declare_worker(top);
    const std::string last_example_and_statuses =
        "run --help                   # each command has its own help\n\n"
        "Exit status: 0 fine; 1 a regression; 2 bad usage, input or environment; 3 a case wrong, crashed or missing.";
    top.examples({"run                          # everything, on R2B4 with 80 levels",
                  "baseline save main           # name that run",
                  "run --baseline main          # after a change: is anything slower?",
                  "pr main                      # the same for the commits since main, in any repository",
                  last_example_and_statuses});
  });
}

int complain(const char* kind, const char* message, ExitStatus status) {
  std::fprintf(stderr, "%s: %s\n", kind, printable(message, true).c_str());
  return status;
}

}  // namespace
}  // namespace stencilbench::inline cli

int main(int argc, char** argv) {
  using namespace stencilbench;
  // A file-size limit should fail the write, as a full disk does, and not kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    restart_with_cxx_library_for_hip(argv);
    return run_command({argv + 1, argv + argc});
  } catch (const UserError& error) {
    return complain("error", error.what(), exit_bad_input);
  } catch (const std::filesystem::filesystem_error& error) {
    return complain("error", error.what(), exit_bad_input);
  } catch (const std::bad_alloc&) {
    return complain("error", "out of memory", exit_bad_input);
  } catch (const std::exception& error) {
    return complain("internal error, which is a bug in stencilbench", error.what(), exit_case_failed);
  }
}
