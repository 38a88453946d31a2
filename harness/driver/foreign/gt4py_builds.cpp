#include "driver/foreign/gt4py_builds.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <nlohmann/json.hpp>

#include "bundle/foreign_code.hpp"
#include "driver/foreign/bundle_builder.hpp"
#include "driver/gt4py/building_python.hpp"
#include "optimizer/ir/traverse.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "target/cpu.hpp"
#include "target/gpu.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;

using nlohmann::json;

constexpr std::size_t largest_build_reply = 4 * foreign_library_limit;

std::string numpy_name_of(ValueType type) {
  return type == ValueType::real ? "float64" : type == ValueType::single ? "float32" : name_of(native_type_of(type));
}

json describe_field(const Argument& field, const Group& group, const PlannedCall& call) {
  const Layout layout(field.shape, call.mesh.counts, group.workload.levels);
  const ir::Range valid = call.program.levels_with_values(field);
  const auto level = [&](const ir::Expr& end) { return static_cast<int>(ir::evaluate(end, group.scalars)); };
  return {{"type", numpy_name_of(field.type)},
          {"elements", field.shape.elements ? name_of(*field.shape.elements) : ""},
          {"table", field.shape.slots ? info(*field.shape.slots).name : ""},
          {"levels", {layout.first_level, layout.end_level}},
          {"valid_levels", {level(valid.begin), level(valid.end)}}};
}

json describe_parameters(const ForeignBundleBuilder& stencil, const Group& group) {
  json parameters = json::object();
  for (const std::string& name : group.gt4py->parameters) {
    if (const auto array = stencil.find_array(name); array && array->is_field()) {
      parameters[name] = {{"name", array->name}};
    } else if (const auto scalar = stencil.find_scalar(name)) {
      parameters[name] = {{"name", scalar->name}, {"value", group.scalars.at(scalar->name)}};
    }
  }
  return parameters;
}

std::string listed_settings(const json& settings) {
  std::vector<std::string> lines;
  for (const auto& entry : settings.items())
    lines.push_back(printable(entry.key() + ": " + entry.value().get<std::string>()));
  return join(lines, "\n");
}

Bundle bundle_from_reply(const json& reply, Bundle bundle) {
  bundle.files = reply.at("sources");
  if (reply.contains("library")) bundle.files[foreign_library_file] = reply.at("library");
  bundle.files[foreign_description_file] = reply.at("code").dump();
  const ForeignCode code = foreign_code_of(bundle);
  describe_foreign_code(code, bundle);
  std::erase_if(bundle.arguments, [&](const Argument& argument) {
    return std::ranges::count(code.arrays, argument.name, &ForeignArray::argument) == 0;
  });
  return bundle;
}

Gt4pyBuild read_build(const fs::path& file, const Bundle& outline) {
  try {
    const json reply = json::parse(read_file(file, largest_build_reply));
    if (!reply.contains("code")) return {.error = reply.value("error", ""), .omission = reply.value("omission", "")};
    return {.bundle = bundle_from_reply(reply, outline),
            .versions = listed_settings(reply.at("versions")),
            .options = listed_settings(reply.at("options")),
            .seconds = reply.at("seconds")};
  } catch (const json::exception& error) {
    return {.error = fmt::format("its reply cannot be read: {}", error.what())};
  } catch (const UserError& error) {
    return {.error = error.what()};
  }
}

}  // namespace

fs::path Gt4pyBuilds::file_of(std::size_t position, const char* extension) const {
  return folder_ / fmt::format("{}.{}", position, extension);
}

std::map<std::string, std::string> Gt4pyBuilds::write_tables(const Mesh& mesh) {
  std::map<std::string, std::string> files;
  for (const TableInfo& table : all_tables) {
    const std::vector<std::int32_t>& entries = mesh.table(table.table);
    if (entries.empty()) continue;
    const std::string_view bytes(reinterpret_cast<const char*>(entries.data()), entries.size() * sizeof entries[0]);
    const std::string& name = files[std::string(table.name)] = digest_of(bytes).hex();
    if (!exists(folder_ / name)) write_file(folder_ / name, bytes);
  }
  return files;
}

std::size_t Gt4pyBuilds::request(const std::string& backend, const Group& group, const PlannedCall& call) {
  const Workload& workload = group.workload;
  const Matrix& matrix = context_.matrix;
  const auto whole = [](const fs::path& path) { return path.empty() ? "" : fs::absolute(path).string(); };
  const ForeignCall foreign{*call.selected.stencil, call.mesh.counts, workload.levels};
  const ForeignBundleBuilder stencil(foreign);
  json message = {{"backend", backend},
                  {"device", name_of(workload.backend)},
                  {"architecture", call.target.model != nullptr ? call.target.model->architecture : ""},
                  {"program", group.gt4py->name},
                  {"file", whole(group.gt4py->file)},
                  {"root", whole(is_directory(matrix.gt4py) ? matrix.gt4py : "")},
                  {"precision", workload.stencil.precision},
                  {"recording", whole(matrix[axis::recording].empty() ? "" : workload.case_file)},
                  {"recordings", whole(matrix[axis::recording].empty() ? "" : matrix[axis::recording][0])},
                  {"nlev", workload.levels},
                  {"parameters", describe_parameters(stencil, group)},
                  {"tables", write_tables(call.mesh)}};
  for (const ElementKind kind : all_element_kinds) message["counts"][name_of(kind)] = call.mesh.counts[kind];

  Bundle outline = stencil.bundle;
  outline.stencil = call.shared.config->stencil;
  outline.variant = call.shared.config->variant;
  outline.backend = workload.backend;
  outline.arch = workload.arch;
  outline.source = foreign_description_file;
  for (const Argument& argument : call.program.arguments) {
    if (!argument.is_field()) continue;
    message["arrays"][argument.name] = describe_field(argument, group, call);
    outline.arguments.push_back(argument);
  }
  for (const TableInfo& table : all_tables) outline.arguments.push_back(table_argument(table.table));

  const std::string text = message.dump(-1, ' ', false, json::error_handler_t::replace);
  const auto same = std::ranges::find_if(
      requests_, [&](const Request& other) { return other.text == text && other.outline == outline; });
  if (same != requests_.end()) return same - requests_.begin();
  write_file(file_of(requests_.size(), "request"), text);
  requests_.push_back({fmt::format("{} with {}", group.label, backend), text, std::move(outline)});
  return requests_.size() - 1;
}

std::vector<Gt4pyBuild> Gt4pyBuilds::make_all() {
  const BuildingPython python(folder_.path(), context_.matrix.packages);
  context_.progress.flash("looking for GT4Py's builds");
  if (const ProcessResult survey = python.run("survey", folder_.path()); !survey.succeeded())
    fail("--against: {}", survey.last_words());
  std::vector<std::size_t> missing;
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    if (!exists(file_of(i, "reply"))) missing.push_back(i);
  }

  std::vector<Gt4pyBuild> builds(requests_.size());
  std::atomic<std::size_t> next = 0;
  std::mutex reporting;
  const auto work = [&] {
    for (std::size_t turn = next++; turn < missing.size(); turn = next++) {
      const std::size_t i = missing[turn];
      {
        const std::scoped_lock lock(reporting);
        context_.progress.step(fmt::format("[{}/{}] building {}", turn + 1, missing.size(), requests_[i].label));
      }
      const ProcessResult result = python.run("build", file_of(i, "request"));
      if (!exists(file_of(i, "reply")))
        builds[i].error = fmt::format("Python {}: {}", result.how_it_ended(), result.last_words());
    }
  };
  std::vector<std::future<void>> threads(std::min<std::size_t>(host_cpu().parallel_jobs, missing.size()));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    if (builds[i].error.empty()) builds[i] = read_build(file_of(i, "reply"), requests_[i].outline);
  }
  return builds;
}

}  // namespace stencilbench::inline driver
