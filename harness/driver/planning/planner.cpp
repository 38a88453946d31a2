#include <algorithm>
#include <initializer_list>

#include "driver/planning/group_builder.hpp"
#include "driver/planning/implementation_source.hpp"
#include "driver/planning/memory_needs.hpp"
#include "driver/planning/model_grids.hpp"
#include "driver/planning/precisions.hpp"
#include "driver/selection/programs.hpp"
#include "driver/selection/recording.hpp"
#include "measure/inputs/case_file.hpp"
#include "mesh/grid.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

Matrix completed(Matrix matrix, const ImplementationSources& sources) {
  for (const auto& source : sources) source->complete(matrix);
  return matrix;
}

class Planner {
 public:
  Planner(const ImplementationSources& sources, const PlanContext& context)
      : sources_(sources),
        matrix_(completed(context.matrix, sources)),
        options_(context.options),
        progress_(context.progress) {}

  Plan run() {
    for (const Target& target : targets_) {
      if (target.device) plan_.device = target.device;
    }
    for (const int threads : thread_counts_) {
      if (threads > std::ssize(host_cpu().processors))
        progress_.note(fmt::format("{} threads share {}, which distorts their times", threads,
                                   counted(std::ssize(host_cpu().processors), "processor")));
    }
    if (!matrix_[axis::recording].empty()) {
      plan_recording();
    } else {
      matrix_[axis::case_file].empty() ? plan_grids() : plan_case_files();
    }
    if (!options_.is_partial) require_sound_group(plan_.groups);
    for (const auto& source : sources_) source->conclude(plan_);
    return std::move(plan_);
  }

 private:
  void refine_new_groups(const Mesh& mesh) {
    for (const auto& source : sources_) source->refine(std::span(plan_.groups).subspan(refined_groups_), mesh);
    refined_groups_ = plan_.groups.size();
  }

  void plan_grids() {
    SortedSelectors selectors(matrix_.selectors, matrix_.gt4py, matrix_.calls, matrix_.step);
    const Translator select = [&](const std::string& precision) {
      selectors.programs.precision = precision;
      return select_all(selectors, options_.home, progress_);
    };
    const Selection selection = in_precisions(select(""), precisions_, select, left_out_);
    report_left_out(selection.variants.empty() && selection.broken.empty());
    plan_.patterns = selection.patterns;
    if (selection.broken.empty()) check_settings(matrix_, selection.variants);
    const std::vector<int> level_counts = level_counts_of(matrix_);
    std::vector<std::string> grids = matrix_[axis::grid];
    for (const Target& target : targets_) {
      if (matrix_[axis::grid].empty() && !contains(grids, target.default_grid()))
        grids.emplace_back(target.default_grid());
    }
    for (const std::string& grid : grids) {
      const ElementCounts counts = grid_size(grid);
      for (const SelectedVariant& selected : selection.variants) {
        if (options_.for_running)
          require_memory_for(*selected.stencil, {}, counts, *std::ranges::max_element(level_counts),
                             selected.name() + " on " + grid);
      }
    }
    for (const std::string& grid : grids) {
      const Mesh mesh = load_grid(grid);
      for (const std::string& note : mesh.notes) progress_.note(note);
      const std::string name = grid_name(grid, mesh);
      for (const int levels : level_counts) {
        for (const SelectedVariant& selected : selection.variants)
          add_groups(selected, mesh, name, {selected.stencil->source, selected.variant, grid, "", levels});
        for (const BrokenVariant& broken : selection.broken) add_broken(broken, name, {.grid = grid, .levels = levels});
      }
      refine_new_groups(mesh);
    }
  }

  void plan_recording() {
    for (const Axis* fixed : std::initializer_list<const Axis*>{&axis::grid, &axis::levels, &axis::case_file,
                                                                &axis::set, &axis::precision}) {
      if (!matrix_[*fixed].empty())
        fail("a recording brings its own calls, so --recording cannot be combined with {}", fixed->option());
    }
    for (const ListedCall& listed :
         select_recorded_calls(matrix_[axis::recording], {matrix_.selectors, matrix_.gt4py, matrix_.step}, progress_)) {
      try {
        add_recorded_call(listed);
      } catch (const UserError& error) {
        add_broken({listed.identity, listed.file, error.what()}, listed.grid,
                   {.case_file = listed.file, .levels = listed.levels});
      }
      plan_.patterns.push_back(
          fmt::format("{}{}.{}", gt4py_pattern_prefix, listed.identity.stencil, listed.identity.variant));
    }
    // A call that has gone is missed only where every call was asked for.
    if (matrix_.selectors.empty() && !matrix_.step) plan_.patterns = {std::string(gt4py_pattern_prefix) + "*"};
  }

  void add_recorded_call(const ListedCall& listed) {
    const RecordedCall call(listed.file);
    const SelectedVariant called = variant_of(listed, call);
    const Stencil& stencil = *called.stencil;
    if (options_.for_running) require_memory_for(stencil, {}, call.counts(), call.nlev(), call.name());
    const Mesh mesh = call.read_mesh();
    add_groups(called, mesh, listed.grid,
               {stencil.source, called.variant, "", listed.file, call.nlev(), call.read_scalars(stencil)});
    refine_new_groups(mesh);
  }

  void plan_case_files() {
    if (matrix_.step) fail("--step needs --gt4py DIR or --recording DIR, and cannot be combined with --case");
    if (!matrix_[axis::grid].empty() || !matrix_[axis::levels].empty())
      fail("a case file brings its own mesh and levels, so --case cannot be combined with --grid or --levels");
    const SortedSelectors selectors(matrix_.selectors, matrix_.gt4py, matrix_.calls);
    const Selection stencils =
        selectors.asks_for_stencils ? select_variants(selectors.stencils, options_.home) : Selection();
    if (!stencils.broken.empty()) fail("{}", stencils.broken[0].message);
    if (!selectors.asks_for_programs()) check_settings(matrix_, stencils.variants);
    std::vector<std::string> of_programs;
    for (const std::string& path : matrix_[axis::case_file]) {
      if (add_call_of_stencil(path, stencils)) continue;
      selectors.asks_for_programs() ? of_programs.push_back(path) : leave_out(path);
    }
    if (!of_programs.empty()) add_calls_of_programs(of_programs, selectors.programs);
    report_left_out(plan_.groups.empty());
    if (plan_.groups.empty()) fail("none of the case files is for {}", join(matrix_.selectors, " or "));
  }

  /// Says which variants lack a precision.
  void report_left_out(bool is_all) {
    left_out_.erase(std::unique(left_out_.begin(), left_out_.end()), left_out_.end());
    if (is_all && !left_out_.empty()) fail("{}", join(left_out_, "\n"));
    for (const std::string& message : left_out_) progress_.note(message);
  }

  void leave_out(const std::string& case_file) {
    progress_.note(fmt::format("{} is left out, as its variant is not selected", printable(case_file)));
  }

  /// False if the file is for none of the selected variants.
  bool add_call_of_stencil(const std::string& path, const Selection& selection) {
    const CaseFile file(path);
    std::vector<std::string> known =
        mapped(selection.variants, [](const SelectedVariant& selected) { return selected.stencil->name(); });
    const auto position = std::find(known.begin(), known.end(), file.stencil_name());
    if (matrix_.selectors.empty() && matrix_.gt4py.empty()) {
      if (names_gt4py_program(path))
        fail("{}: '{}' is a GT4Py program; say where it is with --gt4py DIR", file.name(), file.stencil_name());
      if (position == known.end()) {
        fail("{}: the stencil '{}' is not built in; give its .stencil file before --case.{}", file.name(),
             file.stencil_name(), suggestion(file.stencil_name(), known));
      }
    }
    if (position == known.end()) return false;
    const Stencil& any_variant = *selection.variants[position - known.begin()].stencil;
    const Variant variant = file.variant(any_variant);
    const SelectedVariant called{std::make_shared<const Stencil>(any_variant.typed_for(variant.name)), variant};
    if (std::ranges::none_of(selection.variants,
                             [&](const SelectedVariant& selected) { return selected.name() == called.name(); }))
      return false;
    plan_.patterns.push_back(called.name());
    for (const SelectedVariant& typed : in_precisions({{called}}, precisions_, {}, left_out_).variants)
      add_call(path, file, typed);
    return true;
  }

  void add_calls_of_programs(const std::vector<std::string>& paths, FrontEndRequest request) {
    std::vector<SelectedVariant> all;
    std::map<std::string, std::vector<Selection>> by_precision;
    for (std::size_t i = 0; i < paths.size(); ++i) {
      const std::string& path = paths[i];
      const Translator translate = [&](const std::string& precision) {
        request.precision = precision;
        if (!by_precision.contains(precision))
          by_precision[precision] = select_for_case_files(paths, request, options_.home, progress_);
        return by_precision[precision].at(i);
      };
      const Selection in_double = translate("");
      if (in_double.variants.empty() && in_double.broken.empty()) leave_out(path);
      Selection program = in_precisions(in_double, precisions_, translate, left_out_);
      const CaseFile file(path);
      for (const SelectedVariant& called : program.variants) {
        all.push_back(called);
        plan_.patterns.push_back(fmt::format("{}{}.{}", gt4py_pattern_prefix, called.gt4py->name, called.variant.name));
        try {
          add_call(path, file, called);
        } catch (const UserError& error) {
          program.broken.push_back({called.identity(), called.stencil->source.path, error.what()});
        }
      }
      for (const BrokenVariant& broken : program.broken)
        add_broken(broken, identity_of_case(path), {.case_file = path, .levels = file.nlev()});
    }
    if (!all.empty() && faults_of(plan_.groups).empty()) check_settings(matrix_, all);
  }

  static std::string identity_of_case(const std::string& path) { return "case:" + digest_of_file(path).hex(12); }

  void add_call(const std::string& path, const CaseFile& file, const SelectedVariant& called) {
    const Stencil& stencil = *called.stencil;
    file.check_arguments(stencil);
    if (options_.for_running) require_memory_for(stencil, {}, file.counts(), file.nlev(), file.name());
    check_settings_of_case(file, called);
    const Mesh mesh = file.read_mesh();
    add_groups(called, mesh, identity_of_case(path),
               {stencil.source, called.variant, "", path, file.nlev(), file.read_scalars(stencil)});
    refine_new_groups(mesh);
  }

  void check_settings_of_case(const CaseFile& file, const SelectedVariant& called) {
    const Stencil& stencil = *called.stencil;
    const Scalars settings = settings_for(matrix_, stencil)[0];
    for (const ScalarSetup& setup : stencil.scalars) {
      if (setup.is_property && settings.contains(setup.name))
        fail("{}: --set {} describes generated inputs, but a case file brings its own", file.name(), setup.name);
    }
    if (!file.has_expected(stencil)) {
      const std::string& precision = stencil.source.precision;
      const bool is_other = file.precision() != precision;
      progress_.note(
          fmt::format("{} has no expected_* variables{}, so results are checked against the {}", file.name(),
                      is_other ? fmt::format(" in {} precision", precision.empty() ? "double" : precision) : "",
                      find_reference(called) ? "reference" : "interpreter"));
    } else if (!settings.empty()) {
      fail("{}: --set would change the call that the file's expected values belong to", file.name());
    }
  }

  /// The call under each thread count and cache state that the target has. None if its grid is another target's.
  std::vector<Workload> conditions_on(const Target& target, Workload workload) const {
    if (matrix_[axis::grid].empty() && !workload.grid.empty() && workload.grid != target.default_grid()) return {};
    workload.backend = target.backend;
    workload.arch = target.model != nullptr ? target.model->name : "";
    workload.device = matrix_.device;
    const bool is_timed = target.model == nullptr || target.device;
    std::vector<Workload> workloads;
    for (const int threads : target.model == nullptr ? thread_counts_ : std::vector{host_cpu().usable_cores}) {
      for (const std::string& cache : is_timed ? cache_states_ : std::vector<std::string>{"cold"}) {
        workload.threads = threads;
        workload.cache = cache == "warm" ? CacheState::warm : CacheState::cold;
        workloads.push_back(workload);
      }
    }
    return target.backend == Backend::emulated ? on_model_grids(workloads, model_grids_) : workloads;
  }

  void add_groups(const SelectedVariant& selected, const Mesh& mesh, const std::string& grid_identity,
                  const Workload& call) {
    for (const Target& target : targets_) {
      for (const Scalars& settings : settings_for(matrix_, *selected.stencil)) {
        for (const Workload& workload : conditions_on(target, call))
          add_once(builder_.build(target, selected, mesh, grid_identity, workload, settings));
      }
    }
  }

  void add_broken(const BrokenVariant& broken, const std::string& grid_identity, const Workload& call) {
    for (const Target& target : targets_) {
      for (const Workload& workload : conditions_on(target, call))
        add_once(builder_.build_broken(target, broken, grid_identity, workload));
    }
  }

  /// Two spellings of one grid, or two copies of one file, give the same cases.
  void add_once(Group group) {
    if (names_.insert(group.cases[0].result.name).second) plan_.groups.push_back(std::move(group));
  }

  const ImplementationSources& sources_;
  const Matrix matrix_;
  const PlanOptions& options_;
  Progress& progress_;
  std::vector<int> thread_counts_ = thread_counts_of(matrix_);
  std::vector<std::string> cache_states_ = choices_of(matrix_, axis::cache);
  std::vector<std::string> precisions_ = precisions_of(matrix_);
  std::vector<std::string> left_out_;
  GroupBuilder builder_{sources_, {matrix_, options_, progress_}};
  std::vector<Target> targets_ = targets_of(matrix_, options_.for_running, progress_);
  std::vector<ModelGrid> model_grids_ = model_grids_of(matrix_);
  std::size_t refined_groups_ = 0;
  std::set<std::string> names_;
  Plan plan_;
};

}  // namespace

Plan plan_with(const ImplementationSources& sources, const PlanContext& context) {
  return Planner(sources, context).run();
}

}  // namespace stencilbench::inline driver
