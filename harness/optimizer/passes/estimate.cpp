#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "optimizer/passes/cost_model.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

/// Every array that the program reads or writes, once for each, over the points of the domain's element kind.
double bytes_of_arguments(const Program& program, const Mesh& mesh, int nlev) {
  std::set<std::string> read;
  std::set<std::string> written;
  for (const ir::Map& map : program.maps) {
    read.merge(map.fields_read());
    for (const ir::Assignment& store : map.body) written.insert(store.field);
  }
  double bytes = 0;
  const auto add = [&](const Argument& array) {
    bytes += static_cast<double>(Layout(array.shape, mesh.counts, nlev).points() * size_of(array.type));
  };
  for (const Table table : program.tables()) add(table_argument(table));
  for (const Argument& field : program.arguments) {
    if (field.is_field() && read.contains(field.name)) add(field);
    if (field.is_field() && written.contains(field.name)) add(field);
  }
  return bytes / nlev / static_cast<double>(std::max<std::int64_t>(mesh.counts[*program.domain.elements], 1));
}

}  // namespace

Program estimate(Program program, const OptimizerOptions& options) {
  Cost total;
  for (const std::span<const ir::Map> kernel : program.kernels()) {
    const Cost cost = cost_tiled(program, {kernel.begin(), kernel.end()}, options);
    total.bytes += cost.bytes;
    total.cycles += cost.cycles;
  }
  // The model leaves out tables and arrays without elements, which no fusion changes.
  if (options.mesh != nullptr)
    total.bytes =
        std::max(total.bytes, bytes_of_arguments(program, *options.mesh, static_cast<int>(levels_of_call(options))));
  program.note(fmt::format("all kernels: {:.1f} bytes and {:.2f} estimated cycles for each {} and level",
                           std::ceil(10 * total.bytes) / 10, total.cycles, name_of(*program.domain.elements)));
  program.decisions.back().figures = {{"bytes", total.bytes}, {"cycles", total.cycles}};
  return program;
}

}  // namespace stencilbench::passes
