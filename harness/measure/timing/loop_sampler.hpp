#pragma once

#include <functional>
#include <vector>

#include "device/compiler.hpp"

namespace stencilbench::inline measure {

/// The seconds that the first thread spends in each loop of code with marks, in one call. It looks at the mark at short
/// intervals, which unlike a clock in each loop slows none of them. For two seconds at most, it runs `prepare`,
/// during which it does not look, and then `calls`, which says how often it has run the code.
std::vector<double> sample_loops(const Executable& marked, std::size_t loops, const std::function<void()>& prepare,
                                 const std::function<int()>& calls);

}  // namespace stencilbench::inline measure
