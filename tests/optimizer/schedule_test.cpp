#include "bundle/schedule.hpp"

#include "bundle/bundle_format.hpp"
#include "device/emulator/emulator.hpp"
#include "measure/validation/validator.hpp"
#include "optimizer/codegen/cpu.hpp"
#include "optimizer/codegen/gpu.hpp"
#include "optimizer/ir/verifier.hpp"
#include "optimizer/pipeline.hpp"
#include "optimizer/random_call.hpp"
#include "optimizer/short_stencil.hpp"

namespace stencilbench {
namespace {

/// A ring, a masked read, scans in a tile and a matrix product.
constexpr const char* every_kind_of_kernel =
    "in cell,K a b d g\nin cell area\nin bool cell,K mask\nin K,K A\nout cell,K x y z\n"
    "t[c,k] = a[c,k]/(2 + b[c,k]*b[c,k])*area[c]\n"
    "x[c,k] <- sum_j(t[C2E2CO[c,j],k])\n"
    "scan down {\n s[c,k] = b[c,k]/(2 + abs(a[c,k]*d[c,k]*g[c,k])) + (0 if k == vs else s[c,k-1])\n}\n"
    "y[c,k] <- s[c,k] + (exp(g[c,k]) if mask[c,k] else 0)\n"
    "p[c,k] = sum_m(A[k,m]*g[c,m])\n"
    "z[c,k] <- 2*p[c,k]\n";
constexpr const char* only_floats = "in float cell,K a\nout float cell,K y\ny[c,k] <- 2*a[c,k]\n";
constexpr const char* masked_read =
    "in cell,K a g\nin bool cell,K mask\nout cell,K y\ny[c,k] <- a[c,k] + exp(g[c,k]) if mask[c,k] else a[c,k]\n";
constexpr const char* scan_of_differences =
    "in cell,K a\nout cell,K y\nscan down {\n s[c,k] = 0 if k == vs else s[c,k-1] + a[c,k]*a[c,k-1]\n}\ny[c,k] <- "
    "s[c,k]\n";
constexpr const char* upwind =
    "in cell,K a\nin edge,K vn\nout edge,K y\ny[e,k] <- a[E2C[e,0],k] if vn[e,k] >= 0 else a[E2C[e,1],k]\n";

OptimizerOptions options_on(Schedule::Device device) {
  OptimizerOptions options{.without = {"parallel-fusion"}, .vector_unit = host_vector_unit(), .cpu_tuning = {}};
  if (device == Schedule::Device::gpu) options.gpu = {gpu_model_named("h100"), BlockShape{32, 1}, 2};
  return options;
}

Bundle generated(const ir::Program& program, const OptimizerOptions& options) {
  if (!options.gpu) return generate_cpu_bundle(program, options.vector_unit);
  Bundle bundle = generate_gpu_bundle(program, *options.gpu);
  bundle.backend = Backend::emulated;
  return bundle;
}

std::vector<std::string> other_values(const std::string& value) {
  if (const auto number = parse_integer(value))
    return {std::to_string(*number / 8 + 1), std::to_string(*number / 8), std::to_string(*number + 1),
            std::to_string(*number * 2)};
  return {"true", "false", "[]", "{}"};
}

/// Gives the choice another value in each kernel that can follow one.
void change_choice(ir::Program& program, const std::string& name) {
  for (const ir::EditableKernel& kernel : program.editable_kernels()) {
    const std::string usual = choices_of(kernel.schedule).at(name);
    for (const std::string& value : other_values(usual)) {
      Schedule changed = kernel.schedule;
      if (name == "scan_across_columns") changed.prefetch_in_scans.clear();
      user_error_of([&] { changed = with_choices(changed, {{name, value}}); });
      if (choices_of(changed).at(name) == usual || ir::schedule_misfit(program, {kernel.maps, changed})) continue;
      kernel.schedule = changed;
      break;
    }
  }
}

TEST(Schedules, EveryChoiceReachesTheCode) {
  for (const Schedule::Device device : {Schedule::Device::cpu, Schedule::Device::gpu}) {
    const OptimizerOptions options = options_on(device);
    std::set<std::string> followed;
    for (const char* text : {every_kind_of_kernel, masked_read, only_floats, scan_of_differences, upwind}) {
      const ir::Program usual = optimize(short_program(text), options);
      const std::string digest = bundle_digest(generated(usual, options));
      for (const auto& choice : choices_of({device})) {
        ir::Program changed = usual;
        change_choice(changed, choice.first);
        if (bundle_digest(generated(changed, options)) != digest) followed.insert(choice.first);
      }
    }
    for (const auto& choice : choices_of({device})) EXPECT_TRUE(followed.contains(choice.first)) << choice.first;
  }
}

TEST(Schedules, OtherNumbersGiveTheSameResults) {
  const Stencil stencil = short_stencil(every_kind_of_kernel);
  const ir::Program written = short_program(every_kind_of_kernel);
  const Mesh& mesh = small_mesh("torus:16x12");
  const RandomInputs inputs(stencil, mesh, resolve_scalars(stencil, stencil.variants[0], mesh, 47, InputSet::test, {}),
                            InputSet::test);
  const Team team;
  for (const Schedule::Device device : {Schedule::Device::cpu, Schedule::Device::gpu}) {
    const OptimizerOptions options = options_on(device);
    ir::Program program = optimize(written, options);
    for (const auto& [name, value] : choices_of({device})) {
      if (parse_integer(value)) change_choice(program, name);
    }
    Emulator emulator;
    Validator validator(written, inputs, team, options.gpu ? &emulator : nullptr);
    validator.expect_from_interpreter();
    EXPECT_EQ(validator.check(Compiler().build(generated(program, options), "the kernels")).value_or("none"), "none");
  }
}

TEST(Schedules, ATileWiderThanAVectorKeepsTheResultsOfScans) {
  const char* text =
      "in cell,K a\nout cell,K y\nscan down {\n s[c,k] = a[c,k] + 0.5*s[c,k-1]  initially 0\n}\n"
      "scan up {\n r[c,k] = s[c,k] + 0.5*r[c,k+1]  initially 0\n}\ny[c,k] <- 2*r[c,k]\n";
  const Stencil stencil = short_stencil(text);
  const Mesh& mesh = small_mesh("R2B0");
  const RandomInputs inputs(stencil, mesh, resolve_scalars(stencil, stencil.variants[0], mesh, 9, InputSet::test, {}),
                            InputSet::test);
  const OptimizerOptions options = options_on(Schedule::Device::cpu);
  const ir::Program written = short_program(text);
  ir::Program program = optimize(written, options);
  program.schedules.at(0).tile_columns = 32;
  const Team team;
  Validator validator(written, inputs, team);
  validator.expect_from_interpreter();
  EXPECT_EQ(validator.check(Compiler().build(generated(program, options), "the kernels")).value_or("none"), "none");
}

TEST(Schedules, ReadBackFromTheStoredBundleAndGiveItAgain) {
  for (const Schedule::Device device : {Schedule::Device::cpu, Schedule::Device::gpu}) {
    const OptimizerOptions options = options_on(device);
    ir::Program program = optimize(short_program(every_kind_of_kernel), options);
    const Bundle stored = bundle_from_json(bundle_to_json(generated(program, options)), "stored");
    for (std::size_t i = 0; i < stored.plan.size(); ++i)
      program.schedules.at(i) = with_choices({device}, stored.plan[i].schedule);
    EXPECT_TRUE(generated(program, options) == stored);
  }
}

TEST(Schedules, OneThatTheKernelCannotFollowIsRefused) {
  const std::tuple<Schedule::Device, ScheduleChoices, const char*> cases[] = {
      {Schedule::Device::cpu, {{"tile_columns", "0"}}, "must be above 0 if the kernel has tiles"},
      {Schedule::Device::cpu, {{"streamed_outputs", R"(["a"])"}}, "it streams a, which is no output"},
      {Schedule::Device::cpu, {{"prefetch_in_scans", R"({"a": 1})"}}, "in map 1, which is no scan"},
      {Schedule::Device::cpu, {{"prefetch_in_scans", R"({"s": 0})"}}, "s, which has no columns in memory"},
      {Schedule::Device::gpu, {{"block_levels", "2"}}, "\"block_levels\" must be 1"},
      {Schedule::Device::gpu, {{"block_levels", "64"}}, "1024 threads at most"},
      {Schedule::Device::gpu, {{"levels_per_thread", "2"}}, "\"levels_per_thread\" must be 1"}};
  for (const auto& [device, choices, complaint] : cases) {
    const OptimizerOptions options = options_on(device);
    ir::Program program = optimize(
        short_program("in cell,K a\nout cell,K y\nscan down {\n s[c,k] = a[c,k] + (0 if k == vs else s[c,k-1])\n}\n"
                      "y[c,k] <- 2*s[c,k]\n"),
        options);
    program.schedules.at(0) = with_choices(program.schedules[0], choices);
    EXPECT_THAT([&] { generated(program, options); }, testing::ThrowsMessage<InternalError>(HasSubstr(complaint)));
  }
}

TEST(Schedules, TheScanThatDividesFetchesMoreWhicheverWayItRuns) {
  const auto fetchers = [](const char* down, const char* up) {
    const std::string text = fmt::format(
        "in cell,K a b d\nout cell,K y\n"
        "scan down {{\n s[c,k] = a[c,k] {} b[c,k] + (0 if k == vs else s[c,k-1])\n}}\n"
        "scan up {{\n r[c,k] = s[c,k] {} d[c,k] + (0 if k == ve-1 else r[c,k+1])\n}}\ny[c,k] <- r[c,k]\n",
        down, up);
    return optimize(short_program(text), options_on(Schedule::Device::cpu)).schedules.at(0).prefetch_in_scans;
  };
  EXPECT_EQ(fetchers("/", "*"), (MapOfField{{"a", 0}, {"b", 0}, {"d", 1}}));
  EXPECT_EQ(fetchers("*", "/"), (MapOfField{{"a", 0}, {"b", 1}, {"d", 1}}));
}

TEST(Schedules, PrefetchesFollowTheCpuAndTheShareOfEachColumnThatIsUsed) {
  const auto prefetches = [](const CpuTuning& tuning, double nlev, double vertical_start) {
    OptimizerOptions options = options_on(Schedule::Device::cpu);
    options.cpu_tuning = tuning;
    options.scalars = {{"nlev", nlev}, {"vertical_start", vertical_start}, {"vertical_end", nlev}};
    const Schedule schedule = optimize(short_program(masked_read), options).schedules.at(0);
    return std::pair(schedule.prefetch_distance, schedule.prefetch_cache_level);
  };
  const CpuTuning zen_3 = cpu_tuning_for("AuthenticAMD", 0x19);
  EXPECT_EQ(prefetches(zen_3, 80, 0), std::pair(4, 2));
  EXPECT_EQ(prefetches(cpu_tuning_for("AuthenticAMD", 0x1A), 80, 0), std::pair(4, 1));
  EXPECT_EQ(prefetches(cpu_tuning_for("GenuineIntel", 0x1A), 80, 0), std::pair(4, 2));
  EXPECT_EQ(prefetches(zen_3, 80, 72), std::pair(16, 1));
  EXPECT_EQ(prefetches(zen_3, 80, 71), std::pair(4, 2));
  EXPECT_EQ(prefetches(zen_3, 32, 30), std::pair(10, 2));
}

}  // namespace
}  // namespace stencilbench
