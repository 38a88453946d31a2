#pragma once

#include <filesystem>

#include "driver/workers/messages.hpp"

namespace stencilbench::inline driver {

/// Does the task in this process, whose threads it pins. Throws a UserError if the input is bad.
TaskResults execute(const WorkerTask& task, const EventSink& report);

/// A worker process: does the task in the file, and reports on the message descriptor.
void run_as_worker(const std::filesystem::path& task_file);

}  // namespace stencilbench::inline driver
