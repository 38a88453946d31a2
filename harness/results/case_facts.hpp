// The details and metrics that a run records about how a case was checked and timed.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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
/// Of the compulsory bytes.
inline constexpr const char* written_share = "written_share";
/// Those of the call, in additions of doubles, and the most that its threads of a CPU do in a second.
inline constexpr const char* operations = "operations";
inline constexpr const char* peak_operations = "peak_operations_per_second";
inline constexpr const char* retaken_rounds = "retaken_rounds";
inline constexpr const char* probe_spread = "probe_spread";
/// Of an OpenACC reference.
inline constexpr const char* empty_nest_seconds = "empty_nest_seconds";
/// How often a time step of the model makes this call.
inline constexpr const char* calls_per_step = "calls_per_step";
/// How long GT4Py took to build the case's code, though that may be from the cache.
inline constexpr const char* build_seconds = "build_seconds";

// Details of our own cases.
/// What disturbed the timing. Absent if nothing did.
inline const DetailKey disturbance("disturbance");
/// Anything else that may make the times mislead.
inline const DetailKey warning("warning");
/// Of a case without a time: "true" or "false".
inline const DetailKey validated("validated");
/// Hashes the description of the inputs.
inline const DetailKey inputs("inputs");
/// As "NAME=VALUE NAME=VALUE".
inline const DetailKey scalars("scalars");
/// The work_inputs_text() of the timed call.
inline const DetailKey work_inputs("work_inputs");
/// The inputs whose values nobody gave, such as "dtime, nrdmax". Absent if there are none.
inline const DetailKey assumed("assumed");
inline const DetailKey stencil_file("stencil_file");
inline const DetailKey case_file("case_file");
/// Of the stencil's text and of a GT4Py program's source, which are stored and moved as a bundle is.
inline const DetailKey stencil_digest("stencil_digest");
inline const DetailKey python_digest("python_digest");
/// What a file of --schedules changed.
inline const DetailKey tuned_choices("tuned_choices");
/// What was changed because the GPU vendor's compiler spilled registers.
inline const DetailKey backed_off("backed_off");
/// Of an OpenACC reference.
inline const DetailKey openacc_compiler("openacc_compiler");
/// Of foreign code. A built library has no compiler.
inline const DetailKey foreign_folder("foreign_folder");
inline const DetailKey foreign_layout("foreign_layout");
inline const DetailKey foreign_compiler("foreign_compiler");
/// Of what --against has built, each a "NAME: VALUE" a line: GT4Py and what it builds with, and the back end's options.
inline const DetailKey build_versions("build_versions");
inline const DetailKey build_options("build_options");
/// The dependencies_text() of the case's code, and that of the baseline's code as it was replayed.
inline const DetailKey dependencies("dependencies");
inline const DetailKey replayed_dependencies("replayed_dependencies");
/// Of an edited bundle: where it lies, and the case that has the code which was edited.
inline const DetailKey bundle_folder("bundle_folder");
inline const DetailKey edited_from("edited_from");
/// Of a case in a pull request's base that the head lacks: why that is as it should be, or else why it is not.
inline const DetailKey removed("removed");
inline const DetailKey missed("missed");

// Details that a user states about an imported case. Our own cases have the first two as well.
inline const DetailKey grid("grid");
inline const DetailKey device("device");
inline const DetailKey levels("levels");
/// "OpenACC" or "OpenMP".
inline const DetailKey directives("directives");
inline const DetailKey given_unit("given_unit");
/// The stencil or stencil.variant that the case timed, if its name does not say so.
inline const DetailKey stands_for("stands_for");
/// In place of that, for a timer that is one part of a stencil's time.
inline const DetailKey summed_into("summed_into");
/// Present if that part's samples count as its calls, where the file states none.
inline const DetailKey weighed("weighed_by_calls");
/// In the case that holds such a sum and has the stencil's name: its parts.
inline const DetailKey sum_of("sum_of");

// Details that an imported file states.
/// The statistic, such as "median", that stands in for samples which the file lacks.
inline const DetailKey summary("summary");
/// Present if the case has no time because it was too short or never called, so that a sum can do without it.
inline const DetailKey negligible("negligible");
/// Which of the file's timers was read.
inline const DetailKey timer("timer");
/// The timer whose time includes this one's.
inline const DetailKey within("within");
/// The profiled kernel, if the case has only those of its launches that the rest of its name describes.
inline const DetailKey kernel("kernel");
/// It is what users compare, and so no part of the method.
inline const DetailKey gt4py_backend("gt4py_backend");
/// A part of how the times were taken, under a plural such as "timers".
inline constexpr std::string_view method_prefix = "method/";
inline DetailKey method(std::string_view plural) { return DetailKey(std::string(method_prefix).append(plural)); }

/// What `export` adds to a case's rows, and `import` reads back.
inline constexpr std::array exported_metrics = {
    probe_rate,         bandwidth_fraction, bandwidth_fraction_low, bandwidth_fraction_high,
    empty_nest_seconds, calls_per_step,     build_seconds,          written_share,
    operations,         peak_operations};
inline const std::array exported_details = {disturbance, warning, openacc_compiler, assumed, device, build_versions};

}  // namespace fact

/// Nothing unless it is there and finite.
std::optional<double> case_metric(const CaseResult& result, const std::string& key);

bool is_disturbed(const CaseResult& result);
/// Whether any of its cases is.
bool is_disturbed(const Run& run);

/// The stencil that an imported timer was mapped to, or else its own name.
const std::string& mapped_name(const CaseResult& result);

/// Why a valid case has no time.
enum class Untimed : std::uint8_t { compiled_only, emulated, same_as_baseline };

/// Sets the status and the message, and records the reason.
void leave_untimed(CaseResult& result, Untimed reason);
/// Whether its code has passed validation, in this run or as the same code in the baseline.
bool has_validated_code(const CaseResult& result);

/// A metric: how often the timed code was called.
inline constexpr const char* calls_metric = "calls";
/// A metric: what the tool divided the wall time of a call by. Google Benchmark before 1.9 divides by the threads.
inline constexpr const char* time_divisor_metric = "time_divisor";

struct MethodChange {
  /// A plural, such as "warm-ups".
  std::string what;
  std::string before;
  std::string after;
};

/// The parts of the method, and the grid, levels and device, that both imported cases state and that differ.
std::vector<MethodChange> method_changes(const CaseResult& before, const CaseResult& after);

/// The factor that turns the times of `from` into what the tool of `to` would have written; 1 unless both say.
double time_scale(const CaseResult& from, const CaseResult& to);

}  // namespace stencilbench::inline results
