#include "support/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>

#include "support/text.hpp"

namespace stencilbench::inline support {

Progress::Progress(bool quiet, Filter filter)
    : quiet_(quiet), terminal_(isatty(STDERR_FILENO) != 0), filter_(std::move(filter)) {}

void Progress::step(const std::string& given) {
  const std::string text = filter_ ? filter_(given) : given;
  if (quiet_ || text.empty()) return;
  if (!terminal_) {
    std::cerr << printable(text) + "\n";
    return;
  }
  clear();
  winsize size{};
  const bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1;
  // A line that wraps could not be erased.
  std::cerr << printable(text.substr(0, sized ? size.ws_col - 1 : 79));
  step_shown_ = true;
}

void Progress::flash(const std::string& text) {
  if (terminal_) step(text);
}

void Progress::note(const std::string& given) {
  const std::string text = filter_ ? filter_(given) : given;
  if (text.empty() || !notes_.insert(text).second) return;
  // The step on the screen may be another Progress's.
  step_shown_ = terminal_;
  clear();
  std::cerr << "note: " + printable(text, true) + "\n";
}

void Progress::clear() {
  if (step_shown_) std::cerr << "\r\033[K";
  step_shown_ = false;
}

}  // namespace stencilbench::inline support
