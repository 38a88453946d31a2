#include "results/import.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

struct ImportValues {
  std::filesystem::path database;
  std::vector<std::string> files;
  std::string unit;
  bool replace = false;
};

int import_files(const ImportValues& values) {
  // All are read first, so that one bad file leaves the database as it was.
  std::vector<Import> imports;
  imports.reserve(values.files.size());
  for (const std::string& file : values.files) imports.push_back(read_import(file, values.unit));
  Store store = Store::open_for_writing(values.database);
  Progress progress;
  for (const Import& imported : imports) {
    for (const std::string& note : imported.notes) progress.note(note);
    const AddedRun added = store_import(store, imported, values.replace);
    const std::string file = printable(imported.file.string());
    print(added.is_new
              ? fmt::format("{}: imported {} from {} as run {}.\n", file,
                            counted(std::ssize(imported.run.cases), "case"), imported.run.info.origin, added.id)
              : fmt::format("{}: already stored as run {}.\n", file, added.id));
  }
  return exit_fine;
}

}  // namespace

void declare_import(Command& top) {
  Command command = top.subcommand("import", "Stores other tools' results as runs");
  auto& values = command.make<ImportValues>();
  command.positionals("FILE", values.files, Command::Need::required,
                      "Google Benchmark JSON or CSV, pytest-benchmark, nvbench, Bencher, or a CSV of name and time");
  database_option(command, values.database);
  command.text("--unit s|ms|us|ns", values.unit, "For times whose unit the file does not state");
  command.flag("--replace", values.replace, "Corrects a file that was imported with another unit");
  command.examples({"import benchmarks.json", "import timers.csv --unit ms"});
  command.action([&values] { return import_files(values); });
}

}  // namespace stencilbench
