#include "measure/inputs/inputs.hpp"

#include <algorithm>
#include <cmath>

#include "optimizer/ir/input_uses.hpp"
#include "optimizer/pipeline.hpp"
#include "support/error.hpp"

namespace stencilbench::inline measure {
namespace {

/// The two ends of a distribution at each level. For an int field they are rounded inwards.
struct Limits {
  Limits(const Distribution& distribution, ValueType type, int levels, const Scalars& scalars) {
    for (int level = 0; level < levels; ++level) {
      const bool same = level > 0 && !distribution.first->on_level && !distribution.second->on_level;
      low.push_back(same ? low[0] : ir::evaluate(distribution.first, scalars, level));
      high.push_back(same ? high[0] : ir::evaluate(distribution.second, scalars, level));
      if (!is_whole(type)) continue;
      low.back() = std::ceil(low.back());
      high.back() = std::floor(high.back());
    }
  }

  bool operator==(const Limits&) const = default;

  std::vector<double> low;
  std::vector<double> high;
};

double unit_interval(std::uint64_t counter) {
  return static_cast<double>(static_cast<std::int64_t>(mix_bits(counter) >> 11U)) * 0x1p-53;
}

/// Not by way of a double, which would leave the low bits of large values 0.
std::int64_t int64_between(double low, double high, std::uint64_t counter) {
  const auto first = static_cast<std::int64_t>(low);
  const auto count = static_cast<std::uint64_t>(static_cast<std::int64_t>(high) - first) + 1;
  return first + static_cast<std::int64_t>(mix_bits(counter) % count);
}

/// Like steep terrain: the lowest levels of some patches of neighbouring columns. Returns the first level that is set.
int first_clustered_level(double share, const Shape& shape, int levels, std::int64_t element, std::uint64_t seed) {
  constexpr std::int64_t patch_size = 64;
  constexpr double golden_ratio = 0.6180339887498949;
  const double patch_share = !shape.elements ? 1 : shape.levels ? std::sqrt(share) : share;
  const std::int64_t patch = element / patch_size;
  // Steps of the golden ratio choose patches evenly, so the share is right on small grids too.
  if (std::fmod(unit_interval(seed) + static_cast<double>(patch) * golden_ratio, 1.0) >= patch_share) return levels;
  return levels -
         static_cast<int>(share / patch_share * levels + (shape.elements ? unit_interval(seed + element + 1) : 0.5));
}

bool is_thin(const Argument& input) {
  if (!input.is_field() || input.shape.is_matrix) return false;
  return input.type == ValueType::boolean ? !input.shape.elements || !input.shape.levels : !input.shape.elements;
}

}  // namespace

std::vector<ThinFields> further_draws_for(const ir::Program& program) {
  int thin = 0;
  int masks_of_levels = 0;
  for (const auto& entry : ir::input_uses_of(with_switches_folded(program)).decisions) {
    const Argument& input = program.argument(entry.first);
    thin += is_thin(input) ? 1 : 0;
    masks_of_levels += is_thin(input) && input.type == ValueType::boolean && !input.shape.elements ? 1 : 0;
  }
  if (thin == 0) return {};
  // Two masks may take turns at hiding a level.
  return masks_of_levels > 1 ? std::vector{ThinFields::mirrored, ThinFields::set} : std::vector{ThinFields::mirrored};
}

std::vector<Argument> array_arguments(const Stencil& stencil, const Mesh& mesh) {
  std::vector<Argument> arrays = stencil.program.arguments;
  std::erase_if(arrays, [](const Argument& argument) { return !argument.is_field(); });
  for (const TableInfo& table : all_tables) {
    if (!mesh.table(table.table).empty()) arrays.push_back(table_argument(table.table));
  }
  return arrays;
}

CallData Inputs::make_call(const Team& team, std::uint64_t placement, Fields ready) const {
  CallData call{&mesh_, scalars_, std::move(ready)};
  for (const Argument& argument : array_arguments(stencil_, mesh_)) {
    if (!call.fields.contains(argument.name)) call.fields.emplace(argument.name, make_field(argument, team, placement));
    ++placement;
  }
  return call;
}

Field Inputs::make_field(const Argument& argument, const Team& team, std::uint64_t placement) const {
  Field field(argument.type, argument.shape, mesh_.counts, static_cast<int>(scalars_.at(builtin::nlev)), placement);
  restore(argument, field, team);
  return field;
}

void Inputs::restore(const Argument& argument, Field& field, const Team& team) const {
  field.poison(team, digest_of(argument.name).low);
  if (argument.role != Role::table) return fill(argument, field, team);
  const std::vector<std::int32_t>& entries = mesh_.table(*argument.shape.slots);
  std::copy(entries.begin(), entries.end(), static_cast<std::int32_t*>(field.data()));
}

std::int64_t Inputs::clamp_offsets(const std::string& name, Field& field) const {
  const auto setup = stencil_.fields.find(name);
  if (setup == stencil_.fields.end() || !setup->second.valid) return 0;
  const Layout& layout = field.layout();
  const Limits valid(*setup->second.valid, field.type(), layout.levels(), scalars_);
  std::int64_t moved = 0;
  for (std::int64_t column = 0; column < layout.elements * layout.slots; ++column) {
    for (int level = 0; level < layout.levels(); ++level) {
      const std::int64_t offset = column * layout.column_size + level;
      const double value = field.get(offset);
      if (value >= valid.low[level] && value <= valid.high[level]) continue;
      field.set(offset, value < valid.low[level] ? valid.low[level] : valid.high[level]);
      ++moved;
    }
  }
  return moved;
}

RandomInputs::RandomInputs(const Stencil& stencil, const Mesh& mesh, Scalars scalars, InputSet set, ThinFields thin)
    : Inputs(stencil, mesh, std::move(scalars)), set_(set), thin_(thin) {
  for (const auto& entry : stencil.fields) {
    const Argument& field = stencil.program.argument(entry.first);
    const Distribution& distribution = distribution_of(field.name);
    const int levels = Layout(field.shape, mesh.counts, static_cast<int>(this->scalars().at(builtin::nlev))).levels();
    const Limits limits(distribution, field.type, levels, this->scalars());
    const double largest = field.type == ValueType::integer  ? 2e9
                           : field.type == ValueType::int64  ? 4e18
                           : field.type == ValueType::half   ? 65504
                           : field.type == ValueType::single ? 3e38
                                                             : 1e300;
    for (int level = 0; level < levels; ++level) {
      const double low = limits.low[level];
      const double high = limits.high[level];
      if (distribution.kind == Distribution::Kind::share) {
        if (!(low >= 0 && low <= 1))
          fail("{}: the share of true values in {} is {}, but must be from 0 to 1", stencil.source.path, field.name,
               low);
      } else if (!(-largest <= low && low <= high && high <= largest)) {
        fail("{}: the values of {} are to lie in [{}, {}] at level {}, which is empty or too wide", stencil.source.path,
             field.name, low, high, level);
      }
    }
  }
}

const Distribution& RandomInputs::distribution_of(const std::string& field) const {
  const FieldSetup& setup = stencil().fields.at(field);
  return set_ == InputSet::test ? setup.test : setup.model;
}

bool RandomInputs::has_same_values(const std::string& name, const RandomInputs& other) const {
  if (!stencil().fields.contains(name)) return true;
  const Argument& field = stencil().program.argument(name);
  const int levels = Layout(field.shape, {}, static_cast<int>(scalars().at(builtin::nlev))).levels();
  const auto same_limits = [&](const Distribution& distribution) {
    return Limits(distribution, field.type, levels, scalars()) ==
           Limits(distribution, field.type, levels, other.scalars());
  };
  const std::optional<Distribution>& valid = stencil().fields.at(name).valid;
  return set_ == other.set_ && (thin_ == other.thin_ || !is_thin(field)) && same_limits(distribution_of(name)) &&
         (!valid || same_limits(*valid));
}

void RandomInputs::fill(const Argument& argument, Field& field, const Team& team) const {
  const Distribution& distribution = distribution_of(argument.name);
  const Layout& layout = field.layout();
  const int levels = layout.levels();
  const Limits limits(distribution, field.type(), levels, scalars());
  const std::uint64_t seed = Hasher().add(argument.name).add(static_cast<std::uint64_t>(set_)).digest().low;
  const double* low = limits.low.data();
  const double* high = limits.high.data();

  team.share(layout.elements * layout.slots, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t column = begin; column < end; ++column) {
      const std::int64_t start = column * layout.column_size;
      const std::uint64_t counter = seed + column * levels;
      const auto set_each = [&](auto value_at) {
        for (int level = 0; level < levels; ++level)
          field.set(start + level, value_at(level, unit_interval(counter + level)));
      };
      if (distribution.kind == Distribution::Kind::sign) {
        set_each([](int, double chance) { return chance < 0.5 ? -1.0 : 1.0; });
      } else if (distribution.kind == Distribution::Kind::share && high[0] != 0) {
        const int first = first_clustered_level(low[0], field.shape(), levels, column / layout.slots, seed);
        set_each([&](int level, double) { return level >= first ? 1.0 : 0.0; });
      } else if (distribution.kind == Distribution::Kind::share) {
        set_each([&](int, double chance) { return chance < low[0] ? 1.0 : 0.0; });
      } else if (field.type() == ValueType::real) {
        // Nearly all of a call's values come this way, so the loop is kept free of the test of the type.
        double* values = static_cast<double*>(field.data()) + start;
        for (int level = 0; level < levels; ++level)
          values[level] = low[level] + unit_interval(counter + level) * (high[level] - low[level]);
      } else if (is_floating(field.type())) {
        set_each([&](int level, double chance) { return low[level] + chance * (high[level] - low[level]); });
      } else if (field.type() == ValueType::int64) {
        for (int level = 0; level < levels; ++level)
          field.set_int64(start + level, int64_between(low[level], high[level], counter + level));
      } else {
        set_each([&](int level, double chance) {
          return low[level] + static_cast<double>(static_cast<std::int64_t>(chance * (high[level] - low[level] + 1)));
        });
      }
    }
  });
  if (thin_ != ThinFields::as_drawn && is_thin(argument)) change_thin_field(argument, field);
}

void RandomInputs::change_thin_field(const Argument& argument, Field& field) const {
  const Distribution& distribution = distribution_of(argument.name);
  const Layout& layout = field.layout();
  const Limits limits(distribution, field.type(), layout.levels(), scalars());
  const bool is_mask = field.type() == ValueType::boolean;
  // A mask that the file gives as always true, or always false, stays so.
  const bool is_certain = distribution.kind == Distribution::Kind::share
                              ? limits.low[0] == 0 || limits.low[0] == 1
                              : limits.low == limits.high && !distribution.first->on_level;
  if (is_mask ? is_certain : thin_ == ThinFields::set) return;
  for (std::int64_t column = 0; column < layout.elements * layout.slots; ++column) {
    for (int level = 0; level < layout.levels(); ++level) {
      const std::int64_t at = column * layout.column_size + level;
      const double ends = is_mask                                         ? 1
                          : distribution.kind == Distribution::Kind::sign ? 0
                                                                          : limits.low[level] + limits.high[level];
      field.set(at, thin_ == ThinFields::set ? 1 : ends - field.get(at));
    }
  }
}

}  // namespace stencilbench::inline measure
