#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "driver/jobs/benchmark_run.hpp"

// What `run` and `nightly` share.

namespace stencilbench::inline cli {

/// SELECT and every option that says which cases a run has. These are also the keys of a suite's entry.
void run_matrix_options(Command& command, Matrix& matrix);

/// The matrices of a suite file. Each starts from `common`.
std::vector<SuiteEntry> load_suite(const std::filesystem::path& file, const Matrix& common = {});

/// The command as a user could type it again.
std::string command_line_of(const std::vector<std::string>& arguments);

int status_of(const RunOutcome& outcome);

}  // namespace stencilbench::inline cli
