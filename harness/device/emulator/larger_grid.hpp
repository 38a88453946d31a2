// A larger grid, as copies of the emulated one laid end to end.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "mesh/mesh.hpp"

namespace stencilbench::inline device {

/// The first element that a block works on.
struct BlockPlace {
  ElementKind kind = ElementKind::cell;
  std::int64_t element = 0;
};

/// One of the emulated launch's blocks, at work on one copy of the grid. With the copy past the last, it is idle.
struct CopiedBlock {
  std::size_t block = 0;
  int copy = 0;
};

class LargerGrid {
 public:
  /// Past this, a cache's share of the lines would fill less than two sets.
  static constexpr int largest_scale = 1024;

  /// The emulated grid itself.
  LargerGrid() = default;
  /// One with `scale` times as many elements as the mesh, numbered in the same way.
  LargerGrid(const Mesh& mesh, double scale);

  double scale() const { return scale_; }
  int copies() const;

  /// Gives the larger grid's blocks in the order of dispatch. `places` are those of the emulated launch in that order,
  /// and are empty for idle blocks. `ranges` is the count of chiplets for which the kernel places its blocks.
  void dispatch(std::span<const std::optional<BlockPlace>> places, int ranges,
                const std::function<void(const CopiedBlock&)>& start) const;

 private:
  std::ptrdiff_t pass_of(const BlockPlace& place) const;
  std::vector<CopiedBlock> lengthened(const std::vector<std::size_t>& sweep,
                                      std::span<const std::optional<BlockPlace>> places) const;

  double scale_ = 1;
  /// By kind: the elements at which the numbering starts another pass over the cells.
  std::array<std::vector<std::int64_t>, all_element_kinds.size()> pass_starts_;
};

}  // namespace stencilbench::inline device
