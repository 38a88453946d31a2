#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "device/compiler.hpp"
#include "measure/bench.hpp"
#include "measure/scalars.hpp"
#include "optimizer/language/stencil.hpp"

namespace stencilbench {

/// One call of one variant, and the conditions under which it runs. A worker can rebuild all its data from this.
struct Workload {
  Source stencil;
  Variant variant;
  /// As given to --grid. Empty if the call comes from `case_file`.
  std::string grid;
  std::string case_file;
  int levels = 0;
  /// Scalars, bounds and properties that the user or the case file fixes.
  Scalars given;
  int threads = 1;
  CacheState cache = CacheState::cold;
  std::string backend = "cpu";
  /// For any other back end: the name of the GpuModel, and which of the vendor's devices.
  std::string arch;
  int device = 0;
};

/// An implementation that takes part in a job.
struct Entrant {
  Executable executable;
  /// Take the place of the workload's own in a timing.
  Scalars scalars;
};

/// What one worker process does.
struct Job {
  enum class Task : std::uint8_t { validate, time, probe, model };

  Task task = Task::validate;
  Workload workload;
  std::filesystem::path team_object;
  std::vector<Entrant> entrants;

  /// Without an oracle, the interpreter gives the expected values.
  std::optional<Executable> oracle;
  /// The call is to be timed, so a case file's expected values are not the only check, and its inputs are written.
  bool for_timing = false;
  /// Where to write the call as a case file, or empty.
  std::string write_case;

  /// 0 means as many as fill `seconds_per_entrant`, with the preparation of each call.
  int rounds = 0;
  double seconds_per_entrant = 0;
  std::uint64_t seed = 0;
};

/// What a worker reports as it goes.
struct Event {
  enum class Kind : std::uint8_t {
    /// A crash or a hang from here on is this entrant's.
    started,
    failed,
    note,
    /// The input is bad, and `text` says why.
    refused,
    /// Seconds by round; for the probe, the bytes a second of the kernel in `text`; for the model, hit rate and bytes.
    measured,
    /// Without this, even a worker that exits with status 0 was cut short.
    finished,
  };
  static constexpr int oracle = -1;
  static constexpr int harness = -2;

  Kind kind = Kind::started;
  int entrant = harness;
  std::string text;
  std::vector<double> values;
};

/// As CBOR, which unlike JSON carries file names in any encoding.
std::string encode_job(const Job& job);
Job decode_job(const std::string& bytes);
/// As one line of JSON.
std::string encode_event(const Event& event);
Event decode_event(std::string_view line);

}  // namespace stencilbench
