#pragma once

#include <array>
#include <csignal>

namespace stencilbench::inline support {

/// Puts off the end of the process on Ctrl-C, SIGTERM, SIGHUP or a closed pipe until the guard is destroyed, so that
/// whatever was made after it is cleaned up. Meanwhile run_process() stops its child and throws. Guards may nest.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

 private:
  static constexpr std::array signals = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
  std::array<struct sigaction, signals.size()> previous_{};
};

/// Throws if a guard has put off a signal, unless the clean-up is already under way.
void throw_if_interrupted();

}  // namespace stencilbench::inline support
