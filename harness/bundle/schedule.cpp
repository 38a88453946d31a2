#include "bundle/schedule.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "bundle/launch_plan.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "target/gpu.hpp"

namespace stencilbench::inline bundle {
namespace {

using Json = nlohmann::json;

struct Allowed {
  int least = 0;
  int most = 0;
  bool only_powers_of_two = false;
};

constexpr Allowed any_value;
constexpr Allowed between(int least, int most) { return {least, most}; }
constexpr Allowed power_of_two(int least, int most) { return {least, most, true}; }

/// Calls `visit(name, member, allowed)` for each choice of the schedule's device.
template <class AnySchedule, class Visit>
void for_each_choice(AnySchedule& schedule, Visit visit) {
#define STENCILBENCH_VISIT(on, Type, name, usual, allowed) \
  if (schedule.device == Schedule::Device::on) visit(#name, schedule.name, allowed);
  STENCILBENCH_SCHEDULE_CHOICES(STENCILBENCH_VISIT)
#undef STENCILBENCH_VISIT
}

bool is_allowed(int value, const Allowed& allowed) {
  return value >= allowed.least && value <= allowed.most &&
         (!allowed.only_powers_of_two || std::has_single_bit(static_cast<unsigned>(value)));
}
template <class Value>
bool is_allowed(const Value& /*value*/, const Allowed& /*allowed*/) {
  return true;
}

// For each type of choice: whether JSON holds one, and how to ask for one. The library would round 1.5 and wrap 2^32.

bool has_type_of(bool /*choice*/, const Json& json) { return json.is_boolean(); }
bool has_type_of(int /*choice*/, const Json& json) {
  return json.is_number_integer() && std::abs(json.get<double>()) <= std::numeric_limits<int>::max();
}
bool has_type_of(const FieldSet& /*choice*/, const Json& json) {
  return json.is_array() && std::all_of(json.begin(), json.end(), [](const Json& name) { return name.is_string(); });
}
bool has_type_of(const MapOfField& /*choice*/, const Json& json) {
  return json.is_object() && std::all_of(json.begin(), json.end(), [](const Json& map) { return has_type_of(0, map); });
}

std::string wanted_for(bool /*choice*/, const Allowed& /*allowed*/) { return "true or false"; }
std::string wanted_for(int /*choice*/, const Allowed& allowed) {
  return fmt::format("a {} from {} to {}", allowed.only_powers_of_two ? "power of two" : "whole number", allowed.least,
                     allowed.most);
}
std::string wanted_for(const FieldSet& /*choice*/, const Allowed& /*allowed*/) { return "a list of field names"; }
std::string wanted_for(const MapOfField& /*choice*/, const Allowed& /*allowed*/) {
  return "an object with the number of a map for each field";
}

std::string wrong_choice(const char* name, const std::string& wanted, const std::string& given) {
  return fmt::format("\"{}\" must be {}, but is {}", name, wanted, printable(given.substr(0, 80)));
}

}  // namespace

ScheduleChoices choices_of(const Schedule& schedule) {
  ScheduleChoices choices;
  for_each_choice(schedule,
                  [&](const char* name, const auto& value, const Allowed&) { choices[name] = Json(value).dump(); });
  return choices;
}

Schedule with_choices(Schedule schedule, const ScheduleChoices& choices) {
  std::vector<std::string> names;
  for_each_choice(schedule, [&](const char* name, auto& value, const Allowed& allowed) {
    names.emplace_back(name);
    const auto given = choices.find(name);
    if (given == choices.end()) return;
    const Json json = Json::parse(given->second, nullptr, false);
    if (!has_type_of(value, json)) fail("{}", wrong_choice(name, wanted_for(value, allowed), given->second));
    json.get_to(value);
  });
  for (const auto& choice : choices) require_choice("schedule choice", choice.first, names);
  if (const auto fault = schedule_fault(schedule)) fail("{}", *fault);
  return schedule;
}

std::optional<std::string> schedule_fault(const Schedule& schedule) {
  std::optional<std::string> fault;
  for_each_choice(schedule, [&](const char* name, const auto& value, const Allowed& allowed) {
    if (!fault && !is_allowed(value, allowed))
      fault = wrong_choice(name, wanted_for(value, allowed), Json(value).dump());
  });
  return fault;
}

std::vector<std::string> schedule_changes(const Bundle& before, const Bundle& after) {
  std::vector<std::string> lines;
  for (const Launch& now : after.plan) {
    const auto old = std::find_if(before.plan.begin(), before.plan.end(),
                                  [&](const Launch& launch) { return launch.kernel == now.kernel; });
    if (old == before.plan.end()) continue;
    std::vector<std::string> changes;
    for (const auto& [name, value] : now.schedule) {
      const auto was = old->schedule.find(name);
      if (was != old->schedule.end() && was->second != value)
        changes.push_back(fmt::format("{} {} -> {}", name, was->second, value));
    }
    if (!changes.empty()) lines.push_back(printable(now.kernel + ": " + join(changes, ", ")));
  }
  return lines;
}

}  // namespace stencilbench::inline bundle
