// GT4Py's metrics: {"PROGRAM<BACKEND>#N[HASH]": {"metadata": {...}, "metrics": {"compute": [seconds, ...]}}}.

#include <algorithm>
#include <map>
#include <tuple>

#include "results/case_facts.hpp"
#include "results/import/formats.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

/// One compiled form of a program.
struct CompiledProgram {
  std::string key;
  std::string backend;
  std::map<std::string, std::string> static_args;
  /// The N of the key: which of the program's callers this is.
  std::int64_t caller = 0;
  bool has_compute = false;
  std::vector<JsonValue> samples;
};

/// Early versions have no metadata, and the lists directly under the key.
JsonValue metrics_in(const JsonValue& entry) { return entry["metrics"].exists() ? entry["metrics"] : entry; }

bool is_gt4py_entry(const JsonValue& entry) {
  return metrics_in(entry)["compute"].is_array() || metrics_in(entry)["total"].is_array() ||
         (entry["metrics"].is_object() && entry["metadata"].is_object());
}

/// What lies between the two marks in the key, or "".
std::string key_part(const std::string& key, char open, char close) {
  const std::size_t start = key.find(open);
  return start == std::string::npos ? "" : key.substr(start + 1, key.find(close, start) - start - 1);
}

CompiledProgram compiled_program(const JsonValue& entry) {
  CompiledProgram program{.key = entry.key(), .backend = entry["metadata"]["backend"].text()};
  if (program.backend.empty()) program.backend = key_part(entry.key(), '<', '>');
  for (const JsonValue& argument : entry["metadata"]["static_args"].children()) {
    program.static_args[argument.key()] = argument.text().empty() ? argument.json() : argument.text();
  }
  program.caller = parse_integer(key_part(entry.key(), '#', '[')).value_or(0);
  program.samples = metrics_in(entry)["compute"].children();
  program.has_compute = !program.samples.empty();
  if (!program.has_compute) program.samples = metrics_in(entry)["total"].children();
  return program;
}

/// The static arguments in which the forms of one program differ.
std::vector<std::string> differing_arguments(const std::vector<CompiledProgram>& forms) {
  std::map<std::string, std::map<std::string, std::size_t>> uses;
  for (const CompiledProgram& form : forms) {
    for (const auto& [argument, value] : form.static_args) ++uses[argument][value];
  }
  std::vector<std::string> differing;
  for (const auto& [argument, values] : uses) {
    if (values.begin()->second != forms.size()) differing.push_back(argument);
  }
  return differing;
}

void collect_compiled_program(const CompiledProgram& form, const std::string& name, Collector& collector) {
  collector.move_to(fmt::format("\"{:.200}\"", form.key));
  for (const JsonValue& sample : form.samples) collector.add_time(name, {sample.number(), "s"});
  collector.set_calls(name, static_cast<double>(form.samples.size()));
  collector.state_method(name, "timers", form.has_compute ? gt4py_compute_timer : "GT4Py total");
  for (const auto& [argument, value] : form.static_args) collector.state_method(name, "values of " + argument, value);
  if (!form.backend.empty()) collector.case_named(name).details[fact::gt4py_backend] = printable(form.backend);
  if (!form.has_compute) {
    collector.note("where a program has no 'compute' times, read 'total', which includes the time spent in Python");
  }
}

/// The hash changes from run to run, so it can neither name nor order the forms.
void collect_program(const std::string& program, std::vector<CompiledProgram> forms, Collector& collector) {
  std::erase_if(forms, [](const CompiledProgram& form) { return form.samples.empty(); });
  if (forms.empty()) return collector.set_negligible(program, never_called_message);
  std::ranges::stable_sort(
      forms, {}, [](const CompiledProgram& form) { return std::tuple(form.caller, -std::ssize(form.samples)); });
  const bool backends_differ =
      std::ranges::any_of(forms, [&](const CompiledProgram& form) { return form.backend != forms.front().backend; });
  const std::vector<std::string> arguments = differing_arguments(forms);
  for (const CompiledProgram& form : forms) {
    std::string name = backends_differ ? fmt::format("{}/backend={}", program, form.backend) : program;
    for (const std::string& argument : arguments) {
      if (form.static_args.contains(argument)) name += fmt::format("/{}={}", argument, form.static_args.at(argument));
    }
    collect_compiled_program(form, collector.distinct_name(name), collector);
  }
}

}  // namespace

bool read_gt4py_metrics(const JsonValue& root, Collector& collector) {
  const std::vector<JsonValue> entries = root.children();
  if (!root.is_object() || std::ranges::none_of(entries, is_gt4py_entry)) return false;
  std::map<std::string, std::vector<CompiledProgram>> programs;
  for (const JsonValue& entry : entries) {
    if (!entry.is_object()) continue;
    const std::string name = entry["metadata"]["name"].text();
    const std::string in_key = entry.key().substr(0, entry.key().find_first_of("<#["));
    programs[name.empty() ? in_key : name].push_back(compiled_program(entry));
  }
  for (auto& [program, forms] : programs) collect_program(program, std::move(forms), collector);
  return true;
}

}  // namespace stencilbench::inline results
