#pragma once

#include <filesystem>
#include <functional>

#include "bundle/bundle.hpp"
#include "support/team.hpp"

namespace stencilbench::inline device {

/// The source of the shared object that a CpuTeam needs.
Bundle team_bundle();

/// The OpenMP threads that kernels run on, each pinned to a core of its own while there are enough.
/// The calling thread is one of them, and stays pinned.
class CpuTeam : public Team {
 public:
  CpuTeam(const std::filesystem::path& team_object, int threads);

  void share(std::int64_t count, const Work& work) const override;

 private:
  void on_each_thread(std::function<void(int thread)> work) const;

  void (*enter_)(int, void (*)(void*, int, int), void*);
  int threads_;
};

}  // namespace stencilbench::inline device
