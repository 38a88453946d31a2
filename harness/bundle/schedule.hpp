#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bundle/bundle.hpp"

// How one kernel is arranged, as opposed to what it computes. Passes fill a schedule in, and code generators follow it.
namespace stencilbench::inline bundle {

using FieldSet = std::set<std::string>;
/// For each field, the position of a map within its kernel.
using MapOfField = std::map<std::string, int>;

/// Every choice, as CHOICE(device, type, name, default, allowed values). A row gives it a member of Schedule, its JSON
/// form and its check.
// clang-format off
#define STENCILBENCH_SCHEDULE_CHOICES(CHOICE)                                                                          \
  /* Values that do not depend on the level are computed once a column. */                                             \
  CHOICE(cpu, bool, hoist, false, any_value)                                                                           \
  /* Lanes have 32 bits, so there are twice as many. */                                                                \
  CHOICE(cpu, bool, float_lanes, false, any_value)                                                                     \
  /* The body of each piece is cut into this many loops at most, which pass values on in column buffers. */            \
  CHOICE(cpu, int, loops_per_body, 1, between(1, 4))                                                                   \
  /* The level loop of each piece takes this many vectors side by side. */                                             \
  CHOICE(cpu, int, vectors_per_turn, 1, between(1, 8))                                                                 \
  /* A map with so few levels in a call takes them one by one, without vectors. */                                     \
  CHOICE(cpu, int, scalar_levels, 0, between(0, 8))                                                                    \
  /* The columns that pass through all maps of the kernel together; 0 if they share no tile. */                        \
  CHOICE(cpu, int, tile_columns, 0, between(0, 64))                                                                    \
  /* The columns that a map on demand keeps, sized for the second-level cache. Above 128 levels it keeps fewer. */     \
  CHOICE(cpu, int, ring_columns, 256, power_of_two(2 * ring_reserve, 1024))                                            \
  /* The entries of the table that finds an element's column in the ring. */                                           \
  CHOICE(cpu, int, ring_tags, 2048, power_of_two(64, 16384))                                                           \
  /* The block of a matrix product that stays in registers. */                                                         \
  CHOICE(cpu, int, product_columns, 1, between(1, 8))                                                                  \
  CHOICE(cpu, int, product_vectors, 1, between(1, 8))                                                                  \
  /* A scan handles one column in each vector lane. */                                                                 \
  CHOICE(cpu, bool, scan_across_columns, false, any_value)                                                             \
  /* Such a scan transposes this many inputs at most, each into a ring on the stack. It gathers the rest. */           \
  CHOICE(cpu, int, scan_transposed_inputs, 20, between(0, 32))                                                         \
  /* Columns are fetched this many elements ahead; 0 means not at all. */                                              \
  CHOICE(cpu, int, prefetch_distance, 0, between(0, 256))                                                              \
  /* The same for the element's own columns, which must all fit into the first-level cache until they are read. */     \
  CHOICE(cpu, int, prefetch_own_distance, 4, between(1, 256))                                                          \
  /* The cache that they are fetched into. The second can wait for more lines at once, but leads the hardware to */    \
  /* fetch the lines that follow. */                                                                                   \
  CHOICE(cpu, int, prefetch_cache_level, 2, between(1, 2))                                                             \
  /* A lead is a multiple of the distance. Rows of tables and of fields without levels come before the columns, */     \
  /* whose addresses wait for them, and the element's own rows before those of its neighbours. */                      \
  CHOICE(cpu, int, prefetch_own_row_lead, 6, between(1, 16))                                                           \
  CHOICE(cpu, int, prefetch_neighbour_row_lead, 2, between(1, 16))                                                     \
  /* A mask comes before the columns that are fetched only where it holds. */                                          \
  CHOICE(cpu, int, prefetch_mask_lead, 4, between(1, 16))                                                              \
  /* A matrix product fetches this many of its blocks of columns ahead. */                                             \
  CHOICE(cpu, int, prefetch_product_blocks, 2, between(1, 16))                                                         \
  /* How many neighbours are remembered as just fetched. */                                                            \
  CHOICE(cpu, int, prefetch_history, 256, power_of_two(16, 4096))                                                      \
  /* Fields whose next tile a scan across columns fetches, since it touches no memory itself. */                       \
  CHOICE(cpu, MapOfField, prefetch_in_scans, {}, any_value)                                                            \
  /* Outputs that are stored past the cache, in the lines that are known to be written whole. */                       \
  CHOICE(cpu, FieldSet, streamed_outputs, {}, any_value)                                                               \
  /* The vectors of such a line are held back until it is complete. */                                                 \
  CHOICE(cpu, bool, whole_line_stores, false, any_value)                                                               \
  /* The threads of a block. */                                                                                        \
  CHOICE(gpu, int, block_elements, 1, between(1, most_threads_in_a_block))                                             \
  CHOICE(gpu, int, block_levels, 1, between(1, most_threads_in_a_block))                                               \
  /* The second launch bound: blocks on an SM, or waves on a SIMD. */                                                  \
  CHOICE(gpu, int, least_resident, 1, between(1, 32))                                                                  \
  CHOICE(gpu, int, levels_per_thread, 1, between(1, max_levels))                                                       \
  /* Unrolling a thread's levels takes the registers that other warps need. */                                         \
  CHOICE(gpu, int, level_unroll, 1, between(1, 16))                                                                    \
  /* Blocks pass through all levels of their elements before the next elements, so a column's tables stay cached. */   \
  CHOICE(gpu, bool, levels_first, false, any_value)                                                                    \
  /* Tiles start at a multiple of this many elements, so that a warp's accesses fill their cache lines. */             \
  CHOICE(gpu, int, tile_alignment, 1, power_of_two(1, 64))                                                             \
  /* Where data chooses between like formulas at two neighbours, it chooses the neighbour and gathers once. */         \
  CHOICE(gpu, bool, choose_first, false, any_value)                                                                    \
  /* Loads come before all arithmetic, as the compiler moves none past a division or a branch. */                      \
  CHOICE(gpu, bool, loads_first, false, any_value)                                                                     \
  /* A scan keeps in registers the levels of its inputs that it reads again at its next level. */                      \
  CHOICE(gpu, bool, carry_inputs, false, any_value)                                                                    \
  /* A warp keeps a matrix product's sums for this many levels, so that it reads a usual column once. */               \
  CHOICE(gpu, int, product_levels, 80, between(8, 256))                                                                \
  /* Above 0, this many blocks at most are launched, and each takes tile after tile. */                                \
  CHOICE(gpu, int, persistent_blocks, 0, between(0, 1 << 24))                                                          \
  /* Above 1, each chiplet gets one contiguous range of the elements. */                                               \
  CHOICE(gpu, int, chiplets, 1, between(1, 1024))                                                                      \
  /* The events that order it after kernels on other streams follow from this. */                                      \
  CHOICE(gpu, int, stream, 0, between(0, most_streams - 1))
// clang-format on

/// A column stays in its ring while this many others are asked for, so one element may read no more than these.
inline constexpr int ring_reserve = 16;

/// No choice changes a result, beyond the rounding of operations that the compiler contracts.
struct Schedule {
  enum class Device : std::uint8_t { cpu, gpu };

  /// The choices of the other device keep their defaults.
  Device device = Device::cpu;

#define STENCILBENCH_MEMBER(on, Type, name, usual, allowed) Type name = usual;  // NOLINT(bugprone-macro-parentheses)
  STENCILBENCH_SCHEDULE_CHOICES(STENCILBENCH_MEMBER)
#undef STENCILBENCH_MEMBER

  /// In a CPU's vector that holds this many doubles.
  int lanes(int doubles) const { return float_lanes ? 2 * doubles : doubles; }

  bool operator==(const Schedule&) const = default;
};

/// Every choice of the schedule's device.
ScheduleChoices choices_of(const Schedule& schedule);

/// The schedule with these choices in place of its own. Throws a UserError that names the choice, if it is unknown, is
/// another device's, or has a value that is not allowed.
Schedule with_choices(Schedule schedule, const ScheduleChoices& choices);

/// The first choice whose value is not allowed, in words.
std::optional<std::string> schedule_fault(const Schedule& schedule);

/// A line such as "compute_vn: prefetch_distance 4 -> 8" for each kernel whose choices differ. Kernels and choices that
/// only one side has are passed over, so a bundle without schedules differs from none.
std::vector<std::string> schedule_changes(const Bundle& before, const Bundle& after);

}  // namespace stencilbench::inline bundle
