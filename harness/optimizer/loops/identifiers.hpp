#pragma once

#include <map>
#include <set>
#include <string>

namespace stencilbench::loops {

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

}  // namespace stencilbench::loops
