#pragma once

#include <optional>
#include <string>
#include <vector>

#include "optimizer/ir/program.hpp"
#include "optimizer/options.hpp"

namespace stencilbench::passes {

/// An estimate for one point of the domain. It ranks alternatives and is never reported as a time.
struct Cost {
  double operations = 0;
  /// To and from main memory.
  double bytes = 0;
  double cycles = 0;
  /// The most vectors that any one map holds at once.
  int live_vectors = 0;
  /// The most arrays that any one loop runs through.
  int streams = 0;
  /// On a GPU: the least that any of the kernels would have without spilling.
  double occupancy = 1;

  double intensity() const { return bytes == 0 ? 0 : operations / bytes; }
};

/// Each map as a kernel of its own, which moves all its fields through memory.
Cost cost_apart(const ir::Program& program, const std::vector<ir::Map>& maps, const OptimizerOptions& options);
/// The maps as one kernel over tiles of columns: they share their inputs, and what one passes to another stays in
/// cache.
Cost cost_tiled(const ir::Program& program, const std::vector<ir::Map>& maps, const OptimizerOptions& options);

/// The same, where the first map runs on demand and so computes each column `repeats` times.
Cost cost_on_demand(const ir::Program& program, const std::vector<ir::Map>& maps, double repeats,
                    const OptimizerOptions& options);

/// The cycles of all kernels. Where the options give the scalars, each counts only for the regions that it covers.
double cycles_in_call(const ir::Program& program, const OptimizerOptions& options);

/// A temporary in memory is read before it is written, and then read again.
inline constexpr int moves_of_a_temporary = 3;

inline constexpr double typical_levels = 80;
/// Those of the call in the options, if there is one.
double levels_of_call(const OptimizerOptions& options);

/// Whether that call of the program computes only a small part of each column, as the CPU's tuning draws the line.
/// False if the options give no scalars.
bool uses_columns_sparsely(const ir::Program& program, int call, const OptimizerOptions& options);

/// The traffic of reading or writing one slot of a field everywhere.
double bytes_per_point(const ir::Program& program, const Argument& field);

/// The cycles that one vector of this value takes, without its operands.
double cycles_of(const ir::Expr& value, const OptimizerOptions& options);

/// The 32-bit registers that a GPU thread needs, if it keeps level-independent values across its levels or not.
int gpu_registers(const ir::Map& map, bool hoisted);
/// Launch bounds hold kernels to this occupancy, which is enough to hide the latency of memory.
inline constexpr double least_occupancy = 0.5;
double gpu_occupancy(int registers, const GpuOptions& gpu);

struct FusionVerdict {
  bool fuse = false;
  /// "yes: ..." or "no: ...", with the figures.
  std::string reason;
  /// Of the fused code. Nothing if it was refused unweighed.
  std::optional<Cost> cost;

  /// `estimate` goes after the proposal in the text.
  Decision on(const std::string& proposal, const std::string& estimate = "") const;
};

/// `on` fuses if operational intensity rises, unless recomputation, spills or lost occupancy cost more than the traffic
/// saved.
FusionVerdict judge_fusion(const Cost& before, const Cost& after, const OptimizerOptions& options);

}  // namespace stencilbench::passes
