#include "support/interrupt.hpp"

#include <atomic>
#include <exception>
#include <stdexcept>

namespace stencilbench::inline support {
namespace {

std::atomic<int> pending_signal = 0;

}  // namespace

InterruptGuard::InterruptGuard() {
  struct sigaction defer = {};
  defer.sa_handler = [](int number) { pending_signal = number; };
  defer.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals[i], nullptr, &previous_[i]);
    // As under nohup.
    if (previous_[i].sa_handler != SIG_IGN) sigaction(signals[i], &defer, nullptr);
  }
}

InterruptGuard::~InterruptGuard() {
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &previous_[i], nullptr);
  if (const int number = pending_signal.exchange(0); number != 0) std::raise(number);
}

void throw_if_interrupted() {
  if (pending_signal != 0 && std::uncaught_exceptions() == 0) throw std::runtime_error("interrupted");
}

}  // namespace stencilbench::inline support
