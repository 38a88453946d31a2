// The details and metrics that a run records about how a case was checked and timed.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "results/records.hpp"

namespace stencilbench::inline results {

namespace fact {

// Metrics.
/// The median rate of the probe that took turns with the case.
inline constexpr const char* probe_rate = "probe_bytes_per_second";
/// The case's rate over the probe's, paired by round, and the ends of its 95% interval.
inline constexpr const char* bandwidth_fraction = "bandwidth_fraction";
inline constexpr const char* bandwidth_fraction_low = "bandwidth_fraction_low";
inline constexpr const char* bandwidth_fraction_high = "bandwidth_fraction_high";
inline constexpr const char* retaken_rounds = "retaken_rounds";
inline constexpr const char* probe_spread = "probe_spread";
/// Of an OpenACC reference.
inline constexpr const char* empty_nest_seconds = "empty_nest_seconds";
/// How often a time step of the model makes this call.
inline constexpr const char* calls_per_step = "calls_per_step";

// Details.
/// What disturbed the timing. Absent if nothing did.
inline constexpr const char* disturbance = "disturbance";
/// Anything else that may make the times mislead.
inline constexpr const char* warning = "warning";
/// Of an OpenACC reference.
inline constexpr const char* openacc_compiler = "openacc_compiler";
/// Of foreign code. A built library has no compiler.
inline constexpr const char* foreign_folder = "foreign_folder";
inline constexpr const char* foreign_layout = "foreign_layout";
inline constexpr const char* foreign_compiler = "foreign_compiler";
/// The dependencies_text() of the case's code, and that of the baseline's code as it was replayed.
inline constexpr const char* dependencies = "dependencies";
inline constexpr const char* replayed_dependencies = "replayed_dependencies";
/// The work_inputs_text() of the timed call.
inline constexpr const char* work_inputs = "work_inputs";
/// The inputs whose values nobody gave, such as "dtime, nrdmax". Absent if there are none.
inline constexpr const char* assumed = "assumed";
/// Of an edited bundle: the case that has the code which was edited.
inline constexpr const char* edited_from = "edited_from";

/// What `export` adds to a case's rows, and `import` reads back.
inline constexpr std::array exported_metrics = {
    probe_rate,         bandwidth_fraction, bandwidth_fraction_low, bandwidth_fraction_high,
    empty_nest_seconds, calls_per_step};
inline constexpr std::array exported_details = {disturbance, warning, openacc_compiler, assumed};

}  // namespace fact

/// Nothing unless it is there and finite.
std::optional<double> case_metric(const CaseResult& result, const std::string& key);

bool is_disturbed(const CaseResult& result);
/// Whether any of its cases is.
bool is_disturbed(const Run& run);

/// Why a valid case has no time.
enum class Untimed : std::uint8_t { compiled_only, emulated, same_as_baseline };

/// Sets the status and the message, and records the reason.
void leave_untimed(CaseResult& result, Untimed reason);
/// Whether its code has passed validation, in this run or as the same code in the baseline.
bool has_validated_code(const CaseResult& result);

}  // namespace stencilbench::inline results
