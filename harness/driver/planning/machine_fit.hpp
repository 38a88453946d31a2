#pragma once

#include <string>
#include <vector>

#include "driver/planning/plan.hpp"
#include "target/cpu.hpp"

namespace stencilbench::inline driver {

/// Says where CPU timings would not show what the machine's memory can do: one warning for each grid that is too
/// small, with a grid that suits, and one if there are more threads than the CPU quota allows.
std::vector<std::string> machine_fit_warnings(const std::vector<Group>& groups, const HostCpu& cpu = host_cpu());

}  // namespace stencilbench::inline driver
