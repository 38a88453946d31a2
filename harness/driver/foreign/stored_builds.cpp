#include "driver/foreign/stored_builds.hpp"

#include <fmt/core.h>

#include <utility>

#include "bundle/bundle_format.hpp"
#include "results/axes.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "support/hash.hpp"
#include "target/gpu.hpp"

namespace stencilbench::inline driver {
namespace {

/// The stencil's text stands for the program, its bounds and its constants.
std::string key_of_stored_build(CaseConfig config, const std::string& stencil_digest) {
  config.axes.erase(axis::cache.name);
  if (const auto arch = config.axes.find(axis::arch.name); arch != config.axes.end())
    arch->second = gpu_model_named(arch->second).architecture;
  return case_name(config) + " " + stencil_digest;
}

}  // namespace

StoredBuilds::StoredBuilds(const std::filesystem::path& database) : store_(Store::open_for_reading(database)) {
  for (const RunListing& run : store_.list_runs()) {
    for (const CaseResult& result : store_.load_run(run.info.id).cases) {
      if (result.details.contains(fact::build_versions) && result.config)
        by_call_[key_of_stored_build(*result.config, case_detail(result, fact::stencil_digest))] = result;
    }
  }
}

Gt4pyBuild StoredBuilds::find(const CaseConfig& config, const Workload& workload) const {
  const auto found = by_call_.find(key_of_stored_build(config, digest_of(workload.stencil.text).hex()));
  const auto text = found == by_call_.end() ? std::nullopt : store_.bundle_text(found->second.bundle_digest);
  if (!text) return {.omission = fmt::format("{} has no build for this call, grid and levels", store_.path().string())};
  const CaseResult& stored = found->second;
  Bundle bundle = bundle_from_json(*text, store_.path().string());
  bundle.arch = workload.arch;
  return {.bundle = std::move(bundle),
          .versions = case_detail(stored, fact::build_versions),
          .options = case_detail(stored, fact::build_options),
          .seconds = stored.metrics.contains(fact::build_seconds) ? stored.metrics.at(fact::build_seconds) : 0};
}

}  // namespace stencilbench::inline driver
