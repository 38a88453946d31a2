#pragma once

#include "driver/workers/messages.hpp"

namespace stencilbench::inline driver {

/// Checks each implementation, and reports those that fail. If the task is for a timing, returns what the timed call
/// must give.
TaskResults validate_implementations(const WorkerTask& task, const Team& team, Gpu* gpu, const EventSink& report);

}  // namespace stencilbench::inline driver
