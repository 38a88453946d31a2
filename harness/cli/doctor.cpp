#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "driver/jobs/checkup.hpp"
#include "report/text_table.hpp"

namespace stencilbench::inline cli {

void declare_doctor(Command& top) {
  Command command =
      top.subcommand("doctor", "Checks the compiler, the machine and the database, and says what is missing");
  auto& database = command.make<std::filesystem::path>();
  database_option(command, database);
  command.examples({"doctor", "doctor --db nightly.db"});
  command.action([&database] {
    TextTable table({{}, {}, {}});
    bool usable = true;
    for (const Check& check : check_setup(database)) {
      table.add_row({check.passed ? "ok" : check.essential ? "PROBLEM" : "absent", check.subject, check.finding});
      usable &= check.passed || !check.essential;
    }
    print(table.render());
    return usable ? exit_fine : exit_bad_input;
  });
}

}  // namespace stencilbench::inline cli
