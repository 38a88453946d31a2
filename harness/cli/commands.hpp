#pragma once

#include "cli/command.hpp"

namespace stencilbench::inline cli {

// Each is a Command::Entry.
int list_command(Command& command);
int translate_command(Command& command);
int doctor_command(Command& command);
int validate_command(Command& command);
int run_command(Command& command);
int record_command(Command& command);
int pr_command(Command& command);
int nightly_command(Command& command);
int explain_command(Command& command);
int profile_command(Command& command);
int tune_command(Command& command);
int runs_command(Command& command);
int baseline_command(Command& command);
int compare_command(Command& command);
int history_command(Command& command);
int plot_command(Command& command);
int report_command(Command& command);
int bisect_command(Command& command);
int calibrate_command(Command& command);
int import_command(Command& command);
int export_command(Command& command);
int merge_command(Command& command);
int alias_command(Command& command);
int compile_command(Command& command);
int prebuild_command(Command& command);
int pretranslate_command(Command& command);

}  // namespace stencilbench::inline cli
