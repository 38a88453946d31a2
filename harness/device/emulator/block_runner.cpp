#include "device/emulator/block_runner.hpp"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <exception>
#include <utility>

#include "support/error.hpp"

namespace stencilbench {

struct BlockRunner::State {
  enum class Status : std::uint8_t { ended, at_barrier, at_exchange };

  struct Fiber {
    static constexpr std::size_t stack_bytes = 256 << 10;
    std::unique_ptr<std::byte[]> stack{new std::byte[stack_bytes]};
    ucontext_t context{};
  };

  struct Lane : sb_lane {
    Status status = Status::ended;
    Fiber* fiber = nullptr;
    const void* offered = nullptr;
    unsigned offered_bytes = 0;
    std::vector<std::uint32_t> accesses;
  };

  /// makecontext() cannot pass a pointer.
  static inline thread_local State* active = nullptr;

  Setup setup;
  std::vector<Lane> lanes;
  std::size_t started = 0;
  std::deque<Fiber> fibers;
  std::vector<Fiber*> idle;
  Fiber* current = nullptr;
  ucontext_t scheduler{};
  std::exception_ptr error;
  /// One warp goes on at a time, and each of its lanes has read this when the next warp does.
  alignas(64) std::array<std::byte, std::size_t{64} * sb_most_exchanged_bytes> exchanged{};

  static void run_lanes() {
    State& state = *active;
    for (;;) {
      try {
        while (state.started < state.lanes.size()) {
          const std::size_t turn = state.started++;
          Lane& lane = state.lanes[state.setup.backwards ? state.lanes.size() - 1 - turn : turn];
          state.setup.entry(&lane, state.setup.parameters);
        }
      } catch (...) {
        state.error = std::current_exception();
      }
      state.idle.push_back(state.current);
      swapcontext(&state.current->context, &state.scheduler);
    }
  }

  static void suspend(sb_lane* running, Status status) {
    Lane& lane = *static_cast<Lane*>(running);
    lane.status = status;
    lane.fiber = active->current;
    swapcontext(&lane.fiber->context, &active->scheduler);
  }

  static const void* exchange(sb_lane* running, const void* mine, unsigned bytes) {
    static_cast<Lane*>(running)->offered = mine;
    static_cast<Lane*>(running)->offered_bytes = bytes;
    suspend(running, Status::at_exchange);
    return active->exchanged.data();
  }

  static void extend_trace(sb_lane* running) {
    std::vector<std::uint32_t>& accesses = static_cast<Lane*>(running)->accesses;
    const std::size_t used = accesses.size();
    accesses.resize(2 * used + 64);
    running->trace = accesses.data() + used;
    running->trace_end = accesses.data() + accesses.size();
  }

  static std::string place_of(const sb_lane& lane) {
    return fmt::format("thread ({}, {}, {}) of block ({}, {}, {})", lane.thread.x, lane.thread.y, lane.thread.z,
                       lane.block.x, lane.block.y, lane.block.z);
  }

  static void fault(sb_lane* lane, const sb_array* array, std::int64_t offset) {
    if (offset >= array->first && offset < array->end)
      fail("{} writes offset {} of {}, which has been written already", place_of(*lane), offset, array->name);
    fail("{} uses offset {} of {}, whose offsets are [{}, {})", place_of(*lane), offset, array->name, array->first,
         array->end);
  }

  void enter(Fiber& fiber) {
    current = &fiber;
    swapcontext(&scheduler, &fiber.context);
    if (error) std::rethrow_exception(error);
  }

  /// Apart, since compilers treat getcontext() as setjmp() and distrust every local around it.
  [[gnu::noinline]] static void capture(ucontext_t& context) { getcontext(&context); }

  Fiber& idle_fiber() {
    if (!idle.empty()) {
      Fiber& fiber = *idle.back();
      idle.pop_back();
      return fiber;
    }
    Fiber& fiber = fibers.emplace_back();
    capture(fiber.context);
    fiber.context.uc_stack = {fiber.stack.get(), 0, Fiber::stack_bytes};
    makecontext(&fiber.context, run_lanes, 0);
    return fiber;
  }

  void resume(std::span<Lane> waiting) {
    std::vector<Lane*> ready;
    for (Lane& lane : waiting) {
      if (std::exchange(lane.status, Status::ended) != Status::ended) ready.push_back(&lane);
    }
    if (setup.backwards) std::reverse(ready.begin(), ready.end());
    for (Lane* lane : ready) enter(*lane->fiber);
  }

  /// Lets a warp through one warp operation, if it is at one.
  bool step_warp(std::span<Lane> warp) {
    const auto takes_part = [](const Lane& lane) { return lane.status == Status::at_exchange; };
    const auto first = std::find_if(warp.begin(), warp.end(), takes_part);
    if (first == warp.end()) return false;
    const unsigned bytes = first->offered_bytes;
    for (int index = 0; index < setup.warp_width; ++index) {
      if (index >= std::ssize(warp) || !takes_part(warp[index]) || warp[index].offered_bytes != bytes)
        fail("{} is at a warp operation, but lane {} of its warp is inactive", place_of(*first), index);
      std::memcpy(&exchanged[std::size_t{bytes} * index], warp[index].offered, bytes);
    }
    resume(warp);
    return true;
  }

  void run_block() {
    active = this;
    started = 0;
    while (started < lanes.size()) enter(idle_fiber());
    while (idle.size() < fibers.size()) {
      for (std::size_t first = 0; first < lanes.size(); first += setup.warp_width) {
        const auto warp =
            std::span(lanes).subspan(first, std::min<std::size_t>(setup.warp_width, lanes.size() - first));
        while (step_warp(warp)) continue;
      }
      // Whatever has not ended is now at the barrier.
      resume(lanes);
    }
  }
};

BlockRunner::BlockRunner(const Setup& setup) : state_(std::make_unique<State>()) {
  state_->setup = setup;
  const sb_dim3& size = setup.block_size;
  state_->lanes.resize(std::size_t{size.x} * size.y * size.z);
  unsigned index = 0;
  for (State::Lane& lane : state_->lanes) {
    lane.thread = {index % size.x, index / size.x % size.y, index / size.x / size.y};
    lane.block_size = size;
    lane.grid_size = setup.grid_size;
    lane.warp_width = setup.warp_width;
    lane.extend_trace = State::extend_trace;
    lane.fault = State::fault;
    lane.barrier = [](sb_lane* running) { State::suspend(running, State::Status::at_barrier); };
    lane.exchange = State::exchange;
    if (setup.traces) State::extend_trace(&lane);
    ++index;
  }
}

BlockRunner::~BlockRunner() = default;

void BlockRunner::run(const sb_dim3& block) {
  for (State::Lane& lane : state_->lanes) {
    lane.block = block;
    lane.trace = state_->setup.traces ? lane.accesses.data() : nullptr;
  }
  state_->run_block();
}

std::vector<std::span<const std::uint32_t>> BlockRunner::traces() const {
  std::vector<std::span<const std::uint32_t>> traces;
  traces.reserve(state_->lanes.size());
  for (const State::Lane& lane : state_->lanes) traces.emplace_back(lane.accesses.data(), lane.trace);
  return traces;
}

}  // namespace stencilbench
