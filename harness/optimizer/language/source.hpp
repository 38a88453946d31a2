#pragma once

#include <fmt/core.h>

#include <string>

#include "optimizer/ir/expr.hpp"

namespace stencilbench::inline optimizer {

/// The text of a stencil file, with "\n" line ends.
struct Source {
  std::string path;
  std::string text;
  /// The precision in which it is read: "mixed", "single", or empty for double.
  std::string precision;

  /// "file:line:column: message", then the line and a caret. Only "file: message" for line 0.
  std::string annotate(ir::Place place, const std::string& message) const;

  /// Throws a UserError with the annotated message.
  template <class... Args>
  [[noreturn]] void fail_at(ir::Place place, fmt::format_string<Args...> format, Args&&... args) const {
    throw_error(place, fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  [[noreturn]] void throw_error(ir::Place place, const std::string& message) const;
};

}  // namespace stencilbench::inline optimizer
