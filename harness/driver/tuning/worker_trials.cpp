#include "driver/tuning/worker_trials.hpp"

#include "compare/paired.hpp"
#include "driver/planning/memory_needs.hpp"
#include "driver/workers/launcher.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

/// What one process spends on each candidate, unless five calls take longer.
constexpr double screening_seconds = 0.1;
constexpr double confirming_seconds = 0.2;

/// Different source may compile to the same, but a GPU also needs the same launches.
Digest digest_of_machine_code(const Executable& executable) {
  Hasher hasher = Hasher().add(digest_of_file(executable.object));
  for (const Launch& launch : executable.bundle.plan) {
    if (!launch.gpu) continue;
    for (const std::string& blocks : launch.gpu->grid) hasher.add(blocks);
    for (const int threads : launch.gpu->block) hasher.add(threads);
  }
  return hasher.digest();
}

}  // namespace

void WorkerTrials::show(const char* activity, const Candidates& candidates) const {
  progress_.flash(fmt::format("{:.0f} s, {} {}: {}", seconds(), activity, counted(std::ssize(candidates), "candidate"),
                              group_.label));
}

bool WorkerTrials::fits_in_memory(const Bundle& bundle) const {
  try {
    require_memory_for(open_.stencil, {bundle.arguments}, open_.mesh.counts, group_.workload.levels, group_.label);
    return true;
  } catch (const UserError&) {
    return false;
  }
}

void WorkerTrials::compile(const Candidates& candidates) {
  show("compiling", candidates);
  std::vector<const Bundle*> bundles =
      mapped(candidates, [](const Candidate* candidate) { return &candidate->code.bundle(); });
  const std::vector<Compiled> results = measurer_.compiler().compile_all(bundles, [](std::size_t, std::size_t) {});
  for (std::size_t i = 0; i < results.size(); ++i) {
    Case& code = candidates[i]->code;
    Executable& executable = code.implementation.executable;
    executable.object = results[i].object;
    // Planning has found room for the first, which is the default.
    const bool is_default = machine_code_.empty();
    if (executable.object.empty()) {
      code.fail_with("it does not compile: " + results[i].log);
    } else if (!machine_code_.insert(digest_of_machine_code(executable)).second ||
               (!is_default && !fits_in_memory(executable.bundle))) {
      code.result.status = CaseStatus::untimed;
    }
  }
}

void WorkerTrials::validate(const Candidates& candidates, Care care) {
  show("validating", candidates);
  Group trial = group_;
  trial.cases = mapped(candidates, &Candidate::code);
  measurer_.validate(trial, true, "",
                     care == Care::screening ? WorkerTask::Checks::timed_call : WorkerTask::Checks::other_calls);
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    // Only the timed call says what a timing must give.
    if (care == Care::screening || !trial.cases[i].is_pending()) candidates[i]->code = std::move(trial.cases[i]);
  }
}

std::vector<double> WorkerTrials::time(const Candidates& candidates, Care care) {
  show(care == Care::screening ? "timing" : "confirming with", candidates);
  const WorkerTask task{.kind = WorkerTask::Kind::time,
                        .workload = group_.workload,
                        .seconds_per_implementation = care == Care::screening ? screening_seconds : confirming_seconds,
                        .seed = Hasher().add(seed_).add(processes_++).digest().low};
  const auto sides = mapped(candidates, [](Candidate* candidate) { return CaseSide{&candidate->code, false}; });
  const ProcessTimes times = run_on_sides(measurer_.launcher(), task, sides).times;
  disturbed_processes_ += times.disturbance.is_serious() ? 1 : 0;
  std::vector<std::vector<Sample>> samples(candidates.size());
  for (const ImplementationTimes& own : times.implementations) {
    for (int round = 0; round < std::ssize(own.seconds); ++round)
      samples[own.implementation].push_back({0, round, own.seconds[round]});
  }
  std::vector<double> log_ratios;
  for (const std::vector<Sample>& own : samples) {
    const std::vector<double> of_process = process_log_ratios(own, samples[0]);
    log_ratios.push_back(of_process.empty() ? 0 : of_process[0]);
  }
  return log_ratios;
}

}  // namespace stencilbench::inline driver
