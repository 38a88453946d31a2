#pragma once

#include <cstdint>
#include <filesystem>

#include "cli/command.hpp"
#include "compare/comparison.hpp"
#include "driver/jobs/publish.hpp"
#include "driver/planning/matrix.hpp"
#include "driver/workers/group_measurer.hpp"

namespace stencilbench::inline cli {

// Options that several subcommands have.

void database_option(Command& command, std::filesystem::path& database);
/// RUN, --db, --out and the reference side.
void publish_options(Command& command, PublishOptions& options, const std::string& default_folder);

void gt4py_option(Command& command, std::filesystem::path& folder);
/// SELECT, and the options that decide which code is generated.
void code_options(Command& command, Matrix& matrix);
/// Those but --schedules, and the options that matter only when the code runs.
void matrix_options(Command& command, Matrix& matrix);
/// SELECT, and the options that say what runs and where, but not how the code is arranged.
void condition_options(Command& command, Matrix& matrix);
/// All of matrix_options(), and code from elsewhere: schedules, bundles and foreign code.
void running_options(Command& command, Matrix& matrix);
/// Both start the seed at a random value.
void seed_option(Command& command, std::uint64_t& seed);
void timing_options(Command& command, TimingOptions& timing);
void timeout_option(Command& command, double& seconds);
/// --threshold and --alpha.
void rule_options(Command& command, CompareOptions& options);
/// Those, and the options for stored times and the exit status.
void comparison_options(Command& command, CompareOptions& options);

}  // namespace stencilbench::inline cli
