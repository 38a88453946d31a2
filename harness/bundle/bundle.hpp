#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mesh/field.hpp"
#include "mesh/shape.hpp"
#include "support/backend.hpp"

namespace stencilbench::inline bundle {

enum class Role : std::uint8_t { in, out, inout, scalar, table, temporary };
constexpr auto names_of(Role /*any*/) { return std::array{"in", "out", "inout", "scalar", "table", "temporary"}; }

struct Argument {
  std::string name;
  Role role = Role::in;
  ValueType type = ValueType::real;
  Shape shape;

  bool is_output() const { return role == Role::out || role == Role::inout; }
  /// A field that the caller passes, unlike a table or a temporary.
  bool is_field() const { return role == Role::in || is_output(); }
  bool operator==(const Argument&) const = default;
};

Argument table_argument(Table table);

/// How a GPU starts a kernel.
struct GpuLaunch {
  /// Blocks, as formulas of the scalars: see launch_plan.hpp.
  std::array<std::string, 3> grid = {"1", "1", "1"};
  std::array<int, 3> block = {1, 1, 1};
  /// The kernel's parameters, by the names of the bundle's arguments.
  std::vector<std::string> arguments;
  int stream = 0;
  /// Earlier launches, on other streams, that must have ended.
  std::vector<int> after;
  /// In a program of several calls, the one that it belongs to. Each may write an output point once.
  int call = 0;

  int threads() const { return block[0] * block[1] * block[2]; }
  bool operator==(const GpuLaunch&) const = default;
};

/// The value of each choice of a schedule, as JSON text. It stays text, so that a bundle opens whatever choices its
/// release had; schedule.hpp converts it.
using ScheduleChoices = std::map<std::string, std::string>;

/// One call of a kernel. The plan's launches run in order, but for those on different streams.
struct Launch {
  std::string kernel;
  /// What it covers, for people.
  std::string region;
  std::optional<GpuLaunch> gpu;
  /// What the kernel was generated from, if that is known. Nothing reads it to run the kernel.
  ScheduleChoices schedule;

  bool operator==(const Launch&) const = default;
};

/// A slot of a table that the code reads without testing for the skip value.
struct SkipFreeSlot {
  Table table = Table::C2E;
  int slot = 0;
  /// True if only the rows from horizontal_start to horizontal_end must be complete.
  bool in_domain_only = false;
  /// Otherwise only those between these two, each a number or a scalar's name. An empty one sets no limit.
  std::string first_row;
  std::string end_row;

  bool is_for_some_rows() const { return in_domain_only || !first_row.empty() || !end_row.empty(); }
  auto operator<=>(const SkipFreeSlot&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// GPU kernels compute offsets in this many bits, so a field with its padding may have this many values.
inline constexpr int gpu_offset_bits = 32;
inline constexpr std::int64_t most_values_on_gpu = (std::int64_t{1} << (gpu_offset_bits - 1)) - 1 - (1 << 20);

/// What must hold for the code to be right.
struct Preconditions {
  std::string vector_unit = "generic";
  /// Sizes and bounds that are constants in the code.
  std::map<std::string, std::int64_t> fixed;
  std::vector<SkipFreeSlot> skip_free;
  /// Shared libraries that the code calls, beyond those of the compiler.
  std::vector<std::string> libraries;
  /// The largest nlev for which its buffers have room.
  std::optional<int> most_levels;

  bool operator==(const Preconditions&) const = default;
};

/// Why the optimizer did, or did not do, one thing.
struct Decision {
  std::string pass;
  /// All of it, for people.
  std::string text;
  /// Of a choice that was weighed: what was proposed, in words that hold no estimate, and whether it was done.
  std::string proposal;
  bool accepted = false;
  /// The cost model's estimates for one point, such as "bytes".
  std::map<std::string, double> figures;

  bool operator==(const Decision&) const = default;
};

/// Everything needed to build and call one implementation of one variant, now or years later.
struct Bundle {
  std::string stencil;
  std::string variant;
  Backend backend = Backend::cpu;
  /// The name of a GpuModel, unless it is for a CPU.
  std::string arch;
  int streams = 1;
  /// File name to text, headers included.
  std::map<std::string, std::string> files;
  /// The file that is compiled.
  std::string source;
  std::vector<std::string> flags;
  std::vector<Argument> arguments;
  std::vector<Launch> plan;
  Preconditions preconditions;
  std::vector<Decision> decisions;

  bool operator==(const Bundle&) const = default;
};

/// Hashes the files, the flags and the target: all that the compiler sees.
std::string code_digest(const Bundle& bundle);

/// A bundle that holds the calling convention's header and the given source, to be built with `flags`.
Bundle bundle_of_source(const std::string& file_name, const std::string& text, const std::vector<std::string>& flags);

/// The flags of all timed CPU code, generated or reference.
std::vector<std::string> timed_cpu_flags();

bool holds(const SkipFreeSlot& slot, const Mesh& mesh, const Scalars& scalars);

/// Why the bundle cannot run on this CPU with this mesh and these scalars, if it cannot.
std::optional<std::string> unmet_precondition(const Bundle& bundle, const Mesh& mesh, const Scalars& scalars);

/// Why the bundle cannot be called with a stencil's arguments, if it cannot.
std::optional<std::string> argument_mismatch(const Bundle& bundle, const std::vector<Argument>& offered);

}  // namespace stencilbench::inline bundle
