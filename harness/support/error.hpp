#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace stencilbench::inline support {

/// Bad usage, input or environment. The message names the file, the place and the cause.
class UserError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// As a default argument, the caller's place in our sources. Clang has std::source_location only from version 15.
struct CodePlace {
  explicit CodePlace(const char* caller_file = __builtin_FILE(), int caller_line = __builtin_LINE())
      : file(caller_file), line(caller_line) {}

  const char* file;
  int line;
};

/// A bug in stencilbench itself. The message ends with the file and line that found it.
class InternalError : public std::logic_error {
 public:
  explicit InternalError(std::string_view broken_invariant, CodePlace place = CodePlace());
};

/// Throws a UserError.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw UserError(fmt::format(format, std::forward<Args>(args)...));
}

/// Does the work, and puts the place before the message of any UserError.
template <class Work>
auto at_place(const std::string& place, Work work) {
  try {
    return work();
  } catch (const UserError& error) {
    fail("{}: {}", place, error.what());
  }
}

/// Throws an InternalError unless the invariant holds.
inline void ensure(bool holds, std::string_view broken_invariant, CodePlace place = CodePlace()) {
  if (!holds) throw InternalError(broken_invariant, place);
}

/// Throws an InternalError. It follows a switch that lists every enumerator, so that the compiler finds a missing one.
[[noreturn]] inline void unreachable(std::string_view broken_invariant, CodePlace place = CodePlace()) {
  throw InternalError(broken_invariant, place);
}

}  // namespace stencilbench::inline support
