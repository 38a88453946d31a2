// Adds up the timers or kernels that were mapped to one stencil.

#include <algorithm>
#include <map>
#include <set>

#include "results/case_facts.hpp"
#include "results/stated_conditions.hpp"
#include "results/summary.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

constexpr std::string_view alone_suffix = " (alone)";

using SumParts = std::vector<const CaseResult*>;

/// In one process, or 0 if it is not known. A benchmark library's samples say nothing of how often a model calls it.
double calls_of_part(const CaseResult* part) {
  double calls = case_metric(*part, calls_metric).value_or(0);
  if (!(calls > 0)) calls = part->details.contains(fact::weighed) ? static_cast<double>(part->samples.size()) : 0;
  std::set<int> processes;
  for (const Sample& sample : part->samples) processes.insert(sample.process);
  return calls / static_cast<double>(processes.size());
}

bool adds_nothing(const CaseResult* part) { return part->samples.empty() && part->details.contains(fact::negligible); }

/// Nothing says which call of one timer belongs to which of another, so the fastest are added, then the second fastest,
/// and so on. The median is then the sum of the medians, and the spread is the widest that any pairing could give.
std::vector<double> sum_by_rank(std::vector<std::vector<double>> parts) {
  const auto [fewest, most] = std::minmax_element(
      parts.begin(), parts.end(), [](const auto& left, const auto& right) { return left.size() < right.size(); });
  // Unequal parts are interpolated, and an odd count then has a sample at the median.
  const std::size_t count = fewest->size() - (fewest->size() != most->size() && fewest->size() % 2 == 0 ? 1 : 0);
  std::vector<double> sums(count);
  for (std::vector<double>& seconds : parts) {
    std::ranges::sort(seconds);
    const std::size_t last = seconds.size() - 1;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t steps = count == 1 ? 2 : count - 1;
      const std::size_t scaled = count == 1 ? last : i * last;
      const std::size_t below = scaled / steps;
      const double beyond = static_cast<double>(scaled % steps) / static_cast<double>(steps);
      sums[i] += seconds[below] + beyond * (seconds[std::min(below + 1, last)] - seconds[below]);
    }
  }
  return sums;
}

/// Process by process, for those that have all the parts.
std::vector<Sample> summed_samples(const SumParts& parts, double fewest_calls) {
  std::map<int, std::map<const CaseResult*, std::vector<double>>> by_process;
  for (const CaseResult* part : parts) {
    const double weight = fewest_calls > 0 ? calls_of_part(part) / fewest_calls : 1;
    for (const Sample& sample : part->samples) by_process[sample.process][part].push_back(weight * sample.seconds);
  }
  std::vector<Sample> samples;
  for (auto& [process, by_part] : by_process) {
    if (by_part.size() < parts.size()) continue;
    const auto seconds = mapped(parts, [&times = by_part](const CaseResult* part) { return times.at(part); });
    int round = 0;
    for (const double sum : sum_by_rank(seconds)) samples.push_back({process, round++, sum});
  }
  return samples;
}

class SumMaker {
 public:
  explicit SumMaker(const Run& run) {
    for (const CaseResult& result : run.cases) by_name_[result.name] = &result;
  }

  CaseResult sum_of(const std::string& stencil, SumParts parts) {
    CaseResult sum{.name = stencil, .status = CaseStatus::untimed, .message = "none of its parts has a time"};
    sum.details = shared_details(parts);
    sum.details[fact::stands_for] = stencil;
    sum.details[fact::method("kinds of sum")] = "weighed by calls";
    const auto has_failed = [](const CaseResult* part) { return part->status == CaseStatus::failed; };
    if (const auto failed = std::ranges::find_if(parts, has_failed); failed != parts.end()) {
      sum.status = CaseStatus::failed;
      sum.message = fmt::format("its part '{}' failed", (*failed)->name);
    }
    leave_out(parts, stencil, "within another of its timers", [&](const CaseResult* part) { return is_nested(*part); });
    leave_out(parts, stencil, "without a time", adds_nothing);
    sum.details[fact::sum_of] = names_of_parts(parts);
    if (parts.empty() || sum.status == CaseStatus::failed) return sum;
    for (const CaseResult* part : parts) {
      if (!part->samples.empty()) continue;
      sum.message = fmt::format("its part '{}' has no time: {}", part->name, part->message);
      notes.push_back(printable(fmt::format("{}: {:.400}", stencil, sum.message)));
      return sum;
    }
    notes.push_back(fmt::format("{} = {}", stencil, sum.details[fact::sum_of]));
    sum.samples = summed_samples(parts, weigh(parts, sum));
    sum.status = sum.samples.empty() ? CaseStatus::untimed : CaseStatus::timed;
    sum.message = sum.samples.empty() ? "no pooled file has all of its parts" : "";
    return sum;
  }

  std::vector<std::string> notes;

 private:
  /// The stated conditions and the method, as far as the parts do not contradict each other.
  static Details shared_details(const SumParts& parts) {
    Details details;
    std::set<DetailKey> dropped = {fact::summed_into, fact::within, fact::kernel, fact::negligible};
    for (const CaseResult* part : parts) {
      for (const auto& [key, value] : part->details) {
        if (details.try_emplace(key, value).first->second != value) dropped.insert(key);
      }
    }
    for (const DetailKey& key : dropped) details.erase(key);
    return details;
  }

  static std::string names_of_parts(const SumParts& parts) {
    constexpr std::size_t most_named = 10;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < std::min(parts.size(), most_named); ++i)
      names.push_back(printable(parts[i]->name.substr(0, 100)));
    if (parts.size() > most_named) names.push_back(fmt::format("{} more", parts.size() - most_named));
    return join(names, " + ");
  }

  /// Whether the file says that its time is included in that of another part of the same sum.
  bool is_nested(const CaseResult& part) const {
    constexpr int deepest = 100;
    const CaseResult* outer = &part;
    for (int depth = 0; depth < deepest; ++depth) {
      const auto found = by_name_.find(case_detail(*outer, fact::within));
      if (found == by_name_.end()) break;
      outer = found->second;
      if (!outer->samples.empty() && case_detail(*outer, fact::summed_into) == case_detail(part, fact::summed_into))
        return true;
    }
    return false;
  }

  template <class Unwanted>
  void leave_out(SumParts& parts, const std::string& stencil, std::string_view reason, Unwanted unwanted) {
    const auto first = std::ranges::find_if(parts, unwanted);
    if (first == parts.end()) return;
    const std::string name = (*first)->name;
    const auto count = static_cast<std::int64_t>(std::erase_if(parts, unwanted));
    notes.push_back(fmt::format("{}: left out {} {}, first '{:.100}'", stencil, counted(count, "timer"), reason, name));
  }

  /// Returns the calls of the rarest part, which stand for those of the stencil, or 0 if no part has any.
  double weigh(const SumParts& parts, CaseResult& sum) {
    const auto [least, most] = std::ranges::minmax_element(parts, {}, calls_of_part);
    const double fewest = calls_of_part(*least);
    const bool are_equal = fewest == calls_of_part(*most);
    if (!are_equal && fewest == 0) {
      fail("cannot sum '{}': the file says how often '{:.100}' is called, but not '{:.100}'", sum.name, (*most)->name,
           (*least)->name);
    }
    if (!are_equal) {
      notes.push_back(
          fmt::format("{}: '{:.100}' has {} call{} and '{:.100}' has {}; the sum is for one call of the first",
                      sum.name, (*least)->name, fewest, fewest == 1 ? "" : "s", (*most)->name, calls_of_part(*most)));
    }
    if (fewest > 0) sum.metrics[calls_metric] = fewest;
    return fewest;
  }

  std::map<std::string, const CaseResult*> by_name_;
};

}  // namespace

std::vector<std::string> add_sums(Run& run) {
  std::map<std::string, SumParts> parts;
  for (const CaseResult& result : run.cases) {
    if (result.details.contains(fact::summed_into)) parts[result.details.at(fact::summed_into)].push_back(&result);
  }
  SumMaker maker(run);
  const auto sums = mapped(parts, [&](const auto& sum) { return maker.sum_of(sum.first, sum.second); });
  for (CaseResult& result : run.cases) {
    if (parts.contains(result.name)) result.name += alone_suffix;
  }
  run.cases.insert(run.cases.end(), sums.begin(), sums.end());
  return maker.notes;
}

void remove_sums(Run& run) {
  std::set<std::string> displaced;
  for (const CaseResult& result : run.cases) {
    if (result.details.contains(fact::sum_of)) displaced.insert(result.name + std::string(alone_suffix));
  }
  std::erase_if(run.cases, [](const CaseResult& result) { return result.details.contains(fact::sum_of); });
  for (CaseResult& result : run.cases) {
    if (displaced.contains(result.name)) result.name.resize(result.name.size() - alone_suffix.size());
  }
}

}  // namespace stencilbench::inline results
