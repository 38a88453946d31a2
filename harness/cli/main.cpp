#include <csignal>
#include <cstdio>
#include <filesystem>
#include <new>
#include <string_view>

#include "cli/commands.hpp"
#include "device/vendor/cxx_library.hpp"
#include "driver/build_info.hpp"
#include "driver/workers/worker_process.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

int worker_command(Command& command) {
  std::string job_file;
  command.positional("JOB", job_file, "written by the driver");
  command.parse();
  run_as_worker(job_file);
  return exit_fine;
}

int run_program(const std::vector<std::string>& arguments) {
  const std::vector<Command::Entry> commands = {
      {"list", "Shows the stencils and their variants", list_command},
      {"translate", "Prints a GT4Py program as a .stencil file", translate_command},
      {"doctor", "Checks the compiler, the machine and the database, and says what is missing", doctor_command},
      {"validate", "Checks generated code against the references, or against case files", validate_command},
      {"run", "Builds, validates, times and stores the selected stencils", run_command},
      {"record", "Runs a command, and keeps its GT4Py calls for `run --recording`", record_command},
      {"pr", "Judges what changed between two revisions of the current git repository", pr_command},
      {"nightly", "Runs a suite, compares it with earlier nights and writes the report", nightly_command},
      {"explain", "Shows the IR after each pass, each decision, the schedules, the loops, the source and the assembly",
       explain_command},
      {"profile", "Validates one case, then repeats it in this process for a profiler", profile_command},
      {"tune", "Searches for faster schedules on this machine, for `run --schedules`", tune_command},
      {"runs", "Shows the stored runs and their ids", runs_command},
      {"baseline", "Names runs, and moves them between databases as files", baseline_command},
      {"compare", "Gives a verdict on each case of two stored runs", compare_command},
      {"history", "Finds the steps and drifts in each case's stored times", history_command},
      {"plot", "Draws a run's figures as SVG, PNG and PDF, with their data", plot_command},
      {"report", "Writes a run as one HTML page, and prints its path", report_command},
      {"bisect", "Finds the commit that made a case slower, in a checkout of its own", bisect_command},
      {"calibrate", "Measures this machine's rates of false alarms and of missed slowdowns", calibrate_command},
      {"import", "Stores other tools' results as runs", import_command},
      {"export", "Prints a run as Google Benchmark's JSON, or as CSV", export_command},
      {"merge", "Adds the runs, baselines and aliases of other databases, and joins shards", merge_command},
      {"alias", "Keeps a case's history together across a rename", alias_command},
      {"compile", "", compile_command},
      {"prebuild", "", prebuild_command},
      {"pretranslate", "", pretranslate_command},
      {"worker", "", worker_command}};
  const std::string last_example_and_statuses =
      "run --help                   # each command has its own help\n\n"
      "Exit status: 0 fine; 1 a regression; 2 bad usage, input or environment; 3 a case wrong, crashed or missing.";
  return Command::dispatch(arguments, harness_version(), commands,
                           {"run                          # everything, on R2B4 with 80 levels",
                            "baseline save main           # name that run",
                            "run --baseline main          # after a change: is anything slower?",
                            "pr main                      # the same for the commits since main, in any repository",
                            last_example_and_statuses});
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
    // A recorded command must not inherit the library.
    if (argc < 2 || std::string_view(argv[1]) != "record") restart_with_cxx_library_for_hip(argv);
    return run_program({argv + 1, argv + argc});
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
