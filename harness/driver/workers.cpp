#include "driver/workers.hpp"

#include <algorithm>
#include <numeric>

#include "device/cpu_team.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench {

Workers::Workers(const Compiler& compiler, Progress& progress, double patience_seconds)
    : progress_(progress),
      patience_seconds_(patience_seconds),
      team_object_(compiler.build(team_bundle(), "a minimal OpenMP program").object) {}

std::optional<Event> Workers::run_once(const Job& job, JobOutcome& outcome) const {
  const InterruptGuard guard;
  const ScratchFolder folder;
  write_file(folder / "job", encode_job(job));
  int running = Event::harness;
  bool finished = false;
  ProcessOptions options{.hidden_variables = {"OMP_", "GOMP_", "KMP_", "BENCHMARK_"},
                         .patience_seconds = patience_seconds_};
  options.on_message = [&](std::string_view line) {
    Event event = decode_event(line);
    switch (event.kind) {
      case Event::Kind::started: running = event.entrant; break;
      case Event::Kind::failed: outcome.failures.emplace(event.entrant, event.text); break;
      case Event::Kind::note: progress_.note(event.text); break;
      case Event::Kind::refused: throw UserError(event.text);
      case Event::Kind::measured: outcome.measurements.push_back(std::move(event)); break;
      case Event::Kind::finished: finished = true; break;
    }
  };
  // Not the path, which a rebuild during a long run would replace.
  const ProcessResult result = run_process({"/proc/self/exe", "worker", folder / "job"}, options);
  outcome.peak_memory_bytes = result.peak_memory_bytes;
  if (finished && result.succeeded()) return std::nullopt;

  constexpr std::size_t shown = 1000;
  const std::string_view output = trim(result.output);
  std::string text = "the worker " + result.how_it_ended();
  if (result.timed_out) text += fmt::format(": no progress in {} s, the limit of --timeout", patience_seconds_);
  if (!output.empty()) text += ": " + std::string(output.substr(0, shown));
  return Event{Event::Kind::failed, running, text};
}

JobOutcome Workers::run(Job job) const {
  job.team_object = team_object_;
  std::vector<int> numbers(job.entrants.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  JobOutcome total;
  while (!job.entrants.empty()) {
    JobOutcome attempt;
    const std::optional<Event> crash = run_once(job, attempt);
    if (crash && crash->entrant >= 0) {
      total.failures[numbers[crash->entrant]] = crash->text;
      numbers.erase(numbers.begin() + crash->entrant);
      job.entrants.erase(job.entrants.begin() + crash->entrant);
      continue;
    }
    if (crash) {
      total.failures[crash->entrant] = crash->text;
      break;
    }
    for (const auto& [entrant, text] : attempt.failures)
      total.failures[entrant < 0 ? entrant : numbers[entrant]] = text;
    for (Event& event : attempt.measurements) event.entrant = numbers[event.entrant];
    total.measurements = std::move(attempt.measurements);
    total.peak_memory_bytes = attempt.peak_memory_bytes;
    break;
  }
  return total;
}

std::optional<std::string> JobOutcome::failure_of(int entrant) const {
  if (failures.contains(entrant)) return failures.at(entrant);
  if (failures.contains(Event::oracle))
    return "the reference, built as the oracle, failed: " + failures.at(Event::oracle);
  if (failures.contains(Event::harness)) return failures.at(Event::harness);
  return std::nullopt;
}

}  // namespace stencilbench
