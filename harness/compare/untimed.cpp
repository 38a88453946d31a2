#include "compare/untimed.hpp"

#include <fmt/core.h>

#include <cmath>
#include <optional>

#include "results/gpu_figures.hpp"
#include "support/text.hpp"

namespace stencilbench::inline compare {
namespace {

/// "occupancy/compute_w" goes from 1 to 0.75: "compute_w: occupancy 100% -> 75%".
std::string figure_change(const std::string& figure, const std::string& kernel, double before, double after) {
  const std::string owner = kernel.empty() ? "worst kernel" : kernel;
  if (figure == figure::occupancy)
    return fmt::format("{}: occupancy {:.3g}% -> {:.3g}%", owner, 100 * before, 100 * after);
  return fmt::format("{}: {} {} -> {}", owner, join(split(figure, '_'), " "), before, after);
}

UntimedJudgement judge_traffic_ratios(double before, double after, double threshold) {
  const std::string old_text = fmt::format("{:.2f}", before);
  const std::string new_text = fmt::format("{:.2f}", after);
  return {after > (1 + threshold) * before ? Verdict::inconclusive : Verdict::unchanged,
          old_text == new_text
              ? ""
              : fmt::format("modelled traffic {} -> {} times the compulsory bytes", old_text, new_text)};
}

}  // namespace

UntimedJudgement judge_compiled(const CaseResult& base, const CaseResult& candidate) {
  std::vector<std::string> worse;
  std::vector<std::string> better;
  std::vector<std::string> other;
  for (const std::string name : {figure::spill_bytes, figure::occupancy, figure::registers, figure::shared_bytes}) {
    const auto list_for = [&](const std::string& key) -> std::vector<std::string>* {
      if (!base.metrics.contains(key) || !candidate.metrics.contains(key)) return nullptr;
      const double growth = candidate.metrics.at(key) - base.metrics.at(key);
      if (growth == 0) return nullptr;
      if (name != figure::spill_bytes && name != figure::occupancy) return &other;
      return (growth > 0) == (name == figure::spill_bytes) ? &worse : &better;
    };
    std::vector<std::string>* overall = list_for(name);
    for (const auto& [key, value] : candidate.metrics) {
      std::vector<std::string>* list = key.starts_with(name + "/") ? list_for(key) : nullptr;
      if (list == nullptr) continue;
      list->push_back(figure_change(name, key.substr(name.size() + 1), base.metrics.at(key), value));
      if (list == overall) overall = nullptr;
    }
    if (overall != nullptr)
      overall->push_back(figure_change(name, "", base.metrics.at(name), candidate.metrics.at(name)));
  }
  const Verdict verdict = !worse.empty()    ? Verdict::regressed
                          : !better.empty() ? Verdict::improved
                                            : Verdict::unchanged;
  worse.insert(worse.end(), better.begin(), better.end());
  worse.insert(worse.end(), other.begin(), other.end());
  return {verdict, join(worse, "; ")};
}

UntimedJudgement judge_modelled(const CaseResult& base, const CaseResult& candidate, double threshold) {
  const std::optional<double> old_ratio = figure::traffic_ratio(base);
  const std::optional<double> new_ratio = figure::traffic_ratio(candidate);
  if (candidate.metrics.contains(figure::modelled_scale) && old_ratio && new_ratio)
    return judge_traffic_ratios(*old_ratio, *new_ratio, threshold);
  const double before = base.metrics.at(figure::modelled_bytes);
  const double after = candidate.metrics.at(figure::modelled_bytes);
  return {std::abs(after - before) <= threshold * before ? Verdict::unchanged : Verdict::inconclusive,
          before == after ? "" : fmt::format("modelled traffic {} -> {}", format_bytes(before), format_bytes(after))};
}

}  // namespace stencilbench::inline compare
