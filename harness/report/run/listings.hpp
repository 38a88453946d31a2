#pragma once

#include <string>
#include <vector>

#include "results/store.hpp"

namespace stencilbench::inline report {

std::string runs_text(const std::vector<RunListing>& runs);
std::string acceptances_text(const std::vector<Acceptance>& acceptances);
std::string baselines_text(const std::vector<Baseline>& baselines);

}  // namespace stencilbench::inline report
