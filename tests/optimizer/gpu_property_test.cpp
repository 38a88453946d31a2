#include "bundle/launch_plan.hpp"
#include "optimizer/gpu_code.hpp"

namespace stencilbench {
namespace {

OptimizerOptions random_gpu_options(std::uint64_t seed, Dice& dice) {
  OptimizerOptions options =
      on_gpu(dice.among({1, 2, 3, 6}), std::array{Fusion::on, Fusion::off, Fusion::greedy}[seed % 3],
             dice.among({"h100", "mi300a", "gfx1100"}));
  GpuOptions& gpu = *options.gpu;
  gpu.block = {dice.among({1, 7, 32, 64}), dice.among({1, 2, 3})};
  gpu.levels_per_thread = dice.among<std::optional<int>>({std::nullopt, 1, 2, 5});
  gpu.levels_first = dice.chance(50);
  gpu.persistent = dice.chance(25);
  gpu.streams = dice.among({1, 2, 3});
  gpu.model.units = 1;
  if (dice.chance(30)) gpu.model.grid_limits = {5, 3, 65535};
  for (int count = dice.among({0, 0, 1, 3}); count > 0; --count)
    options.without.insert(dice.among(optional_passes(true)));
  return options;
}

TEST(RandomPrograms, EmulatedGpuCodeAgreesWithTheInterpreter) {
  const Compiler compiler;
  const Team team;
  const std::vector<std::uint64_t> all = seeds(40, 300);
  std::size_t calls_checked = 0;
  for (const std::uint64_t seed : all) {
    Dice dice(~seed);
    const Stencil stencil = parse_stencil({fmt::format("seed {}", seed), random_stencil(seed)});
    const Variant variant = dice.among(stencil.variants);
    const ir::Program program = stencil.instantiate(variant);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, stencil.source.text));
    std::vector<RandomCall> calls;
    calls.reserve(6);
    for (std::uint64_t i = 0; i < 6; ++i)
      calls.push_back(random_call(stencil, variant, small_grids[i % small_grids.size()], dice));
    OptimizerOptions options = random_gpu_options(seed, dice);
    // Pieces and stages need a call. The code must suit all others that have no more levels.
    if (dice.chance(70))
      options.scalars = std::ranges::max(calls, {}, [](auto& call) { return call.scalars.at("nlev"); }).scalars;
    ir::Program optimized = optimize(program, options);
    for (Schedule& schedule : optimized.schedules) {
      schedule.loads_first = dice.chance(50);
      schedule.carry_inputs = dice.chance(80);
    }
    Bundle bundle = generate_gpu_bundle(optimized, *options.gpu);
    bundle.backend = Backend::emulated;
    const Executable code = compiler.build(bundle, "the kernels");
    for (std::size_t launch = 0; launch < code.bundle.plan.size(); ++launch)
      ASSERT_EQ(launch_fault(code.bundle, launch), std::nullopt);
    for (const RandomCall& call : calls) {
      const RandomInputs inputs(stencil, *call.mesh, call.scalars, InputSet::test);
      Emulator emulator;
      std::optional<Validator> validator;
      user_error_of([&] { validator.emplace(program, inputs, team, &emulator); });
      if (!validator) continue;
      validator->expect_from_interpreter();
      ++calls_checked;
      ASSERT_EQ(validator->check(code).value_or("none"), "none") << call.description;
    }
  }
  EXPECT_GE(calls_checked, 4 * all.size());
}

}  // namespace
}  // namespace stencilbench
