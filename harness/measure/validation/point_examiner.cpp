#include "measure/validation/point_examiner.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <tuple>
#include <utility>

namespace stencilbench::inline measure {
namespace {

/// A double has digits to spare, so code may also rearrange its formulas at a cost of this many bounds.
constexpr double spare_bounds_in_double = 256;
constexpr double double_tolerance = 1e-12;
/// Operations for one value: about half a second. A value that is not explained by then is wrong.
constexpr std::int64_t most_search_work = 50'000'000;
constexpr std::size_t most_trials = 20'000;

double allowed_error(const PointExaminer::Output& output, const PointValue& value) {
  if (!is_floating(output.before.type()) || !value.is_written || !std::isfinite(value.value)) return 0;
  return std::max({value.bound, stored_allowance(output.before.type()) * std::fabs(value.value),
                   std::min(spare_bounds_in_double * value.bound, double_tolerance * output.largest)});
}

/// 0 for a right value, and otherwise larger the further it is off.
double miss(const PointExaminer::Output& output, const PointValue& value, const Field& field, std::int64_t offset) {
  constexpr double hopeless = std::numeric_limits<double>::max();
  if (!value.is_written) return has_same_bits(field, output.before, offset) ? 0 : hopeless;
  if (!std::isfinite(value.value)) return hopeless;
  if (field.type() == ValueType::int64 && value.bound == 0)
    return field.get_int64(offset) == value.whole ? 0 : hopeless;
  if (!is_floating(field.type())) return std::fabs(field.get(offset) - value.value) <= value.bound ? 0 : hopeless;
  const double allowed = allowed_error(output, value);
  const double error = std::fabs(field.get(offset) - value.value);
  if (error <= allowed || std::isinf(allowed)) return 0;
  return std::isfinite(error) ? 1 + std::min(error, hopeless / 2) : hopeless;
}

}  // namespace

double stored_allowance(ValueType type) {
  return !is_floating(type) ? 0 : type == ValueType::real ? double_tolerance : rounding_allowance(type);
}

Point point_at(const Layout& layout, std::int64_t offset) {
  const std::int64_t column = offset / layout.column_size;
  return {column / layout.slots, static_cast<int>(column % layout.slots), offset % layout.column_size};
}

bool has_same_bits(const Field& first, const Field& second, std::int64_t offset) {
  const std::int64_t size = size_of(first.type());
  return std::memcmp(static_cast<const std::byte*>(first.data()) + offset * size,
                     static_cast<const std::byte*>(second.data()) + offset * size, size) == 0;
}

bool PointExaminer::is_weary() const { return wasted_work_ > most_search_work; }

PointExaminer::Finding PointExaminer::examine(const Output& output, const Field& field, std::int64_t offset) {
  const PointValue value = as_written_.output_at(output.name, point_at(field.layout(), offset));
  return {miss(output, value, field, offset) == 0 || turning_explains(output, field, offset), value,
          allowed_error(output, value)};
}

/// Turns one more close call at a time, first in the trials that came nearest.
bool PointExaminer::turning_explains(const Output& output, const Field& field, std::int64_t offset) {
  const Point point = point_at(field.layout(), offset);
  if (std::exchange(last_element_, point.element) != point.element) last_turned_.clear();
  const std::int64_t work_before = with_turns_.work();
  std::set<std::set<CloseCall>> tried;
  std::set<std::tuple<double, std::size_t, std::set<CloseCall>, std::vector<CloseCall>>> to_extend;
  const auto explains = [&](const std::set<CloseCall>& turned) {
    if (!tried.insert(turned).second) return false;
    with_turns_.turn(turned);
    const double own_miss = miss(output, with_turns_.output_at(output.name, point), field, offset);
    if (own_miss == 0) last_turned_ = turned;
    to_extend.emplace(own_miss, turned.size(), turned, with_turns_.close_calls());
    return own_miss == 0;
  };
  const auto can_go_on = [&] {
    return with_turns_.work() - work_before < most_search_work && tried.size() < most_trials;
  };
  if (explains(std::set(last_turned_)) || explains({})) return true;
  while (!to_extend.empty() && can_go_on()) {
    const auto [own_miss, size, turned, close_calls] = std::move(to_extend.extract(to_extend.begin()).value());
    // In a scan, the last ones are those that the level before did not have.
    for (auto call = close_calls.rbegin(); call != close_calls.rend() && can_go_on(); ++call) {
      std::set<CloseCall> other = turned;
      if (other.erase(*call) == 0) other.insert(*call);
      if (explains(other)) return true;
    }
  }
  wasted_work_ += with_turns_.work() - work_before + std::ssize(tried) * (most_search_work / most_trials);
  return false;
}

}  // namespace stencilbench::inline measure
