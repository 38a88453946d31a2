#include "driver/workers/messages.hpp"

#include <nlohmann/json.hpp>

#include "bundle/bundle_format.hpp"

namespace stencilbench::inline driver {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, path, text, precision)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variant, name, switches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Workload, stencil, variant, grid, case_file, levels, given, threads, cache, backend,
                                   arch, device, stencil_in_double)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputSummary, tolerance, sums, unsummed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Disturbance, rounds, interrupted_rounds, retaken_rounds, stolen_share, probe_spread)

void to_json(nlohmann::json& object, const TimingRemarks& remarks) {
  object["warning"] = remarks.warning;
  if (remarks.empty_nest_seconds) object["empty_nest_seconds"] = *remarks.empty_nest_seconds;
}

void from_json(const nlohmann::json& object, TimingRemarks& remarks) {
  object.at("warning").get_to(remarks.warning);
  if (object.contains("empty_nest_seconds")) remarks.empty_nest_seconds = object["empty_nest_seconds"].get<double>();
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImplementationTimes, implementation, seconds, remarks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProcessTimes, implementations, probe_kernel, probe_rates, disturbance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImplementationTraffic, implementation, hit_rate, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Deviation, max, rms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValidatedResults, implementation, expected, from_double)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskResults, validated, times, traffic)

namespace {

using nlohmann::json;

json describe_executable(const Executable& executable) {
  return {bundle_to_json(executable.bundle), executable.object.string()};
}

Executable parse_executable(const json& pair) {
  return {bundle_from_json(pair.at(0), "a worker's task"), pair.at(1).get<std::string>()};
}

}  // namespace

std::string encode_task(const WorkerTask& task) {
  json implementations = json::array();
  for (const Implementation& implementation : task.implementations)
    implementations.push_back({{"code", describe_executable(implementation.executable)},
                               {"scalars", implementation.scalars},
                               {"expected", implementation.expected},
                               {"is_double_twin", implementation.is_double_twin}});
  std::string bytes;
  json::to_cbor({{"kind", task.kind},
                 {"workload", task.workload},
                 {"team", task.team_object.string()},
                 {"implementations", implementations},
                 {"oracle", task.oracle ? describe_executable(*task.oracle) : json()},
                 {"for_timing", task.for_timing},
                 {"write_case", task.write_case},
                 {"checks", task.checks},
                 {"rounds", task.rounds},
                 {"seconds_per_implementation", task.seconds_per_implementation},
                 {"seed", task.seed},
                 {"probe", task.probe ? describe_executable(*task.probe) : json()},
                 {"compulsory_bytes", task.compulsory_bytes}},
                bytes);
  return bytes;
}

WorkerTask decode_task(const std::string& bytes) {
  const json object = json::from_cbor(bytes);
  WorkerTask task{object.at("kind"), object.at("workload"), object.at("team").get<std::string>()};
  for (const json& implementation : object.at("implementations"))
    task.implementations.push_back(
        {parse_executable(implementation.at("code")), implementation.at("scalars").get<Scalars>(),
         implementation.at("expected").get<ResultSummary>(), implementation.at("is_double_twin").get<bool>()});
  if (!object.at("oracle").is_null()) task.oracle = parse_executable(object.at("oracle"));
  object.at("for_timing").get_to(task.for_timing);
  object.at("write_case").get_to(task.write_case);
  object.at("checks").get_to(task.checks);
  object.at("rounds").get_to(task.rounds);
  object.at("seconds_per_implementation").get_to(task.seconds_per_implementation);
  object.at("seed").get_to(task.seed);
  if (!object.at("probe").is_null()) task.probe = parse_executable(object.at("probe"));
  object.at("compulsory_bytes").get_to(task.compulsory_bytes);
  return task;
}

std::string encode_event(const Event& event) {
  json object = {{"kind", event.kind}, {"implementation", event.implementation}, {"text", event.text}};
  if (event.kind == Event::Kind::finished) object["results"] = event.results;
  return object.dump(-1, ' ', false, json::error_handler_t::replace);
}

Event decode_event(std::string_view line) {
  const json object = json::parse(line);
  return {object.at("kind"), object.at("implementation"), object.at("text"), object.value("results", TaskResults())};
}

}  // namespace stencilbench::inline driver
