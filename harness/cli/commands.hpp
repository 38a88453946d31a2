#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace stencilbench::inline cli {

// Each declares one subcommand, in the file of its name.

void declare_list(Command& top);
void declare_translate(Command& top);
void declare_doctor(Command& top);
void declare_validate(Command& top);
/// The arguments are stored with the run.
void declare_run(Command& top, const std::vector<std::string>& arguments);
void declare_nightly(Command& top, const std::vector<std::string>& arguments);
/// `run_arguments` are the words after "--".
void declare_pr(Command& top, const std::vector<std::string>& arguments, const std::vector<std::string>& run_arguments);
void declare_explain(Command& top);
void declare_profile(Command& top);
void declare_tune(Command& top);
void declare_runs(Command& top);
void declare_baseline(Command& top);
void declare_compare(Command& top);
void declare_history(Command& top);
void declare_plot(Command& top);
void declare_report(Command& top);
void declare_bisect(Command& top);
void declare_calibrate(Command& top);
void declare_import(Command& top);
void declare_export(Command& top);
void declare_merge(Command& top);
void declare_alias(Command& top);
void declare_prebuild(Command& top);

}  // namespace stencilbench::inline cli
