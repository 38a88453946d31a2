// nvbench's JSON, whose times are all seconds. Its states, summaries and values have been both arrays of named
// entries and objects keyed by name, and its numbers both bare and in strings.

#include <algorithm>
#include <array>
#include <map>

#include "results/case_facts.hpp"
#include "results/import/formats.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

struct NvbenchTimer {
  std::string_view tag;
  /// The same in every version.
  std::string_view method;
};

/// In order of preference.
constexpr std::array<NvbenchTimer, 5> nvbench_timers = {{{"nv/cold/time/gpu/mean", "nvbench cold"},
                                                         {"Average GPU Time (Cold)", "nvbench cold"},
                                                         {"nv/cpu_only/time/cpu/mean", "nvbench CPU-only"},
                                                         {"nv/batch/time/gpu/mean", "nvbench batch"},
                                                         {"Average GPU Time (Batch)", "nvbench batch"}}};

std::string entry_name(const JsonValue& entry) {
  if (!entry.key().empty()) return entry.key();
  for (const char* key : {"tag", "name", "description"}) {
    if (entry[key].exists()) return entry[key].text();
  }
  return "";
}

std::optional<JsonValue> find_entry(const JsonValue& entries, std::string_view name) {
  for (const JsonValue& entry : entries.children()) {
    if (entry_name(entry) == name) return entry;
  }
  return std::nullopt;
}

double summary_value(const JsonValue& summary) {
  for (const char* key : {"data", "values"}) {
    if (const auto entry = find_entry(summary[key], "value")) return (*entry)["value"].number();
  }
  return summary["value"]["value"].number();
}

constexpr std::string_view device_axis = "Device=";

std::string_view first_word_of(std::string_view label) { return label.substr(0, label.find(' ')); }

std::optional<std::int64_t> device_index(const JsonValue& state) {
  const std::string label = entry_name(state);
  if (label.starts_with(device_axis)) return parse_integer(first_word_of(label).substr(device_axis.size()));
  return parse_integer(without_zero_fraction(state["device"].text()));
}

struct UsedDevice {
  /// Among those that the file's states ran on. The index only says which GPU of its node a job was given.
  int number = 0;
  std::string model;
};

std::map<std::int64_t, UsedDevice> used_devices(const JsonValue& root) {
  std::map<std::int64_t, UsedDevice> devices;
  for (const JsonValue& benchmark : root["benchmarks"].children()) {
    for (const JsonValue& state : benchmark["states"].children()) {
      if (const auto index = device_index(state)) devices.try_emplace(*index);
    }
  }
  int number = 0;
  for (auto& [index, device] : devices) device.number = number++;
  for (const JsonValue& device : root["devices"].children()) {
    const auto index = parse_integer(without_zero_fraction(device["id"].text()));
    if (index && devices.contains(*index)) devices.at(*index).model = device["name"].text();
  }
  return devices;
}

/// Such as "copy/Device=0 T=F32 Elements=2^20".
std::string state_case_name(const JsonValue& benchmark, const JsonValue& state, const UsedDevice& device) {
  std::string label = entry_name(state);
  if (label.starts_with(device_axis) && device_index(state))
    label.replace(0, first_word_of(label).size(), fmt::format("{}{}", device_axis, device.number));
  for (const JsonValue& axis : state["axis_values"].children()) {
    const std::string assignment = entry_name(axis) + "=";
    if (label.find(assignment) == std::string::npos) label += " " + assignment + axis["value"].text();
  }
  const std::string name = benchmark["name"].text();
  return name.empty() || label.empty() ? name : fmt::format("{}/{}", name, trim(label));
}

void read_state(const JsonValue& state, const std::string& name, Collector& collector) {
  if (state["is_skipped"].is_true()) {
    // nvbench also skips a state that throws.
    const std::string reason = state["skip_reason"].text();
    const bool threw = reason.starts_with("Unexpected error");
    collector.set_status(name, threw ? CaseStatus::failed : CaseStatus::untimed, threw ? reason : "skipped: " + reason);
    return;
  }
  for (const NvbenchTimer& timer : nvbench_timers) {
    if (const auto summary = find_entry(state["summaries"], timer.tag)) {
      collector.add_summary(name, {summary_value(*summary), "s"}, "mean");
      collector.case_named(name).details[fact::timer] = timer.tag;
      collector.state_method(name, "timers", timer.method);
      return;
    }
  }
  collector.set_status(name, CaseStatus::failed, "the file has no GPU time for it");
}

}  // namespace

bool read_nvbench(const JsonValue& root, Collector& collector) {
  const std::vector<JsonValue> benchmarks = root["benchmarks"].children();
  const auto has_states = [](const JsonValue& benchmark) { return !benchmark["states"].children().empty(); };
  if (std::ranges::none_of(benchmarks, has_states)) return false;
  const std::map<std::int64_t, UsedDevice> devices = used_devices(root);
  int number = 0;
  for (const JsonValue& benchmark : benchmarks) {
    collector.move_to(fmt::format("benchmark {}", ++number));
    for (const JsonValue& state : benchmark["states"].children()) {
      const auto index = device_index(state);
      const UsedDevice device = index ? devices.at(*index) : UsedDevice{};
      const std::string name = collector.distinct_name(state_case_name(benchmark, state, device));
      read_state(state, name, collector);
      collector.state_method(name, "GPU models", device.model);
    }
  }
  collector.set_machine(join_stated(mapped(devices, [](const auto& device) { return device.second.model; }), ", "));
  return true;
}

}  // namespace stencilbench::inline results
