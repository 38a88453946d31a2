#include "driver/worker.hpp"

#include <unistd.h>

#include <algorithm>

#include "device/cpu_team.hpp"
#include "device/emulator/emulator.hpp"
#include "device/gpu_kernels.hpp"
#include "device/vendor/devices.hpp"
#include "measure/bandwidth.hpp"
#include "measure/timing.hpp"
#include "measure/validator.hpp"
#include "mesh/grid.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/stopwatch.hpp"

namespace stencilbench {
namespace {

class ValidationJob {
 public:
  ValidationJob(const Job& job, const Team& team, Gpu* gpu, const EventSink& report)
      : job_(job), open_(job.workload), team_(team), gpu_(gpu), report_(report) {}

  void run() {
    if (open_.case_file) return run_on(InputSet::model, "");
    // The model's inputs come first: if the user's bounds are invalid, that is the call to name.
    run_on(InputSet::model, "with the model inputs, ");
    run_on(InputSet::test, "with the test inputs, ");
  }

 private:
  /// The bounds that some entrant has compiled in, which the test inputs must then keep.
  Scalars fixed_scalars() const {
    Scalars fixed;
    for (int i = 0; i < std::ssize(job_.entrants); ++i) {
      const auto& own = job_.entrants[i].executable.bundle.preconditions.fixed;
      if (!failed_.contains(i)) fixed.insert(own.begin(), own.end());
    }
    return fixed;
  }

  template <class Check>
  bool passes(int entrant, Check check) {
    report_({Event::Kind::started, entrant});
    std::optional<std::string> fault;
    try {
      fault = check();
    } catch (const UserError& error) {
      fault = error.what();
    }
    if (!fault) return true;
    report_({Event::Kind::failed, entrant, context_ + *fault});
    failed_.insert(entrant);
    return false;
  }

  void check_entrants(Validator& validator) {
    for (int i = 0; i < std::ssize(job_.entrants); ++i) {
      if (!failed_.contains(i)) passes(i, [&] { return validator.check(job_.entrants[i].executable); });
    }
    report_({Event::Kind::started, Event::harness});
  }

  Validator make_validator(const Inputs& inputs) const {
    try {
      return {open_.program, inputs, team_, gpu_};
    } catch (const ir::InvalidCall& error) {
      const std::string call =
          open_.case_file ? "the call in " + open_.case_file->name() : "the call on " + job_.workload.grid;
      throw UserError(
          open_.stencil.source.annotate(error.place, fmt::format("{} is invalid: {}{}", call, context_, error.what())));
    }
  }

  void run_on(InputSet set, const std::string& context) {
    if (failed_.contains(Event::oracle)) return;
    context_ = context;
    const std::unique_ptr<Inputs> inputs = open_.inputs(set, set == InputSet::test ? fixed_scalars() : Scalars());
    Validator validator = make_validator(*inputs);
    for (const std::string& note : validator.notes())
      report_({Event::Kind::note, Event::harness, open_.case_file ? open_.case_file->name() + ": " + note : note});

    const bool has_expected = open_.case_file && open_.case_file->has_expected(open_.stencil);
    if (has_expected && !check_against_file(validator)) return;
    if (!has_expected || job_.for_timing) {
      if (!job_.oracle) validator.expect_from_interpreter();
      if (job_.oracle && !passes(Event::oracle, [&] { return validator.expect_from_oracle(*job_.oracle); })) return;
      check_entrants(validator);
    }
    if (!job_.write_case.empty() && (open_.case_file || job_.for_timing == (set == InputSet::model))) {
      const std::string mesh = open_.case_file ? open_.case_file->name() : job_.workload.grid;
      write_case_file(job_.write_case, open_.stencil, job_.workload.variant, mesh, validator.call(),
                      validator.expected());
    }
  }

  bool check_against_file(Validator& validator) {
    if (const auto fault = validator.expect_from_file(*open_.case_file)) {
      for (int i = 0; i < std::ssize(job_.entrants); ++i) report_({Event::Kind::failed, i, *fault});
      return false;
    }
    check_entrants(validator);
    return !job_.oracle || passes(Event::oracle, [&] { return validator.check(*job_.oracle); });
  }

  const Job& job_;
  OpenWorkload open_;
  const Team& team_;
  Gpu* gpu_;
  const EventSink& report_;
  std::string context_;
  std::set<int> failed_;
};

void time_entrants(const Job& job, const Team& team, Gpu* gpu, const EventSink& report) {
  constexpr double fewest_rounds = 5;
  constexpr double most_rounds = 50;
  const OpenWorkload open(job.workload);
  // Each process places the arrays differently, so that no one placement decides a verdict.
  CallData call = open.timed_call(team, job.seed);
  const std::unique_ptr<Bench> bench = make_bench(call, team, job.workload.cache, job.seed, gpu);
  for (const Entrant& entrant : job.entrants) {
    report({Event::Kind::started, static_cast<int>(bench->size())});
    bench->add(entrant.executable, entrant.scalars);
  }
  const auto time = [&](std::size_t entrant) {
    report({Event::Kind::started, static_cast<int>(entrant)});
    return bench->time(entrant);
  };
  // The first eviction has everything to write back, so it says nothing about a round's length.
  bench->prepare(0);
  const Stopwatch trial;
  for (std::size_t entrant = 0; entrant < bench->size(); ++entrant) time(entrant);
  const double affordable = job.seconds_per_entrant * static_cast<double>(bench->size()) / trial.seconds();
  const int rounds = job.rounds > 0 ? job.rounds : static_cast<int>(std::clamp(affordable, fewest_rounds, most_rounds));
  const auto seconds = time_interleaved(bench->size(), rounds, job.seed, time);
  for (int entrant = 0; entrant < std::ssize(seconds); ++entrant)
    report({Event::Kind::measured, entrant, "", seconds[entrant]});
}

void model_entrants(const Job& job, const Team& team, const EventSink& report) {
  const OpenWorkload open(job.workload);
  CallData call = open.timed_call(team, 0);
  for (int entrant = 0; entrant < std::ssize(job.entrants); ++entrant) {
    report({Event::Kind::started, entrant});
    CacheModel cache(gpu_model_named(job.workload.arch));
    Emulator emulator(&cache);
    Temporaries temporaries(call, team);
    GpuArrays arrays(emulator, team);
    const GpuKernels kernels(job.entrants[entrant].executable, call, temporaries, arrays);
    kernels.upload();
    kernels.program().run();
    report({Event::Kind::measured, entrant, "", {cache.traffic().hit_rate(), cache.traffic().bytes()}});
  }
}

void send(const Event& event) {
  const std::string line = encode_event(event) + "\n";
  ensure(write(message_descriptor, line.data(), line.size()) == std::ssize(line), "a worker cannot reach its driver");
}

}  // namespace

OpenWorkload::OpenWorkload(const Workload& described)
    : workload(described),
      stencil(parse_stencil(workload.stencil).typed_for(workload.variant.name)),
      program(stencil.instantiate(workload.variant)),
      case_file(workload.case_file.empty() ? nullptr : std::make_unique<CaseFile>(workload.case_file)),
      mesh(case_file ? case_file->read_mesh() : load_grid(workload.grid)) {}

std::unique_ptr<Inputs> OpenWorkload::inputs(InputSet set, const Scalars& also_given) const {
  Scalars given = workload.given;
  given.insert(also_given.begin(), also_given.end());
  Scalars scalars = resolve_scalars(stencil, workload.variant, mesh, workload.levels, set, given);
  if (case_file) return std::make_unique<CaseInputs>(stencil, mesh, std::move(scalars), *case_file);
  return std::make_unique<RandomInputs>(stencil, mesh, std::move(scalars), set);
}

CallData OpenWorkload::timed_call(const Team& team, std::uint64_t placement) const {
  const std::unique_ptr<Inputs> model = inputs(InputSet::model);
  CallData call = model->make_call(team, placement);
  for (auto& [name, field] : call.fields) model->clamp_offsets(name, field);
  return call;
}

std::unique_ptr<Gpu> open_gpu_of(const Workload& workload) {
  if (workload.backend == "cpu") return nullptr;
  if (workload.backend == "emulated") return std::make_unique<Emulator>();
  return open_device(gpu_model_named(workload.arch).vendor, workload.device);
}

void execute(const Job& job, const EventSink& report) {
  const CpuTeam team(job.team_object, job.workload.threads);
  if (job.task == Job::Task::model) return model_entrants(job, team, report);
  const std::unique_ptr<Gpu> gpu = open_gpu_of(job.workload);
  if (job.task == Job::Task::validate) return ValidationJob(job, team, gpu.get(), report).run();
  if (job.task == Job::Task::time) return time_entrants(job, team, gpu.get(), report);
  for (const auto& [kernel, rate] :
       probe_bandwidth(job.entrants.at(0).executable, team, job.workload.cache, job.rounds, job.seed, gpu.get())) {
    report({Event::Kind::measured, 0, kernel, {rate}});
  }
}

void run_as_worker(const std::filesystem::path& job_file) {
  constexpr std::size_t largest_job = 1'000'000'000;
  try {
    execute(decode_job(read_file(job_file, largest_job)), send);
  } catch (const UserError& error) {
    send({Event::Kind::refused, Event::harness, error.what()});
  }
  send({Event::Kind::finished});
}

}  // namespace stencilbench
