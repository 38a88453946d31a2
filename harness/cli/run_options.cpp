#include "cli/run_options.hpp"

#include <algorithm>

#include "cli/shared_options.hpp"
#include "support/error.hpp"
#include "support/shell.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

void require_matrix_keys(const Command& command, const std::vector<std::string>& options) {
  std::vector<std::string> keys = {"select", "description"};
  for (const std::string& name : command.option_names()) {
    if (name.starts_with("--") && name != "--help") keys.push_back(name.substr(2));
  }
  for (const std::string& option : options) require_choice("key", option.substr(2, option.find('=') - 2), keys);
}

Matrix matrix_of(const SuiteArguments& entry, Matrix matrix) {
  if (!entry.selectors.empty() && !matrix.selectors.empty())
    fail("it has its own 'select', so the command line cannot select stencils too");
  Command top(entry.options);
  run_matrix_options(top, matrix);
  require_matrix_keys(top, entry.options);
  top.parse();
  matrix.selectors.insert(matrix.selectors.end(), entry.selectors.begin(), entry.selectors.end());
  return matrix;
}

}  // namespace

void run_matrix_options(Command& command, Matrix& matrix) {
  running_options(command, matrix);
  command.flag("--ablate", matrix.ablate, "Times the pipeline without each optional pass in turn");
  command.flag("--compile-only", matrix.compile_only, "Runs nothing; for a GPU, stores registers and occupancy");
}

std::vector<SuiteEntry> load_suite(const std::filesystem::path& file, const Matrix& common) {
  std::vector<SuiteEntry> suite;
  for (const SuiteArguments& entry : read_suite(file)) {
    at_place(entry.place, [&] { suite.push_back({entry.place, matrix_of(entry, common)}); });
  }
  return suite;
}

std::string command_line_of(const std::vector<std::string>& arguments) {
  return "stencilbench " + shell_command(arguments);
}

int status_of(const RunOutcome& outcome) {
  if (outcome.refused_input) return exit_bad_input;
  const auto failed = [](const CaseResult& result) { return result.status == CaseStatus::failed; };
  if (std::ranges::any_of(outcome.run.cases, failed)) return exit_case_failed;
  return outcome.comparison ? exit_status(*outcome.comparison) : exit_fine;
}

}  // namespace stencilbench::inline cli
