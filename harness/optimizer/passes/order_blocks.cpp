// With the levels first, tables and coefficients are fetched once, but the cache holds only a few columns. That costs
// more where neighbours lie far apart in the numbering, as on a regional grid.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "optimizer/passes/cost_model.hpp"
#include "optimizer/passes/neighbour_tiles.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

using ir::Expr;

/// The bytes that a kernel moves, if the cache keeps a line for as long as it takes the kernel to fill it.
class SweepTraffic {
 public:
  SweepTraffic(const Program& program, const ir::Map& map, const Mesh& mesh, const OptimizerOptions& options,
               int chiplets)
      : mesh_(mesh),
        elements_(mesh.counts[map.kind]),
        of_a_chiplet_((elements_ + chiplets - 1) / chiplets),
        nlev_(levels_of_call(options)),
        cache_bytes_(std::ldexp(options.gpu->model.l2_mib, 20)) {
    const ir::Body& body = map.pieces.empty() ? map.body : map.pieces[0].body;
    for (const Expr& value : ir::distinct_values(roots_of(body))) {
      if (value->op == ir::Op::load)
        add(program.argument(value->name), value[0], value->slot, ir::level_shift(value).value_or(0));
      if (value->op == ir::Op::neighbour) add(table_argument(value->table), value[0], value->slot, 0);
    }
    for (const ir::Assignment& store : body) add(program.argument(store.field), ir::element(), 0, 0);
  }

  // Each is for blocks that sweep the elements with so many levels at a time.
  bool sweep_fits(double levels) const { return elements_in_cache(levels) >= of_a_chiplet_; }
  double bytes(double levels) const {
    const std::int64_t window = std::min(elements_in_cache(levels), of_a_chiplet_);
    const bool fits = sweep_fits(levels);
    std::map<std::set<Expr>, double> repeats;
    double total = 0;
    for (const auto& [name, array] : arrays_) {
      const auto [known, is_new] = repeats.try_emplace(array.indices);
      if (is_new) known->second = fetches_of_a_line(array, window);
      const double passes = fits ? array.levels_for(nlev_) : array.levels_for(levels) * nlev_ / levels;
      total += array.bytes * known->second * passes;
    }
    return total;
  }

 private:
  /// One slot of a field or a table.
  struct Array {
    std::int64_t elements = 0;
    /// Of one level.
    double bytes = 0;
    bool has_levels = false;
    std::set<Expr> indices;
    std::set<std::int64_t> shifts;

    double levels_for(double computed) const {
      return has_levels ? computed + static_cast<double>(*shifts.rbegin() - *shifts.begin()) : 1;
    }
  };

  void add(const Argument& field, const Expr& index, int slot, std::int64_t shift) {
    if (!field.shape.elements) return;
    Array& array = arrays_[{field.name, slot}];
    array.elements = mesh_.counts[*field.shape.elements];
    array.bytes = static_cast<double>(array.elements * size_of(field.type));
    array.has_levels = field.shape.levels.has_value();
    array.indices.insert(index);
    array.shifts.insert(shift);
  }

  std::int64_t elements_in_cache(double levels) const {
    double of_a_sweep = 0;
    for (const auto& [name, array] : arrays_) of_a_sweep += array.bytes * array.levels_for(levels);
    return static_cast<std::int64_t>(std::max(cache_bytes_ / of_a_sweep * static_cast<double>(elements_), 1.0));
  }

  /// Once for each window of elements that touches it.
  double fetches_of_a_line(const Array& array, std::int64_t window) const {
    constexpr std::int64_t in_a_line = GpuModel::l2_line_bytes / sizeof(double);
    if (array.indices == std::set{ir::element()}) return 1;
    std::vector<std::int64_t> last_window(array.elements / in_a_line + 1, -1);
    double fetches = 0;
    for (std::int64_t element = 0; element < elements_; ++element) {
      const std::int64_t now = element / window;
      for (const Expr& index : array.indices) {
        const std::int64_t reached = element_reached(index, mesh_, element);
        if (reached >= 0 && std::exchange(last_window[reached / in_a_line], now) != now) ++fetches;
      }
    }
    return fetches / static_cast<double>(last_window.size());
  }

  const Mesh& mesh_;
  std::int64_t elements_;
  std::int64_t of_a_chiplet_;
  double nlev_;
  double cache_bytes_;
  std::map<std::pair<std::string, int>, Array> arrays_;
};

}  // namespace

Program order_blocks(Program program, const OptimizerOptions& options) {
  // A cache does not forget everything between two windows, so the cache model finds small windows cheaper than this
  // estimate.
  constexpr double in_favour_of_levels = 1.05;
  const GpuOptions& gpu = *options.gpu;
  const Mesh* mesh = gpu.modelled_mesh ? gpu.modelled_mesh.get() : options.mesh;
  for (const auto& [kernel, schedule] : program.editable_kernels()) {
    if (!program.has_independent_levels(kernel) || !program.has_elements(kernel[0])) continue;
    schedule.levels_first = gpu.levels_first.value_or(false);
    if (gpu.levels_first || mesh == nullptr || kernel[0].order != ir::Order::parallel) continue;
    const SweepTraffic traffic(program, kernel[0], *mesh, options, gpu.model.chiplets);
    const double nlev = levels_of_call(options);
    const double tile_levels = std::min<double>(schedule.block_levels * schedule.levels_per_thread, nlev);
    const double elements_first = traffic.bytes(tile_levels);
    const double levels_first = traffic.bytes(nlev);
    schedule.levels_first = !traffic.sweep_fits(tile_levels) && levels_first < in_favour_of_levels * elements_first;
    program.note(fmt::format("{}: {} first; about {:.0f} MB with the elements first, and {:.0f} MB with the levels",
                             kernel[0].name(), schedule.levels_first ? "levels" : "elements", elements_first / 1e6,
                             levels_first / 1e6));
  }
  return program;
}

}  // namespace stencilbench::passes
