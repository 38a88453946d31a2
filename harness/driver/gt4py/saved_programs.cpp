#include "driver/gt4py/saved_programs.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>
#include <string>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

using nlohmann::json;

constexpr int saved_programs_format = 1;
constexpr std::size_t largest_saved_programs = 500'000'000;

struct SavedPrograms {
  std::vector<Gt4pyProgram> programs;
  Revision revision;
};

SavedPrograms read_saved_programs(const std::filesystem::path& file) {
  try {
    const json saved = json::parse(read_file(file, largest_saved_programs));
    if (saved.at("format") != saved_programs_format) fail("{} is from another version of stencilbench", file.string());
    SavedPrograms read{.revision = {saved.at("commit"), saved.at("dirty")}};
    for (const json& entry : saved.at("programs")) read.programs.push_back(program_in_reply(entry));
    return read;
  } catch (const json::exception& error) {
    fail("{} is damaged: {}", file.string(), error.what());
  }
}

bool names_saved_call(const std::string& selector, const Gt4pyProgram& program, const std::string& variant) {
  return std::ranges::any_of(
      std::array{program.name, program.id, program.name + "." + variant, program.id + "." + variant},
      [&](const std::string& name) { return fnmatch(selector.c_str(), name.c_str(), 0) == 0; });
}

void add_saved_call(std::vector<Gt4pyProgram>& selected, const Gt4pyProgram& program,
                    const Gt4pyProgram::SelectedCall& call) {
  if (selected.empty() || selected.back().id != program.id) selected.emplace_back(program).calls.clear();
  selected.back().calls.push_back(call);
}

}  // namespace

bool is_saved_programs(const std::filesystem::path& root) {
  return root.extension() == ".programs" && is_regular_file(root);
}

void save_programs(const std::filesystem::path& file, const std::vector<Gt4pyProgram>& programs,
                   const Revision& revision) {
  json saved = {{"format", saved_programs_format}, {"commit", revision.commit}, {"dirty", revision.dirty}};
  for (const Gt4pyProgram& program : programs) {
    json entry = {{"id", program.id},           {"name", program.name},       {"file", program.file.string()},
                  {"text", program.text},       {"error", program.error},     {"parameters", program.parameters},
                  {"sources", program.sources}, {"assumed", program.assumed}, {"module", program.module}};
    for (const auto& [variant, count] : program.calls)
      entry["variants"].push_back(
          {{"name", variant}, {"selected", true}, {"calls_per_step", count ? json(*count) : json()}});
    saved["programs"].push_back(std::move(entry));
  }
  write_file(file, saved.dump(-1, ' ', false, json::error_handler_t::replace));
}

std::vector<Gt4pyProgram> select_saved_programs(const FrontEndRequest& request) {
  const std::string file = request.root.string();
  if (request.step || !request.calls.empty() || !request.cases.empty() ||
      !(request.precision.empty() || request.precision == "double"))
    fail("--gt4py {}: its programs are translated already; --step, --calls, --case and --precision need the sources",
         file);
  const std::vector<Gt4pyProgram> programs = read_saved_programs(request.root).programs;
  std::vector<Gt4pyProgram> selected;
  std::set<const Gt4pyProgram::SelectedCall*> taken;
  for (const std::string& selector : request.selectors.empty() ? std::vector<std::string>{"*"} : request.selectors) {
    bool matches = false;
    for (const Gt4pyProgram& program : programs) {
      for (const Gt4pyProgram::SelectedCall& call : program.calls) {
        if (!names_saved_call(selector, program, call.variant)) continue;
        matches = true;
        if (taken.insert(&call).second) add_saved_call(selected, program, call);
      }
    }
    if (!matches) fail("'{}' matches no program or variant in {}; `list` shows them", printable(selector), file);
  }
  return selected;
}

Revision revision_of_saved_programs(const std::filesystem::path& file) { return read_saved_programs(file).revision; }

}  // namespace stencilbench::inline driver
