#include "report/counterparts.hpp"

#include <algorithm>

#include "report/case_wording.hpp"
#include "results/case_facts.hpp"
#include "results/precision_facts.hpp"
#include "results/summary.hpp"

namespace stencilbench::inline report {
namespace {

bool has_call_axes_of(const CaseConfig& config, const CaseConfig& other) {
  return std::ranges::all_of(other.axes, [&](const auto& axis) {
    const auto own = config.axes.find(axis.first);
    return (own != config.axes.end() && own->second == axis.second) || describes_code(axis.first);
  });
}

}  // namespace

bool is_same_call(const CaseConfig& a, const CaseConfig& b) {
  return a.stencil == b.stencil && a.variant == b.variant && a.backend == b.backend && a.grid == b.grid &&
         a.levels == b.levels && has_call_axes_of(a, b) && has_call_axes_of(b, a);
}

std::optional<SpeedupOverDouble> speedup_over_double(const Run& run, const CaseResult& result) {
  if (const auto paired = case_metric(result, fact::speedup_over_double)) {
    const auto low = case_metric(result, fact::speedup_over_double_low);
    const auto high = case_metric(result, fact::speedup_over_double_high);
    return SpeedupOverDouble{low && high ? Measured{*paired, Interval{*low, *high}} : Measured{*paired}, true};
  }
  const CaseResult* twin = double_twin(run, result);
  const std::optional<Measured> ratio = twin == nullptr ? std::nullopt : unpaired_speedup(*twin, result);
  if (!ratio) return std::nullopt;
  return SpeedupOverDouble{*ratio, false};
}

std::vector<Gain> further_gains(const Run& run, const CaseResult& result) {
  std::vector<Gain> gains;
  if (result.is(ImplementationKind::generated)) {
    for (const CaseResult& other : run.cases) {
      if (!other.is(ImplementationKind::foreign) || !is_same_call(*other.config, *result.config)) continue;
      if (const auto speedup = paired_speedup(other, result))
        gains.push_back({implementation_label(*other.config), *speedup, has_drifted(other, result)});
    }
  }
  if (const CaseResult* unedited = find_case(run, case_detail(result, fact::edited_from))) {
    if (const auto speedup = paired_speedup(*unedited, result))
      gains.push_back({"unedited", *speedup, has_drifted(*unedited, result)});
  }
  if (const auto speedup = speedup_over_double(run, result))
    gains.push_back({speedup->paired ? "double" : "double (unpaired)", speedup->ratio});
  return gains;
}

}  // namespace stencilbench::inline report
