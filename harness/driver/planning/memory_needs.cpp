#include "driver/planning/memory_needs.hpp"

#include <algorithm>
#include <functional>

#include "support/memory.hpp"

namespace stencilbench::inline driver {
namespace {

template <class Counts>
double bytes_of(const std::vector<Argument>& arguments, const ElementCounts& counts, int nlev, Counts counts_it) {
  double bytes = 0;
  for (const Argument& argument : arguments)
    bytes += std::invoke(counts_it, argument) ? Field::bytes_needed(argument.type, argument.shape, counts, nlev) : 0;
  return bytes;
}

}  // namespace

double field_bytes(const Stencil& stencil, const ElementCounts& counts, int nlev) {
  return bytes_of(stencil.program.arguments, counts, nlev, &Argument::is_field);
}

double used_field_bytes(const ir::Program& program, const ElementCounts& counts, int nlev) {
  return bytes_of(program.arguments, counts, nlev, [&](const Argument& field) {
    const auto uses_it = [&](const ir::Map& map) {
      return map.writes(field.name) || !map.loads_of(field.name).empty();
    };
    return field.is_field() && field.role != Role::temporary && std::ranges::any_of(program.maps, uses_it);
  });
}

void require_memory_for(const Stencil& stencil, const std::vector<std::vector<Argument>>& temporaries,
                        const ElementCounts& counts, int nlev, const std::string& what) {
  const auto is_temporary = [](const Argument& argument) { return argument.role == Role::temporary; };
  double most_temporaries = 0;
  for (const std::vector<Argument>& arguments : temporaries)
    most_temporaries = std::max(most_temporaries, bytes_of(arguments, counts, nlev, is_temporary));
  double tables = 0;
  for (const TableInfo& table : all_tables)
    tables += static_cast<double>(counts[table.source]) * table.width * sizeof(std::int32_t);
  const double outputs = bytes_of(stencil.program.arguments, counts, nlev, &Argument::is_output);
  // Beside each expected output lies a byte a point that says whether it is written, and checks need some room too.
  require_memory(field_bytes(stencil, counts, nlev) + 1.5 * outputs + most_temporaries + 2 * tables,
                 fmt::format("{} with {} levels", what, nlev));
}

}  // namespace stencilbench::inline driver
