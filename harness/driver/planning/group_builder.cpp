#include "driver/planning/group_builder.hpp"

#include <algorithm>

#include "bundle/bundle_format.hpp"
#include "driver/planning/grid_outline.hpp"
#include "driver/planning/input_facts.hpp"
#include "driver/planning/memory_needs.hpp"
#include "driver/tuning/recipe.hpp"
#include "measure/inputs/inputs.hpp"
#include "optimizer/codegen/cpu/cpu.hpp"
#include "optimizer/codegen/gpu/gpu.hpp"
#include "optimizer/ir/compulsory_bytes.hpp"
#include "optimizer/ir/interpreter.hpp"
#include "optimizer/pipeline.hpp"
#include "results/case_facts.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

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

Case& add_case(Group& group, CaseResult result, ImplementationKind implementation, std::optional<Fusion> fusion,
               const Axes& axes) {
  result.config->implementation = implementation;
  result.config->fusion = fusion;
  result.config->axes.insert(axes.begin(), axes.end());
  result.name = case_name(*result.config);
  return group.cases.emplace_back(Case{std::move(result)});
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

void add_reference(Group& group, const SelectedVariant& selected, const Mesh& mesh, const CaseResult& shared,
                   Progress& progress) {
  const auto source = find_reference(selected);
  if (!source) return;
  if (selected.in_double && !follows_types(*source)) {
    return progress.note(fmt::format(
        "{} uses no SB_TYPE_ macro, so there is no reference in {} precision, and results are checked against the "
        "interpreter; see docs/precision.md",
        source->path, group.workload.stencil.precision));
  }
  const auto bundle = [&](ReferenceBuild build) {
    return reference_bundle(*source, *selected.stencil, group.workload.variant, mesh, build);
  };
  group.oracle = {bundle(ReferenceBuild::oracle)};
  group.reference_path = source->path;
  if (group.workload.backend == Backend::emulated) return;
  Bundle timed = bundle(group.workload.backend == Backend::cpu ? ReferenceBuild::timed : ReferenceBuild::openacc);
  timed.arch = group.workload.arch;
  Case& added = add_case(group, shared, ImplementationKind::reference, std::nullopt, {});
  added.set_bundle(std::move(timed));
  const std::string name = added.result.name;
  for (Case& entry : group.cases) entry.result.reference_name = entry.is_reference() ? "" : name;
}

}  // namespace

GroupBuilder::GroupBuilder(const Matrix& matrix, const PlanOptions& options, Progress& progress)
    : matrix_(matrix),
      options_(options),
      progress_(progress),
      foreign_(options.for_running ? matrix[axis::foreign] : std::vector<std::string>()) {
  for (const std::string& unit : matrix[axis::simd]) {
    if (!host_supports(vector_unit_named(unit).name) && options.for_running)
      fail("--simd {}: this CPU cannot run that code", unit);
  }
  if (matrix.compile_only && !matrix[axis::foreign].empty())
    progress.note("--foreign does not apply under --compile-only, which runs nothing");
  for (const std::string& folder : matrix[axis::bundle])
    edited_.push_back({folder, read_bundle_folder(folder), unedited_bundle_in(folder), stencil_path_in(folder)});
}

std::vector<std::string> GroupBuilder::edited_variants() const {
  std::vector<std::string> names;
  names.reserve(edited_.size());
  for (const Edited& edited : edited_) {
    const bool is_stencil_file = !edited.origin.empty() && !python_file_in(edited.origin);
    names.push_back(fmt::format("{}{}{}", edited.origin.empty() ? edited.bundle.stencil : edited.origin,
                                is_stencil_file ? ':' : '.', edited.bundle.variant));
  }
  return names;
}

Matrix GroupBuilder::with_targets_of_bundles(Matrix matrix) const {
  for (const Edited& edited : edited_) {
    if (matrix_[axis::backend].empty()) matrix[axis::backend].push_back(name_of(edited.bundle.backend));
    if (matrix_[axis::arch].empty() && !edited.bundle.arch.empty()) matrix[axis::arch].push_back(edited.bundle.arch);
  }
  return matrix;
}

void GroupBuilder::require_every_bundle_used() const {
  for (const Edited& edited : edited_) {
    if (!edited.used)
      fail("{}: the bundle is for {}.{}, which is not selected for {}", edited.folder, edited.bundle.stencil,
           edited.bundle.variant, edited.bundle.backend == Backend::cpu ? "the CPU" : "a GPU");
  }
}

std::vector<Build> GroupBuilder::builds_for(const Target& target) const {
  return target.model == nullptr ? builds_of(matrix_) : builds_of(matrix_, *target.model, target.chiplet_counts);
}

void GroupBuilder::add_generated(Group& group, const Target& target, const ir::Program& program, const Mesh& mesh,
                                 const CaseResult& shared) const {
  std::set<std::string> whole_pipelines;
  for (Build build : builds_for(target)) {
    build.options.mesh = &mesh;
    build.options.scalars = group.scalars;
    std::string explanation;
    const Stopwatch clock;
    const ir::Program optimized =
        options_.optimize ? options_.optimize(program, build.options, explanation) : optimize(program, build.options);
    const std::optional<GpuOptions>& gpu = build.options.gpu;
    Bundle bundle =
        gpu ? generate_gpu_bundle(optimized, *gpu) : generate_cpu_bundle(optimized, build.options.vector_unit);
    bundle.backend = target.backend;
    const double seconds = clock.seconds();
    Axes other_axes = build.axes;
    other_axes.erase(axis::without.name);
    Hasher code = Hasher().add(code_digest(bundle)).add(build.fusion);
    for (const auto& [name, value] : other_axes) code.add(name).add(value);
    if (build.options.without.empty()) whole_pipelines.insert(code.digest().hex());
    // A pass that changes nothing here would only show the noise.
    if (matrix_.ablate && !build.options.without.empty() && whole_pipelines.contains(code.digest().hex())) continue;
    Case& added = add_case(group, shared, ImplementationKind::generated, build.options.fusion, build.axes);
    added.set_bundle(std::move(bundle));
    added.result.config->chiplets = gpu ? gpu->chiplets : 1;
    added.result.metrics["optimize_seconds"] = seconds;
    added.explanation = std::move(explanation);
    build.options.mesh = nullptr;
    added.recipe = std::make_shared<const Recipe>(Recipe{program, build.options, target.backend, build.axes});
  }
}

void GroupBuilder::add_edited(Group& group, const ir::Program& program, const Mesh& mesh, const CaseResult& shared) {
  std::set<std::string> labels;
  for (Edited& edited : edited_) {
    if (edited.bundle.stencil != program.stencil || edited.bundle.variant != program.variant ||
        python_file_in(edited.origin).has_value() != group.gt4py.has_value() ||
        (edited.bundle.backend == Backend::cpu) != (group.workload.backend == Backend::cpu))
      continue;
    // In a sweep of precisions, a bundle runs in the one that it was made for.
    if (matrix_[axis::precision].size() > 1 && argument_mismatch(edited.bundle, program.arguments)) continue;
    edited.used = true;
    for (const auto& obstacle : {argument_mismatch(edited.bundle, program.arguments),
                                 unmet_precondition(edited.bundle, mesh, group.scalars)}) {
      if (obstacle)
        fail("{}: the bundle cannot run as {}: {}. Give `explain --emit` the options that you run with", edited.folder,
             group.label, *obstacle);
    }
    const std::string label = printable(std::filesystem::canonical(edited.folder).filename().string());
    if (!labels.insert(label).second)
      fail("two bundle folders are called '{}', and that name is what tells their cases apart", label);
    const auto add = [&](Bundle bundle, const std::string& own_label) -> CaseResult& {
      // One kernel text serves every GPU back end.
      bundle.backend = group.workload.backend;
      bundle.arch = group.workload.arch;
      Case& added = add_case(group, shared, ImplementationKind::edited, std::nullopt, {{axis::bundle.name, own_label}});
      added.set_bundle(std::move(bundle));
      added.result.details[fact::bundle_folder] = edited.folder;
      return added.result;
    };
    std::string origin;
    if (options_.for_timing && edited.unedited && !argument_mismatch(*edited.unedited, program.arguments) &&
        !unmet_precondition(*edited.unedited, mesh, group.scalars)) {
      // Another grid, other options or another release may give other code today.
      const auto same = std::ranges::find_if(group.cases, [&](const Case& entry) {
        const Bundle& bundle = entry.implementation.executable.bundle;
        return !entry.result.details.contains(fact::edited_from) && bundle.files == edited.unedited->files &&
               bundle.flags == edited.unedited->flags;
      });
      origin = (same != group.cases.end() ? same->result : add(*edited.unedited, label + ".unedited")).name;
    }
    CaseResult& added = add(edited.bundle, label);
    if (!origin.empty()) added.details[fact::edited_from] = origin;
  }
}

Group GroupBuilder::build(const Target& target, const SelectedVariant& selected, const Mesh& mesh,
                          const std::string& grid_identity, const Workload& workload, const Scalars& settings) {
  try {
    return build_sound(target, selected, mesh, grid_identity, workload, settings);
  } catch (const UserError& error) {
    if (!selected.gt4py) throw;
    return build_broken(target, {selected.identity(), workload.stencil.path, error.what()}, grid_identity, workload,
                        spelled(settings, *selected.stencil));
  }
}

Group GroupBuilder::build_broken(const Target& target, const BrokenVariant& broken, const std::string& grid_identity,
                                 const Workload& workload, const std::vector<std::string>& settings) const {
  Group group{.label = label_of(broken.identity, workload, matrix_, settings),
              .workload = workload,
              .compile_only = matrix_.compile_only,
              .gt4py = broken.identity.gt4py,
              .is_broken = true};
  group.workload.stencil.path = broken.path;
  // Its bounds are unknown, and it must not pass for a call with an empty domain.
  group.scalars = {{builtin::horizontal_start, 0},
                   {builtin::horizontal_end, 1},
                   {builtin::vertical_start, 0},
                   {builtin::vertical_end, 1}};
  Axes axes;
  for (const std::string& setting : settings) axes[split(setting, '=')[0]] = split(setting, '=')[1];
  CaseResult shared = shared_by_cases(broken.identity, grid_identity, workload, axes);
  shared.details[fact::stencil_file] = broken.path;
  for (const Build& build : builds_for(target)) {
    if (matrix_.ablate && !build.options.without.empty()) continue;
    add_case(group, shared, ImplementationKind::generated, build.options.fusion, build.axes).fail_with(broken.message);
  }
  return group;
}

Group GroupBuilder::build_sound(const Target& target, const SelectedVariant& selected, const Mesh& mesh,
                                const std::string& grid_identity, const Workload& workload, const Scalars& settings) {
  const Stencil& stencil = *selected.stencil;
  Group group{.workload = workload, .compile_only = matrix_.compile_only, .gt4py = selected.gt4py};
  if (selected.in_double) group.workload.stencil_in_double = selected.in_double->source;
  const Axes axes = apply_settings(group.workload, stencil, mesh, settings);
  group.label = label_of(selected.identity(), workload, matrix_, spelled(settings, stencil));
  progress_.flash("optimizing " + group.label);
  group.scalars = model_scalars(stencil, mesh, group.workload);

  const ir::Program program = stencil.instantiate(group.workload.variant);
  try {
    ir::check_bounds(program, group.scalars);
  } catch (const ir::InvalidCall& error) {
    fail("{}: {}", group.label, error.what());
  }
  if (workload.case_file.empty()) static_cast<void>(RandomInputs(stencil, mesh, group.scalars, InputSet::model));

  CaseResult shared = shared_by_cases(selected.identity(), grid_identity, workload, axes);
  describe_inputs(group, stencil, shared);
  shared.metrics["field_bytes"] = field_bytes(stencil, mesh.counts, workload.levels);
  if (options_.for_timing && !is_outline(mesh))
    shared.compulsory_bytes = ir::compulsory_bytes(with_switches_folded(program), mesh, group.scalars);
  if (target.device) shared.details[fact::device] = target.device->name;
  add_generated(group, target, program, mesh, shared);
  add_edited(group, program, mesh, shared);
  foreign_.add_to(
      group, shared,
      {stencil, mesh.counts, workload.levels, selected.gt4py.value_or(Gt4pyOrigin()).parameters, workload.device});
  if (!matrix_.compile_only) add_reference(group, selected, mesh, shared, progress_);

  std::vector<std::vector<Argument>> temporaries;
  for (const Case& entry : group.cases) {
    const std::vector<Argument>& arguments = entry.implementation.executable.bundle.arguments;
    temporaries.push_back(target.backend == Backend::emulated || entry.foreign ? with_copies(arguments) : arguments);
  }
  if (!group.oracle) temporaries.push_back(program.arguments);
  if (selected.in_double) add_arrays_of_double(temporaries, *selected.in_double);
  if (options_.for_running) require_memory_for(stencil, temporaries, mesh.counts, workload.levels, group.label);
  return group;
}

}  // namespace stencilbench::inline driver
