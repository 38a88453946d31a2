#include "report/run/export.hpp"

#include <nlohmann/json.hpp>

#include <cmath>
#include <map>

#include "report/escaping.hpp"
#include "report/run/step_cost.hpp"
#include "results/axes.hpp"
#include "results/case_facts.hpp"
#include "results/gpu_figures.hpp"
#include "results/precision_facts.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

using ExportJson = nlohmann::ordered_json;

constexpr std::string_view csv_header =
    "name,real_time,time_unit,process,round,status,message,stencil,variant,implementation,backend,grid,levels,fusion,"
    "chiplets,threads,cache,compulsory_bytes,bandwidth_fraction,reference_name,date,commit,dirty,compiler,"
    "machine_fingerprint,machine_description,bandwidth_fraction_low,bandwidth_fraction_high,disturbed,disturbance,"
    "probe_bytes_per_second,registers,spill_bytes,shared_bytes,occupancy,modelled_hit_rate,modelled_bytes,"
    "kernel_figures,device,warning,openacc_compiler,empty_nest_seconds,calls_per_step,stands_for,stated,uuid,finished,"
    "harness_version,runtime_digest,speedup_over_double,speedup_over_double_low,speedup_over_double_high,error_max,"
    "error_rms";

/// What both formats say about the run.
ExportJson run_fields(const RunInfo& info) {
  return {{"date", info.started_at},
          {"commit", info.commit},
          {"dirty", info.dirty},
          {"compiler", info.compiler},
          {"machine_fingerprint", info.machine.fingerprint},
          {"machine_description", info.machine.description},
          {"uuid", info.uuid},
          {"finished", info.finished},
          {"harness_version", info.harness_version},
          {"runtime_digest", info.runtime_digest}};
}

/// The compiled and modelled figures, with those of single kernels under "kernels".
ExportJson gpu_figures_of(const CaseResult& result) {
  ExportJson figures = ExportJson::object();
  for (const auto& [key, value] : result.metrics) {
    const std::size_t slash = key.find('/');
    const std::string name = key.substr(0, slash);
    if (!contains(figure::all, name)) continue;
    (slash == std::string::npos ? figures : figures["kernels"][key.substr(slash + 1)])[name] = value;
  }
  return figures;
}

/// The same for a row that can hold only numbers and text.
ExportJson flat_gpu_figures_of(const CaseResult& result) {
  ExportJson figures = gpu_figures_of(result);
  if (figures.contains("kernels")) {
    std::string kernels = json_text(figures["kernels"], -1);
    figures.erase("kernels");
    figures["kernel_figures"] = std::move(kernels);
  }
  return figures;
}

/// What another tool's file and the user said about an imported case.
ExportJson imported_fields(const CaseResult& result) {
  ExportJson fields = ExportJson::object();
  if (result.details.contains(fact::stands_for)) fields["stands_for"] = result.details.at(fact::stands_for);
  ExportJson stated = ExportJson::object();
  for (const auto& [key, value] : result.details) {
    // An export states its unit.
    if (key != fact::given_unit) stated[key.name] = value;
  }
  for (const auto& [key, value] : result.metrics) stated[key] = value;
  if (!stated.empty()) fields["stated"] = json_text(stated, -1);
  return fields;
}

/// What both formats say about the case in each of its rows.
ExportJson case_fields(const Run& run, const CaseResult& result) {
  if (!result.config) return imported_fields(result);
  const CaseConfig& config = *result.config;
  ExportJson fields = {
      {"stencil", config.stencil}, {"variant", config.variant}, {"implementation", name_of(config.implementation)}};
  for (const Axis* axis : all_axes()) {
    if (!axis->exported) continue;
    fields[axis->name] = axis->value_in(config);
    if (axis->count_member != nullptr) fields[axis->name] = config.*axis->count_member;
  }
  if (result.is(ImplementationKind::foreign)) fields["label"] = axis::foreign.value_in(config);
  fields["compulsory_bytes"] = result.compulsory_bytes;
  // Left out rather than null where it is unknown: other tools take every further key for a number or a text.
  const std::optional<double> fraction = bandwidth_fraction(run, result);
  if (fraction && std::isfinite(*fraction)) fields["bandwidth_fraction"] = *fraction;
  if (!result.reference_name.empty()) fields["reference_name"] = result.reference_name;
  for (const char* key : fact::exported_metrics) {
    if (const auto value = case_metric(result, key)) fields[key] = *value;
  }
  for (const auto& [key, value] : result.metrics) {
    if (is_precision_metric(key) && std::isfinite(value)) fields[key] = value;
  }
  if (is_disturbed(result)) fields["disturbed"] = true;
  for (const DetailKey& key : fact::exported_details) {
    if (result.details.contains(key)) fields[key.name] = result.details.at(key);
  }
  return fields;
}

ExportJson status_fields(const CaseResult& result) {
  return {{"name", result.name}, {"status", name_of(result.status)}, {"message", result.message}};
}

/// KEY, KEY_low and KEY_high, as far as they are known.
void add_measured(ExportJson& fields, const std::string& key, const std::optional<Measured>& figure) {
  if (figure) fields[key] = figure->value;
  if (!figure || !figure->interval) return;
  fields[key + "_low"] = figure->interval->low;
  fields[key + "_high"] = figure->interval->high;
}

ExportJson step_program_json(const StepProgram& program) {
  ExportJson fields = {{"program", program.name}, {"calls", program.calls}, {"share", program.share}};
  add_measured(fields, "seconds", program.seconds);
  fields.update({{"gain_to_memory_limit", program.gain_to_memory_limit},
                 {"gain_to_fastest", program.gain_to_fastest},
                 {"faster", program.faster},
                 {"disturbed", program.is_disturbed}});
  return fields;
}

ExportJson step_cost_json(const StepCost& cost) {
  ExportJson fields = {{"setting", cost.setting}, {"implementation", cost.implementation},
                       {"cases", cost.cases},     {"disturbed_cases", cost.disturbed_cases},
                       {"calls", cost.calls},     {"lacks", cost.lacks}};
  add_measured(fields, "seconds", cost.seconds);
  add_measured(fields, "over_first", cost.over_main);
  if (cost.in_order != nullptr) {
    ExportJson in_order = status_fields(*cost.in_order);
    add_measured(in_order, "seconds", cost.in_order_seconds);
    add_measured(in_order, "over_sum", cost.in_order_over_sum);
    in_order["disturbed"] = is_disturbed(*cost.in_order);
    in_order["warning"] = case_detail(*cost.in_order, fact::warning);
    fields["in_order"] = std::move(in_order);
  }
  fields["programs"] = mapped(cost.programs, step_program_json);
  return fields;
}

ExportJson export_context(const Run& run) {
  const RunInfo& info = run.info;
  ExportJson own = run_fields(info);
  own.update({{"origin", info.origin},
              {"disturbed", is_disturbed(run)},
              {"command_line", info.command_line},
              {"selection", info.selection},
              {"settings", info.settings},
              {"bandwidth", ExportJson::array()}});
  const std::vector<StepCost> steps = step_costs(run);
  if (const auto seconds = step_seconds(steps)) own["step_seconds"] = *seconds;
  if (!steps.empty()) own["time_steps"] = mapped(steps, step_cost_json);
  for (const BandwidthSample& sample : run.bandwidth) {
    own["bandwidth"].push_back({{"kernel", sample.kernel},
                                {"threads", sample.threads},
                                {"cache", name_of(sample.cache)},
                                {"bytes_per_second", sample.bytes_per_second}});
  }
  return {{"date", info.started_at}, {"executable", "stencilbench"}, {"json_schema_version", 1}, {"stencilbench", own}};
}

/// As Google Benchmark numbers cases: a family is all that share their name up to the first slash.
struct FamilyPlace {
  std::size_t family = 0;
  std::size_t instance = 0;
};

void append_iteration_rows(ExportJson& rows, const Run& run, const CaseResult& result, FamilyPlace place) {
  ExportJson fields = case_fields(run, result);
  fields.update(flat_gpu_figures_of(result));
  std::size_t repetition = 0;
  for (const Sample& sample : result.samples) {
    const double nanoseconds = sample.seconds * 1e9;
    ExportJson row = {{"name", result.name},
                      {"family_index", place.family},
                      {"per_family_instance_index", place.instance},
                      {"run_name", result.name},
                      {"run_type", "iteration"},
                      {"repetitions", result.samples.size()},
                      {"repetition_index", repetition++},
                      {"threads", 1},
                      {"iterations", 1},
                      {"real_time", nanoseconds},
                      {"cpu_time", nanoseconds},
                      {"time_unit", "ns"},
                      {"process", sample.process},
                      {"round", sample.round}};
    row.update(fields);
    rows.push_back(std::move(row));
  }
}

std::string csv_cell(const ExportJson& value) {
  if (value.is_string()) return csv_text(value.get<std::string>());
  return value.is_null() ? "" : value.dump();
}

/// What was added later comes last, so that no column moves.
std::vector<std::string> csv_columns() {
  std::vector<std::string> columns = split(csv_header, ',');
  for (const Axis* axis : all_axes()) {
    if (axis->exported && !contains(columns, axis->name)) columns.emplace_back(axis->name);
  }
  columns.emplace_back(fact::assumed.name);
  columns.emplace_back(figure::modelled_scale);
  return columns;
}

std::string csv_line(const ExportJson& row) {
  std::vector<std::string> cells = csv_columns();
  for (std::string& cell : cells) cell = csv_cell(row.value(cell, ExportJson()));
  return join(cells, ",") + "\r\n";
}

}  // namespace

std::string export_json(const Run& run) {
  ExportJson rows = ExportJson::array();
  ExportJson untimed = ExportJson::array();
  std::map<std::string, FamilyPlace> next_places;
  for (const CaseResult& result : run.cases) {
    if (result.samples.empty()) {
      untimed.emplace_back(status_fields(result)).update(case_fields(run, result));
      untimed.back().update(gpu_figures_of(result));
    } else {
      FamilyPlace& place =
          next_places.try_emplace(split(result.name, '/').front(), FamilyPlace{next_places.size()}).first->second;
      append_iteration_rows(rows, run, result, place);
      ++place.instance;
    }
  }
  return json_text(
      {{"context", export_context(run)}, {"benchmarks", std::move(rows)}, {"untimed", std::move(untimed)}});
}

std::string export_csv(const Run& run) {
  std::string text = join(csv_columns(), ",") + "\r\n";
  for (const CaseResult& result : run.cases) {
    ExportJson row = run_fields(run.info);
    row.update(status_fields(result));
    row.update(case_fields(run, result));
    row.update(flat_gpu_figures_of(result));
    if (result.samples.empty()) text += csv_line(row);
    for (const Sample& sample : result.samples) {
      row.update(
          {{"real_time", sample.seconds}, {"time_unit", "s"}, {"process", sample.process}, {"round", sample.round}});
      text += csv_line(row);
    }
  }
  return text;
}

}  // namespace stencilbench::inline report
