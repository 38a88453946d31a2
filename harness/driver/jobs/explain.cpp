#include "driver/jobs/explain.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "bundle/bundle_format.hpp"
#include "driver/build_info.hpp"
#include "driver/sources/sources.hpp"
#include "optimizer/codegen/bundling.hpp"
#include "optimizer/ir/printer.hpp"
#include "optimizer/pipeline.hpp"
#include "report/wrapping.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t explanation_width = 100;

/// A line for each of the kernel's loops, if it has several.
std::string launch_text(const Launch& launch) {
  std::vector<std::string> loops = split(launch.region, ';');
  if (loops.size() < 2) return launch.kernel + ": " + launch.region + "\n";
  for (std::string& loop : loops) loop = std::string(trim(loop));
  return launch.kernel + ":\n  " + join(loops, "\n  ") + "\n";
}

class Explainer {
 public:
  explicit Explainer(const ExplainRequest& request)
      : request_(request), parts_(request.parts.begin(), request.parts.end()) {
    for (const std::string& part : parts_)
      require_choice("part", part, {"ir", "decisions", "schedule", "loops", "source", "assembly"});
    if (parts_.empty() && request.emit.empty()) parts_ = {"ir", "decisions"};
  }

  Explanation run(Progress& progress) {
    const Matrix matrix = request_.matrix.fused_by_default();
    if (matrix.selectors.empty() && !matrix.has_stored_calls() && !matrix.step)
      fail("explain needs a stencil, a variant, a GT4Py program or a file; `stencilbench list` shows them");
    const PlanOptions options{.home = data_folder(), .for_running = false, .optimize = [this](auto&... arguments) {
                                return trace(arguments...);
                              }};
    const std::vector<Group> groups = make_plan(matrix, options, progress).groups;
    GeneratedCases generated;
    for (const Group& group : groups) {
      for (const Case& entry : group.cases) {
        if (!entry.is_reference() && !group.is_broken) generated.emplace_back(&group, &entry);
      }
    }
    if (parts_ == std::set<std::string>{"schedule"}) return {schedules_of(generated), faults_of(groups)};
    std::string text;
    for (const auto& [group, entry] : generated) {
      if (!parts_.empty()) text += describe(*entry);
      if (request_.emit.empty()) continue;
      const std::string folder = emit(*group, *entry, generated.size() > 1);
      text += fmt::format("Wrote {}. Edit {} there, then: stencilbench run --bundle {}\n", folder,
                          entry->bundle().source, shell_quoted(folder));
    }
    return {printable(text, true), faults_of(groups)};
  }

 private:
  using GeneratedCases = std::vector<std::pair<const Group*, const Case*>>;

  std::string schedules_of(const GeneratedCases& generated) const {
    using Json = nlohmann::json;
    Json cases = Json::array();
    for (const auto& [group, entry] : generated) {
      cases.push_back({{"case", entry->result.name}, {"kernels", Json::parse(schedules_to_json(entry->bundle()))}});
      if (!request_.emit.empty()) cases.back()["folder"] = emit(*group, *entry, generated.size() > 1);
    }
    return Json{{"cases", cases}}.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
  }

  ir::Program trace(const ir::Program& program, const OptimizerOptions& options, std::string& explanation) const {
    std::string shown = ir::to_string(program);
    std::size_t decided = 0;
    if (parts_.contains("ir")) explanation = "\n-- as written\n" + shown;
    ir::Program optimized = optimize(program, options, [&](const std::string& pass, const ir::Program& result) {
      const std::string now = ir::to_string(result);
      const bool idle = now == shown && decided == result.decisions.size();
      if (parts_.contains("ir") || parts_.contains("decisions"))
        explanation += fmt::format("\n-- {}{}\n", pass, idle ? ": no change" : "");
      for (; decided < result.decisions.size(); ++decided) {
        if (parts_.contains("decisions")) explanation += "* " + result.decisions[decided].text + "\n";
      }
      if (parts_.contains("ir") && now != shown) explanation += now;
      shown = now;
    });
    if (parts_.contains("loops")) explanation += codegen::loop_listing(optimized);
    return optimized;
  }

  std::string describe(const Case& entry) const {
    const Bundle& bundle = entry.bundle();
    std::string steps = entry.explanation + "\n-- launch plan\n";
    for (const Launch& launch : bundle.plan) steps += launch_text(launch);
    std::string text = "==== " + entry.result.name + "\n" + wrap_lines(steps, explanation_width);
    if (parts_.contains("schedule")) text += "\n-- schedule\n" + schedules_to_json(bundle);
    if (parts_.contains("source")) text += "\n-- source\n" + bundle.files.at(bundle.source);
    if (parts_.contains("assembly")) text += "\n-- assembly\n" + Compiler().assembly(bundle);
    return text + "\n";
  }

  /// Returns the folder.
  std::string emit(const Group& group, const Case& entry, bool one_of_several) const {
    std::string name = entry.result.name;
    std::replace(name.begin(), name.end(), '/', '_');
    const fs::path folder = one_of_several ? request_.emit / name : request_.emit;
    Bundle bundle = entry.bundle();
    // The text of a recorded call does not know what its variant is called.
    bundle.variant = entry.result.config->variant;
    // `run --bundle` finds built-in stencils by name, and others by this path.
    const fs::path source = fs::absolute(group.workload.stencil.path).lexically_normal();
    std::error_code ignored;
    const bool is_built_in = !group.gt4py && fs::equivalent(source.parent_path(), data_folder() / "stencils", ignored);
    write_bundle_folder(bundle, is_built_in ? "" : source.string(), folder, request_.overwrite);
    return folder.string();
  }

  const ExplainRequest& request_;
  std::set<std::string> parts_;
};

}  // namespace

Explanation explain(const ExplainRequest& request, Progress& progress) { return Explainer(request).run(progress); }

}  // namespace stencilbench::inline driver
