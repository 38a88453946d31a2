#include "driver/workers/launcher.hpp"

#include <algorithm>
#include <csignal>
#include <numeric>

#include "device/cpu_team.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {

WorkerLauncher::WorkerLauncher(const Compiler& compiler, Progress& progress, double timeout_seconds)
    : progress_(progress),
      timeout_seconds_(timeout_seconds),
      team_object_(compiler.build(team_bundle(), "a minimal OpenMP program").object) {}

std::optional<Event> WorkerLauncher::run_once(const WorkerTask& task, TaskOutcome& outcome) const {
  const InterruptGuard guard;
  const ScratchFolder folder;
  write_file(folder / "task", encode_task(task));
  write_file(running_file_of(folder / "task"), "");
  bool finished = false;
  std::optional<Event> abandoned;
  ProcessOptions options{.hidden_variables = {"OMP_", "GOMP_", "KMP_", "BENCHMARK_"},
                         .timeout_seconds = timeout_seconds_};
  options.on_message = [&](std::string_view line) {
    Event event = decode_event(line);
    switch (event.kind) {
      case Event::Kind::started: break;
      case Event::Kind::failed: outcome.failures.emplace(event.implementation, Failure{event.text, event.cause}); break;
      case Event::Kind::note: progress_.note(event.text); break;
      case Event::Kind::refused: throw UserError(event.text);
      case Event::Kind::abandoned: abandoned = std::move(event); break;
      case Event::Kind::finished:
        outcome.results = std::move(event.results);
        finished = true;
        break;
    }
  };
  // Not the path, which a rebuild during a long run would replace.
  const ProcessResult result = run_process({"/proc/self/exe", "worker", folder / "task"}, options);
  outcome.peak_memory_bytes = result.peak_memory_bytes;
  if (abandoned) return abandoned;
  if (finished && result.succeeded()) return std::nullopt;

  constexpr std::size_t shown = 1000;
  const std::string_view output = trim(result.output);
  std::string text = "the worker " + result.how_it_ended();
  if (result.timed_out) text += fmt::format(": no progress in {} s, the limit of --timeout", timeout_seconds_);
  if (!output.empty()) text += ": " + std::string(output.substr(0, shown));
  const auto running = parse_integer(trim(read_file(running_file_of(folder / "task"), shown)));
  return Event{Event::Kind::failed, static_cast<int>(running.value_or(Event::harness)), text,
               result.signal == SIGSEGV ? FailureCause::bad_access : FailureCause::other};
}

TaskOutcome WorkerLauncher::run(WorkerTask task) const {
  task.team_object = team_object_;
  std::vector<int> numbers(task.implementations.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  TaskOutcome total;
  while (!task.implementations.empty()) {
    TaskOutcome attempt;
    const std::optional<Event> crash = run_once(task, attempt);
    if (crash && crash->implementation >= 0) {
      total.failures[numbers[crash->implementation]] = {crash->text, crash->cause};
      numbers.erase(numbers.begin() + crash->implementation);
      task.implementations.erase(task.implementations.begin() + crash->implementation);
      continue;
    }
    if (crash) {
      total.failures[crash->implementation] = {crash->text};
      break;
    }
    for (const auto& [implementation, failure] : attempt.failures)
      total.failures[implementation < 0 ? implementation : numbers[implementation]] = failure;
    total.results = std::move(attempt.results);
    for (ImplementationTimes& times : total.results.times.implementations)
      times.implementation = numbers[times.implementation];
    for (ImplementationTraffic& traffic : total.results.traffic)
      traffic.implementation = numbers[traffic.implementation];
    for (ValidatedResults& own : total.results.validated) own.implementation = numbers[own.implementation];
    total.peak_memory_bytes = attempt.peak_memory_bytes;
    break;
  }
  return total;
}

std::optional<Failure> TaskOutcome::failure_of(int implementation) const {
  if (failures.contains(implementation)) return failures.at(implementation);
  if (failures.contains(Event::oracle))
    return Failure{"the reference, built as the oracle, failed: " + failures.at(Event::oracle).text};
  if (failures.contains(Event::harness)) return failures.at(Event::harness);
  return std::nullopt;
}

void CaseSide::fail_with(const Failure& failure) const {
  if (is_twin) return owner->double_twin.reset();
  if (!is_replay) return owner->fail_with(failure.text, failure.cause);
  if (!owner->replayed) return;
  owner->replayed.reset();
  owner->result.replay = {owner->result.replay->base_run_uuid, Replay::Outcome::impossible,
                          "the baseline's bundle fails here: " + failure.text};
}

std::vector<CaseSide> pending_sides(Group& group, const std::function<bool(const Case&)>& wanted) {
  std::vector<CaseSide> sides;
  for (Case& entry : group.cases) {
    if (!entry.is_pending() || (wanted && !wanted(entry))) continue;
    sides.push_back({&entry, false});
    if (entry.replayed) sides.push_back({&entry, true});
    if (entry.double_twin) sides.push_back({&entry, false, true});
  }
  return sides;
}

TaskResults run_on_sides(const WorkerLauncher& launcher, WorkerTask task, const std::vector<CaseSide>& sides) {
  for (const CaseSide& side : sides) task.implementations.push_back(side.implementation());
  TaskOutcome outcome = launcher.run(std::move(task));
  for (int i = 0; i < std::ssize(sides); ++i) {
    if (const auto failure = outcome.failure_of(i)) sides[i].fail_with(*failure);
    double& peak = sides[i].owner->result.metrics["peak_memory_bytes"];
    peak = std::max(peak, outcome.peak_memory_bytes);
  }
  return std::move(outcome.results);
}

}  // namespace stencilbench::inline driver
