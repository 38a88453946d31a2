#include "device/emulator/cache_model.hpp"

#include <functional>

#include "mesh/grid.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

using Accesses = std::vector<std::uint32_t>;

constexpr std::uint32_t lines_in_a_mib = 8192;
constexpr std::uint32_t sets_in_a_mib = lines_in_a_mib / 16;

std::uint32_t read_of(std::uint32_t line) { return 2 * line; }
std::uint32_t store_to(std::uint32_t line) { return 2 * line + 1; }

/// 1 MiB of L2 and two units for each chiplet.
CacheModel small_gpu(int chiplets = 1) {
  GpuModel model = gpu_model_named("mi300a");
  model.chiplets = chiplets;
  model.units = 2 * chiplets;
  model.l2_mib = 1;
  return CacheModel(model);
}

/// With 1024 threads, one block is resident on a unit.
void add_block(CacheModel& cache, std::vector<Accesses> lanes) {
  lanes.resize(1024);
  const std::vector<std::span<const std::uint32_t>> traces(lanes.begin(), lanes.end());
  cache.add_block(traces);
}

Accesses sweeps(std::uint32_t first, std::uint32_t lines, int times = 1, std::uint32_t stride = 1) {
  Accesses accesses;
  for (std::uint32_t i = 0; i < lines * times; ++i) accesses.push_back(read_of(first + i % lines * stride));
  return accesses;
}

ModelledTraffic traffic_of(const std::vector<Accesses>& one_lane_blocks, int chiplets = 1) {
  CacheModel cache = small_gpu(chiplets);
  for (const Accesses& accesses : one_lane_blocks) add_block(cache, {accesses});
  cache.end_launch();
  return cache.traffic();
}

TEST(CacheModel, WhatFitsIsReadOnceAndWhatDoesNotEveryTime) {
  const ModelledTraffic fits = traffic_of({sweeps(0, lines_in_a_mib, 4)});
  EXPECT_EQ(fits.bytes(), 1 << 20);
  EXPECT_EQ(fits.hit_rate(), 0.75);
  EXPECT_EQ(traffic_of({sweeps(0, lines_in_a_mib + sets_in_a_mib, 4)}).hit_rate(), 0);
}

TEST(CacheModel, ASetHoldsSixteenLinesAndEvictsTheOldest) {
  EXPECT_EQ(traffic_of({sweeps(0, 16, 3, sets_in_a_mib)}).read_misses, 16);
  EXPECT_EQ(traffic_of({sweeps(0, 17, 3, sets_in_a_mib)}).read_misses, 51);
  Accesses hot_and_cold;
  for (std::uint32_t i = 1; i <= 100; ++i)
    hot_and_cold.insert(hot_and_cold.end(), {read_of(0), read_of(i * sets_in_a_mib)});
  EXPECT_EQ(traffic_of({hot_and_cold}).read_misses, 101);
}

TEST(CacheModel, AStoreCostsOneWriteAndNoRead) {
  const ModelledTraffic traffic = traffic_of({{store_to(5), store_to(5), read_of(5), read_of(6), store_to(6)}});
  EXPECT_EQ(traffic.read_misses, 1);
  EXPECT_EQ(traffic.written_back, 2);
  Accesses evicted = sweeps(sets_in_a_mib, 16, 1, sets_in_a_mib);
  evicted.insert(evicted.begin(), store_to(0));
  evicted.push_back(store_to(0));
  EXPECT_EQ(traffic_of({evicted}).written_back, 2);
}

TEST(CacheModel, TheLanesOfAWarpAskForALineOnce) {
  const auto reads = [](const std::function<std::uint32_t(std::uint32_t)>& line_of) {
    std::vector<Accesses> lanes;
    lanes.reserve(128);
    for (std::uint32_t lane = 0; lane < 128; ++lane) lanes.push_back({read_of(line_of(lane))});
    CacheModel cache = small_gpu();
    add_block(cache, lanes);
    cache.end_launch();
    return cache.traffic().reads;
  };
  EXPECT_EQ(reads([](std::uint32_t) { return 7; }), 2);
  EXPECT_EQ(reads([](std::uint32_t lane) { return lane / 16; }), 8);
  EXPECT_EQ(reads([](std::uint32_t lane) { return lane % 3 * 256; }), 6);
  EXPECT_EQ(reads([](std::uint32_t lane) { return lane; }), 128);
}

TEST(CacheModel, ConsecutiveBlocksShareNoCacheButEveryNthDoes) {
  const Accesses a = sweeps(0, 100);
  const Accesses b = sweeps(100, 100);
  EXPECT_EQ(traffic_of({a, a, b, b}, 1).read_misses, 200);
  EXPECT_EQ(traffic_of({a, a, b, b}, 2).read_misses, 400);
  EXPECT_EQ(traffic_of({a, b, a, b}, 2).read_misses, 200);
}

TEST(CacheModel, OnlyResidentBlocksAreInterleaved) {
  const Accesses too_long = sweeps(0, 2 * lines_in_a_mib);
  EXPECT_EQ(traffic_of({too_long, too_long}).read_misses, 2 * lines_in_a_mib);
  EXPECT_EQ(traffic_of({too_long, too_long, too_long}).read_misses, 4 * lines_in_a_mib);
}

TEST(CacheModel, OnlyASingleCacheKeepsItsLinesForTheNextLaunch) {
  for (const int chiplets : {1, 2}) {
    CacheModel cache = small_gpu(chiplets);
    for (const std::uint32_t access : {store_to(3), read_of(3)}) {
      add_block(cache, {{access}});
      cache.end_launch();
    }
    EXPECT_EQ(cache.traffic().read_misses, chiplets - 1);
    EXPECT_EQ(cache.traffic().written_back, 1);
  }
}

/// A kernel whose tiles of 64 edges read their own coefficients, and at each level a field on the cells of each edge.
struct TiledGather {
  static constexpr std::uint32_t tile = 64;
  static constexpr std::uint32_t level_tiles = 8;
  static constexpr std::uint32_t levels_a_tile = 2;
  static constexpr std::uint32_t coefficients = 4;

  const char* arch = "";
  bool levels_first = false;
  std::uint32_t ranges = 1;

  static std::vector<Accesses> lanes_of(const Mesh& mesh, std::uint32_t across, std::uint32_t down) {
    const auto line = [&](std::uint32_t row, std::int64_t element) {
      return static_cast<std::uint32_t>(row * (mesh.counts.edges / 16 + 2) + element / 16);
    };
    std::vector<Accesses> lanes(tile);
    for (std::int64_t edge = std::int64_t{across} * tile; edge < mesh.counts.edges && edge / tile == across; ++edge) {
      Accesses& lane = lanes[edge % tile];
      for (std::uint32_t row = 0; row < coefficients; ++row) lane.push_back(read_of(line(row, edge)));
      for (std::uint32_t level = down * levels_a_tile; level < (down + 1) * levels_a_tile; ++level) {
        for (const int slot : {0, 1})
          lane.push_back(read_of(line(coefficients + 2 * level, std::max(mesh.neighbour(Table::E2C, edge, slot), 0))));
        lane.push_back(store_to(line(coefficients + 2 * level + 1, edge)));
      }
    }
    return lanes;
  }

  /// For each edge, on a small GPU.
  double bytes(const char* grid, const char* larger) const {
    GpuModel model = gpu_model_named(arch);
    model.l2_mib = 1;
    model.units = 4 * model.chiplets;
    const Mesh mesh = load_grid(grid);
    CacheModel cache(model,
                     {mesh, static_cast<double>(grid_size(larger).cells) / static_cast<double>(mesh.counts.cells)});
    const auto length = static_cast<std::uint32_t>((mesh.counts.edges - 1) / tile / ranges + 1);
    for (std::uint32_t block = 0; block < length * ranges * level_tiles; ++block) {
      const std::uint32_t turn = block / ranges;
      const std::uint32_t across = block % ranges * length + (levels_first ? turn / level_tiles : turn % length);
      const std::vector<Accesses> lanes = lanes_of(mesh, across, levels_first ? turn % level_tiles : turn / length);
      cache.add_block(std::vector<std::span<const std::uint32_t>>(lanes.begin(), lanes.end()),
                      BlockPlace{ElementKind::edge, std::int64_t{across} * tile});
    }
    cache.end_launch(static_cast<int>(ranges));
    return cache.traffic().bytes() / static_cast<double>(mesh.counts.edges);
  }
};

TEST(CacheModel, ASmallGridGivesTheTrafficOfALargerOneInEachOrderAndPlacement) {
  for (const TiledGather& kernel : std::vector<TiledGather>{
           {"h100"}, {"h100", true}, {"h100", false, 6}, {"mi300a"}, {"mi300a", true}, {"mi300a", true, 6}}) {
    SCOPED_TRACE(fmt::format("{} {} {}", kernel.arch, kernel.levels_first, kernel.ranges));
    EXPECT_NEAR(kernel.bytes("R2B2", "R2B4") / kernel.bytes("R2B4", "R2B4"), 1, 0.06);
  }
  // The coefficients no longer stay in the cache from one tile of levels to the next.
  EXPECT_GT(TiledGather{"h100"}.bytes("R2B2", "R2B4"), 1.8 * TiledGather{"h100"}.bytes("R2B2", "R2B2"));
}

TEST(CacheModel, ALimitedAreaGridsPassesOverItsCellsGrowWithIt) {
  const TiledGather kernel{"h100", true};
  EXPECT_NEAR(kernel.bytes("lam:10000", "lam:42000") / kernel.bytes("lam:42000", "lam:42000"), 1, 0.1);
}

}  // namespace
}  // namespace stencilbench
