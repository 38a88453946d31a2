#include "driver/workers/messages.hpp"

#include <nlohmann/json.hpp>

#include "bundle/bundle_format.hpp"

namespace stencilbench::inline driver {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, path, text, precision)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variant, name, switches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Workload, stencil, variant, grid, case_file, levels, given, threads, cache, backend,
                                   arch, device, stencil_in_double, step_calls, model_grid, model_cells)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputSummary, tolerance, sums, unsummed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Disturbance, rounds, interrupted_rounds, retaken_rounds, stolen_share, probe_spread)

void to_json(json& object, const TimingRemarks& remarks) {
  object["warning"] = remarks.warning;
  if (remarks.empty_nest_seconds) object["empty_nest_seconds"] = *remarks.empty_nest_seconds;
}

void from_json(const json& object, TimingRemarks& remarks) {
  object.at("warning").get_to(remarks.warning);
  if (object.contains("empty_nest_seconds")) remarks.empty_nest_seconds = object["empty_nest_seconds"].get<double>();
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImplementationTimes, implementation, seconds, remarks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProcessTimes, implementations, probe_rates, peak_operations, disturbance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImplementationTraffic, implementation, hit_rate, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Deviation, max, rms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValidatedResults, implementation, expected, from_double, warning)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskResults, validated, times, traffic)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Event, kind, implementation, text, cause, results)

void to_json(json& pair, const Executable& code) { pair = {bundle_to_json(code.bundle), code.object.string()}; }

void from_json(const json& pair, Executable& code) {
  code = {bundle_from_json(pair.at(0), "a worker's task"), pair.at(1).get<std::string>()};
}

void to_json(json& pair, const std::optional<Executable>& code) { pair = code ? json(*code) : json(); }

void from_json(const json& pair, std::optional<Executable>& code) {
  if (!pair.is_null()) code = pair.get<Executable>();
}

void to_json(json& object, const std::optional<Workload>& call) { object = call ? json(*call) : json(); }

void from_json(const json& object, std::optional<Workload>& call) {
  if (!object.is_null()) call = object.get<Workload>();
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Implementation, executable, scalars, expected, own_call, borrowed_inputs, weight,
                                   addends, step_calls, is_built_for_call)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerTask, kind, workload, team_object, implementations, oracle, for_timing,
                                   write_case, checks, rounds, seconds_per_implementation, seed, process, probe,
                                   compulsory_bytes, written_share)

std::string encode_task(const WorkerTask& task) {
  std::string bytes;
  json::to_cbor(json(task), bytes);
  return bytes;
}

WorkerTask decode_task(const std::string& bytes) { return json::from_cbor(bytes).get<WorkerTask>(); }

std::string encode_event(const Event& event) {
  return json(event).dump(-1, ' ', false, json::error_handler_t::replace);
}

Event decode_event(std::string_view line) { return json::parse(line).get<Event>(); }

}  // namespace stencilbench::inline driver
