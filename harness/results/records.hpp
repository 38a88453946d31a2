#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/backend.hpp"
#include "support/modes.hpp"

namespace stencilbench::inline results {

/// One timed call. Implementations timed in the same process and round are paired.
struct Sample {
  int process = 0;
  int round = 0;
  double seconds = 0;

  bool operator==(const Sample&) const = default;
};

enum class ImplementationKind : std::uint8_t {
  generated,
  /// A bundle given by the user.
  edited,
  /// Someone else's code.
  foreign,
  reference,
};
constexpr auto names_of(ImplementationKind /*any*/) {
  return std::array{"generated", "edited", "foreign", "reference"};
}

/// What was run. Imported cases have none.
struct CaseConfig {
  std::string stencil;
  std::string variant;
  ImplementationKind implementation = ImplementationKind::generated;
  /// Text, since an import may name any.
  std::string backend;
  /// The grid's identity, never a path.
  std::string grid;
  int levels = 0;
  /// Only generated code has one.
  std::optional<Fusion> fusion;
  int chiplets = 1;
  /// 0 on a GPU.
  int threads = 0;
  CacheState cache = CacheState::cold;
  /// Every further axis that is not at its default, such as threads=1, cache=warm or mask_share=0.5.
  std::map<std::string, std::string> axes;

  std::string fusion_name() const { return fusion ? name_of(*fusion) : "none"; }
  bool is_on(Backend wanted) const { return backend == name_of(wanted); }
  bool operator==(const CaseConfig&) const = default;
};

/// The case's identity in the history: stencil.variant/implementation/backend/grid/L<levels>, then /fusion=<mode>
/// unless it is a reference, then /<axis>=<value> for each of `axes` in order.
std::string case_name(const CaseConfig& config);

/// Whether a pattern with wildcards stands for the case's whole name, or for its stencil or stencil.variant.
bool names_case(const std::string& pattern, const std::string& name);

enum class CaseStatus : std::uint8_t {
  /// Planned, but the run ended first.
  pending,
  /// Validated and timed.
  timed,
  /// Valid, but with no time on purpose, such as an unchanged case in a changed-only run.
  untimed,
  /// The domain holds no point.
  empty,
  /// Wrong, crashed, hung or did not compile. Never has samples.
  failed,
};
constexpr auto names_of(CaseStatus /*any*/) { return std::array{"pending", "timed", "untimed", "empty", "failed"}; }

/// How a case was set against a baseline's case while it ran.
struct Replay {
  enum class Outcome : std::uint8_t {
    /// The baseline's bundle ran beside the case.
    paired,
    /// Bundle, toolchain and runtime are the same, so nothing was replayed.
    identical,
    /// `note` says why.
    impossible,
  };

  std::string base_run_uuid;
  Outcome outcome = Outcome::impossible;
  std::string note;
  /// The baseline bundle's times, paired with the case's own samples by process and round.
  std::vector<Sample> base_samples;

  bool operator==(const Replay&) const = default;
};

constexpr auto names_of(Replay::Outcome /*any*/) { return std::array{"paired", "identical", "impossible"}; }

/// Ours are declared in case_facts.hpp. Those of imports and of other versions are kept as they come.
struct DetailKey {
  explicit DetailKey(std::string stored_name) : name(std::move(stored_name)) {}
  std::strong_ordering operator<=>(const DetailKey&) const = default;

  std::string name;
};
using Details = std::map<DetailKey, std::string>;

struct CaseResult {
  std::string name;
  std::optional<CaseConfig> config;
  CaseStatus status = CaseStatus::pending;
  /// Why the case has no time.
  std::string message;
  std::vector<Sample> samples;
  /// The reference case that was interleaved with this one, or empty.
  std::string reference_name;
  std::int64_t compulsory_bytes = 0;
  /// Identifies the code that ran; the store keeps the bundle's text under it. Empty for imports.
  std::string bundle_digest;
  /// Further facts as text, such as the bounds, scalars, grid path and the hash of the inputs' description.
  Details details;
  /// Further figures, such as optimize_seconds, compile_seconds and peak_memory_bytes.
  std::map<std::string, double> metrics;
  std::optional<Replay> replay;

  bool is(ImplementationKind kind) const { return config && config->implementation == kind; }
  bool operator==(const CaseResult&) const = default;
};

/// What the bandwidth probe measured in one process.
struct BandwidthSample {
  std::string kernel;
  int threads = 0;
  CacheState cache = CacheState::cold;
  double bytes_per_second = 0;

  bool operator==(const BandwidthSample&) const = default;
};

/// Describes hardware, never a host name.
struct Machine {
  /// Empty if unknown, as for some imports.
  std::string fingerprint;
  std::string description;

  bool operator==(const Machine&) const = default;
};

struct RunInfo {
  /// Numbers the runs of one database; 0 until stored.
  std::int64_t id = 0;
  /// Identifies the run across databases. For an import it hashes the file's content.
  std::string uuid;
  /// UTC, as 2026-01-31T23:59:59Z.
  std::string started_at;
  bool finished = false;
  /// "stencilbench", or the format that the run was imported from.
  std::string origin;
  std::string command_line;
  /// Empty outside a git checkout.
  std::string commit;
  bool dirty = false;
  /// The first line of the kernel compiler's --version.
  std::string compiler;
  std::string harness_version;
  /// Hashes the harness code that allocates, calls and times kernels.
  std::string runtime_digest;
  Machine machine;
  /// The stencil patterns that the user selected, as stencil or stencil.variant with wildcards. Empty means all.
  std::vector<std::string> selection;
  /// The rest of the configuration, such as processes, rounds and seed.
  std::map<std::string, std::string> settings;
  /// Came from another database. Its bundles are someone else's code, so they run only with consent.
  bool foreign = false;

  bool operator==(const RunInfo&) const = default;
};

struct Run {
  RunInfo info;
  std::vector<CaseResult> cases;
  std::vector<BandwidthSample> bandwidth;
  /// Each times all calls of a recorded step. They are stored as cases, but are kept out of every table and mean.
  std::vector<CaseResult> steps_in_order;

  bool operator==(const Run&) const = default;
};

}  // namespace stencilbench::inline results
