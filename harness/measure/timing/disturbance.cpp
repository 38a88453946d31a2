#include "measure/timing/disturbance.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>
#include <mutex>
#include <numeric>
#include <optional>
#include <sstream>

#include "support/text.hpp"
#include "target/cpu.hpp"

namespace stencilbench::inline measure {
namespace {

/// On a quiet virtual machine one call in ten loses about 0.1 ms, which its ordinary scatter hides.
constexpr double harmless_lost_seconds = 200e-6;
/// Of a round. The system's own threads may take 2% of a quiet processor, and a long round cannot avoid them.
constexpr double harmless_lost_share = 0.05;
/// A median and an interquartile mean are safe from this many bad rounds.
constexpr double most_interrupted_share = 0.25;
constexpr double most_stolen_share = 0.10;
/// On a quiet, shared virtual machine the probe's spread within a process is a few percent.
constexpr double most_probe_spread = 0.25;

/// More than there can be threads, so that each gets a part.
constexpr std::int64_t a_part_for_each_thread = 1 << 16;

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

/// How long the calling thread has waited for a processor, if the kernel counts that.
std::optional<double> seconds_in_run_queue() {
  // Stays open, since this is asked twice for each timed call.
  thread_local const int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  std::array<char, 128> text{};
  if (pread(file, text.data(), text.size() - 1, 0) <= 0) return std::nullopt;
  const std::vector<std::string> numbers = split(text.data(), ' ');
  const auto nanoseconds = numbers.size() > 1 ? parse_integer(numbers[1]) : std::nullopt;
  return nanoseconds ? std::optional(static_cast<double>(*nanoseconds) * 1e-9) : std::nullopt;
}

struct ThreadClocks {
  /// Wall time less CPU time.
  double off_processor = 0;
  std::optional<double> in_run_queue;
  long sleeps = 0;
  long preemptions = 0;
};

ThreadClocks read_thread_clocks() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return {seconds_on(CLOCK_MONOTONIC) - seconds_on(CLOCK_THREAD_CPUTIME_ID), seconds_in_run_queue(), usage.ru_nvcsw,
          usage.ru_nivcsw};
}

double lost_between(const ThreadClocks& before, const ThreadClocks& after) {
  const double off_processor = after.off_processor - before.off_processor;
  if (after.sleeps == before.sleeps) return off_processor;
  // A thread that the code left without work has slept of its own accord, and that is no loss.
  if (before.in_run_queue && after.in_run_queue) return *after.in_run_queue - *before.in_run_queue;
  return after.preemptions > before.preemptions ? off_processor : 0;
}

thread_local ThreadClocks clocks_at_start;

double interrupted_share(const Disturbance& disturbance) {
  return static_cast<double>(disturbance.interrupted_rounds) / std::max(disturbance.rounds, 1);
}

}  // namespace

void start_watching_threads(const Team& team) {
  team.share(a_part_for_each_thread, [](std::int64_t, std::int64_t) { clocks_at_start = read_thread_clocks(); });
}

double seconds_lost_by_threads(const Team& team) {
  std::mutex merging;
  double longest = 0;
  team.share(a_part_for_each_thread, [&](std::int64_t, std::int64_t) {
    const double lost = lost_between(clocks_at_start, read_thread_clocks());
    const std::scoped_lock lock(merging);
    longest = std::max(longest, lost);
  });
  return longest;
}

ProcessorTicks parse_processor_ticks(std::string_view proc_stat, const std::vector<int>& processors) {
  ProcessorTicks ticks;
  for (const std::string& line : split(proc_stat, '\n')) {
    std::istringstream words(line);
    std::string name;
    double user = 0, nice = 0, system = 0, idle = 0, waiting = 0, hard_interrupts = 0, soft_interrupts = 0, stolen = 0;
    words >> name >> user >> nice >> system >> idle >> waiting >> hard_interrupts >> soft_interrupts >> stolen;
    const auto number = name.starts_with("cpu") ? parse_integer(name.substr(3)) : std::nullopt;
    if (!number || std::find(processors.begin(), processors.end(), *number) == processors.end()) continue;
    ticks.busy += user + nice + system + hard_interrupts + soft_interrupts;
    ticks.stolen += stolen;
  }
  return ticks;
}

ProcessorTicks read_processor_ticks() {
  std::ostringstream text;
  text << std::ifstream("/proc/stat").rdbuf();
  return parse_processor_ticks(text.str(), host_cpu().processors);
}

double stolen_share(const ProcessorTicks& before, const ProcessorTicks& after) {
  // Each processor's count is rounded to whole ticks.
  constexpr double fewest_ticks = 4;
  const double stolen = after.stolen - before.stolen;
  return stolen < fewest_ticks ? 0 : stolen / (stolen + after.busy - before.busy);
}

bool RoundTiming::was_interrupted() const {
  const double total = std::accumulate(seconds.begin(), seconds.end(), 0.0);
  return lost_seconds > std::max(harmless_lost_seconds, harmless_lost_share * total);
}

std::vector<RoundTiming> least_interrupted(std::vector<RoundTiming> rounds, std::size_t count) {
  const auto loses_less = [](const RoundTiming& first, const RoundTiming& second) {
    return std::pair(first.was_interrupted(), first.lost_seconds) <
           std::pair(second.was_interrupted(), second.lost_seconds);
  };
  while (rounds.size() > count) rounds.erase(std::max_element(rounds.begin(), rounds.end(), loses_less));
  return rounds;
}

double Disturbance::severity() const {
  return std::max({interrupted_share(*this) / most_interrupted_share, stolen_share / most_stolen_share,
                   probe_spread / most_probe_spread});
}

std::string Disturbance::reasons() const {
  std::vector<std::string> found;
  if (interrupted_share(*this) > most_interrupted_share)
    found.push_back(
        fmt::format("other work took a processor in {} of {}", interrupted_rounds, counted(rounds, "round")));
  if (stolen_share > most_stolen_share)
    found.push_back(fmt::format("the hypervisor took {:.0f}% of the processors' time", 100 * stolen_share));
  if (probe_spread > most_probe_spread)
    found.push_back(fmt::format("the memory bandwidth varied by {:.0f}%", 100 * probe_spread));
  return join(found, "; ");
}

Disturbance combined(const std::vector<Disturbance>& processes) {
  Disturbance all;
  const auto count = static_cast<double>(processes.size());
  for (const Disturbance& process : processes) {
    all.rounds += process.rounds;
    all.interrupted_rounds += process.interrupted_rounds;
    all.retaken_rounds += process.retaken_rounds;
    all.stolen_share += process.stolen_share / count;
    all.probe_spread += process.probe_spread / count;
  }
  return all;
}

}  // namespace stencilbench::inline measure
