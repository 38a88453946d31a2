#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/records.hpp"

namespace stencilbench::inline results {

/// The value below which `share` (0 to 1) of the values lie, interpolated linearly. There must be at least one.
double quantile(std::vector<double> values, double share);
double median(std::vector<double> values);

std::vector<double> seconds_of(const std::vector<Sample>& samples);
/// The median of all samples. There must be at least one.
double typical_seconds(const std::vector<Sample>& samples);
/// One median for each process, in the order of the process numbers.
std::vector<double> process_medians(const std::vector<Sample>& samples);
/// The median absolute deviation over the median, scaled to estimate a normal distribution's relative standard
/// deviation. 0 for fewer than two samples.
double relative_spread(const std::vector<Sample>& samples);
/// For each two samples that share a process and a round, one with their ratio in place of the time.
std::vector<Sample> ratios_by_round(const std::vector<Sample>& numerator, const std::vector<Sample>& denominator);
/// The median of those, if there are any.
std::optional<double> paired_ratio(const std::vector<Sample>& numerator, const std::vector<Sample>& denominator);
/// Whether the ratio of two medians is further from the paired one than a reader would put down to rounding and noise.
bool medians_disagree(double ratio_of_medians, double paired);

/// The lines of run_setting::left_out.
std::vector<std::string> left_out_of(const RunInfo& info);

/// The median bytes per second of the probes beside the cases with these threads and this cache state. For a run whose
/// probe was not paired, that of its fastest kernel.
std::optional<double> measured_bandwidth(const Run& run, int threads, CacheState cache);
/// Compulsory bytes per second over the probe's, if the run has all that this takes.
std::optional<double> bandwidth_fraction(const Run& run, const CaseResult& result);
/// Operations per second over the CPU's peak, if they bind the case more than its bytes do. Nothing too if it is faster
/// than the peak allows, as it then skips many of them.
std::optional<double> binding_arithmetic_fraction(const Run& run, const CaseResult& result);
/// The share of its time that the case would save at whichever limit binds it.
std::optional<double> share_above_limit(const Run& run, const CaseResult& result);

/// Null if the run has no such case.
const CaseResult* find_case(const Run& run, std::string_view name);
/// "" if the case has no such detail.
std::string case_detail(const CaseResult& result, const DetailKey& key);

/// In the form of RunInfo::started_at.
std::string utc_text(std::time_t time);
std::string utc_now();
/// A random (version 4) UUID.
std::string new_uuid();

}  // namespace stencilbench::inline results
