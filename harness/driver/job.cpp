#include "driver/job.hpp"

#include <nlohmann/json.hpp>

#include "bundle/bundle_format.hpp"

namespace stencilbench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, path, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variant, name, switches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Workload, stencil, variant, grid, case_file, levels, given, threads, cache, backend,
                                   arch, device)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Event, kind, entrant, text, values)

namespace {

using nlohmann::json;

json describe_executable(const Executable& executable) {
  return {bundle_to_json(executable.bundle), executable.object.string()};
}

Executable parse_executable(const json& pair) {
  return {bundle_from_json(pair.at(0), "a worker's job"), pair.at(1).get<std::string>()};
}

}  // namespace

std::string encode_job(const Job& job) {
  json entrants = json::array();
  for (const Entrant& entrant : job.entrants)
    entrants.push_back({{"code", describe_executable(entrant.executable)}, {"scalars", entrant.scalars}});
  std::string bytes;
  json::to_cbor({{"task", job.task},
                 {"workload", job.workload},
                 {"team", job.team_object.string()},
                 {"entrants", entrants},
                 {"oracle", job.oracle ? describe_executable(*job.oracle) : json()},
                 {"for_timing", job.for_timing},
                 {"write_case", job.write_case},
                 {"rounds", job.rounds},
                 {"seconds_per_entrant", job.seconds_per_entrant},
                 {"seed", job.seed}},
                bytes);
  return bytes;
}

Job decode_job(const std::string& bytes) {
  const json object = json::from_cbor(bytes);
  Job job{object.at("task"), object.at("workload"), object.at("team").get<std::string>()};
  for (const json& entrant : object.at("entrants"))
    job.entrants.push_back({parse_executable(entrant.at("code")), entrant.at("scalars").get<Scalars>()});
  if (!object.at("oracle").is_null()) job.oracle = parse_executable(object.at("oracle"));
  object.at("for_timing").get_to(job.for_timing);
  object.at("write_case").get_to(job.write_case);
  object.at("rounds").get_to(job.rounds);
  object.at("seconds_per_entrant").get_to(job.seconds_per_entrant);
  object.at("seed").get_to(job.seed);
  return job;
}

std::string encode_event(const Event& event) {
  return json(event).dump(-1, ' ', false, json::error_handler_t::replace);
}

Event decode_event(std::string_view line) { return json::parse(line); }

}  // namespace stencilbench
