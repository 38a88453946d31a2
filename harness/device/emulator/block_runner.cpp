#include "device/emulator/block_runner.hpp"

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstring>
#include <exception>
#include <utility>

#include "support/error.hpp"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#endif

namespace stencilbench::inline device {

struct StackBounds {
  const void* bottom = nullptr;
  std::size_t size = 0;
};

/// Returns the bounds of the stack before. AddressSanitizer must be told, or it cannot clear the frames that an
/// exception leaves.
StackBounds now_on_stack([[maybe_unused]] const StackBounds& stack) {
  StackBounds before;
#if defined(__SANITIZE_ADDRESS__)
  void* kept = nullptr;
  __sanitizer_start_switch_fiber(&kept, stack.bottom, stack.size);
  __sanitizer_finish_switch_fiber(kept, &before.bottom, &before.size);
#endif
  return before;
}

struct LaneStacks : boost::context::pooled_fixedsize_stack {
  using boost::context::pooled_fixedsize_stack::pooled_fixedsize_stack;

  boost::context::stack_context allocate() {
    const boost::context::stack_context stack = boost::context::pooled_fixedsize_stack::allocate();
    newest = {static_cast<char*>(stack.sp) - stack.size, stack.size};
#if defined(__SANITIZE_ADDRESS__)
    // A fiber ends with a jump, which leaves the marks of its last frames.
    __asan_unpoison_memory_region(newest.bottom, newest.size);
#endif
    return stack;
  }

  StackBounds newest;
};

struct BlockRunner::State {
  enum class Status : std::uint8_t { ended, at_barrier, at_exchange };

  struct Lane : sb_lane {
    Status status = Status::ended;
    State* state = nullptr;
    boost::context::fiber suspended;
    const void* offered = nullptr;
    unsigned offered_bytes = 0;
    std::vector<std::uint32_t> accesses;
  };

  static constexpr std::size_t stack_bytes = 128 << 10;

  Setup setup;
  LaneStacks stacks{stack_bytes};
  std::vector<Lane> lanes;
  std::size_t started = 0;
  /// While a lane runs: where it goes back to, and once it has, the lane if it was suspended.
  boost::context::fiber* scheduler = nullptr;
  Lane* just_suspended = nullptr;
  StackBounds scheduler_stack;
  std::exception_ptr error;
  /// One warp goes on at a time, and each of its lanes has read this when the next warp does.
  alignas(64) std::array<std::byte, std::size_t{64} * sb_most_exchanged_bytes> exchanged{};

  boost::context::fiber run_lanes(boost::context::fiber caller) {
    scheduler = &caller;
    scheduler_stack = now_on_stack(stacks.newest);
    try {
      while (started < lanes.size()) {
        const std::size_t turn = started++;
        setup.entry(&lanes[setup.backwards ? lanes.size() - 1 - turn : turn], setup.parameters);
      }
    } catch (const std::exception&) {
      error = std::current_exception();
    }
    return caller;
  }

  static void suspend(sb_lane* running, Status status) {
    Lane& lane = *static_cast<Lane*>(running);
    State& state = *lane.state;
    lane.status = status;
    state.just_suspended = &lane;
    boost::context::fiber* const caller = state.scheduler;
    const StackBounds own = now_on_stack(state.scheduler_stack);
    *caller = std::move(*caller).resume();
    now_on_stack(own);
    state.scheduler = caller;
  }

  static const void* exchange(sb_lane* running, const void* mine, unsigned bytes) {
    static_cast<Lane*>(running)->offered = mine;
    static_cast<Lane*>(running)->offered_bytes = bytes;
    suspend(running, Status::at_exchange);
    return static_cast<Lane*>(running)->state->exchanged.data();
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

  void enter(boost::context::fiber fiber) {
    fiber = std::move(fiber).resume();
    now_on_stack(scheduler_stack);
    if (error) std::rethrow_exception(error);
    if (fiber) just_suspended->suspended = std::move(fiber);
  }

  /// Returns whether any lane was waiting.
  bool resume(std::span<Lane> waiting) {
    bool any = false;
    for (std::size_t turn = 0; turn < waiting.size(); ++turn) {
      Lane& lane = waiting[setup.backwards ? waiting.size() - 1 - turn : turn];
      if (std::exchange(lane.status, Status::ended) == Status::ended) continue;
      enter(std::move(lane.suspended));
      any = true;
    }
    return any;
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
    started = 0;
    just_suspended = nullptr;
    while (started < lanes.size())
      enter({std::allocator_arg, stacks,
             [this](boost::context::fiber&& caller) { return run_lanes(std::move(caller)); }});
    for (bool waiting = just_suspended != nullptr; waiting;) {
      for (std::size_t first = 0; first < lanes.size(); first += setup.warp_width) {
        const auto warp =
            std::span(lanes).subspan(first, std::min<std::size_t>(setup.warp_width, lanes.size() - first));
        while (step_warp(warp)) continue;
      }
      // Whatever has not ended is now at the barrier.
      waiting = resume(lanes);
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
    lane.state = state_.get();
    lane.fault = State::fault;
    lane.reject = [](sb_lane* running, const char* reason) { fail("{} {}", State::place_of(*running), reason); };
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
    lane.first_array = nullptr;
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

const sb_lane* BlockRunner::first_busy_lane() const {
  const auto found =
      std::ranges::find_if(state_->lanes, [](const sb_lane& lane) { return lane.first_array != nullptr; });
  return found == state_->lanes.end() ? nullptr : &*found;
}

}  // namespace stencilbench::inline device
