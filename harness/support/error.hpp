#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace stencilbench {

/// Bad usage, input or environment. The message names the file, the place and the cause.
class UserError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A bug in stencilbench itself.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// Throws a UserError.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw UserError(fmt::format(format, std::forward<Args>(args)...));
}

/// Throws an InternalError unless the invariant holds.
inline void ensure(bool holds, std::string_view broken_invariant) {
  if (!holds) throw InternalError(std::string(broken_invariant));
}

}  // namespace stencilbench
