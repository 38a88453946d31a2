#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "driver/jobs/checkup.hpp"
#include "report/text_table.hpp"

namespace stencilbench::inline cli {

int doctor_command(Command& command) {
  std::filesystem::path database;
  database_option(command, database);
  command.examples({"doctor", "doctor --db nightly.db"});
  command.parse();

  TextTable table({{}, {}, {}});
  bool usable = true;
  for (const Check& check : check_setup(database)) {
    table.add_row({check.passed ? "ok" : check.essential ? "PROBLEM" : "absent", check.subject, check.finding});
    usable &= check.passed || !check.essential;
  }
  print(table.render());
  return usable ? exit_fine : exit_bad_input;
}

}  // namespace stencilbench::inline cli
