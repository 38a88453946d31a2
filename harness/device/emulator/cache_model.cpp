#include "device/emulator/cache_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace stencilbench::inline device {
namespace {

/// No access has this line, and it is clean.
constexpr std::uint32_t no_line = std::numeric_limits<std::uint32_t>::max() - 1;

std::uint32_t at_least_one(double count) { return static_cast<std::uint32_t>(std::max(std::lround(count), 1L)); }

}  // namespace

CacheModel::CacheModel(const GpuModel& model, LargerGrid grid)
    : model_(model),
      grid_(std::move(grid)),
      sets_(at_least_one(std::ldexp(model.l2_mib, 20) / GpuModel::l2_line_bytes / GpuModel::l2_ways / grid_.scale())),
      chiplets_(model.chiplets, {std::vector(std::size_t{sets_} * GpuModel::l2_ways, no_line)}) {}

/// The lanes of a warp take their nth access together, and ask for each line once.
CacheModel::Trace CacheModel::coalesced(std::span<const std::span<const std::uint32_t>> lanes) const {
  Trace trace;
  for (const auto& lane : lanes) trace.steps = std::max(trace.steps, static_cast<std::uint32_t>(lane.size()));
  std::vector<Request>& requests = trace.requests;
  // By a hash of the access: its position in `requests`, if it is there.
  std::array<std::uint32_t, 256> positions{};
  for (std::uint32_t step = 0; step < trace.steps; ++step) {
    for (std::size_t first = 0; first < lanes.size(); first += model_.warp_width) {
      const auto begin = static_cast<std::ptrdiff_t>(requests.size());
      for (const auto& lane : lanes.subspan(first, std::min<std::size_t>(model_.warp_width, lanes.size() - first))) {
        if (step >= lane.size()) continue;
        const std::uint32_t access = lane[step];
        const auto is_it = [access](const Request& made) { return made.access == access; };
        std::uint32_t& position = positions[access >> 1U & 255U];
        if (position > begin &&
            (is_it(requests[position - 1]) || std::any_of(requests.begin() + begin, requests.end(), is_it)))
          continue;
        requests.push_back({step, access});
        position = requests.size();
      }
    }
  }
  return trace;
}

CacheModel::Trace CacheModel::shared_among_copies(Trace trace) const {
  const auto copies = static_cast<std::uint64_t>(grid_.copies());
  // The golden ratio spreads any run of lines evenly.
  const auto copy_of = [copies](const Request& made) {
    const std::uint32_t hash = (made.access >> 1U) * 0x9E3779B1U;
    return copies * hash >> 32U;
  };
  trace.starts.resize(copies + 1);
  for (const Request& made : trace.requests) ++trace.starts[copy_of(made) + 1];
  std::partial_sum(trace.starts.begin(), trace.starts.end(), trace.starts.begin());
  std::vector<std::uint32_t> next = trace.starts;
  std::vector<Request> sorted(trace.requests.size());
  for (const Request& made : trace.requests) sorted[next[copy_of(made)]++] = made;
  trace.requests = std::move(sorted);
  return trace;
}

void CacheModel::request(Chiplet& chiplet, std::uint32_t access) {
  std::uint32_t* const set = &chiplet.lines[std::size_t{(access >> 1U) % sets_} * GpuModel::l2_ways];
  const bool reads = (access & 1U) == 0;
  traffic_.reads += reads ? 1 : 0;
  std::uint32_t moved = access;
  for (int way = 0; way < GpuModel::l2_ways; ++way) {
    std::swap(moved, set[way]);
    if ((moved ^ access) > 1) continue;
    set[0] |= moved;
    return;
  }
  traffic_.read_misses += reads ? 1 : 0;
  traffic_.written_back += moved & 1U;
}

void CacheModel::advance(Chiplet& chiplet) {
  bool has_one_ended = false;
  for (Block& block : chiplet.resident) {
    for (; block.next != block.end && block.next->step == block.step; ++block.next)
      request(chiplet, block.next->access);
    has_one_ended |= ++block.step == block.steps;
  }
  if (has_one_ended) std::erase_if(chiplet.resident, [](const Block& block) { return block.step == block.steps; });
}

void CacheModel::start(const std::shared_ptr<const Trace>& trace, int copy) {
  Chiplet& chiplet = chiplets_[dispatched_++ % chiplets_.size()];
  while (chiplet.resident.size() >= room_) advance(chiplet);
  if (trace->steps == 0 || copy == grid_.copies()) return;
  const Request* first = trace->requests.data();
  chiplet.resident.push_back({trace, first + trace->starts[copy], first + trace->starts[copy + 1], 0, trace->steps});
}

void CacheModel::add_block(std::span<const std::span<const std::uint32_t>> lanes,
                           const std::optional<BlockPlace>& place) {
  const auto threads = static_cast<int>(lanes.size());
  // Launch bounds ask for half occupancy, and a kernel with loads enough to fill the cache has registers for no more.
  const int on_unit = std::min(resident_blocks(model_, {}, threads), GpuModel::threads_per_unit / 2 / threads);
  const int on_device = model_.units / model_.chiplets * on_unit;
  // Whole copies miss the scale by a little, so the device does too.
  room_ = at_least_one(on_device * grid_.copies() / grid_.scale());
  auto trace = std::make_shared<const Trace>(shared_among_copies(coalesced(lanes)));
  if (grid_.copies() == 1) return start(trace, 0);
  places_.push_back(trace->steps == 0 ? std::nullopt : std::optional(place.value_or(BlockPlace())));
  traces_.push_back(std::move(trace));
}

void CacheModel::end_launch(int ranges) {
  grid_.dispatch(places_, ranges, [this](const CopiedBlock& next) { start(traces_[next.block], next.copy); });
  traces_.clear();
  places_.clear();
  for (Chiplet& chiplet : chiplets_) {
    while (!chiplet.resident.empty()) advance(chiplet);
    for (std::uint32_t& line : chiplet.lines) {
      traffic_.written_back += line & 1U;
      line = chiplets_.size() > 1 ? no_line : line & ~1U;
    }
  }
  dispatched_ = 0;
}

}  // namespace stencilbench::inline device
