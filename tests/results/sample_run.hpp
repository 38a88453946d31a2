#pragma once

#include <string>

#include "results/records.hpp"

namespace stencilbench {

/// Two processes of two rounds, with the median `seconds`.
inline CaseResult sample_case(const std::string& stencil, const std::string& implementation, double seconds) {
  const bool generated = implementation == "generated";
  CaseResult result;
  result.config = {stencil,
                   "lam",
                   *find_named<ImplementationKind>(implementation),
                   "cpu",
                   "R2B4",
                   80,
                   generated ? std::optional(Fusion::on) : std::nullopt,
                   1,
                   2,
                   CacheState::cold,
                   {}};
  result.name = case_name(*result.config);
  result.status = CaseStatus::timed;
  result.samples = {{0, 0, seconds}, {0, 1, 2 * seconds}, {1, 0, seconds / 2}, {1, 1, seconds}};
  result.reference_name = generated ? stencil + ".lam/reference/cpu/R2B4/L80" : "";
  result.compulsory_bytes = 5'000'000'000;
  result.bundle_digest = stencil + "-" + implementation;
  return result;
}

/// A finished run that uses every field. The schema fixtures hold it, so extend it only with a new schema version.
inline Run sample_run(const std::string& uuid = "uuid-1") {
  Run run;
  run.info = {.uuid = uuid,
              .started_at = "2026-01-31T23:59:59Z",
              .finished = true,
              .origin = "stencilbench",
              .command_line = "run 'vn*'",
              .commit = "abc123",
              .dirty = true,
              .compiler = "g++ 12",
              .harness_version = "0.2.0",
              .runtime_digest = "runtime",
              .machine = {"f00d", "Zen 5, 2 cores"},
              .selection = {"w", "vn*"},
              .settings = {{"rounds", "2"}, {"seed", "7"}}};
  CaseResult generated = sample_case("vn", "generated", 0.25);
  generated.details = {{DetailKey("bounds"), "0..9"}};
  generated.metrics = {{"compile_seconds", 1.5}};
  generated.replay = Replay{"base-uuid", Replay::Outcome::paired, "a note", {{0, 0, 0.125}}};
  CaseResult failed = sample_case("w", "generated", 1);
  failed.config->axes = {{"mask_share", "0.5"}};
  failed.name = case_name(*failed.config);
  failed.status = CaseStatus::failed;
  failed.message = "wrong at (3, 4)";
  failed.samples.clear();
  run.cases = {generated, sample_case("vn", "reference", 0.5), failed};
  run.bandwidth = {{"triad", 2, CacheState::cold, 4e10}, {"copy", 2, CacheState::cold, 3e10}};
  return run;
}

}  // namespace stencilbench
