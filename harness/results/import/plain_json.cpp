// What a script dumps: {"name": [seconds, ...]} or {"name": seconds}, perhaps with a "unit".

#include <algorithm>
#include <cmath>

#include "results/import/column_title.hpp"
#include "results/import/formats.hpp"
#include "results/import/table.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

bool is_json_time(const JsonValue& value) { return std::isfinite(value.number()) || looks_like_time(value.text()); }

bool is_sample_list(const JsonValue& value) {
  const std::vector<JsonValue> samples = value.children();
  const auto is_nested = [](const JsonValue& sample) { return sample.is_array() || sample.is_object(); };
  const auto is_sample = [](const JsonValue& sample) { return is_json_time(sample) || sample.json() == "null"; };
  return value.is_array() && std::ranges::none_of(samples, is_nested) &&
         (samples.empty() || std::ranges::any_of(samples, is_sample));
}

bool is_unit_member(const JsonValue& member) {
  return unit_fit(ColumnTitle(member.key())) > 0 && !member.text().empty() && !is_json_time(member);
}

WrittenTime json_time(const JsonValue& value, const std::string& unit, const Collector& collector) {
  if (std::isfinite(value.number())) return {value.number(), unit};
  const WrittenTime time = TimeColumn({}, 0, ',').read(value.text(), collector);
  return {time.value, time.unit.empty() ? unit : time.unit};
}

/// The unit that ends a key such as "smooth_ms" or "smooth (ms)". Single letters are too common in names.
std::string unit_ending(const std::string& key) {
  const std::string unit = ColumnTitle(key).unit;
  const std::string lower = to_lower(key);
  const bool is_bracketed = lower.ends_with(unit + ")") || lower.ends_with(unit + "]");
  return units_per_second(unit) && (is_bracketed || (unit.size() > 1 && lower.ends_with("_" + unit))) ? unit : "";
}

}  // namespace

bool read_plain_json(const JsonValue& root, Collector& collector) {
  // Then it is a damaged file of another format.
  if (root["benchmarks"].exists()) return false;
  const std::vector<JsonValue> members = root.children();
  const auto has_samples = [](const JsonValue& member) { return is_sample_list(member) && !member.children().empty(); };
  const auto is_other = [](const JsonValue& member) { return !is_json_time(member) && !is_unit_member(member); };
  const auto is_nested = [](const JsonValue& member) { return !member.children().empty() && !is_sample_list(member); };
  // Without any list, a single stray value shows that the numbers are something else, such as settings.
  const bool has_times = std::ranges::any_of(members, has_samples) || std::ranges::none_of(members, is_other);
  if (!root.is_object() || members.empty() || !has_times || std::ranges::any_of(members, is_nested)) {
    return false;
  }
  const auto stated = std::ranges::find_if(members, is_unit_member);
  for (const JsonValue& member : members) {
    const std::string& name = member.key();
    collector.move_to(fmt::format("\"{:.200}\"", name));
    const std::string unit = stated == members.end() ? unit_ending(name) : stated->text();
    if (member.is_array()) {
      collector.case_named(name);
      for (const JsonValue& sample : member.children()) collector.add_time(name, json_time(sample, unit, collector));
    } else if (is_json_time(member)) {
      collector.add_time(name, json_time(member, unit, collector));
    } else if (!is_unit_member(member)) {
      collector.note(fmt::format("left out \"{:.200}\", which holds no time", name));
    }
  }
  return true;
}

}  // namespace stencilbench::inline results
