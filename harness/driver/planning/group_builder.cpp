#include "driver/planning/group_builder.hpp"

#include <algorithm>
#include <set>

#include "driver/planning/memory_needs.hpp"
#include "driver/planning/model_grids.hpp"
#include "driver/planning/plan.hpp"
#include "measure/inputs/inputs.hpp"
#include "optimizer/ir/compulsory_work.hpp"
#include "optimizer/ir/input_uses.hpp"
#include "optimizer/ir/interpreter.hpp"
#include "optimizer/pipeline.hpp"
#include "results/case_facts.hpp"
#include "results/gpu_figures.hpp"
#include "results/work_inputs.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

using Names = std::set<std::string>;

/// A distribution may name scalars and properties.
Hasher values_of(const Distribution& distribution, const Scalars& scalars) {
  Hasher values = Hasher().add(static_cast<std::uint64_t>(distribution.kind));
  for (const ir::Expr& value : ir::distinct_values({distribution.first, distribution.second})) {
    values.add(value->digest);
    if (value->op == ir::Op::scalar && scalars.contains(value->name))
      values.add(fmt::format("{}", scalars.at(value->name)));
  }
  return values;
}

WorkInputs work_inputs_of(const ir::InputUses& uses, const Names& assumed, const Group& group, const Stencil& stencil) {
  constexpr std::size_t digits = 8;
  WorkInputs inputs;
  for (const auto& [name, decisions] : uses.decisions) {
    WorkInput& input = inputs[stencil.outside_name(name)];
    if (assumed.contains(name)) input.origin = WorkInput::Origin::assumed;
    if (!stencil.fields.contains(name)) {
      input.digest = fmt::format("{}", group.scalars.at(name));
      continue;
    }
    Hasher values = values_of(stencil.fields.at(name).model, group.scalars);
    if (assumed.contains(name) && is_floating(stencil.program.argument(name).type)) {
      input.origin = WorkInput::Origin::assumed_data;
      for (const Digest& decision : decisions) values.add(decision);
    }
    input.digest = values.digest().hex(digits);
  }
  return inputs;
}

/// Each as NAME=VALUE, in the order of declaration.
std::vector<std::string> spelled(const Scalars& values, const Stencil& stencil) {
  std::vector<std::string> texts;
  for (const ScalarSetup& setup : settable_in(stencil)) {
    if (values.contains(setup.name))
      texts.push_back(stencil.outside_name(setup.name) + "=" + format_setting(setup, values.at(setup.name)));
  }
  return texts;
}

/// Records what the timed call gets, so that two runs can tell whether they timed the same thing.
void describe_inputs(const Group& group, const Stencil& stencil, CaseResult& result) {
  Hasher inputs;
  for (const auto& [name, setup] : stencil.fields) {
    inputs.add(name)
        .add(static_cast<std::uint64_t>(setup.model.kind))
        .add(setup.model.first->digest)
        .add(setup.model.second->digest);
  }
  result.details[fact::scalars] = join(spelled(group.scalars, stencil), " ");
  result.details[fact::inputs] = inputs.add(result.details[fact::scalars]).digest().hex(16);
  result.details[fact::stencil_file] = stencil.source.path;
  result.details[group.workload.case_file.empty() ? fact::grid : fact::case_file] =
      group.workload.grid + group.workload.case_file;

  const ir::InputUses uses = ir::input_uses_of(with_switches_folded(stencil.instantiate(group.workload.variant)));
  Names assumed = group.gt4py && group.workload.case_file.empty() ? group.gt4py->assumed : Names();
  std::erase_if(assumed, [&](const std::string& name) {
    return !uses.read.contains(name) || group.workload.given.contains(name);
  });
  result.details[fact::work_inputs] = work_inputs_text(work_inputs_of(uses, assumed, group, stencil));
  const auto outside_name = [&](const std::string& name) { return stencil.outside_name(name); };
  if (!assumed.empty()) result.details[fact::assumed] = join(mapped(assumed, outside_name), ", ");
}

Scalars model_scalars(const Stencil& stencil, const Mesh& mesh, const Workload& workload) {
  return resolve_scalars(stencil, workload.variant, mesh, workload.levels, InputSet::model, workload.given);
}

/// A setting with an option's name would give two different cases one name.
void require_free_axis_names(const Axes& settings, const Stencil& stencil) {
  for (const auto& setting : settings) {
    const Axis* taken = keyed_axis(setting.first);
    if (taken == nullptr || taken->form == Axis::Form::no_option) continue;
    // No scalar's value is spelled like a precision, and double is left out of a name.
    if (taken == &axis::precision && stencil.source.precision.empty()) continue;
    fail("{}: '{}' cannot be set, since in a case's name it stands for the option {}; rename it in the stencil",
         stencil.source.path, setting.first, taken->option());
  }
}

/// Applies --set, and returns the axes of what then differs from the variant's defaults.
Axes apply_settings(Workload& workload, const Stencil& stencil, const Mesh& mesh, const Scalars& settings) {
  Axes axes;
  // Switches first, then in the order of declaration, since each default may follow from what comes before it.
  std::vector<ScalarSetup> settable = settable_in(stencil);
  std::stable_partition(settable.begin(), settable.end(),
                        [&](const ScalarSetup& setup) { return stencil.switch_types.contains(setup.name); });
  for (const ScalarSetup& setup : settable) {
    if (stencil.switch_types.contains(setup.name)) {
      double& value = workload.variant.switches.at(setup.name);
      if (settings.contains(setup.name)) value = settings.at(setup.name);
      if (value != stencil.variant(workload.variant.name).switches.at(setup.name))
        axes[stencil.outside_name(setup.name)] = format_setting(setup, value);
    } else if (settings.contains(setup.name) &&
               settings.at(setup.name) != model_scalars(stencil, mesh, workload).at(setup.name)) {
      workload.given[setup.name] = settings.at(setup.name);
      axes[stencil.outside_name(setup.name)] = format_setting(setup, settings.at(setup.name));
    }
  }
  require_free_axis_names(axes, stencil);
  return axes;
}

/// Names the call for people, with whatever tells it from others of the same command.
std::string label_of(const VariantIdentity& identity, const Workload& workload, const Matrix& matrix,
                     const std::vector<std::string>& settings) {
  std::vector<std::string> details;
  if (workload.backend != Backend::cpu) details.push_back(name_of(workload.backend) + " " + workload.arch);
  if (!workload.model_grid.empty()) details.push_back("modelled for " + workload.model_grid);
  if (!identity.precision.empty()) details.push_back(identity.precision);
  if (matrix[axis::levels].size() > 1) details.push_back(counted(workload.levels, "level"));
  if (matrix[axis::threads].size() > 1 && workload.backend == Backend::cpu)
    details.push_back(counted(workload.threads, "thread"));
  if (matrix[axis::cache].size() > 1) details.push_back(name_of(workload.cache));
  details.insert(details.end(), settings.begin(), settings.end());
  return fmt::format("{} on {}{}{}", identity.name(), workload.grid, workload.case_file,
                     details.empty() ? "" : " (" + join(details, ", ") + ")");
}

/// What all cases of the call have in common. `axes` are those that --set gives.
CaseResult shared_by_cases(const VariantIdentity& identity, const std::string& grid_identity, const Workload& workload,
                           Axes axes) {
  axis::cache.record(axes, name_of(workload.cache));
  axis::threads.record(axes, std::to_string(workload.threads), std::to_string(host_cpu().usable_cores));
  axis::arch.record(axes, workload.arch);
  axis::model_grid.record(axes, workload.model_grid);
  axis::precision.record(axes, identity.precision, "");
  CaseResult shared;
  if (const std::optional<Gt4pyOrigin>& origin = identity.gt4py) {
    for (const char* name : {axis::language.name, axis::python_module.name}) {
      if (axes.contains(name))
        fail("{}: '{}' cannot be set, since in a case's name it says where the program is from", identity.stencil,
             name);
    }
    axis::language.record(axes, gt4py_language);
    if (origin->id != origin->name) axis::python_module.record(axes, origin->id.substr(0, origin->id.rfind(':')));
    if (origin->calls_per_step) shared.metrics[fact::calls_per_step] = *origin->calls_per_step;
  }
  shared.config = CaseConfig{.stencil = identity.stencil,
                             .variant = identity.variant,
                             .backend = name_of(workload.backend),
                             .grid = grid_identity,
                             .levels = workload.levels,
                             .threads = workload.backend == Backend::cpu ? workload.threads : 0,
                             .cache = workload.cache,
                             .axes = std::move(axes)};
  return shared;
}

/// The host holds each array a second time for the emulator, and for foreign code.
std::vector<Argument> with_copies(const std::vector<Argument>& arguments) {
  std::vector<Argument> held = arguments;
  for (const Argument& argument : arguments) {
    if (argument.role != Role::scalar) held.emplace_back(argument).role = Role::temporary;
  }
  return held;
}

/// In mixed or single precision, the call is also made in double: by the interpreter, and beside the timed calls.
void add_arrays_of_double(std::vector<std::vector<Argument>>& temporaries, const Stencil& in_double) {
  temporaries.emplace_back();
  for (const Argument& argument : in_double.program.arguments) {
    if (argument.role == Role::scalar) continue;
    for (std::vector<Argument>& held : temporaries) {
      if (argument.is_field() || &held == &temporaries.back()) held.emplace_back(argument).role = Role::temporary;
    }
  }
}

void require_memory_for_cases(const Group& group, const PlannedCall& call) {
  std::vector<std::vector<Argument>> temporaries;
  for (const Case& entry : group.cases) {
    const bool is_foreign = entry.result.is(ImplementationKind::foreign);
    // What GT4Py is to build has no code yet.
    const std::vector<Argument>& arguments =
        is_foreign && !entry.foreign ? call.program.arguments : entry.bundle().arguments;
    temporaries.push_back(call.target.backend == Backend::emulated || is_foreign ? with_copies(arguments) : arguments);
  }
  if (!group.oracle) temporaries.push_back(call.program.arguments);
  if (call.selected.in_double) add_arrays_of_double(temporaries, *call.selected.in_double);
  require_memory_for(*call.selected.stencil, temporaries, call.mesh.counts, group.workload.levels, group.label);
}

void require_valid_call(const Group& group, const PlannedCall& call) {
  try {
    ir::check_bounds(call.program, group.scalars);
  } catch (const ir::InvalidCall& error) {
    fail("{}: {}", group.label, error.what());
  }
  if (group.workload.case_file.empty())
    static_cast<void>(RandomInputs(*call.selected.stencil, call.mesh, group.scalars, InputSet::model));
}

void describe_call(const Group& group, const PlannedCall& call, bool counts_bytes, CaseResult& shared) {
  describe_inputs(group, *call.selected.stencil, shared);
  shared.metrics["field_bytes"] = field_bytes(*call.selected.stencil, call.mesh.counts, group.workload.levels);
  if (counts_bytes) {
    const ir::CompulsoryWork work = ir::compulsory_work(with_switches_folded(call.program), call.mesh, group.scalars);
    shared.compulsory_bytes = work.bytes();
    shared.metrics[fact::written_share] = work.written_share();
    shared.metrics[fact::operations] = work.operations;
  }
  if (group.workload.model_cells > 0) shared.metrics[figure::modelled_scale] = group.workload.model_scale(call.mesh);
  if (call.target.device) shared.details[fact::device] = call.target.device->name;
}

}  // namespace

Group GroupBuilder::build(const Target& target, const SelectedVariant& selected, const Mesh& mesh,
                          const std::string& grid_identity, const Workload& workload, const Scalars& settings) const {
  const Stencil& stencil = *selected.stencil;
  Group group{.label = label_of(selected.identity(), workload, context.matrix, spelled(settings, stencil)),
              .workload = workload,
              .compile_only = context.matrix.compile_only,
              .gt4py = selected.gt4py};
  if (selected.in_double) group.workload.stencil_in_double = selected.in_double->source;
  require_scale_of_model(group, mesh);
  context.progress.flash("optimizing " + group.label);
  try {
    CaseResult shared = shared_by_cases(selected.identity(), grid_identity, workload,
                                        apply_settings(group.workload, stencil, mesh, settings));
    group.scalars = model_scalars(stencil, mesh, group.workload);
    const ir::Program program = stencil.instantiate(group.workload.variant);
    const PlannedCall call{target, selected, mesh, program, shared};
    require_valid_call(group, call);
    // Counting takes seconds on a GPU's default grid, which is longer than compiling does.
    const bool is_only_compiled = context.matrix.compile_only && target.model != nullptr;
    const bool skips_bytes = is_only_compiled && shared.config->grid.starts_with('R');
    describe_call(group, call, context.options.for_timing && !skips_bytes, shared);
    for (const auto& source : sources) source->add_cases(group, call);
    require_scalable_kernels(group);
    if (context.options.for_running) require_memory_for_cases(group, call);
    return group;
  } catch (const UserError& error) {
    if (!selected.gt4py) throw;
    return build_broken(target, {selected.identity(), workload.stencil.path, error.what()}, grid_identity, workload,
                        spelled(settings, stencil));
  }
}

Group GroupBuilder::build_broken(const Target& target, const BrokenVariant& broken, const std::string& grid_identity,
                                 const Workload& workload, const std::vector<std::string>& settings) const {
  Group group{.label = label_of(broken.identity, workload, context.matrix, settings),
              .workload = workload,
              .compile_only = context.matrix.compile_only,
              .gt4py = broken.identity.gt4py,
              .is_broken = true};
  group.workload.stencil.path = broken.path;
  Axes axes;
  for (const std::string& setting : settings) axes[split(setting, '=')[0]] = split(setting, '=')[1];
  CaseResult shared = shared_by_cases(broken.identity, grid_identity, workload, axes);
  shared.details[fact::stencil_file] = broken.path;
  for (const Build& build : target.builds_for(context.matrix)) {
    if (context.matrix.ablate && !build.options.without.empty()) continue;
    group.add_case(shared, ImplementationKind::generated, build.axes, build.options.fusion).fail_with(broken.message);
  }
  return group;
}

}  // namespace stencilbench::inline driver
