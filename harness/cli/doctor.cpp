#include <cmath>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "device/compiler.hpp"
#include "device/cpu_team.hpp"
#include "device/kernel_cache.hpp"
#include "device/vendor/checks.hpp"
#include "driver/build_info.hpp"
#include "driver/gt4py/python.hpp"
#include "driver/selection/catalog.hpp"
#include "mesh/netcdf_file.hpp"
#include "report/plots/gnuplot.hpp"
#include "report/text_table.hpp"
#include "results/store.hpp"
#include "support/error.hpp"
#include "support/memory.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "target/cpu.hpp"

namespace stencilbench::inline cli {
namespace {

std::string examine_cpu() {
  const HostCpu& cpu = host_cpu();
  return fmt::format("{}; {} with {} doubles a vector; {} by default{}", cpu.description, host_vector_unit().name,
                     host_vector_unit().lanes, counted(cpu.usable_cores, "thread"),
                     std::isfinite(cpu.quota) ? fmt::format(", under a CPU quota of {:.3g}", cpu.quota) : "");
}

std::string examine_compiler() {
  const Compiler compiler;
  compiler.build(team_bundle(), "a minimal OpenMP program");
  return compiler.version() + ", with OpenMP";
}

std::string examine_cache() {
  const KernelCache cache;
  return fmt::format("{} of at most {} in {}", format_bytes(cache.size_bytes()), format_bytes(cache.limit_bytes()),
                     cache.folder().string());
}

std::string examine_stencils() {
  return counted(std::ssize(select_variants({}, data_folder()).variants), "variant") + " in " +
         (data_folder() / "stencils").string();
}

/// Never creates or changes it.
std::string examine_database(const std::filesystem::path& database) {
  if (!exists(database)) return database.string() + " will be made by the first run";
  const Store store = Store::open_for_reading(database);
  return fmt::format("{}: {}, {}", database.string(), counted(std::ssize(store.list_runs()), "run"),
                     counted(std::ssize(store.list_baselines()), "baseline"));
}

std::string examine_netcdf() {
  if (!netcdf_available()) fail("built without libnetcdf, so grid files and case files are refused");
  return "grid files and case files can be read";
}

std::string examine_git() {
  const auto git = find_program("git");
  if (!git) fail("not on PATH, so runs record no commit and bisect cannot work");
  return git->string();
}

std::string examine_python() {
  const Python python = find_python();
  return fmt::format("3.{} in {}, for GT4Py programs", python.minor_version, python.program.string());
}

}  // namespace

int doctor_command(Command& command) {
  std::filesystem::path database;
  database_option(command, database);
  command.examples({"doctor", "doctor --db nightly.db"});
  command.parse();

  TextTable table({{}, {}, {}});
  bool usable = true;
  const auto attempt = [&](const char* subject, bool essential, const std::function<std::string()>& examine) {
    try {
      table.add_row({"ok", subject, examine()});
    } catch (const UserError& error) {
      table.add_row({essential ? "PROBLEM" : "absent", subject, replace_all(error.what(), "\n", " ").substr(0, 400)});
      usable &= !essential;
    }
  };
  attempt("cpu", true, examine_cpu);
  attempt("memory", true, [] { return format_bytes(available_memory()) + " available"; });
  attempt("compiler", true, examine_compiler);
  attempt("cache", true, examine_cache);
  attempt("stencils", true, examine_stencils);
  attempt("database", true, [&] { return examine_database(database); });
  attempt("netcdf", false, examine_netcdf);
  attempt("gnuplot", false, [] { return require_gnuplot().string(); });
  attempt("git", false, examine_git);
  attempt("python", false, examine_python);
  attempt("nvrtc", false, [] { return examine_toolkit(GpuVendor::nvidia); });
  attempt("hiprtc", false, [] { return examine_toolkit(GpuVendor::amd); });
  attempt("openacc", false, examine_openacc);
  attempt("cuda devices", false, [] { return examine_devices(GpuVendor::nvidia); });
  attempt("hip devices", false, [] { return examine_devices(GpuVendor::amd); });
  print(table.render());
  return usable ? exit_fine : exit_bad_input;
}

}  // namespace stencilbench::inline cli
