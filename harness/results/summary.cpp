#include "results/summary.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <utility>

#include "results/case_facts.hpp"
#include "results/shard.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {

double quantile(std::vector<double> values, double share) {
  ensure(!values.empty() && share >= 0 && share <= 1, "a quantile needs values and a share from 0 to 1");
  std::ranges::sort(values);
  const double rank = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], rank - std::floor(rank));
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

std::vector<double> seconds_of(const std::vector<Sample>& samples) { return mapped(samples, &Sample::seconds); }

double typical_seconds(const std::vector<Sample>& samples) { return median(seconds_of(samples)); }

std::vector<double> process_medians(const std::vector<Sample>& samples) {
  std::map<int, std::vector<double>> by_process;
  for (const Sample& sample : samples) by_process[sample.process].push_back(sample.seconds);
  return mapped(by_process, [](const auto& process) { return median(process.second); });
}

double relative_spread(const std::vector<Sample>& samples) {
  constexpr double normal_consistency = 1.4826;
  if (samples.size() < 2) return 0;
  const double typical = typical_seconds(samples);
  std::vector<double> deviations = seconds_of(samples);
  for (double& value : deviations) value = std::abs(value - typical);
  return normal_consistency * median(std::move(deviations)) / typical;
}

std::vector<Sample> ratios_by_round(const std::vector<Sample>& numerator, const std::vector<Sample>& denominator) {
  std::map<std::pair<int, int>, double> partners;
  for (const Sample& sample : denominator) partners[{sample.process, sample.round}] = sample.seconds;
  std::vector<Sample> ratios;
  for (const Sample& sample : numerator) {
    const auto partner = partners.find({sample.process, sample.round});
    if (partner != partners.end() && partner->second > 0)
      ratios.push_back({sample.process, sample.round, sample.seconds / partner->second});
  }
  return ratios;
}

std::optional<double> paired_ratio(const std::vector<Sample>& numerator, const std::vector<Sample>& denominator) {
  const std::vector<Sample> ratios = ratios_by_round(numerator, denominator);
  return ratios.empty() ? std::nullopt : std::optional(typical_seconds(ratios));
}

bool medians_disagree(double ratio_of_medians, double paired) {
  constexpr double unremarkable = 1.05;
  return std::max(ratio_of_medians / paired, paired / ratio_of_medians) > unremarkable;
}

std::vector<std::string> left_out_of(const RunInfo& info) {
  const std::string lines = setting_of(info, run_setting::left_out);
  return lines.empty() ? std::vector<std::string>() : split(lines, '\n');
}

std::optional<double> measured_bandwidth(const Run& run, int threads, CacheState cache) {
  std::vector<double> paired;
  for (const CaseResult& result : run.cases) {
    const auto rate = case_metric(result, fact::probe_rate);
    if (rate && result.config && result.config->threads == threads && result.config->cache == cache)
      paired.push_back(*rate);
  }
  if (!paired.empty()) return median(std::move(paired));
  std::map<std::string_view, std::vector<double>> by_kernel;
  for (const BandwidthSample& sample : run.bandwidth) {
    if (sample.threads == threads && sample.cache == cache) by_kernel[sample.kernel].push_back(sample.bytes_per_second);
  }
  double best = 0;
  for (auto& [kernel, rates] : by_kernel) best = std::max(best, median(std::move(rates)));
  return best > 0 ? std::optional(best) : std::nullopt;
}

std::optional<double> bandwidth_fraction(const Run& run, const CaseResult& result) {
  if (!result.config || result.samples.empty() || result.compulsory_bytes <= 0) return std::nullopt;
  if (const auto paired = case_metric(result, fact::bandwidth_fraction)) return paired;
  const std::optional<double> bandwidth = measured_bandwidth(run, result.config->threads, result.config->cache);
  if (!bandwidth) return std::nullopt;
  return static_cast<double>(result.compulsory_bytes) / typical_seconds(result.samples) / *bandwidth;
}

std::optional<double> binding_arithmetic_fraction(const Run& run, const CaseResult& result) {
  const auto operations = case_metric(result, fact::operations);
  const auto peak = case_metric(result, fact::peak_operations);
  const auto of_bandwidth = bandwidth_fraction(run, result);
  if (!operations || !peak || !of_bandwidth) return std::nullopt;
  const double of_peak = *operations / typical_seconds(result.samples) / *peak;
  return of_peak > *of_bandwidth && of_peak <= 1 ? std::optional(of_peak) : std::nullopt;
}

std::optional<double> share_above_limit(const Run& run, const CaseResult& result) {
  const auto of_bandwidth = bandwidth_fraction(run, result);
  if (!of_bandwidth) return std::nullopt;
  return std::max(1 - binding_arithmetic_fraction(run, result).value_or(*of_bandwidth), 0.0);
}

std::string case_detail(const CaseResult& result, const DetailKey& key) { return value_or_empty(result.details, key); }

const CaseResult* find_case(const Run& run, std::string_view name) {
  const auto found = std::ranges::find_if(run.cases, [&](const CaseResult& result) { return result.name == name; });
  return found == run.cases.end() ? nullptr : &*found;
}

std::string utc_text(std::time_t time) {
  std::tm utc{};
  gmtime_r(&time, &utc);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday,
                     utc.tm_hour, utc.tm_min, utc.tm_sec);
}

std::string utc_now() { return utc_text(std::time(nullptr)); }

std::string new_uuid() {
  std::random_device entropy;
  const auto bits = [&](unsigned count) { return static_cast<std::uint32_t>(entropy()) >> (32 - count); };
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", bits(32), bits(16), bits(12), 0x8000U | bits(14),
                     bits(16), bits(32));
}

}  // namespace stencilbench::inline results
