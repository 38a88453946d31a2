#include "measure/timing/loop_sampler.hpp"

#include <sys/time.h>

#include <atomic>
#include <csignal>

#include "device/kernels.hpp"
#include "support/lists.hpp"
#include "support/stopwatch.hpp"

namespace stencilbench::inline measure {
namespace {

constexpr int microseconds_between_looks = 250;

struct LoopTally {
  const volatile int* mark;
  std::vector<std::atomic<int>> looks;
  std::atomic<int> all_looks = 0;
};

/// For the signal's handler, which may run on any thread.
std::atomic<LoopTally*> running_tally = nullptr;

void look_at_mark(int /*signal*/) {
  LoopTally* const tally = running_tally;
  const int loop = tally == nullptr ? -1 : *tally->mark;
  if (loop < 0) return;
  ++tally->looks[loop];
  ++tally->all_looks;
}

/// The handler stays, for a signal that is still under way.
class Looking {
 public:
  Looking() {
    std::signal(SIGALRM, look_at_mark);
    set_interval(microseconds_between_looks);
  }
  ~Looking() {
    set_interval(0);
    running_tally = nullptr;
  }
  Looking(const Looking&) = delete;
  Looking& operator=(const Looking&) = delete;

 private:
  static void set_interval(int microseconds) {
    const itimerval timer{{0, microseconds}, {0, microseconds}};
    setitimer(ITIMER_REAL, &timer, nullptr);
  }
};

}  // namespace

std::vector<double> sample_loops(const Executable& marked, std::size_t loops, const std::function<void()>& prepare,
                                 const std::function<int()>& calls) {
  constexpr int enough_looks = 2000;
  constexpr double most_seconds = 2;
  LoopTally tally{static_cast<const int*>(load_symbol(marked.object, "sb_current_loop")),
                  std::vector<std::atomic<int>>(loops)};
  double made = 0;
  const Looking looking;
  for (const Stopwatch clock; made == 0 || (tally.all_looks < enough_looks && clock.seconds() < most_seconds);) {
    prepare();
    running_tally = &tally;
    made += calls();
    running_tally = nullptr;
  }
  return mapped(tally.looks,
                [&](const std::atomic<int>& looks) { return looks * 1e-6 * microseconds_between_looks / made; });
}

}  // namespace stencilbench::inline measure
