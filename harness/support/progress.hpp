#pragma once

#include <functional>
#include <set>
#include <string>

namespace stencilbench::inline support {

/// Tells the user on standard error what is going on. On a terminal each step replaces the last.
class Progress {
 public:
  /// Sees each step and note, and returns what to show in its place, which may be nothing.
  using Filter = std::function<std::string(const std::string&)>;

  /// A quiet one shows notes but no steps.
  explicit Progress(bool quiet = false, Filter filter = {});
  ~Progress() { clear(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void step(const std::string& given);
  /// A step too small to be worth a line in a log: it shows only on a terminal.
  void flash(const std::string& text);
  /// Stays on the screen. The same note is shown once.
  void note(const std::string& given);
  /// Removes the current step, before something else is printed.
  void clear();

 private:
  bool quiet_;
  bool terminal_;
  Filter filter_;
  bool step_shown_ = false;
  std::set<std::string> notes_;
};

}  // namespace stencilbench::inline support
