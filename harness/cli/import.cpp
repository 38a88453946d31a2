#include <fmt/core.h>

#include <utility>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "mesh/grid.hpp"
#include "results/import.hpp"
#include "results/stated_conditions.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

/// A grid that stencilbench knows gets the name that its runs give it. Any other keeps the user's.
std::string stated_grid_name(const std::string& grid) {
  std::error_code ignored;
  if (grid.ends_with(".nc") || std::filesystem::is_regular_file(grid, ignored)) return grid_name(grid, load_grid(grid));
  try {
    grid_size(grid);
    return grid_name(grid, {});
  } catch (const UserError&) {
    return grid;
  }
}

void condition_options(Command& command, StatedConditions& conditions) {
  command.heading("Where the times were taken, for `plot --reference`");
  command.option(
      "--grid GRID", [&conditions](const std::string& given) { conditions.grid = stated_grid_name(given); },
      "As for `run`, or any other name");
  command.integer("--levels N", conditions.levels, 1, 100000, "Vertical levels");
  command.text("--device NAME", conditions.device, "A GPU model such as h100, or a device as a run's report names it");
  const auto take_directives = [&conditions](const std::string& given) {
    require_choice("--directives", to_lower(given), {"openacc", "openmp"});
    conditions.directives = to_lower(given) == "openacc" ? "OpenACC" : "OpenMP";
  };
  command.option("--directives openacc|openmp", take_directives, "What the timed code ran under");
  command.option(
      "--map PATTERN=STENCIL",
      [&conditions](const std::string& given) { add_mapped_name(conditions.names, given, "--map"); },
      "The stencil[.variant] that timers stand for; several are summed. May be repeated");
  command.option(
      "--map-file FILE", [&conditions](const std::string& given) { read_mapped_names(conditions.names, given); },
      "One such pair a line");
  command.flag("--weigh-by-calls", conditions.weigh_by_calls,
               "In a sum, takes samples for calls where the file states none");
}

}  // namespace

int import_command(Command& command) {
  std::filesystem::path database;
  std::vector<std::string> files;
  ImportOptions reading;
  bool replace = false;
  bool pool = false;
  bool split_launches = false;
  StatedConditions conditions;
  command.positionals(
      "FILE", files,
      "An ICON log, GT4Py's metrics, a CSV of nsys, ncu or rocprof, Google Benchmark, pytest-benchmark, "
      "nvbench, Bencher, or plain CSV or JSON");
  database_option(command, database);
  command.text("--unit s|ms|us|ns", reading.unit, "For times whose unit the file does not state");
  command.text("--encoding NAME", reading.encoding, "Of files that are not UTF-8, such as UTF-16 or WINDOWS-1252");
  command.flag("--replace", replace, "Corrects a file that was imported with another unit or other conditions");
  command.flag("--pool", pool, "Stores the files as one run, in which each counts as a process");
  command.flag("--split-launches", split_launches,
               "Names each kernel with its grid and block size, even if it has one");
  condition_options(command, conditions);
  command.examples({"import benchmarks.json", "import timers.csv --unit ms", "import --pool LOG.*.o",
                    "import kernels.csv --map 'nabla4_*_gpu=calculate_nabla4'",
                    "import icon.json --unit ms --grid icon_grid.nc --levels 80 --device h100 --directives openacc"});
  command.parse();

  if (split_launches) reading.launches = Launches::named;
  // All are read first, so that one bad file leaves the database as it was.
  std::vector<Import> imports = mapped(files, [&](const std::string& file) { return read_import(file, reading); });
  if (pool) imports = {pool_imports(std::move(imports))};
  state_conditions(imports, conditions);
  Store store = Store::open_for_writing(database);
  Progress progress;
  for (const Import& imported : imports) {
    const std::string file = printable(imported.file.string());
    for (const std::string& note : imported.notes)
      progress.note(imports.size() > 1 ? fmt::format("{}: {}", file, note) : note);
    const AddedRun added = store_import(store, imported, replace);
    print(added.is_new
              ? fmt::format("{}: imported {} from {} as run {}.\n", file,
                            counted(std::ssize(imported.run.cases), "case"), imported.run.info.origin, added.id)
              : fmt::format("{}: already stored as run {}{}.\n", file, added.id,
                            replace ? ", which is now as stated" : ""));
  }
  return exit_fine;
}

}  // namespace stencilbench::inline cli
