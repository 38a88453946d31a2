#pragma once

#include <string>
#include <vector>

#include "compare/history.hpp"

namespace stencilbench {

/// For each machine and setting: one row a series, then one row a change with its commit range and cause.
std::string history_text(const std::vector<SeriesHistory>& histories);

/// {"series": [{"name", "machine", "threads", "cache", "runs", "latest", "changes": [...]}]}.
std::string history_json(const std::vector<SeriesHistory>& histories);

}  // namespace stencilbench
