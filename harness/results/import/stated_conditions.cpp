#include "results/stated_conditions.hpp"

#include <algorithm>
#include <set>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

std::map<std::string, std::string> details_for_every_case(const StatedConditions& conditions) {
  std::map<std::string, std::string> details = {
      {grid_detail, std::string(trim(conditions.grid))},
      {levels_detail, conditions.levels > 0 ? std::to_string(conditions.levels) : ""},
      {device_detail, std::string(trim(conditions.device))},
      {directives_detail, conditions.directives}};
  std::erase_if(details, [](const auto& detail) { return detail.second.empty(); });
  for (const auto& [key, value] : details) {
    if (printable(value) != value) fail("--{}: '{}' holds a control character or is not UTF-8", key, printable(value));
  }
  return details;
}

}  // namespace

void add_mapped_name(std::map<std::string, std::string>& names, const std::string& pair, const std::string& place) {
  // A benchmark's name may hold '=', and a stencil's cannot.
  const std::size_t equals = pair.rfind('=');
  const std::string name(trim(pair.substr(0, equals)));
  const std::string stencil(equals == std::string::npos ? "" : trim(pair.substr(equals + 1)));
  if (name.empty() || stencil.empty() || printable(stencil) != stencil)
    fail("{}: expected NAME=STENCIL or NAME=STENCIL.VARIANT, but got '{:.200}'", place, printable(pair));
  for (const auto& [other_name, other_stencil] : names) {
    if (other_name == name && other_stencil != stencil)
      fail("{}: '{}' is already mapped to '{}'", place, name, other_stencil);
    if (other_name != name && other_stencil == stencil)
      fail("{}: '{}' already stands for '{}', and times are not added up", place, other_name, stencil);
  }
  names[name] = stencil;
}

void read_mapped_names(std::map<std::string, std::string>& names, const std::filesystem::path& file) {
  constexpr std::size_t largest_map_bytes = 1'000'000;
  int number = 0;
  bool has_pair = false;
  for (const std::string& line : split(read_text_file(file, largest_map_bytes), '\n')) {
    ++number;
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    const std::size_t comment = line.find('#', std::min(line.find('='), line.size()));
    add_mapped_name(names, line.substr(0, comment), fmt::format("{}: line {}", file.string(), number));
    has_pair = true;
  }
  if (!has_pair) fail("{}: holds no line of the form NAME=STENCIL", file.string());
}

void state_conditions(std::vector<Import>& imports, const StatedConditions& conditions) {
  const std::map<std::string, std::string> details = details_for_every_case(conditions);
  if (details.empty() && conditions.names.empty()) return;
  std::vector<std::string> known;
  for (Import& imported : imports) {
    for (CaseResult& result : imported.run.cases) {
      if (result.config)
        fail("{}: a stencilbench export states its own grid, levels, device and names", imported.file.string());
      result.details.insert(details.begin(), details.end());
      if (conditions.names.contains(result.name)) result.details[stands_for_detail] = conditions.names.at(result.name);
      known.push_back(result.name);
    }
  }
  for (const auto& [name, stencil] : conditions.names) {
    if (std::find(known.begin(), known.end(), name) == known.end())
      fail("cannot map '{}': no imported case has that name.{}", name, suggestion(name, known));
  }
}

std::string statements_in(const Run& run) {
  std::set<std::string> options;
  for (const CaseResult& result : run.cases) {
    for (const char* key : {grid_detail, levels_detail, device_detail, directives_detail}) {
      if (result.details.contains(key)) options.insert(fmt::format("--{} '{}'", key, result.details.at(key)));
    }
    if (result.details.contains(stands_for_detail))
      options.insert(fmt::format("--map '{}={}'", result.name, result.details.at(stands_for_detail)));
  }
  return join({options.begin(), options.end()}, " ");
}

}  // namespace stencilbench
