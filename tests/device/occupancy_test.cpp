#include "target/gpu.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

int blocks_on(const char* gpu, const KernelResources& resources, int threads) {
  return resident_blocks(gpu_model_named(gpu), resources, threads);
}

TEST(Occupancy, OnNvidiaFollowsRegistersSharedMemoryAndSlots) {
  EXPECT_EQ(blocks_on("h100", {.registers = 80}, 256), 3);
  EXPECT_EQ(occupancy(gpu_model_named("h100"), {.registers = 80}, 256), 0.375);
  EXPECT_EQ(blocks_on("h100", {.registers = 32}, 256), 8);
  EXPECT_EQ(blocks_on("h100", {.registers = 33}, 256), 6);
  EXPECT_EQ(blocks_on("h100", {.registers = 65}, 1024), 0);
  EXPECT_EQ(occupancy(gpu_model_named("h100"), {.registers = 16}, 1), 0.5);
  // 57 KiB and the reserved one fit into 228 only three times.
  EXPECT_EQ(blocks_on("h100", {.registers = 32, .shared_bytes = 57 * 1024}, 128), 3);
  EXPECT_EQ(blocks_on("a100", {.registers = 32, .shared_bytes = 57 * 1024}, 128), 2);
}

TEST(Occupancy, OnCdnaFollowsWavesPerSimd) {
  EXPECT_EQ(blocks_on("gfx942", {.registers = 102}, 256), 4);
  EXPECT_EQ(occupancy(gpu_model_named("gfx90a"), {.registers = 128}, 256), 0.5);
  EXPECT_EQ(blocks_on("gfx942", {.registers = 129}, 256), 3);
  EXPECT_EQ(blocks_on("gfx942", {.registers = 64, .scalar_registers = 100}, 256), 8);
  EXPECT_EQ(blocks_on("gfx942", {.registers = 64, .scalar_registers = 101}, 256), 7);
  EXPECT_EQ(blocks_on("gfx942", {.registers = 8, .shared_bytes = 20000}, 256), 3);
  EXPECT_EQ(blocks_on("gfx942", {.registers = 8}, 64), 32);
}

TEST(Occupancy, OnRdnaCountsPairsOfUnits) {
  EXPECT_EQ(blocks_on("gfx1100", {.registers = 100}, 128), 12);
  EXPECT_EQ(occupancy(gpu_model_named("gfx1100"), {.registers = 96}, 256), 1);
  EXPECT_EQ(blocks_on("gfx1100", {.registers = 8}, 32), 64);
}

TEST(GpuModels, AreFoundByModelOrArchitectureAndKnowTheirGridLimits) {
  EXPECT_EQ(gpu_model_named("gfx942").name, "mi300a");
  EXPECT_EQ(gpu_model_named("sm_90").name, "h100");
  EXPECT_EQ(gpu_model_named("MI300X").chiplets, 8);
  EXPECT_THAT(user_error_of([] { gpu_model_named("mi30a"); }), HasSubstr("Did you mean 'mi300a'?"));
  EXPECT_EQ(gpu_model_named("h100").most_blocks(0, 256), 2147483647);
  EXPECT_EQ(gpu_model_named("mi300a").most_blocks(0, 256), 16777215);
  EXPECT_EQ(gpu_model_named("mi300a").most_blocks(1, 4), 65535);
}

}  // namespace
}  // namespace stencilbench
