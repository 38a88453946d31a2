#pragma once

#include "measure/inputs/scalars.hpp"
#include "mesh/grid.hpp"
#include "optimizer/random_stencil.hpp"
#include "support/text.hpp"
#include "testing/testing.hpp"

namespace stencilbench {

/// With a fifth as many again of programs with many calls.
inline std::vector<std::uint64_t> seeds(int usual_count, int full_count) {
  std::int64_t first = 0;
  std::int64_t count = full_test_run() ? full_count : usual_count;
  if (const char* chosen = std::getenv("STENCILBENCH_SEEDS")) {
    const std::vector<std::string> parts = split(chosen, ':');
    first = parts.size() > 1 ? parse_integer(parts.front()).value() : 0;
    count = parse_integer(parts.back()).value();
  }
  std::vector<std::uint64_t> all(count);
  for (std::uint64_t& seed : all) seed = first++;
  for (std::int64_t i = 0; i < count / 5 && all[i] < first_seed_of_many_calls; ++i)
    all.push_back(first_seed_of_many_calls + all[i]);
  return all;
}

/// Without skip values, with pentagons, and with a boundary.
inline constexpr std::array small_grids = {"torus:4x4", "R2B0", "lam:60"};

inline const Mesh& small_mesh(const std::string& grid) {
  static std::map<std::string, Mesh> meshes;
  if (!meshes.contains(grid)) meshes[grid] = load_grid(grid);
  return meshes.at(grid);
}

struct RandomCall {
  const Mesh* mesh;
  Scalars scalars;
  std::string description;
};

/// Bounds within the stencil's own, now and then empty, and region scalars that may be crossed or out of range.
inline RandomCall random_call(const Stencil& stencil, const Variant& variant, const std::string& grid, Dice& dice) {
  const Mesh& mesh = small_mesh(grid);
  const int nlev = dice.among({3, 4, 5, 7, 8, 9, 13, 16, 17, 23, 33});
  Scalars given = resolve_scalars(stencil, variant, mesh, nlev, InputSet::model, {});
  RandomCall call{&mesh, {}, fmt::format("variant {} on {} with {} levels", variant.name, grid, nlev)};
  const auto set = [&](const char* name, int value) {
    given[name] = value;
    call.description += fmt::format(", {}={}", name, value);
  };
  const auto choose = [&](const char* start, const char* end, const char* inner_start, const char* inner_end) {
    const int low = static_cast<int>(given.at(start));
    const int high = static_cast<int>(given.at(end));
    const int begin = dice.chance(50) ? low : dice.between(low, (low + high) / 2);
    set(start, begin);
    set(end, dice.chance(5) ? begin : dice.chance(50) ? high : dice.between((begin + high + 1) / 2, high));
    set(inner_start, dice.between(-2, high * 2 / 3));
    set(inner_end, dice.between(high / 3, high + 3));
  };
  choose(builtin::horizontal_start, builtin::horizontal_end, "first_element", "end_element");
  choose(builtin::vertical_start, builtin::vertical_end, "first_level", "end_level");
  set("wanted", dice.between(0, 1));
  call.scalars = resolve_scalars(stencil, variant, mesh, nlev, InputSet::test, given);
  return call;
}

}  // namespace stencilbench
