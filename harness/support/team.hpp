#pragma once

#include <cstdint>
#include <functional>

namespace stencilbench::inline support {

/// Threads that share a loop. This base class is the calling thread alone.
class Team {
 public:
  using Work = std::function<void(std::int64_t begin, std::int64_t end)>;

  virtual ~Team() = default;
  /// Gives each thread one contiguous part of [0, count), and rethrows what the lowest failing part threw.
  virtual void share(std::int64_t count, const Work& work) const { work(0, count); }
};

}  // namespace stencilbench::inline support
