// Random programs through every pipeline, against the interpreter on the program as written.
// STENCILBENCH_SEEDS=COUNT or FIRST:COUNT runs other seeds; a failure prints its seed, call, options and stencil.

#include <algorithm>

#include "device/cpu_team.hpp"
#include "measure/validation/output_check.hpp"
#include "measure/validation/validator.hpp"
#include "mesh/grid.hpp"
#include "optimizer/codegen/cpu.hpp"
#include "optimizer/ir/compulsory_work.hpp"
#include "optimizer/ir/printer.hpp"
#include "optimizer/pipeline.hpp"
#include "optimizer/random_call.hpp"
#include "optimizer/short_stencil.hpp"
#include "support/text.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

std::string describe(const OptimizerOptions& options) {
  return fmt::format("fusion {} for {}{}{}, without [{}]", std::array{"off", "on", "greedy"}[int(options.fusion)],
                     options.gpu ? options.gpu->model.name : options.vector_unit.name,
                     options.specialize ? ", specialized" : "", options.mesh == nullptr ? ", any mesh" : "",
                     join({options.without.begin(), options.without.end()}, ","));
}

/// Each fusion mode, then sizes fixed, then each pass left out, then several left out.
std::vector<OptimizerOptions> pipelines(const RandomCall& call, Dice& dice) {
  std::vector<OptimizerOptions> all;
  const auto add = [&](Fusion fusion) -> OptimizerOptions& {
    all.push_back({.fusion = fusion, .mesh = call.mesh, .scalars = call.scalars});
    all.back().vector_unit = vector_unit_named(dice.among({"avx512", "avx2", "sse2"}));
    return all.back();
  };
  const auto any_fusion = [&] { return dice.among({Fusion::off, Fusion::on, Fusion::on, Fusion::greedy}); };
  for (const Fusion fusion : {Fusion::off, Fusion::on, Fusion::greedy}) add(fusion);
  add(any_fusion()).specialize = true;
  for (const std::string& pass : optional_passes()) add(dice.among({Fusion::on, Fusion::greedy})).without = {pass};
  add(Fusion::on).without = {"serial-fusion", "tile-fusion"};
  add(any_fusion()).gpu = {.model = gpu_model_named(dice.among({"h100", "mi300a"})), .chiplets = 6, .streams = 2};
  OptimizerOptions& mixed = add(any_fusion());
  mixed.specialize = dice.chance(30);
  for (const std::string& pass : optional_passes()) {
    if (dice.chance(30)) mixed.without.insert(pass);
  }
  return all;
}

/// The outputs of the program as written, or nothing if the call is invalid.
std::optional<ir::WrittenPoints> interpret_as_written(const ir::Program& program, const CallData& call,
                                                      Fields& outputs) {
  std::optional<ir::WrittenPoints> checked;
  std::optional<ir::WrittenPoints> written;
  user_error_of([&] { checked = ir::check_call(program, call, Team()); });
  user_error_of([&] { written = ir::interpret(program, call, outputs, Team()); });
  EXPECT_TRUE(checked == written) << "check_call and interpret disagree";
  return written;
}

/// Runs the optimized program in place, as compiled code does, so that a missing copy gives a wrong result.
std::optional<std::string> find_fault(const ir::Program& program, const OptimizerOptions& options, const Inputs& inputs,
                                      CallData& call, const Fields& expected, const ir::WrittenPoints& written) {
  std::string listing;
  try {
    const ir::Program optimized = optimize(program, options);
    listing = "\n" + ir::to_string(optimized);
    for (const auto& entry : written)
      inputs.restore(program.argument(entry.first), call.fields.at(entry.first), Team());
    ir::interpret(optimized, call, call.fields, Team());
  } catch (const std::exception& error) {
    return error.what() + listing;
  }
  // With no tolerance, only the sign of a zero may differ.
  OutputCheck::Tolerances none;
  for (const auto& entry : written) none[entry.first].is_own = true;
  OutputCheck exactly(program, call, expected, OutputCheck::Source::interpreter, written, none);
  const auto on_entry = [&](const std::string& name) { return inputs.make_field(program.argument(name), Team()); };
  const auto fault = exactly.find_fault(call.fields, OutputCheck::Scope::each_point, on_entry, Team());
  return fault ? std::optional(*fault + listing) : std::nullopt;
}

/// Before any pass has made the calls safe to run in place.
void expect_calls_to_mean_the_same(const ir::Program& program, const RandomInputs& inputs, const Fields& expected,
                                   const ir::WrittenPoints& written) {
  ir::Program calls = *program.in_calls;
  calls.switches = program.switches;
  Fields outputs = inputs.make_call(Team()).fields;
  ir::interpret(calls, inputs.make_call(Team()), outputs, Team());
  for (const auto& entry : written)
    EXPECT_TRUE(std::ranges::equal(outputs.at(entry.first).bytes(), expected.at(entry.first).bytes()))
        << ir::to_string(calls);
}

/// False if the call is invalid, so that there is nothing to compare.
bool check_every_pipeline(const Stencil& stencil, const Variant& variant, const RandomCall& chosen, Dice& dice) {
  const ir::Program program = stencil.instantiate(variant);
  const RandomInputs inputs(stencil, *chosen.mesh, chosen.scalars, InputSet::test);
  CallData call = inputs.make_call(Team());
  Fields expected = inputs.make_call(Team()).fields;
  const auto written = interpret_as_written(program, call, expected);
  if (!written) return false;
  if (program.in_calls) expect_calls_to_mean_the_same(program, inputs, expected, *written);
  double all_bytes = 0;
  for (const auto& [name, field] : call.fields)
    all_bytes += (written->contains(name) ? 2 : 1) * field.layout().points() * size_of(field.type());
  EXPECT_LE(ir::compulsory_work(with_switches_folded(program), *chosen.mesh, chosen.scalars).bytes(), all_bytes);
  for (const OptimizerOptions& options : pipelines(chosen, dice)) {
    const auto fault = find_fault(program, options, inputs, call, expected, *written);
    if (!fault) continue;
    ADD_FAILURE() << fmt::format("{}: {}\n{}\n{}\n{}", stencil.source.path, *fault, chosen.description,
                                 describe(options), stencil.source.text);
    break;
  }
  return true;
}

TEST(RandomPrograms, EveryPipelineKeepsEveryResultExactly) {
  const std::vector<std::uint64_t> all = seeds(150, 2000);
  std::size_t valid = 0;
  for (const std::uint64_t seed : all) {
    Dice dice(~seed);
    const Stencil stencil = parse_stencil({fmt::format("seed {}", seed), random_stencil(seed)});
    const Variant variant = dice.among(stencil.variants);
    const RandomCall call = random_call(stencil, variant, small_grids[seed % small_grids.size()], dice);
    valid += check_every_pipeline(stencil, variant, call, dice) ? 1 : 0;
  }
  EXPECT_GE(valid, all.size() * 85 / 100);
}

TEST(ShippedStencils, EveryPipelineKeepsEveryResultExactly) {
  Dice dice(0);
  const Mesh& mesh = small_mesh("lam:300");
  for (const Stencil& stencil : shipped_stencils()) {
    for (const Variant& variant : stencil.variants) {
      const RandomCall call{&mesh, resolve_scalars(stencil, variant, mesh, 11, InputSet::test, {}), variant.name};
      EXPECT_FALSE(has_empty_domain(call.scalars)) << stencil.name();
      EXPECT_TRUE(check_every_pipeline(stencil, variant, call, dice)) << stencil.name();
    }
  }
}

OptimizerOptions options_to_compile(std::uint64_t seed, const RandomCall& call, Dice& dice) {
  std::vector<std::string> units = {"avx512", "avx2", "sse2", "neon", "generic", host_vector_unit().name};
  std::erase_if(units, [](const std::string& unit) { return !host_supports(unit); });
  OptimizerOptions options{.fusion = std::array{Fusion::on, Fusion::off, Fusion::greedy, Fusion::on}[seed % 4],
                           .specialize = dice.chance(15),
                           .vector_unit = vector_unit_named(units[seed % units.size()]),
                           .mesh = dice.chance(50) ? call.mesh : nullptr,
                           .scalars = call.scalars};
  for (int count = dice.among({0, 0, 1, 3}); count > 0; --count) options.without.insert(dice.among(optional_passes()));
  return options;
}

/// Compiling is the dear part, so each bundle runs on every one of several calls that meets its preconditions.
TEST(RandomPrograms, CompiledCodeAgreesWithTheInterpreter) {
  const Compiler compiler;
  const std::filesystem::path team_object = compiler.build(team_bundle(), "the team").object;
  const std::vector<std::uint64_t> all = seeds(40, 300);
  std::size_t calls_checked = 0;
  for (const std::uint64_t seed : all) {
    Dice dice(~seed);
    const Stencil stencil = parse_stencil({fmt::format("seed {}", seed), random_stencil(seed)});
    const Variant variant = dice.among(stencil.variants);
    const ir::Program program = stencil.instantiate(variant);
    std::vector<RandomCall> calls;
    calls.reserve(9);
    for (std::uint64_t i = 0; i < 9; ++i)
      calls.push_back(random_call(stencil, variant, small_grids[(seed + i) % small_grids.size()], dice));
    const OptimizerOptions options = options_to_compile(seed, calls[0], dice);
    SCOPED_TRACE(fmt::format("seed {}, {}\n{}", seed, describe(options), stencil.source.text));
    ir::Program optimized = optimize(program, options);
    // Passes seldom make these choices, but `tune` may.
    for (Schedule& schedule : optimized.schedules) {
      schedule.loops_per_body = dice.among({1, 1, 2, 4});
      schedule.scalar_levels = dice.among({0, 0, 1, 8});
      schedule.vectors_per_turn = dice.among({1, 1, 2, 3});
    }
    Executable code{generate_cpu_bundle(optimized, options.vector_unit)};
    const Compiled compiled = compiler.compile(code.bundle);
    EXPECT_NE(code.object = compiled.object, "") << compiled.log;

    for (const RandomCall& call : calls) {
      if (code.object.empty() || unmet_precondition(code.bundle, *call.mesh, call.scalars)) continue;
      const RandomInputs inputs(stencil, *call.mesh, call.scalars, InputSet::test);
      const Team alone;
      std::optional<Validator> validator;
      user_error_of([&] { validator.emplace(program, inputs, alone); });
      if (!validator) continue;
      validator->expect_from_interpreter();
      const int threads = 1 + static_cast<int>(calls_checked++ % 3);
      const CpuTeam sets_the_thread_count(team_object, threads);
      const auto fault = validator->check(code);
      if (!fault) continue;
      ADD_FAILURE() << fmt::format("{}\n{}, {} threads", *fault, call.description, threads);
      break;
    }
  }
  EXPECT_GE(calls_checked, 4 * all.size());
}

void note_language_features(const ir::Program& program, std::set<std::string>& seen) {
  const auto note = [&](bool present, const char* feature) {
    if (present) seen.insert(feature);
  };
  for (const Argument& field : program.arguments) {
    if (field.role == Role::scalar) continue;
    seen.insert(fmt::format("{} {}", name_of(field.role), name_of(field.type)));
    note(field.shape.slots.has_value(), "sparse field");
    note(field.shape.levels == LevelExtent{0, 1} && field.is_field(), "half levels");
    note(field.shape.levels && field.shape.levels->first < 0, "step above level 0");
    note(!field.shape.levels && field.is_output(), "output without levels");
    note(!field.shape.elements, "field without elements");
    note(!field.shape.elements && field.is_output(), "output with only levels");
    note(field.is_output() && field.shape.elements && field.shape.elements != program.domain.elements,
         "output of another kind");
    note(field.name == "class" || field.name == "new" || field.name == "this", "C++ keyword");
  }
  note(!program.has_builtin_domain, "bounds of its own");
  note(!program.column_parts.empty(), "part of a column");
  note(program.tables().contains(Table::C2E2C2E2C), "second ring");
  for (const ir::Map& map : program.maps) {
    note(map.combination != ir::Op::add, "extreme over levels");
    note(map.is_scan() && map.levels != program.domain_levels(), "scan with its own levels");
    note(map.order == ir::Order::downward, "scan down");
    note(map.order == ir::Order::upward, "scan up");
    note(map.body[0].condition->on_data, "write under a mask");
    for (const ir::Expr& value : ir::distinct_values(map.roots())) seen.insert(fmt::format("op {}", int(value->op)));
    for (const ir::Expr& read : map.loads()) {
      const bool updated = program.argument(read->name).role == Role::inout;
      const bool shifted = ir::level_shift(read).value_or(0) != 0;
      note(read[1]->on_data, "level from data");
      note(read[0]->op == ir::Op::neighbour && read[0][0]->op == ir::Op::neighbour, "neighbour of a neighbour");
      note(updated && shifted, "inout at another level");
      note(updated && !ir::in_own_column(read), "inout at a neighbour");
    }
  }
}

TEST(RandomPrograms, ReachEveryFeatureAndEveryKindOfDecision) {
  std::set<std::string> features;
  std::string decisions;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Stencil stencil = parse_stencil({"random", random_stencil(seed)});
    note_language_features(stencil.program, features);
    const Mesh& mesh = small_mesh(small_grids[seed % small_grids.size()]);
    OptimizerOptions options{.vector_unit = vector_unit_named("avx2"),
                             .mesh = &mesh,
                             .scalars = resolve_scalars(stencil, stencil.variants[0], mesh, 9, InputSet::test, {})};
    if (seed % 4 == 0) options.without = {"serial-fusion", "tile-fusion"};
    for (const Decision& decision : optimize(stencil.instantiate(stencil.variants[0]), options).decisions)
      decisions += decision.pass + ": " + decision.text + "\n";
  }
  std::vector<std::string> wanted = split(
      "sparse field,half levels,step above level 0,output without levels,field without elements,C++ keyword,scan down,"
      "scan up,write under a mask,level from data,neighbour of a neighbour,inout at another level,inout at a neighbour,"
      "output with only levels,output of another kind,bounds of its own,part of a column,second ring,extreme over "
      "levels,scan with its own levels",
      ',');
  for (int op = 0; op <= int(ir::Op::to_int); ++op) wanted.push_back(fmt::format("op {}", op));
  for (const Role role : {Role::in, Role::out, Role::inout, Role::temporary}) {
    for (const char* type : {"double", "int", "bool"}) wanted.push_back(fmt::format("{} {}", name_of(role), type));
  }
  for (const std::string& feature : wanted) EXPECT_TRUE(features.contains(feature)) << feature;

  wanted = split(
      "? yes,? no,recomputed at,only copies,in place of the copy,onto itself,always empty,nothing reads it,_on_entry,"
      "updated in place,test goes,test stays,for the elements,for the levels",
      ',');
  for (const std::string& pass : optional_passes()) {
    // These programs hold no floats; cpu_vectors_test.cpp has them in floats. Nor have they long chains.
    if (pass != "float-vectors" && pass != "overlap-chains") wanted.push_back(pass + ": ");
  }
  for (const std::string& text : wanted) EXPECT_NE(decisions.find(text), std::string::npos) << text;
}

}  // namespace
}  // namespace stencilbench
