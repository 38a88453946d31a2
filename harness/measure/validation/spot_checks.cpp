#include "measure/validation/spot_checks.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/error.hpp"
#include "support/hash.hpp"

namespace stencilbench::inline measure {
namespace {

template <class Value>
double value_from_bytes(const std::byte* bytes) {
  Value value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
  return value;
}

double value_from_bytes(ValueType type, const std::byte* bytes) {
  switch (type) {
    case ValueType::real: return value_from_bytes<double>(bytes);
    case ValueType::single: return value_from_bytes<float>(bytes);
    case ValueType::half: return value_from_bytes<sb::half>(bytes);
    case ValueType::integer: return value_from_bytes<std::int32_t>(bytes);
    case ValueType::int64: return static_cast<double>(value_from_bytes<std::int64_t>(bytes));
    case ValueType::boolean: return value_from_bytes<std::uint8_t>(bytes);
  }
  unreachable("a value of no known type");
}

}  // namespace

std::vector<std::int64_t> SpotChecks::watch(OutputMemory output) {
  // Resetting a spot moves it between caches, so a small array gets few.
  constexpr std::int64_t places_per_spot = 16;
  const std::int64_t places = (output.bytes + spot_bytes_ - 1) / spot_bytes_;
  const std::int64_t count = std::min((places + places_per_spot - 1) / places_per_spot, most_spots_);
  std::vector<std::int64_t> offsets;
  for (std::int64_t i = 0; i < count; ++i) {
    // One in each of `count` equal parts.
    const std::int64_t first = places * i / count;
    const auto choices = static_cast<std::uint64_t>(places * (i + 1) / count - first);
    const std::int64_t offset = (first + static_cast<std::int64_t>(mix_bits(seed_++) % choices)) * spot_bytes_;
    Spot spot{outputs_.size(), offset, std::vector<std::byte>(std::min(spot_bytes_, output.bytes - offset))};
    output.read(offset, spot.first_bytes);
    spots_.push_back(std::move(spot));
    offsets.push_back(offset);
  }
  outputs_.push_back(std::move(output));
  return offsets;
}

void SpotChecks::reset() const {
  for (const Spot& spot : spots_) outputs_[spot.output].write(spot.offset, spot.first_bytes);
}

SpotChecks::Snapshot SpotChecks::read() const {
  Snapshot snapshot;
  for (const Spot& spot : spots_)
    outputs_[spot.output].read(spot.offset, snapshot.emplace_back(spot.first_bytes.size()));
  return snapshot;
}

std::optional<std::string> SpotChecks::find_fault(const Snapshot& earlier, const ResultSummary& expected) const {
  const Snapshot now = read();
  for (std::size_t i = 0; i < earlier.size(); ++i) {
    const OutputMemory& output = outputs_[spots_[i].output];
    if (now[i] == earlier[i] || !expected.contains(output.name)) continue;
    // However small the change should have been.
    if (now[i] == spots_[i].first_bytes) return "it did not write a part of " + output.name + " that it wrote before";
    const std::size_t size = size_of(output.type);
    for (std::size_t at = 0; at < now[i].size(); at += size) {
      if (std::memcmp(&now[i][at], &earlier[i][at], size) == 0) continue;
      const double value = value_from_bytes(output.type, &now[i][at]);
      const double before = value_from_bytes(output.type, &earlier[i][at]);
      if (is_floating(output.type) && std::fabs(value - before) <= expected.at(output.name).tolerance) continue;
      return fmt::format("a value of {} is {}, but was {} after an earlier call", output.name, value, before);
    }
  }
  return std::nullopt;
}

}  // namespace stencilbench::inline measure
