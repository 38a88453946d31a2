#include "driver/workers/worker_process.hpp"

#include <unistd.h>

#include <fstream>
#include <thread>

#include "device/cpu_team.hpp"
#include "device/emulator/emulator.hpp"
#include "device/gpu_kernels.hpp"
#include "device/vendor/openacc_runtime.hpp"
#include "driver/workers/open_workload.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/stopwatch.hpp"

namespace stencilbench::inline driver {
namespace {

std::vector<ImplementationTraffic> model_implementations(const WorkerTask& task, const Team& team,
                                                         const EventSink& report) {
  const OpenWorkload open(task.workload);
  CallData call = open.timed_call(team, 0);
  const LargerGrid grid(open.mesh, task.workload.model_scale(open.mesh));
  std::vector<ImplementationTraffic> traffic;
  for (int implementation = 0; implementation < std::ssize(task.implementations); ++implementation) {
    report({Event::Kind::started, implementation});
    CacheModel cache(gpu_model_named(task.workload.arch), grid);
    Emulator emulator(&cache);
    Temporaries temporaries(call, team);
    GpuArrays arrays(emulator, team);
    const GpuKernels kernels(task.implementations[implementation].executable, call, temporaries, arrays);
    kernels.upload();
    kernels.program().run();
    traffic.push_back({implementation, cache.traffic().hit_rate(), cache.traffic().bytes()});
  }
  return traffic;
}

/// This comes before the team, which loads the host's OpenMP runtime under what may be the same name.
void load_openacc_runtimes(const WorkerTask& task) {
  for (const Implementation& implementation : task.implementations) {
    try {
      load_openacc_runtime(implementation.executable);
    } catch (const UserError&) {
      // It fails again when that reference is loaded, and then costs no other case.
      continue;
    }
  }
}

void send(const Event& event) {
  const std::string line = encode_event(event) + "\n";
  // A signal may cut a long write to a pipe short.
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t written = write(message_descriptor, rest.data(), rest.size());
    ensure(written > 0, "a worker cannot reach its driver");
    rest.remove_prefix(written);
  }
}

/// A message wakes the driver, which then takes a core from the code that is being timed. So who is running goes into a
/// file, and the driver hears of it only often enough to tell work from a hang.
class Reporter {
 public:
  explicit Reporter(const std::filesystem::path& task_file) : running_(running_file_of(task_file), std::ios::binary) {}

  void operator()(const Event& event) {
    if (event.kind != Event::Kind::started) return send(event);
    constexpr double seconds_between_messages = 0.25;
    constexpr std::chrono::microseconds time_for_the_driver(300);
    running_.seekp(0) << fmt::format("{:<11}", event.implementation) << std::flush;
    ensure(running_.good(), "a worker cannot note what it is running");
    if (since_message_.seconds() < seconds_between_messages) return;
    send(event);
    std::this_thread::sleep_for(time_for_the_driver);
    since_message_ = Stopwatch();
  }

 private:
  std::ofstream running_;
  Stopwatch since_message_;
};

TaskResults execute(const WorkerTask& task, const EventSink& report) {
  load_openacc_runtimes(task);
  const CpuTeam team(task.team_object, task.workload.threads);
  if (!task.workload.step_calls.empty()) return run_step_task(task, team, report);
  switch (task.kind) {
    case WorkerTask::Kind::validate:
      return validate_implementations(task, team, open_gpu_of(task.workload).get(), report);
    case WorkerTask::Kind::time:
      return {.times = time_implementations(task, team, open_gpu_of(task.workload).get(), report)};
    case WorkerTask::Kind::model: return {.traffic = model_implementations(task, team, report)};
  }
  unreachable("a worker's task is of no known kind");
}

}  // namespace

void run_as_worker(const std::filesystem::path& task_file) {
  constexpr std::size_t largest_task = 1'000'000'000;
  Reporter reporter(task_file);
  try {
    const WorkerTask task = decode_task(read_file(task_file, largest_task));
    send({.kind = Event::Kind::finished, .results = execute(task, std::ref(reporter))});
  } catch (const WrongTimedResult& wrong) {
    send({Event::Kind::abandoned, static_cast<int>(wrong.implementation), wrong.what()});
  } catch (const UserError& error) {
    send({Event::Kind::refused, Event::harness, error.what()});
  }
}

}  // namespace stencilbench::inline driver
