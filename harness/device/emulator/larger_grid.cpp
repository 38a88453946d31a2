#include "device/emulator/larger_grid.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace stencilbench::inline device {
namespace {

/// A limited-area grid lists its edges and vertices by the bisection that made them, and so crosses the cells several
/// times.
std::vector<std::int64_t> starts_of_passes(const Mesh& mesh, Table to_cells) {
  std::array<std::int32_t, 32> cells{};
  const std::int64_t rows = std::ssize(mesh.table(to_cells)) / info(to_cells).width;
  std::vector<std::int64_t> starts;
  std::int64_t before = 0;
  for (std::int64_t first = 0; first + std::ssize(cells) <= rows; first += std::ssize(cells)) {
    for (int i = 0; i < std::ssize(cells); ++i) cells[i] = mesh.neighbour(to_cells, first + i, 0);
    std::ranges::sort(cells);
    const std::int64_t median = cells[cells.size() / 2];
    if (before - median > mesh.counts.cells / 4) starts.push_back(first);
    before = median;
  }
  return starts;
}

/// The busy blocks of each sweep over the elements, as they would come without placement. A launch has a sweep for each
/// tile of levels if elements come first, and else one for each region. It ends when the first range starts over.
std::vector<std::vector<std::size_t>> sweeps_of(std::span<const std::optional<BlockPlace>> places, std::size_t ranges) {
  std::vector<std::size_t> bounds = {0};
  std::optional<BlockPlace> last;
  for (std::size_t block = 0; block < places.size(); block += ranges) {
    const std::optional<BlockPlace>& place = places[block];
    if (!place) continue;
    if (last && (place->kind != last->kind || place->element < last->element)) bounds.push_back(block);
    last = place;
  }
  bounds.push_back(places.size());
  std::vector<std::vector<std::size_t>> sweeps(bounds.size() - 1);
  for (std::size_t sweep = 0; sweep < sweeps.size(); ++sweep) {
    for (std::size_t range = 0; range < ranges; ++range) {
      for (std::size_t block = bounds[sweep] + range; block < bounds[sweep + 1]; block += ranges) {
        if (places[block]) sweeps[sweep].push_back(block);
      }
    }
  }
  return sweeps;
}

}  // namespace

LargerGrid::LargerGrid(const Mesh& mesh, double scale) : scale_(scale) {
  pass_starts_[position_of(ElementKind::edge)] = starts_of_passes(mesh, Table::E2C);
  pass_starts_[position_of(ElementKind::vertex)] = starts_of_passes(mesh, Table::V2C);
}

int LargerGrid::copies() const { return static_cast<int>(std::lround(scale_)); }

std::ptrdiff_t LargerGrid::pass_of(const BlockPlace& place) const {
  const std::vector<std::int64_t>& starts = pass_starts_[position_of(place.kind)];
  return std::distance(starts.begin(), std::ranges::upper_bound(starts, place.element));
}

/// Each pass goes through all copies before the next begins.
std::vector<CopiedBlock> LargerGrid::lengthened(const std::vector<std::size_t>& sweep,
                                                std::span<const std::optional<BlockPlace>> places) const {
  const auto pass = [&](std::size_t block) { return pass_of(places[block].value_or(BlockPlace())); };
  std::vector<CopiedBlock> blocks;
  for (auto first = sweep.begin(); first != sweep.end();) {
    const auto end = std::find_if(first, sweep.end(), [&](std::size_t block) { return pass(block) != pass(*first); });
    for (int copy = 0; copy < copies(); ++copy) {
      for (auto block = first; block != end; ++block) blocks.push_back({*block, copy});
    }
    first = end;
  }
  return blocks;
}

void LargerGrid::dispatch(std::span<const std::optional<BlockPlace>> places, int ranges,
                          const std::function<void(const CopiedBlock&)>& start) const {
  const auto count = static_cast<std::size_t>(ranges);
  for (const std::vector<std::size_t>& sweep : sweeps_of(places, count)) {
    const std::vector<CopiedBlock> blocks = lengthened(sweep, places);
    const std::size_t length = (blocks.size() + count - 1) / count;
    for (std::size_t dealt = 0; dealt < length * count; ++dealt) {
      const std::size_t taken = dealt % count * length + dealt / count;
      start(taken < blocks.size() ? blocks[taken] : CopiedBlock{sweep[0], copies()});
    }
  }
}

}  // namespace stencilbench::inline device
