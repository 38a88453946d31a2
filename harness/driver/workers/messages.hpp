#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "driver/planning/workload.hpp"
#include "measure/timing/disturbance.hpp"
#include "measure/validation/double_results.hpp"

namespace stencilbench::inline driver {

/// What one worker process does.
struct WorkerTask {
  enum class Kind : std::uint8_t { validate, time, model };
  /// What a validation covers. The last two together are all but the search for blind spots, which is about the inputs.
  enum class Checks : std::uint8_t { all, timed_call, other_calls };

  Kind kind = Kind::validate;
  Workload workload;
  std::string team_object;
  std::vector<Implementation> implementations;

  /// Without an oracle, the interpreter gives the expected values.
  std::optional<Executable> oracle;
  /// The call is to be timed, so a case file's expected values are not the only check, and its inputs are written.
  bool for_timing = false;
  /// Where to write the call as a case file, or empty.
  std::string write_case;
  Checks checks = Checks::all;

  /// 0 means as many as fill `seconds_per_implementation`, with the preparation of each call.
  int rounds = 0;
  double seconds_per_implementation = 0;
  std::uint64_t seed = 0;
  /// Counts the group's processes.
  int process = 0;
  /// The bandwidth probe, if it is to take turns with the implementations, and the bytes that they must move.
  std::optional<Executable> probe;
  std::int64_t compulsory_bytes = 0;
  double written_share = 0;
};

struct ImplementationTimes {
  int implementation = 0;
  /// By round.
  std::vector<double> seconds;
  TimingRemarks remarks;
};

/// What one process measured.
struct ProcessTimes {
  std::vector<ImplementationTimes> implementations;
  /// The probe's bytes a second by round. Empty if there was no probe.
  std::vector<double> probe_rates;
  /// Its operations a second, or 0.
  double peak_operations = 0;
  Disturbance disturbance;
};

struct ImplementationTraffic {
  int implementation = 0;
  double hit_rate = 0;
  double bytes = 0;
};

/// What validation finds of code that passes with the timed inputs.
struct ValidatedResults {
  int implementation = 0;
  /// Its own, since other correct code may turn a close comparison.
  ResultSummary expected;
  /// By the outputs' outside names. Empty unless the workload is in mixed or single precision.
  std::map<std::string, Deviation> from_double;
  /// Of a whole step.
  std::string warning;
};

/// Each kind of task fills one member.
struct TaskResults {
  std::vector<ValidatedResults> validated;
  ProcessTimes times;
  std::vector<ImplementationTraffic> traffic;
};

/// What a worker reports as it goes.
struct Event {
  enum class Kind : std::uint8_t {
    /// A crash or a hang from here on is this implementation's.
    started,
    failed,
    note,
    /// The input is bad, and `text` says why.
    refused,
    /// The implementation has failed, and spoilt the task, which must start again without it.
    abandoned,
    /// Brings the results. Without this, even a worker that exits with status 0 was cut short.
    finished,
  };
  static constexpr int oracle = -1;
  static constexpr int harness = -2;

  Kind kind = Kind::started;
  int implementation = harness;
  std::string text;
  FailureCause cause = FailureCause::other;
  TaskResults results;
};

using EventSink = std::function<void(const Event&)>;

/// Where a worker keeps the `implementation` of its last `started` event, as text. It sends only some of those events.
inline std::filesystem::path running_file_of(const std::filesystem::path& task_file) {
  return task_file.string() + ".running";
}

/// As CBOR, which unlike JSON carries file names in any encoding.
std::string encode_task(const WorkerTask& task);
WorkerTask decode_task(const std::string& bytes);
/// As one line of JSON.
std::string encode_event(const Event& event);
Event decode_event(std::string_view line);

}  // namespace stencilbench::inline driver
