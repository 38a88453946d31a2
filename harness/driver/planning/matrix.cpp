#include "driver/planning/matrix.hpp"

#include <algorithm>

#include "bundle/launch_plan.hpp"
#include "measure/inputs/scalars.hpp"
#include "optimizer/language/names.hpp"
#include "optimizer/pipeline.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

using Words = std::vector<std::string>;

constexpr int most_threads = 1024;
constexpr std::size_t most_combinations = 1000;

/// A value given twice would name the same case twice.
template <class Value>
std::vector<Value> without_repeats(const std::vector<Value>& values) {
  std::vector<Value> distinct;
  for (const Value& value : values) {
    if (!contains(distinct, value)) distinct.push_back(value);
  }
  return distinct;
}

Words or_default(const Words& given, const Words& usual) { return without_repeats(given.empty() ? usual : given); }

std::vector<int> counts_in(const Words& given, const CountAxis& axis, int least, int most) {
  std::vector<int> counts;
  for (const std::string& text : given) {
    const auto count = parse_integer(text);
    if (!count || *count < least || *count > most)
      fail("{} takes whole numbers from {} to {}, but got '{}'", axis.option(), least, most, text);
    counts.push_back(static_cast<int>(*count));
  }
  return without_repeats(counts);
}

std::vector<int> counts_of(const Matrix& matrix, const CountAxis& axis, int least, int most) {
  return counts_in(or_default(matrix[axis], {axis.usual}), axis, least, most);
}

std::vector<std::set<std::string>> omissions_of(const Matrix& matrix, bool on_gpu) {
  Words choices = optional_passes(on_gpu);
  Words entries = or_default(matrix[axis::without], {"none"});
  if (matrix.ablate && !matrix[axis::without].empty())
    fail("--ablate leaves out each pass in turn, so it cannot be combined with --without");
  if (matrix.ablate) entries.insert(entries.end(), choices.begin(), choices.end());
  choices.emplace_back("none");
  // In a matrix with both kinds of back end, a pass of the other kind is simply not there to leave out.
  const Words& backends = matrix[axis::backend];
  const auto cpus = std::count(backends.begin(), backends.end(), name_of(Backend::cpu));
  const Words others = cpus > 0 && cpus < std::ssize(backends) ? optional_passes(!on_gpu) : Words();
  std::vector<std::set<std::string>> omissions;
  for (const std::string& entry : entries) {
    Words passes = split(entry, '+');
    std::erase_if(passes, [&](const std::string& pass) { return contains(others, pass) && !contains(choices, pass); });
    for (const std::string& pass : passes) require_choice("optional pass", pass, choices);
    omissions.emplace_back(passes.begin(), passes.end()).erase("none");
  }
  return without_repeats(omissions);
}

std::map<std::string, Words> parse_settings(const Matrix& matrix) {
  std::map<std::string, Words> values;
  for (const std::string& setting : matrix[axis::set]) {
    Words* current = nullptr;
    // Both "a=1,2" and "a=1,b=2" are natural.
    for (const std::string& piece : split(setting, ',')) {
      const std::size_t equals = piece.find('=');
      if (equals != std::string::npos) {
        const std::string name(trim(piece.substr(0, equals)));
        current = &values[builtin_named(name) != nullptr ? builtin_named(name) : name];
      }
      if (current == nullptr) fail("--set takes NAME=VALUE or NAME=V1,V2, but got '{}'", setting);
      current->emplace_back(trim(piece.substr(equals == std::string::npos ? 0 : equals + 1)));
    }
  }
  return values;
}

std::vector<Build> pipelines_of(const Matrix& matrix, bool on_gpu) {
  const Words usual = matrix.ablate ? Words{"on"} : Words{"off", "on"};
  const bool specialize = matrix.has(axis::specialize);
  std::vector<Build> builds;
  for (const std::string& fusion : or_default(choices_of(matrix, axis::fusion), usual)) {
    for (const std::set<std::string>& without : omissions_of(matrix, on_gpu)) {
      Build& build = builds.emplace_back(Build{{fusion_named(fusion), without, specialize}});
      axis::without.record(build.axes, join({without.begin(), without.end()}, "+"));
      if (specialize) axis::specialize.record(build.axes, "true");
    }
  }
  return builds;
}

/// Replaces each build by one for each value.
template <class Value, class Apply>
void sweep(std::vector<Build>& builds, const std::vector<Value>& values, Apply apply) {
  if (builds.size() * values.size() > most_combinations)
    fail("the options give more builds of a variant than the limit of {}", most_combinations);
  std::vector<Build> swept;
  for (const Build& build : builds) {
    for (const Value& value : values) apply(swept.emplace_back(build), value);
  }
  builds = std::move(swept);
}

std::vector<BlockShape> block_shapes_of(const Matrix& matrix, const GpuModel& model) {
  std::vector<BlockShape> shapes;
  for (const std::string& text : matrix[axis::block]) {
    const Words sides = split(text, 'x');
    const std::int64_t elements = parse_integer(sides[0]).value_or(0);
    const std::int64_t levels = sides.size() == 1 ? 1 : parse_integer(sides[1]).value_or(0);
    if (sides.size() > 2 || elements < 1 || levels < 1 || elements > most_threads_in_a_block / levels)
      fail("--block takes ELEMENTSxLEVELS, such as 128x2, with at most {} threads, but got '{}'",
           most_threads_in_a_block, text);
    shapes.push_back({static_cast<int>(elements), static_cast<int>(levels)});
  }
  return shapes.empty() ? std::vector{model.block} : without_repeats(shapes);
}

}  // namespace

const Words& Matrix::operator[](const Axis& axis) const {
  static const Words none;
  return values.contains(&axis) ? values.at(&axis) : none;
}

Matrix Matrix::fused_by_default() const {
  Matrix fused = *this;
  if (fused[axis::fusion].empty()) fused[axis::fusion] = {"on"};
  return fused;
}

std::vector<Build> builds_of(const Matrix& matrix) {
  std::vector<Build> builds = pipelines_of(matrix, false);
  sweep(builds, or_default(matrix[axis::simd], {host_vector_unit().name}), [](Build& build, const std::string& unit) {
    build.options.vector_unit = vector_unit_named(unit);
    axis::simd.record(build.axes, unit, host_vector_unit().name);
  });
  return builds;
}

std::vector<Build> builds_of(const Matrix& matrix, const GpuModel& model, const std::vector<int>& chiplet_counts) {
  std::vector<Build> builds = pipelines_of(matrix, true);
  sweep(builds, block_shapes_of(matrix, model), [&](Build& build, const BlockShape& block) {
    build.options.gpu = {model, block};
    if (block != model.block) axis::block.record(build.axes, fmt::format("{}x{}", block.elements, block.levels));
  });
  if (!matrix[axis::levels_per_thread].empty()) {
    sweep(builds, counts_of(matrix, axis::levels_per_thread, 1, max_levels), [](Build& build, int levels) {
      build.options.gpu->levels_per_thread = levels;
      axis::levels_per_thread.record(build.axes, std::to_string(levels));
    });
  }
  if (!matrix[axis::block_order].empty()) {
    sweep(builds, choices_of(matrix, axis::block_order), [](Build& build, const std::string& order) {
      build.options.gpu->levels_first = order == "levels";
      axis::block_order.record(build.axes, order);
    });
  }
  sweep(builds, choices_of(matrix, axis::schedule), [](Build& build, const std::string& schedule) {
    build.options.gpu->persistent = schedule == "persistent";
    axis::schedule.record(build.axes, schedule);
  });
  sweep(builds, counts_of(matrix, axis::streams, 1, most_streams), [](Build& build, int streams) {
    build.options.gpu->streams = streams;
    axis::streams.record(build.axes, std::to_string(streams));
  });
  sweep(builds, chiplet_counts, [](Build& build, int chiplets) {
    build.options.gpu->chiplets = chiplets;
    axis::chiplets.record(build.axes, std::to_string(chiplets));
  });
  return builds;
}

std::vector<int> level_counts_of(const Matrix& matrix) {
  return counts_of(matrix, axis::levels, min_levels, max_levels);
}

std::vector<int> thread_counts_of(const Matrix& matrix) {
  const Words usual = {std::to_string(host_cpu().usable_cores)};
  return counts_in(or_default(matrix[axis::threads], usual), axis::threads, 1, most_threads);
}

std::vector<std::string> choices_of(const Matrix& matrix, const ChoiceAxis& axis) {
  for (const std::string& value : matrix[axis]) require_choice(axis.noun, value, axis.choices);
  return or_default(matrix[axis], *axis.usual == 0 ? Words() : Words{axis.usual});
}

std::vector<int> chiplet_counts_of(const Matrix& matrix, int automatic) {
  const auto count = [&](const std::string& text) {
    return text == "auto" ? automatic : counts_in({text}, axis::chiplets, 1, 64)[0];
  };
  return without_repeats(mapped(or_default(matrix[axis::chiplets], {axis::chiplets.usual}), count));
}

std::vector<ScalarSetup> settable_in(const Stencil& stencil) {
  std::vector<ScalarSetup> settable = stencil.scalars;
  std::erase_if(settable, [](const ScalarSetup& setup) { return setup.is_derived; });
  for (const auto& [name, type] : stencil.switch_types) settable.push_back({name, type});
  return settable;
}

std::vector<Scalars> settings_for(const Matrix& matrix, const Stencil& stencil) {
  const std::map<std::string, Words> asked = parse_settings(matrix);
  std::vector<Scalars> combinations(1);
  for (const ScalarSetup& setup : settable_in(stencil)) {
    const std::string name = stencil.outside_name(setup.name);
    if (!asked.contains(name)) continue;
    if (combinations.size() * asked.at(name).size() > most_combinations)
      fail("--set gives more combinations than the limit of {}", most_combinations);
    std::vector<Scalars> extended;
    for (const Scalars& combination : combinations) {
      for (const std::string& text : asked.at(name))
        extended.emplace_back(combination)[setup.name] = parse_setting(setup, text);
    }
    combinations = without_repeats(extended);
  }
  return combinations;
}

void check_settings(const Matrix& matrix, const std::vector<SelectedVariant>& selected) {
  Words known;
  for (const SelectedVariant& variant : selected) {
    for (const ScalarSetup& setup : settable_in(*variant.stencil))
      known.push_back(variant.stencil->outside_name(setup.name));
  }
  for (const auto& entry : parse_settings(matrix)) {
    if (contains(known, entry.first)) continue;
    fail("--set {}: no selected stencil has a scalar, switch or property of that name.{}", entry.first,
         suggestion(entry.first, known));
  }
}

}  // namespace stencilbench::inline driver
