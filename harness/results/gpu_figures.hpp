#pragma once

#include <array>

#include <optional>
#include "results/case_facts.hpp"
#include "results/records.hpp"

/// The names, in CaseResult::metrics, of what is known of GPU code without timing it.
namespace stencilbench::inline results::figure {

// From the vendor's compiler. Each is the worst of the case's kernels, and with "/KERNEL" appended that of one.
inline constexpr const char* registers = "registers";
inline constexpr const char* spill_bytes = "spill_bytes";
inline constexpr const char* shared_bytes = "shared_bytes";
inline constexpr const char* occupancy = "occupancy";

// From the cache model.
inline constexpr const char* modelled_hit_rate = "modelled_hit_rate";
inline constexpr const char* modelled_bytes = "modelled_bytes";
/// How many times as large as the case's own grid its model grid is. The bytes are still those of its own.
inline constexpr const char* modelled_scale = "modelled_scale";

inline constexpr std::array all = {registers,         spill_bytes,    shared_bytes,  occupancy,
                                   modelled_hit_rate, modelled_bytes, modelled_scale};

/// The modelled bytes over the compulsory ones.
inline std::optional<double> traffic_ratio(const CaseResult& result) {
  const std::optional<double> bytes = case_metric(result, modelled_bytes);
  if (!bytes || result.compulsory_bytes <= 0) return std::nullopt;
  return *bytes / static_cast<double>(result.compulsory_bytes);
}

/// The modelled bytes of the grid that the case stands for.
inline std::optional<double> bytes_on_model_grid(const CaseResult& result) {
  const std::optional<double> bytes = case_metric(result, modelled_bytes);
  if (!bytes) return std::nullopt;
  return *bytes * case_metric(result, modelled_scale).value_or(1);
}

inline bool is_compiled(const CaseResult& result) { return result.metrics.contains(occupancy); }
inline bool is_modelled(const CaseResult& result) { return result.metrics.contains(modelled_bytes); }

}  // namespace stencilbench::inline results::figure
