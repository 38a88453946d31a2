#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "optimizer/ir/program.hpp"

namespace stencilbench::ir {

/// Which kernels must wait for which, by the streams that the program's schedules name when it is asked.
class StreamOrder {
 public:
  explicit StreamOrder(const Program& program);

  /// For each stream, the last earlier kernel on it that must have ended before this one starts.
  std::map<int, int> needed_on_streams(int kernel) const;
  /// Those on other streams than its own, for each of which it waits on an event.
  std::vector<int> awaited_by(int kernel) const;

 private:
  struct MemoryUse {
    std::set<std::string> written;
    /// Read or written.
    std::set<std::string> touched;

    bool overwrites(const MemoryUse& other) const;
  };

  const Program& program_;
  std::vector<MemoryUse> uses_;
};

}  // namespace stencilbench::ir
