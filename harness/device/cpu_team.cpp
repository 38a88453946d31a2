#include "device/cpu_team.hpp"

#include <cstdlib>
#include <exception>
#include <vector>

#include "device/kernels.hpp"
#include "support/error.hpp"
#include "target/cpu.hpp"

namespace stencilbench::inline device {
namespace {

constexpr const char* team_source =
#include "team.cpp.inc"
    ;

}  // namespace

Bundle team_bundle() { return bundle_of_source("team.cpp", team_source, timed_cpu_flags()); }

CpuTeam::CpuTeam(const std::filesystem::path& team_object, int threads) : threads_(threads) {
  const std::vector<int>& processors = host_cpu().processors;
  // Tiles live on the stack, and OpenMP reads this as it is loaded.
  setenv("OMP_STACKSIZE", "64M", 0);
  enter_ = reinterpret_cast<decltype(enter_)>(load_symbol(team_object, "sb_on_each_thread"));
  on_each_thread([&](int thread) { pin_this_thread(processors[thread % processors.size()]); });
}

void CpuTeam::share(std::int64_t count, const Work& work) const {
  on_each_thread([&](int thread) {
    const std::int64_t begin = count * thread / threads_;
    const std::int64_t end = count * (thread + 1) / threads_;
    if (begin < end) work(begin, end);
  });
}

void CpuTeam::on_each_thread(std::function<void(int thread)> work) const {
  struct Shared {
    std::function<void(int)> work;
    std::vector<std::exception_ptr> errors;
  } shared{std::move(work), std::vector<std::exception_ptr>(threads_)};

  enter_(
      threads_,
      [](void* context, int thread, int count) {
        Shared& state = *static_cast<Shared*>(context);
        try {
          if (count != std::ssize(state.errors))
            fail("OpenMP started {} threads, not the {} asked for", count, state.errors.size());
          state.work(thread);
        } catch (...) {
          state.errors[thread] = std::current_exception();
        }
      },
      &shared);
  for (const std::exception_ptr& error : shared.errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace stencilbench::inline device
