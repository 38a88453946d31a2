#include "device/emulator/cache_model.hpp"

#include <algorithm>
#include <limits>

namespace stencilbench::inline device {
namespace {

/// No access has this line, and it is clean.
constexpr std::uint32_t no_line = std::numeric_limits<std::uint32_t>::max() - 1;

}  // namespace

CacheModel::CacheModel(const GpuModel& model)
    : model_(model),
      sets_((std::uint32_t{1} << 20U) / GpuModel::l2_line_bytes / GpuModel::l2_ways * model.l2_mib),
      chiplets_(model.chiplets, {std::vector(std::size_t{sets_} * GpuModel::l2_ways, no_line)}) {}

/// The lanes of a warp take their nth access together, and ask for each line once.
CacheModel::Block CacheModel::coalesced(std::span<const std::span<const std::uint32_t>> lanes) const {
  std::size_t steps = 0;
  for (const auto& lane : lanes) steps = std::max(steps, lane.size());
  Block block;
  std::vector<std::uint32_t>& requests = block.requests;
  // By a hash of the access: its position in `requests`, if it is there.
  std::array<std::uint32_t, 256> positions{};
  for (std::size_t step = 0; step < steps; ++step) {
    for (std::size_t first = 0; first < lanes.size(); first += model_.warp_width) {
      const auto begin = static_cast<std::ptrdiff_t>(requests.size());
      for (const auto& lane : lanes.subspan(first, std::min<std::size_t>(model_.warp_width, lanes.size() - first))) {
        if (step >= lane.size()) continue;
        const std::uint32_t access = lane[step];
        std::uint32_t& position = positions[access >> 1U & 255U];
        if (position > begin && (requests[position - 1] == access ||
                                 std::find(requests.begin() + begin, requests.end(), access) != requests.end()))
          continue;
        requests.push_back(access);
        position = requests.size();
      }
    }
    requests.push_back(no_line);
  }
  return block;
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
  for (Block& block : chiplet.resident) {
    for (; block.requests[block.next] != no_line; ++block.next) request(chiplet, block.requests[block.next]);
    ++block.next;
  }
  std::erase_if(chiplet.resident, [](const Block& block) { return block.next == block.requests.size(); });
}

void CacheModel::add_block(std::span<const std::span<const std::uint32_t>> lanes) {
  Chiplet& chiplet = chiplets_[dispatched_++ % chiplets_.size()];
  const auto threads = static_cast<int>(lanes.size());
  const int room = model_.units / model_.chiplets * resident_blocks(model_, {}, threads);
  while (std::ssize(chiplet.resident) >= room) advance(chiplet);
  Block block = coalesced(lanes);
  if (!block.requests.empty()) chiplet.resident.push_back(std::move(block));
}

void CacheModel::end_launch() {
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
