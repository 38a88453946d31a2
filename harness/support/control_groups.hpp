#pragma once

#include <filesystem>

namespace stencilbench::inline support {

// The limits of this process's control groups, in version 1 or 2. Batch systems set them on an ancestor of the job's
// group, so every ancestor counts. Each is infinite if there is none. `root` holds proc/ and sys/.

/// In processors: 2.5 means 250 ms of CPU time in every 100 ms.
double control_group_cpu_quota(const std::filesystem::path& root = "/");

double control_group_memory_bytes(const std::filesystem::path& root = "/");

}  // namespace stencilbench::inline support
