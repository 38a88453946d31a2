#include <algorithm>
#include <memory>
#include <set>

#include "bundle/foreign_code.hpp"
#include "driver/workers/foreign_checks.hpp"
#include "driver/workers/open_workload.hpp"
#include "driver/workers/worker_process.hpp"
#include "measure/inputs/blind_inputs.hpp"
#include "measure/inputs/case_file.hpp"
#include "measure/inputs/level_cut.hpp"
#include "measure/validation/validator.hpp"
#include "support/error.hpp"

namespace stencilbench::inline driver {
namespace {

class Validation {
 public:
  Validation(const WorkerTask& task, const Team& team, Gpu* gpu, const EventSink& report)
      : task_(task), open_(task.workload), team_(team), gpu_(gpu), report_(report), blind_inputs_(open_.program) {
    if (gpu != nullptr) gpu_arrays_ = std::make_shared<GpuArrays>(*gpu, team);
  }

  TaskResults run() {
    // The model's inputs come first: if the user's bounds are invalid, that is the call to name.
    if (task_.checks != WorkerTask::Checks::other_calls)
      run_on(InputSet::model, open_.case_file ? "" : "with the model inputs, ");
    if (!open_.case_file && task_.checks != WorkerTask::Checks::timed_call) run_on_test_inputs();
    return {.validated = validated_};
  }

 private:
  const Bundle& bundle_of(int implementation) const { return task_.implementations[implementation].executable.bundle; }

  bool checks_all() const { return task_.checks == WorkerTask::Checks::all; }
  /// Such code has a task to itself.
  bool has_foreign_code() const { return is_foreign(bundle_of(0)); }

  std::set<int> passing() const {
    std::set<int> implementations;
    for (int i = 0; i < std::ssize(task_.implementations); ++i) {
      if (!failed_.contains(i)) implementations.insert(i);
    }
    return implementations;
  }

  /// The bounds that these implementations have compiled in, which their calls must then keep.
  Scalars fixed_scalars(const std::set<int>& implementations) const {
    Scalars fixed;
    for (const int i : implementations) {
      const auto& own = bundle_of(i).preconditions.fixed;
      fixed.insert(own.begin(), own.end());
      if (is_foreign(bundle_of(i)))
        fixed.merge(compiled_in_scalars(bundle_of(i), open_.stencil, open_.inputs(InputSet::model)->scalars()));
    }
    return fixed;
  }

  void note(const std::string& text) const {
    report_({Event::Kind::note, Event::harness, open_.case_file ? open_.case_file->name() + ": " + text : text});
  }

  void start(int implementation) { report_({Event::Kind::started, running_ = implementation}); }

  /// `check` returns a Failure or its text, if there is one.
  template <class Check>
  bool passes(int implementation, Check check) {
    start(implementation);
    Failure failure;
    try {
      const auto fault = check();
      if (!fault) return true;
      failure = Failure{*fault};
    } catch (const Overrun& error) {
      failure = {error.what(), FailureCause::bad_access};
    } catch (const UserError& error) {
      failure = {error.what()};
    }
    report_({Event::Kind::failed, implementation, context_ + failure.text, failure.cause});
    failed_.insert(implementation);
    return false;
  }

  std::optional<Failure> fault_of(const Implementation& implementation, Validator& validator) const {
    const Executable& code = implementation.executable;
    const std::optional<std::string> fault = validator.check(code);
    if (!fault) return std::nullopt;
    Failure failure{*fault};
    if (validator.finding() == Validator::Finding::overrun) failure.cause = FailureCause::bad_access;
    if (!is_foreign(code.bundle) || implementation.is_built_for_call || open_.case_file) return failure;
    const bool is_wrong = validator.finding() == Validator::Finding::wrong_output;
    if (is_wrong)
      failure.text +=
          describe_compiled_in_scalars(code.bundle, open_.stencil, open_.inputs(InputSet::model)->scalars());
    if (set_ != InputSet::model) return failure;
    if (const std::optional<Failure> region = describe_other_region(code, open_, validator, team_, gpu_))
      return Failure{region->text + ". As it is, " + failure.text,
                     region->cause == FailureCause::other ? failure.cause : region->cause};
    if (is_wrong) failure.cause = FailureCause::wrong_values;
    return failure;
  }

  void equip(Validator& validator) {
    validator.on_progress = [this] { start(running_); };
    validator.gpu_arrays = gpu_arrays_;
  }

  void check_implementations(Validator& validator) {
    equip(validator);
    for (const int i : passing()) {
      if (passes(i, [&] { return fault_of(task_.implementations[i], validator); })) note_results(i, validator);
    }
    start(Event::harness);
  }

  void note_results(int implementation, const Validator& validator) {
    if (set_ != InputSet::model) return;
    ValidatedResults& own = validated_.emplace_back(ValidatedResults{implementation});
    for (const auto& [name, tolerance] : validator.tolerances()) {
      if (task_.for_timing)
        own.expected[name] = summarize_output(validator.results().at(name), tolerance.of_field(), team_);
    }
    if (!in_double_) return;
    for (const auto& [name, deviation] : in_double_->deviations_of(validator))
      own.from_double[open_.stencil.outside_name(name)] = deviation;
  }

  void interpret_in_double() {
    const Workload workload = task_.workload.in_double();
    const OpenWorkload open(workload);
    try {
      in_double_.emplace(open.program, *open.inputs(InputSet::model), team_);
    } catch (const ir::InvalidCall& error) {
      note(fmt::format("{}.{} has no result in double to compare with: {}", open.program.stencil, open.program.variant,
                       error.what()));
    }
  }

  Validator make_validator(const Inputs& inputs) const {
    try {
      return {open_.program, inputs, team_, gpu_};
    } catch (const ir::InvalidCall& error) {
      const std::string call =
          open_.case_file ? "the call in " + open_.case_file->name() : "the call on " + task_.workload.grid;
      throw UserError(
          open_.stencil.source.annotate(error.place, fmt::format("{} is invalid: {}{}", call, context_, error.what())));
    }
  }

  void run_on_test_inputs() {
    if (has_foreign_code() && passing().empty()) return;
    try {
      run_on(InputSet::test, "with the test inputs, ");
      for (const ThinFields thin : further_draws_for(open_.program)) run_on_further_draw(thin);
    } catch (const UserError& error) {
      if (!has_foreign_code()) throw;
      note(
          fmt::format("{}.{}: foreign code is checked with the model inputs alone, as the test inputs do not suit the "
                      "scalars that it has compiled in: {}",
                      open_.program.stencil, open_.program.variant, error.what()));
    }
  }

  /// A call that the stencil does not allow is left out.
  void run_on_further_draw(ThinFields thin) {
    if (failed_.contains(Event::oracle) || passing().empty()) return;
    context_ = thin == ThinFields::set ? "with the test inputs and thin masks set, "
                                       : "with the test inputs and thin fields mirrored, ";
    const RandomInputs inputs(open_.stencil, open_.mesh,
                              open_.inputs(InputSet::test, fixed_scalars(passing()))->scalars(), InputSet::test, thin);
    std::optional<Validator> validator;
    try {
      validator.emplace(open_.program, inputs, team_, gpu_);
    } catch (const ir::InvalidCall&) {
      return;
    }
    if (!expect_right_results(*validator) || !validator->expects_finite_values()) return;
    check_once(passing(), *validator);
  }

  bool expect_right_results(Validator& validator) {
    if (!task_.oracle) validator.expect_from_interpreter();
    return !task_.oracle || passes(Event::oracle, [&] { return validator.expect_from_oracle(*task_.oracle); });
  }

  void check_once(const std::set<int>& implementations, Validator& validator) {
    equip(validator);
    for (const int i : implementations)
      passes(i, [&] { return validator.check_once(task_.implementations[i].executable); });
    start(Event::harness);
  }

  void run_on(InputSet set, const std::string& context) {
    if (failed_.contains(Event::oracle)) return;
    context_ = context;
    const std::unique_ptr<Inputs> inputs =
        open_.inputs(set, set == InputSet::test ? fixed_scalars(passing()) : Scalars());
    Validator validator = make_validator(*inputs);
    for (const std::string& text : validator.notes()) note(text);
    set_ = set;
    in_double_.reset();
    if (set == InputSet::model && !task_.workload.is_in_double() && checks_all()) interpret_in_double();

    const bool has_expected = open_.case_file && open_.case_file->has_expected(open_.stencil);
    if (has_expected && !check_against_file(validator)) return;
    if (!has_expected || task_.for_timing) {
      if (!expect_right_results(validator)) return;
      // The test inputs were chosen for other scalars than those that it has compiled in.
      if (set == InputSet::test && has_foreign_code() && !validator.expects_finite_values())
        fail("they give results that are not finite");
      check_implementations(validator);
    }
    if (!task_.write_case.empty() && (open_.case_file || task_.for_timing == (set == InputSet::model))) {
      const std::string mesh = open_.case_file ? open_.case_file->name() : task_.workload.grid;
      write_case_file(task_.write_case, open_.stencil, task_.workload.variant, mesh, validator.call(),
                      validator.expected());
    }
    if (passing().empty() || has_empty_domain(inputs->scalars())) return;
    // Like a reference, it may assume whole columns.
    if (has_foreign_code()) return;
    // What a case file's values leave unchecked matters only if it is the one check before a timing.
    if (open_.case_file && !task_.for_timing) return;
    if (checks_all()) blind_inputs_.sample(validator);
    if (set == InputSet::model && !open_.case_file) return;
    if (checks_all()) blind_inputs_.confirm(validator);
    if (const auto text = blind_inputs_.note(); text && checks_all()) {
      note(fmt::format(
          "{}.{} with {} levels{}: {}", open_.program.stencil, open_.program.variant, task_.workload.levels,
          task_.workload.is_in_double() ? "" : " in " + task_.workload.stencil.precision + " precision", *text));
    }
    if (open_.case_file) return;
    LevelCuts cuts(open_.program, task_.workload.variant, dynamic_cast<const RandomInputs&>(*inputs),
                   std::move(validator), team_, gpu_);
    check_with_levels_cut(cuts);
    check_with_other_thresholds(cuts);
  }

  /// A reference may assume whole columns and usual thresholds, as it is only ever timed on them.
  std::set<int> passing_but_references() const {
    std::set<int> chosen = passing();
    std::erase_if(chosen, [&](int i) { return task_.oracle && is_build_of(task_.oracle->bundle, bundle_of(i)); });
    return chosen;
  }

  Scalars kept_by(const std::set<int>& implementations) const {
    Scalars given = task_.workload.given;
    given.merge(fixed_scalars(implementations));
    return given;
  }

  void check_with_other_thresholds(LevelCuts& cuts) {
    for (const int level : cuts.other_thresholds()) {
      const std::set<int> chosen = passing_but_references();
      Validator* validator = chosen.empty() ? nullptr : cuts.make_with_thresholds_at(level, kept_by(chosen));
      context_ = fmt::format("with the test inputs and each scalar that is compared with the level at {}, ", level);
      if (validator != nullptr) check_once(chosen, *validator);
    }
  }

  /// Each implementation gets both bounds cut in one call if it can, and else each bound that can be cut alone.
  void check_with_levels_cut(LevelCuts& cuts) {
    std::set<int> unchecked = passing_but_references();
    for (const LevelCut cut : {LevelCut{true, true}, LevelCut{true, false}, LevelCut{false, true}}) {
      std::set<int> chosen = unchecked;
      std::erase_if(chosen, [&](int i) { return failed_.contains(i) || cut.moves_any_of(fixed_scalars({i})); });
      Validator* validator = chosen.empty() ? nullptr : cuts.make(cut, kept_by(chosen));
      if (validator == nullptr) continue;
      const Scalars& scalars = validator->call().scalars;
      context_ = fmt::format("with the test inputs and the levels cut to [{}, {}), ",
                             scalars.at(builtin::vertical_start), scalars.at(builtin::vertical_end));
      check_once(chosen, *validator);
      if (cut.start && cut.end) std::erase_if(unchecked, [&](int i) { return chosen.contains(i); });
    }
  }

  bool check_against_file(Validator& validator) {
    if (const auto fault = validator.expect_from_file(*open_.case_file)) {
      for (int i = 0; i < std::ssize(task_.implementations); ++i) report_({Event::Kind::failed, i, *fault});
      return false;
    }
    check_implementations(validator);
    return !task_.oracle || passes(Event::oracle, [&] { return validator.check(*task_.oracle); });
  }

  const WorkerTask& task_;
  OpenWorkload open_;
  const Team& team_;
  Gpu* gpu_;
  std::shared_ptr<GpuArrays> gpu_arrays_;
  const EventSink& report_;
  BlindInputs blind_inputs_;
  std::string context_;
  int running_ = Event::harness;
  std::set<int> failed_;
  InputSet set_ = InputSet::model;
  std::optional<DoubleResults> in_double_;
  std::vector<ValidatedResults> validated_;
};

}  // namespace

TaskResults validate_implementations(const WorkerTask& task, const Team& team, Gpu* gpu, const EventSink& report) {
  return Validation(task, team, gpu, report).run();
}

}  // namespace stencilbench::inline driver
