#include "bundle/bundle_format.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <type_traits>

#include "bundle/foreign_code.hpp"
#include "bundle/launch_plan.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"
#include "target/gpu.hpp"

namespace stencilbench::inline bundle {
namespace {

using Json = nlohmann::json;

constexpr const char* manifest_name = "bundle.json";
constexpr const char* format_name = "stencilbench-bundle";
constexpr std::size_t bundle_file_limit = 16'000'000;
constexpr int bundle_nesting_limit = 16;

std::string layout_of(const Bundle& bundle) {
  // Its description gives the layouts. A release that knows none of this refuses the bundle for this word.
  if (is_foreign(bundle)) return "foreign";
  return std::string(bundle.backend == Backend::cpu ? levels_contiguous.name : elements_contiguous.name);
}

Json describe_schedule(const Launch& launch) {
  Json schedule = Json::object();
  for (const auto& [name, value] : launch.schedule) schedule[name] = Json::parse(value);
  return schedule;
}

Json describe_argument(const Argument& one) {
  return {
      {"name", one.name}, {"role", name_of(one.role)}, {"type", name_of(one.type)}, {"shape", to_string(one.shape)}};
}

Json describe_launch(const Launch& launch) {
  Json entry = {{"kernel", launch.kernel}, {"region", launch.region}};
  if (const auto& gpu = launch.gpu) {
    entry.update({{"grid", gpu->grid},
                  {"block", gpu->block},
                  {"arguments", gpu->arguments},
                  {"stream", gpu->stream},
                  {"after", gpu->after}});
    if (gpu->call != 0) entry["call"] = gpu->call;
  }
  return entry;
}

Json describe_decision(const Decision& decision) {
  Json entry = {{"pass", decision.pass}, {"text", decision.text}};
  if (!decision.proposal.empty()) entry.update({{"proposal", decision.proposal}, {"accepted", decision.accepted}});
  for (const auto& [name, value] : decision.figures) {
    if (std::isfinite(value)) entry["figures"][name] = value;
  }
  return entry;
}

/// Everything but the files, the schedules and the decisions.
Json describe(const Bundle& bundle) {
  Json skip_free = Json::array();
  for (const SkipFreeSlot& slot : bundle.preconditions.skip_free) {
    skip_free.push_back(
        {{"table", info(slot.table).name}, {"slot", slot.slot}, {"in_domain_only", slot.in_domain_only}});
    if (!slot.first_row.empty()) skip_free.back()["first_row"] = slot.first_row;
    if (!slot.end_row.empty()) skip_free.back()["end_row"] = slot.end_row;
  }
  Json preconditions = {{"vector_unit", bundle.preconditions.vector_unit},
                        {"layout", layout_of(bundle)},
                        {"fixed", bundle.preconditions.fixed},
                        {"skip_free", skip_free}};
  if (!bundle.preconditions.libraries.empty()) preconditions["libraries"] = bundle.preconditions.libraries;
  if (bundle.preconditions.most_levels) preconditions["most_levels"] = *bundle.preconditions.most_levels;
  Json description = {{"format", format_name},
                      {"version", bundle_format_version},
                      {"stencil", bundle.stencil},
                      {"variant", bundle.variant},
                      {"backend", name_of(bundle.backend)},
                      {"source", bundle.source},
                      {"flags", bundle.flags},
                      {"arguments", mapped(bundle.arguments, describe_argument)},
                      {"plan", mapped(bundle.plan, describe_launch)},
                      {"preconditions", preconditions}};
  if (bundle.backend != Backend::cpu) description.update({{"arch", bundle.arch}, {"streams", bundle.streams}});
  return description;
}

std::string manifest_text(const Bundle& bundle, const Json& files) {
  Json manifest = describe(bundle);
  manifest["files"] = files;
  // It has always held, so it is no part of the digest.
  if (has_gpu_kernels(bundle) && !is_foreign(bundle)) manifest["preconditions"]["offset_bits"] = gpu_offset_bits;
  for (std::size_t i = 0; i < bundle.plan.size(); ++i) {
    if (!bundle.plan[i].schedule.empty()) manifest["plan"][i]["schedule"] = describe_schedule(bundle.plan[i]);
  }
  manifest["decisions"] = mapped(bundle.decisions, describe_decision);
  // Invalid UTF-8 can only be in a comment or a string of a user's source.
  return manifest.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// Without the library's prefix, such as "[json.exception.parse_error.101] ".
std::string reason_of(const Json::exception& error) {
  const std::string_view text = error.what();
  return std::string(trim(text.substr(text.find(']') + 1)));
}

template <class Value>
Value member(const Json& object, const char* key) {
  if (!object.is_object() || !object.contains(key)) fail("\"{}\" is missing", key);
  if constexpr (std::is_same_v<Value, int>) {
    // The library would round 1.5 and wrap 2^32.
    if (!object[key].is_number_integer() || std::abs(object[key].get<double>()) > std::numeric_limits<int>::max())
      fail("\"{}\" must be a whole number of 32 bits", key);
  }
  try {
    return object[key].get<Value>();
  } catch (const Json::exception& error) {
    fail("\"{}\" has the wrong type: {}", key, reason_of(error));
  }
}

/// Calls `read` with each entry of a list, and says in which one a mistake lies.
template <class Read>
void for_each_entry(const Json& object, const char* key, Read read) {
  int index = 0;
  for (const Json& entry : member<std::vector<Json>>(object, key))
    at_place(fmt::format("{}[{}]", key, index++), [&] { read(entry); });
}

template <class Find>
auto named_member(const Json& object, const char* key, Find find) {
  const auto name = member<std::string>(object, key);
  const auto found = find(name);
  if (!found) fail("'{}' is no valid \"{}\"", name, key);
  return *found;
}

const std::string& plain_file_name(const std::string& name) {
  // A compiler takes "-x" for an option, and "@x" for a file of options.
  if (name.empty() || name.find_first_of(".-@") == 0 || name.find('/') != std::string::npos || name == manifest_name ||
      printable(name) != name) {
    fail("'{}' is not the plain name of a file in the bundle's folder", printable(name));
  }
  return name;
}

GpuLaunch parse_gpu_launch(const Json& entry) {
  for (const char* key : {"grid", "block"}) {
    if (member<std::vector<Json>>(entry, key).size() != 3) fail("\"{}\" must have three entries", key);
  }
  return {member<std::array<std::string, 3>>(entry, "grid"),
          member<std::array<int, 3>>(entry, "block"),
          member<std::vector<std::string>>(entry, "arguments"),
          member<int>(entry, "stream"),
          member<std::vector<int>>(entry, "after"),
          entry.contains("call") ? member<int>(entry, "call") : 0};
}

ScheduleChoices parse_schedule(const Json& entry) {
  ScheduleChoices choices;
  if (!entry.contains("schedule")) return choices;
  for (const auto& [name, value] : member<std::map<std::string, Json>>(entry, "schedule")) choices[name] = value.dump();
  return choices;
}

Preconditions parse_preconditions(const Json& object, const std::string& layout) {
  require_choice("layout", member<std::string>(object, "layout"), {layout});
  if (object.contains("offset_bits") && member<int>(object, "offset_bits") != gpu_offset_bits)
    fail("\"offset_bits\" must be {}", gpu_offset_bits);
  Preconditions preconditions{member<std::string>(object, "vector_unit")};
  for (const auto& entry : member<std::map<std::string, Json>>(object, "fixed"))
    preconditions.fixed[entry.first] = member<int>(object["fixed"], entry.first.c_str());
  for_each_entry(object, "skip_free", [&](const Json& entry) {
    const auto row = [&](const char* key) { return entry.contains(key) ? member<std::string>(entry, key) : ""; };
    const SkipFreeSlot slot{named_member(entry, "table", find_table), member<int>(entry, "slot"),
                            member<bool>(entry, "in_domain_only"), row("first_row"), row("end_row")};
    if (slot.slot < 0 || slot.slot >= info(slot.table).width)
      fail("{} has no slot {}", info(slot.table).name, slot.slot);
    preconditions.skip_free.push_back(slot);
  });
  if (object.contains("libraries")) preconditions.libraries = member<std::vector<std::string>>(object, "libraries");
  if (object.contains("most_levels")) preconditions.most_levels = member<int>(object, "most_levels");
  return preconditions;
}

Bundle parse_description(const Json& manifest) {
  if (member<std::string>(manifest, "format") != format_name) fail("not a stencilbench bundle");
  const int version = member<int>(manifest, "version");
  if (version < 1) fail("there is no format version {}", version);
  if (version > bundle_format_version) {
    fail("the bundle has format version {}, from a newer stencilbench; this one reads up to {}", version,
         bundle_format_version);
  }
  Bundle bundle;
  bundle.stencil = member<std::string>(manifest, "stencil");
  bundle.variant = member<std::string>(manifest, "variant");
  const auto backend = member<std::string>(manifest, "backend");
  require_choice("back end", backend, {"cpu", "cuda", "hip", "emulated", "openacc"});
  bundle.backend = *find_named<Backend>(backend);
  if (bundle.backend != Backend::cpu) {
    bundle.arch = gpu_model_named(member<std::string>(manifest, "arch")).name;
    bundle.streams = member<int>(manifest, "streams");
    if (bundle.streams < 1 || bundle.streams > most_streams) fail("\"streams\" must be from 1 to {}", most_streams);
  }
  bundle.source = member<std::string>(manifest, "source");
  bundle.flags = member<std::vector<std::string>>(manifest, "flags");
  for_each_entry(manifest, "arguments", [&](const Json& entry) {
    bundle.arguments.push_back({member<std::string>(entry, "name"), named_member(entry, "role", find_named<Role>),
                                named_member(entry, "type", find_value_type),
                                named_member(entry, "shape", parse_shape)});
  });
  for_each_entry(manifest, "plan", [&](const Json& entry) {
    bundle.plan.push_back({member<std::string>(entry, "kernel"), entry.value("region", "")});
    bundle.plan.back().schedule = parse_schedule(entry);
    if (has_gpu_kernels(bundle)) bundle.plan.back().gpu = parse_gpu_launch(entry);
    if (const auto fault = launch_fault(bundle, bundle.plan.size() - 1)) fail("{}", *fault);
  });
  bundle.preconditions = parse_preconditions(member<Json>(manifest, "preconditions"), layout_of(bundle));
  for_each_entry(manifest, "decisions", [&](const Json& entry) {
    bundle.decisions.push_back({member<std::string>(entry, "pass"), member<std::string>(entry, "text"),
                                entry.value("proposal", ""), entry.value("accepted", false),
                                entry.value("figures", std::map<std::string, double>())});
  });
  return bundle;
}

template <class ReadFiles>
Bundle parse_bundle(const std::string& text, const std::string& origin, ReadFiles read_files) {
  try {
    const Json manifest = Json::parse(text, [](int depth, Json::parse_event_t, const Json&) {
      if (depth > bundle_nesting_limit) fail("nested deeper than the limit of {}", bundle_nesting_limit);
      return true;
    });
    Bundle bundle = parse_description(manifest);
    bundle.files = read_files(manifest);
    for (const auto& file : bundle.files) plain_file_name(file.first);
    if (!bundle.files.contains(bundle.source)) fail("the source '{}' is not among \"files\"", bundle.source);
    return bundle;
  } catch (const Json::exception& error) {
    fail("{}: {}", origin, reason_of(error));
  } catch (const UserError& error) {
    fail("{}: {}", origin, error.what());
  }
}

constexpr const char* unedited_name = "unedited.json";
constexpr const char* stencil_path_name = "stencil-path.txt";

/// None if the folder holds no bundle.
std::set<std::string> files_of_earlier_bundle(const std::filesystem::path& folder) {
  try {
    std::set<std::string> names = {manifest_name, unedited_name, stencil_path_name};
    const std::optional<Bundle> unedited = unedited_bundle_in(folder);
    for (const auto& file : (unedited ? *unedited : read_bundle_folder(folder)).files) names.insert(file.first);
    return names;
  } catch (const UserError&) {
    return {};
  }
}

}  // namespace

std::string bundle_to_json(const Bundle& bundle) { return manifest_text(bundle, bundle.files); }

Bundle bundle_from_json(const std::string& text, const std::string& origin) {
  return parse_bundle(text, origin,
                      [](const Json& manifest) { return member<decltype(Bundle::files)>(manifest, "files"); });
}

std::string schedules_to_json(const Bundle& bundle) {
  Json kernels = Json::array();
  for (const Launch& launch : bundle.plan)
    kernels.push_back({{"kernel", launch.kernel}, {"region", launch.region}, {"schedule", describe_schedule(launch)}});
  return kernels.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string bundle_digest(const Bundle& bundle) {
  return Hasher().add(code_digest(bundle)).add(describe(bundle).dump()).digest().hex();
}

void write_bundle_folder(const Bundle& bundle, const std::string& stencil_path, const std::filesystem::path& folder,
                         bool overwrite) {
  const Json names = mapped(bundle.files, [](const auto& file) { return file.first; });
  auto files = bundle.files;
  files[manifest_name] = manifest_text(bundle, names);
  files[unedited_name] = bundle_to_json(bundle);
  if (!stencil_path.empty()) files[stencil_path_name] = stencil_path + "\n";
  const auto differs = [&](const std::string& name, const std::string& text) {
    return std::filesystem::exists(folder / name) && read_file(folder / name, bundle_file_limit) != text;
  };
  const std::set<std::string> ours = files_of_earlier_bundle(folder);
  for (const auto& [name, text] : files) {
    if (!differs(name, text)) continue;
    if (!ours.contains(name))
      fail("{} is no part of a bundle, so it is left as it is; choose another folder", (folder / name).string());
    if (!overwrite)
      fail("{} exists with other content; choose another folder, or give --force to overwrite it",
           (folder / name).string());
  }
  if (stencil_path.empty() && ours.contains(stencil_path_name)) std::filesystem::remove(folder / stencil_path_name);
  for (const auto& [name, text] : files) write_file(folder / name, text);
}

std::string stencil_path_in(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / stencil_path_name;
  return exists(file) ? std::string(trim(read_text_file(file, bundle_file_limit))) : "";
}

std::optional<Bundle> unedited_bundle_in(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / unedited_name;
  if (!exists(file)) return std::nullopt;
  return bundle_from_json(read_text_file(file, bundle_file_limit), file.string());
}

Bundle read_bundle_folder(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / manifest_name;
  if (!std::filesystem::is_directory(folder))
    fail("{}: no such folder; a bundle is a folder that `stencilbench explain --emit DIR` wrote", folder.string());
  if (!std::filesystem::exists(path)) {
    fail("{}: not a bundle, since it has no {}; `stencilbench explain --emit DIR` writes one", folder.string(),
         manifest_name);
  }
  return parse_bundle(read_text_file(path, bundle_file_limit), path.string(), [&](const Json& manifest) {
    decltype(Bundle::files) files;
    for (const std::string& name : member<std::vector<std::string>>(manifest, "files")) {
      files[name] = read_text_file(folder / plain_file_name(name), bundle_file_limit);
    }
    return files;
  });
}

}  // namespace stencilbench::inline bundle
