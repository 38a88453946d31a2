#include "driver/tuning/moves.hpp"

namespace stencilbench::inline driver {
namespace {

std::vector<CandidateRow> cpu_rows() {
  return {
      {{"prefetch_distance"}, {"2", "8", "0", "16", "4", "1", "32"}},
      {{"prefetch_own_distance"}, {"1", "2", "4", "8"}},
      {{"streamed_outputs"}, {"[]"}},
      {{"fusion"}, {"greedy", "off"}},
      {{"prefetch_cache_level"}, {"1", "2"}},
      {{"without"}, {"tile-fusion", "parallel-fusion", "serial-fusion", "if-moving", "split-regions"}},
      {{"tile_columns"}, {"8", "1", "4", "16", "2", "32"}},
      {{"loops_per_body"}, {"2", "1", "3"}},
      {{"vectors_per_turn"}, {"2", "1", "5"}},
      {{"whole_line_stores"}, {"true", "false"}},
      {{"prefetch_in_scans"}, {"{}"}},
      {{"ring_columns"}, {"128", "512"}},
      {{"product_columns", "product_vectors"}, {"4 2", "2 4", "6 2", "4 4", "4 3"}},
      {{"scan_transposed_inputs"}, {"10", "4"}},
      {{"prefetch_own_row_lead"}, {"3", "12"}},
      {{"prefetch_mask_lead"}, {"2", "8"}},
      {{"prefetch_history"}, {"64", "1024"}},
      {{"prefetch_product_blocks"}, {"1", "4"}},
      {{"hoist"}, {"false"}},
  };
}

std::vector<CandidateRow> gpu_rows(const GpuModel& model, int chiplets) {
  const auto for_each_unit = [&](int blocks) { return std::to_string(blocks * model.units); };
  return {
      {{"chiplets"}, {std::to_string(chiplets)}},
      {{"levels_per_thread"}, {"1", "10", "5", "2", "20", "40"}},
      {{"levels_first"}, {"false", "true"}},
      {{"block_elements", "block_levels"},
       {"128 1", "32 8", "256 1", "64 4", "128 2", "64 1", "64 2", "8 16", "16 16"}},
      {{"loads_first"}, {"true", "false"}},
      {{"least_resident"}, {"2", "6", "3", "8", "1", "4"}},
      {{"fusion"}, {"greedy", "off"}},
      {{"without"}, {"tile-fusion", "parallel-fusion", "scan-fusion", "serial-fusion", "if-moving", "split-regions"}},
      {{"level_unroll"}, {"2", "5", "1"}},
      {{"choose_first"}, {"false"}},
      {{"carry_inputs"}, {"false"}},
      {{"persistent_blocks"}, {for_each_unit(4), for_each_unit(8)}},
      {{"product_levels"}, {"48", "128"}},
  };
}

}  // namespace

std::vector<CandidateRow> candidate_rows(const OptimizerOptions& options, int chiplets) {
  return options.gpu ? gpu_rows(options.gpu->model, chiplets) : cpu_rows();
}

}  // namespace stencilbench::inline driver
