#include "report/plots/outside_times.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/case_wording.hpp"
#include "report/plots/sections.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

/// Whether `model`, such as h100, is a word of the device's name.
bool names_model(const std::string& model, std::string device) {
  std::replace(device.begin(), device.end(), '-', ' ');
  return model.find_first_of("0123456789") != std::string::npos && contains(split(device, ' '), model);
}

/// A model's name stands for the GPU only if that is what the code ran on.
bool same_device(const Conditions& own, const std::string& stated) {
  const std::string device = to_lower(own.device);
  const std::string name = to_lower(stated);
  if (name.empty() || name == device) return !name.empty();
  if (own.backend.empty()) return names_model(name, device) || names_model(device, name);
  return !own.arch.empty() && names_model(name, device);
}

std::string variant_key(const CaseResult& result) {
  return result.config ? variant_name(result) : matching_name(result);
}

/// The name without its variant. In a timer's own name, a dot may mean anything.
std::string stencil_key(const std::string& origin, const CaseResult& result) {
  if (result.config) return result.config->stencil;
  const std::string name = matching_name(result);
  if (result.details.contains(fact::stands_for)) return name.substr(0, name.find('.'));
  return origin == "gt4py" ? name.substr(0, name.find('/')) : name;
}

}  // namespace

std::string mismatch_between(const Conditions& own, const Conditions& other) {
  const bool is_import = own.backend.empty();
  std::vector<std::string> differences;
  const auto differs = [&](const char* what, const std::string& ours, const std::string& theirs) {
    if (is_import && (ours.empty() || theirs.empty())) return;
    differences.push_back(
        fmt::format("{} '{}' against {}", what, ours, theirs.empty() ? "none stated" : "'" + theirs + "'"));
  };
  const auto stated = [](int count) { return count > 0 ? std::to_string(count) : ""; };
  if (own.grid != other.grid) differs("grid", own.grid, other.grid);
  if (own.levels != other.levels) differs("levels", stated(own.levels), stated(other.levels));
  if (!same_device(own, other.device)) differs("device", own.device, other.device);
  if (other.threads > 0 && own.threads != other.threads) differs("threads", stated(own.threads), stated(other.threads));
  if (own.cache && other.cache && own.cache != other.cache)
    differs("cache", name_of(*own.cache), name_of(*other.cache));
  return join(differences, "; ");
}

bool is_whole_timer(const CaseResult& result) {
  return !result.config && result.status == CaseStatus::timed && !result.details.contains(fact::summed_into);
}

std::string matching_name(const CaseResult& result) { return result.config ? row_label(result) : mapped_name(result); }

OutsideTimes::OutsideTimes(const Run& run, const std::string& side, const Conditions& wanted) {
  const std::string word = !side.empty() ? side : has_side(run, "reference") ? "reference" : foreign_word;
  bool fits = false;
  for (const CaseResult& result : run.cases) {
    if (!is_whole_timer(result) && !(result.status == CaseStatus::timed && names_side(word, result))) continue;
    const Conditions theirs = case_conditions(run.info, result);
    if (!conditions_ || (!fits && mismatch_between(wanted, theirs).empty())) {
      conditions_ = theirs;
      fits = mismatch_between(wanted, theirs).empty();
      by_name_.clear();
      their_variants_.clear();
    }
    if (theirs != *conditions_) continue;
    // A mapped name outranks a timer that happens to have it.
    const CaseResult*& place = by_name_[matching_name(result)];
    if (place == nullptr || result.details.contains(fact::stands_for)) place = &result;
    their_variants_[stencil_key(run.info.origin, result)].insert(matching_name(result));
  }
}

void OutsideTimes::note_own_cases(const RunInfo& info, const CaseList& cases) {
  own_origin_ = info.origin;
  for (const CaseResult* result : cases) own_variants_[stencil_key(own_origin_, *result)].insert(variant_key(*result));
}

const CaseResult* OutsideTimes::counterpart(const CaseResult& result) const {
  for (const std::string& name : {matching_name(result), variant_key(result)}) {
    if (by_name_.contains(name)) return by_name_.at(name);
  }
  const std::string stencil = stencil_key(own_origin_, result);
  if (is_ambiguous(result)) return nullptr;
  if (by_name_.contains(stencil)) return by_name_.at(stencil);
  const bool names_no_variant = variant_key(result) == stencil && their_variants_.contains(stencil);
  return names_no_variant ? by_name_.at(*their_variants_.at(stencil).begin()) : nullptr;
}

bool OutsideTimes::is_ambiguous(const CaseResult& result) const {
  const std::string stencil = stencil_key(own_origin_, result);
  if (variant_key(result) == stencil)
    return their_variants_.contains(stencil) && their_variants_.at(stencil).size() > 1;
  return by_name_.contains(stencil) && own_variants_.at(stencil).size() > 1;
}

}  // namespace stencilbench::inline report
