#include "driver/gt4py/front_end.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "driver/build_info.hpp"
#include "driver/gt4py/python.hpp"
#include "driver/gt4py/saved_programs.hpp"
#include "measure/inputs/case_file.hpp"
#include "mesh/netcdf_file.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;

using nlohmann::json;

constexpr int front_end_protocol = 1;
constexpr std::size_t largest_reply = 500'000'000;

fs::path front_end_script(const fs::path& home) {
  const fs::path within = "python/stencilbench";
  for (const fs::path& package : {home / within, data_folder() / within, own_python_package()}) {
    // A user's folder may have some other file of that name, which must never run.
    if (fs::exists(package / "read.py") && fs::exists(package / "calls")) return fs::absolute(package / "read.py");
  }
  fail("{}: the GT4Py front end is missing from this installation", own_python_package().string());
}

json text_or_null(const std::string& text) { return text.empty() ? json() : json(text); }

const char* command_of(FrontEndRequest::Task task) {
  if (task == FrontEndRequest::Task::list) return "list";
  return task == FrontEndRequest::Task::check ? "check" : "translate";
}

std::string request_text(const FrontEndRequest& request) {
  json message = {{"protocol", front_end_protocol},
                  {"command", command_of(request.task)},
                  {"root", text_or_null(request.root.empty() ? "" : fs::canonical(request.root).string())},
                  {"precision", text_or_null(request.precision)},
                  {"select", request.selectors},
                  {"default", request.any_by_default   ? "any"
                              : request.all_by_default ? "all"
                                                       : "benchmarks"},
                  {"step", request.step},
                  {"strict", request.task != FrontEndRequest::Task::translate_to_read}};
  for (const fs::path& file : request.calls) message["calls"].push_back(file.string());
  for (const CaseFacts& facts : request.cases) {
    message["cases"].push_back({{"file", facts.file},
                                {"module", text_or_null(facts.module)},
                                {"program", facts.program},
                                {"nlev", facts.nlev},
                                {"levels", facts.levels},
                                {"scalars", facts.scalars},
                                {"variables", facts.variables}});
  }
  return message.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string run_front_end(const fs::path& script, const std::string& request) {
  const Python python = find_python();
  const InterruptGuard guard;
  const ScratchFolder scratch;
  write_file(scratch / "request.json", request);
  const ProcessResult result = run_process(python.command({script, scratch / "request.json", scratch / "reply.json"}));
  if (!result.succeeded())
    fail("the GT4Py front end, run by {}, {}:\n{}", python.program.string(), result.how_it_ended(),
         trim(result.output));
  return read_file(scratch / "reply.json", largest_reply);
}

/// A missing key and a null are both "".
std::string text_in(const json& object, const char* key) {
  return object.contains(key) && !object.at(key).is_null() ? object.at(key).get<std::string>() : "";
}

}  // namespace

Gt4pyProgram program_in_reply(const json& entry) {
  Gt4pyProgram program{.id = text_in(entry, "id"),
                       .name = text_in(entry, "name"),
                       .file = text_in(entry, "file"),
                       .text = text_in(entry, "text"),
                       .error = text_in(entry, "error"),
                       .parameters = entry.value("parameters", std::vector<std::string>()),
                       .sources = text_in(entry, "sources"),
                       .assumed = entry.value("assumed", std::set<std::string>()),
                       .module = text_in(entry, "module")};
  for (const json& variant : entry.value("variants", json::array())) {
    if (!variant.at("selected").get<bool>()) continue;
    Gt4pyProgram::SelectedCall& call = program.calls.emplace_back(Gt4pyProgram::SelectedCall{variant.at("name")});
    if (const json count = variant.value("calls_per_step", json()); count.is_number()) call.calls_per_step = count;
  }
  if (program.calls.empty()) program.calls.push_back({"default"});
  return program;
}

bool names_gt4py_program(const std::filesystem::path& case_file) {
  const NetcdfReader file(case_file);
  return file.text_attribute("program") && (file.text_attribute("module") || !file.text_attribute("stencil"));
}

CaseFacts read_case_facts(const std::filesystem::path& case_file) {
  const CaseFile call(case_file);
  const NetcdfReader file(case_file);
  CaseFacts facts{.file = file.name(),
                  .module = std::string(trim(file.text_attribute("module").value_or(""))),
                  .program = call.stencil_name(),
                  .nlev = call.nlev(),
                  .variables = file.variable_names()};
  for (const std::string& variable : facts.variables) {
    const NetcdfShape shape = file.shape(variable);
    if (shape.empty() || (shape.size() == 1 && shape[0].length == 1 && !shape[0].name.starts_with("level"))) {
      // JSON has no NaN. If the program takes this scalar, reading it for the call refuses it.
      if (const double value = file.read_doubles(variable)[0]; std::isfinite(value)) facts.scalars[variable] = value;
      continue;
    }
    const auto& [dimension, length] = shape.back();
    if (dimension != "level" && dimension != "half_level" && !dimension.starts_with("level_")) continue;
    const std::int64_t first = file.integer_attribute(variable, "first_level").value_or(0);
    facts.levels[variable] = {first, first + length};
  }
  return facts;
}

FrontEndReply ask_front_end(const FrontEndRequest& request, const fs::path& home, Progress& progress) {
  if (is_saved_programs(request.root)) return {select_saved_programs(request)};
  if (!request.root.empty() && !fs::is_directory(request.root)) {
    fail("--gt4py {}: {}", request.root.string(),
         fs::exists(request.root) ? "not a folder; give a Python file without --gt4py" : "there is no such folder");
  }
  progress.flash("reading the GT4Py programs");
  const fs::path script = front_end_script(home);
  const std::string text = run_front_end(script, request_text(request));
  FrontEndReply answer;
  try {
    const json reply = json::parse(text);
    if (reply.at("protocol") != front_end_protocol)
      fail("{}: this front end belongs to another version of stencilbench", script.string());
    for (const json& warning : reply.value("warnings", json::array())) progress.note(warning.get<std::string>());
    if (reply.contains("error")) fail("{}", text_in(reply, "error"));
    for (const json& entry : reply.at("programs"))
      answer.programs.emplace_back(program_in_reply(entry)).precision = request.precision;
    answer.absent = reply.value("absent", answer.absent);
  } catch (const json::exception& error) {
    fail("{}: its reply cannot be read: {}", script.string(), error.what());
  }
  ensure(request.cases.empty() || answer.programs.size() == request.cases.size(),
         "the front end answers for each case file");
  return answer;
}

std::vector<std::string> remaining_uses(const fs::path& root,
                                        const std::vector<std::pair<std::string, std::string>>& programs) {
  json request = {{"protocol", front_end_protocol}, {"command", "uses"}, {"root", root.string()}};
  for (const auto& [name, file] : programs) request["gone"].push_back(json::array({name, file}));
  const json reply = json::parse(
      run_front_end(front_end_script(data_folder()), request.dump(-1, ' ', false, json::error_handler_t::replace)));
  if (reply.contains("error")) fail("{}", text_in(reply, "error"));
  return reply.at("uses");
}

std::vector<WrittenFile> python_files_in(const std::string& sources) {
  std::vector<WrittenFile> files;
  try {
    for (const json& file : json::parse(sources)) {
      files.push_back({file.at("name").get<std::string>(), file.at("text").get<std::string>(),
                       file.at("used").get<std::set<std::size_t>>()});
    }
  } catch (const json::exception&) {
    return {};
  }
  return files;
}

}  // namespace stencilbench::inline driver
