#include "driver/schedules/schedule_file.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "driver/edited_json.hpp"
#include "optimizer/pipeline.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;
using FileJson = nlohmann::ordered_json;

constexpr const char* schedule_file_format = "stencilbench-schedules";
constexpr int schedule_file_version = 1;
constexpr std::size_t largest_schedule_file = 4'000'000;
/// The names in {"entries": [{"kernels": {"kernel": {"choice": [...]}}}]}.
constexpr int deepest_schedule_value = 6;

void require_keys(const FileJson& object, const std::vector<std::string>& known) {
  for (const auto& item : object.items()) require_choice("key", item.key(), known);
}

FileJson object_at(const FileJson& parent, const std::string& key) {
  if (!parent.contains(key)) return FileJson::object();
  if (!parent[key].is_object()) fail("'{}' must be an object", key);
  return parent[key];
}

std::string text_at(const FileJson& parent, const std::string& key) {
  if (!parent.contains(key)) return "";
  if (!parent[key].is_string() && !parent[key].is_number()) fail("'{}' must be a string or a number", key);
  return parent[key].is_string() ? parent[key].get<std::string>() : parent[key].dump();
}

FileJson parse_schedule_file(const fs::path& file, const std::string& text) {
  return at_place(file.string(), [&] {
    FileJson whole = parse_strict_json(text, "a schedules file", deepest_schedule_value, "keep one");
    if (!whole.is_object() || !whole.contains("format") || whole["format"] != schedule_file_format)
      fail(R"(it is no schedules file, as it lacks "format": "{}"; `stencilbench tune` writes one)",
           schedule_file_format);
    if (!whole.contains("version") || !whole["version"].is_number_integer()) fail("'version' must be a whole number");
    if (whole["version"] != schedule_file_version)
      fail("it has version {}, but this stencilbench reads version {}", whole["version"].dump(), schedule_file_version);
    require_keys(whole, {"format", "version", "description", "entries"});
    if (!whole.contains("entries") || !whole["entries"].is_array()) fail("'entries' must be a list");
    return whole;
  });
}

/// The variant and the conditions, which tell entries apart.
ScheduleEntry identity_in(const FileJson& given) {
  if (!given.is_object()) fail(R"(an entry is an object such as {{"variant": "my_stencil.default"}})");
  ScheduleEntry entry{text_at(given, "variant")};
  if (entry.variant.find('.') == std::string::npos) fail("'variant' must be a name such as \"my_stencil.default\"");
  const FileJson conditions = object_at(given, "tuned_for");
  for (const auto& item : conditions.items()) entry.conditions[item.key()] = text_at(conditions, item.key());
  if (!entry.conditions.contains("target")) fail(R"('tuned_for' must have a 'target': "cpu", or a GPU such as "h100")");
  return entry;
}

Tuning tuning_in(const FileJson& given, bool on_gpu) {
  Tuning tuning{text_at(given, "fusion")};
  if (!tuning.fusion.empty() && fusion_named(tuning.fusion) == Fusion::on) tuning.fusion.clear();
  const FileJson passes = given.value("without", FileJson::array());
  for (const FileJson& pass : passes) {
    if (!passes.is_array() || !pass.is_string()) fail("'without' must be a list of passes");
    require_choice("optional pass", pass.get<std::string>(), optional_passes(on_gpu));
    tuning.without.insert(pass.get<std::string>());
  }
  const FileJson kernels = object_at(given, "kernels");
  for (const auto& kernel : kernels.items()) {
    const FileJson values = object_at(kernels, kernel.key());
    ScheduleChoices& choices = tuning.kernels[kernel.key()];
    for (const auto& choice : values.items()) choices[choice.key()] = choice.value().dump();
    at_place(kernel.key(), [&] { with_choices({on_gpu ? Schedule::Device::gpu : Schedule::Device::cpu}, choices); });
  }
  return tuning;
}

ScheduleEntry entry_in(const FileJson& given) {
  ScheduleEntry entry = identity_in(given);
  require_keys(given, {"variant", "description", "tuned_for", "fusion", "without", "kernels", "measured", "digests"});
  std::string& target = entry.conditions["target"];
  if (target != "cpu") target = gpu_model_named(target).name;
  entry.tuning = tuning_in(given, target != "cpu");
  const FileJson digests = object_at(given, "digests");
  require_keys(digests, {"formulas", "kernels", "default_code"});
  entry.digests = {text_at(digests, "formulas"), text_at(digests, "kernels"), text_at(digests, "default_code")};
  return entry;
}

std::string entry_place(const fs::path& file, std::size_t index) {
  return fmt::format("{}: entry {}", file.string(), index + 1);
}

FileJson json_of_entry(const ScheduleEntry& entry) {
  FileJson object = {{"variant", entry.variant}};
  for (const auto& [name, value] : entry.conditions) {
    const auto number = parse_integer(value);
    object["tuned_for"][name] = number && std::to_string(*number) == value ? FileJson(*number) : FileJson(value);
  }
  if (!entry.tuning.fusion.empty()) object["fusion"] = entry.tuning.fusion;
  if (!entry.tuning.without.empty()) object["without"] = entry.tuning.without;
  object["kernels"] = FileJson::object();
  for (const auto& [kernel, choices] : entry.tuning.kernels) {
    for (const auto& [name, value] : choices) object["kernels"][kernel][name] = FileJson::parse(value);
  }
  if (const std::optional<ConfirmedGain>& gain = entry.gain) {
    const auto rounded = [](double value) { return std::round(1000 * value) / 1000; };
    object["measured"] = {{"speedup", rounded(gain->speedup)},
                          {"low", rounded(gain->interval.low)},
                          {"high", rounded(gain->interval.high)},
                          {"processes", gain->processes}};
  }
  const TuningDigests& digests = entry.digests;
  object["digests"] = {
      {"formulas", digests.formulas}, {"kernels", digests.kernels}, {"default_code", digests.default_code}};
  return object;
}

std::string text_of_json(const FileJson& value) {
  return value.dump(2, ' ', false, FileJson::error_handler_t::replace);
}

/// That of an empty list if there is no file yet.
std::string text_to_update(const fs::path& file) {
  std::error_code absent;
  const std::string text = fs::is_regular_file(file, absent) ? read_text_file(file, largest_schedule_file) : "";
  const FileJson none = {
      {"format", schedule_file_format}, {"version", schedule_file_version}, {"entries", FileJson::array()}};
  return trim(text).empty() ? text_of_json(none) + "\n" : text;
}

/// Choices are not checked, so that tuning again can replace an entry that a new release no longer takes.
FileJson entries_to_update(const fs::path& file, const std::string& text) {
  FileJson entries = parse_schedule_file(file, text)["entries"];
  for (std::size_t i = 0; i < entries.size(); ++i) at_place(entry_place(file, i), [&] { identity_in(entries[i]); });
  return entries;
}

}  // namespace

std::vector<ScheduleEntry> read_schedule_file(const fs::path& file) {
  const FileJson whole = parse_schedule_file(file, read_text_file(file, largest_schedule_file));
  std::vector<ScheduleEntry> entries;
  std::map<std::pair<std::string, TuningConditions>, std::size_t> numbers;
  for (const FileJson& given : whole["entries"]) {
    const std::string place = entry_place(file, entries.size());
    ScheduleEntry& entry = entries.emplace_back(at_place(place, [&] { return entry_in(given); }));
    entry.place = place;
    const auto [earlier, is_new] = numbers.emplace(std::pair(entry.variant, entry.conditions), entries.size());
    if (!is_new) fail("{}: entry {} is for the same variant and conditions; keep one", place, earlier->second);
  }
  return entries;
}

void require_schedule_file_or_nothing(const fs::path& file) {
  std::error_code absent;
  if (fs::exists(file, absent) && !fs::is_regular_file(file, absent))
    fail("--out {}: that is no plain file", file.string());
  require_writable(file);
  try {
    entries_to_update(file, text_to_update(file));
  } catch (const UserError& error) {
    fail("{}\nThe file is left as it is. Mend or remove it, or name another with --out.", error.what());
  }
}

void create_schedule_file(const fs::path& file) {
  const std::string text = text_to_update(file);
  if (entries_to_update(file, text).empty()) write_file(file, text);
}

void save_schedule_entry(const fs::path& file, const ScheduleEntry& entry) {
  const std::string text = text_to_update(file);
  const FileJson entries = entries_to_update(file, text);
  const auto old = std::ranges::find_if(entries, [&](const FileJson& given) {
    const ScheduleEntry other = identity_in(given);
    return other.variant == entry.variant && other.conditions == entry.conditions;
  });
  FileJson updated = json_of_entry(entry);
  if (old != entries.end() && old->contains("description")) updated["description"] = old->at("description");
  write_file(file, with_list_item(text, "entries", old - entries.begin(), text_of_json(updated)));
}

}  // namespace stencilbench::inline driver
