#pragma once

#include <fmt/core.h>

#include <map>
#include <set>
#include <string>

namespace stencilbench::codegen {

/// Lines of source text, indented by their braces.
class Code {
 public:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    add(fmt::format(format, std::forward<Args>(args)...));
  }
  /// Adds the line with " {" and indents what follows, until close().
  template <class... Args>
  void open(fmt::format_string<Args...> format, Args&&... args) {
    const std::string head = fmt::format(format, std::forward<Args>(args)...);
    add(head.empty() ? "{" : head + " {");
    ++depth_;
  }
  void close(std::string_view after = "");
  void append(const Code& other);
  const std::string& text() const { return text_; }

 private:
  void add(std::string_view line);

  std::string text_;
  int depth_ = 0;
};

/// Hands out C++ identifiers that are as close as they can be to the stencil's own names.
class Identifiers {
 public:
  Identifiers() = default;
  /// Also avoids those of an outer scope, which must gain no more.
  explicit Identifiers(const Identifiers* outer) : outer_(outer) {}

  std::string fresh(std::string wanted);

 private:
  const Identifiers* outer_ = nullptr;
  std::set<std::string> taken_;
  /// For each name that was wanted, the last ordinal tried.
  std::map<std::string, int> ordinals_;
};

}  // namespace stencilbench::codegen
