#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "support/team.hpp"

namespace stencilbench::inline device {

/// Each starts at a cache line.
using MemoryRanges = std::vector<std::span<const std::byte>>;

/// Whether this CPU can quickly flush chosen lines.
bool can_flush_lines();

/// Takes the ranges out of every cache, and writes back what is dirty: line by line if the CPU can, and else by
/// sweeping a larger array.
void evict_from_caches(const MemoryRanges& ranges, const Team& team);

/// Copies whole cache lines, and leaves `to` in no cache, which is quicker than a copy and an eviction. It needs
/// can_flush_lines().
void copy_past_caches(std::span<std::byte> to, std::span<const std::byte> from, const Team& team);

}  // namespace stencilbench::inline device
