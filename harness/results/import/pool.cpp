// Makes one run of the files of repeated runs.

#include <algorithm>
#include <map>
#include <utility>

#include "results/case_facts.hpp"
#include "results/import.hpp"
#include "results/shard.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

void require_poolable(std::string_view what, const std::string& ours, const std::string& theirs) {
  if (ours.empty() || theirs.empty() || ours == theirs) return;
  fail("cannot be pooled with the other files, which have different {}: '{}' against '{}'", what, theirs, ours);
}

void pool_info(RunInfo& info, const RunInfo& other) {
  require_poolable("formats", info.origin, other.origin);
  require_poolable("machines", info.machine.description, other.machine.description);
  require_poolable("commits", info.commit, other.commit);
  require_poolable("compilers", info.compiler, other.compiler);
  if (info.machine.description.empty()) info.machine = other.machine;
  if (info.commit.empty()) info.commit = other.commit;
  info.started_at = std::min(info.started_at, other.started_at);
  info.finished = info.finished && other.finished;
  info.dirty = info.dirty || other.dirty;
}

void pool_case(CaseResult& known, CaseResult result) {
  for (const MethodChange& change : method_changes(known, result))
    require_poolable(fmt::format("{} for '{:.100}'", change.what, result.name), change.before, change.after);
  if (known.config != result.config)
    fail("cannot be pooled with the other files, in which '{}' ran under other conditions", result.name);
  const double scale = time_scale(result, known);
  for (const Sample& sample : result.samples)
    known.samples.push_back({sample.process, sample.round, scale * sample.seconds});
  result.details.erase(fact::negligible);
  known.details.merge(result.details);
  if (result.metrics.contains(calls_metric)) known.metrics[calls_metric] += result.metrics.at(calls_metric);
  // As within one file, a failure outweighs samples, and samples outweigh any other status.
  if (known.status != CaseStatus::failed &&
      (result.status == CaseStatus::failed || result.status == CaseStatus::timed)) {
    known.status = result.status;
    known.message = result.message;
    known.details.erase(fact::negligible);
  }
  if (known.status == CaseStatus::failed) known.samples.clear();
}

/// Numbers the run's processes on from `next_process`. An export has several of its own.
void pool_run(Run& pooled, const Run& run, std::map<std::string, std::size_t>& places, int& next_process) {
  pool_info(pooled.info, run.info);
  std::map<int, int> processes;
  for (const CaseResult& result : run.cases) {
    for (const Sample& sample : result.samples) processes[sample.process] = 0;
  }
  for (auto& [own, in_pool] : processes) in_pool = next_process++;
  for (CaseResult result : run.cases) {
    for (Sample& sample : result.samples) sample.process = processes.at(sample.process);
    if (const auto [place, is_new] = places.try_emplace(result.name, pooled.cases.size()); is_new) {
      pooled.cases.push_back(std::move(result));
    } else {
      pool_case(pooled.cases[place->second], std::move(result));
    }
  }
  pooled.bandwidth.insert(pooled.bandwidth.end(), run.bandwidth.begin(), run.bandwidth.end());
}

}  // namespace

Import pool_imports(std::vector<Import> imports) {
  ensure(!imports.empty(), "a pool needs a file");
  std::vector<std::string> notes;
  std::map<std::string, const Import*> by_uuid;
  std::vector<std::string> names;
  for (const Import& imported : imports) {
    notes.insert(notes.end(), imported.notes.begin(), imported.notes.end());
    const auto [known, is_new] = by_uuid.try_emplace(imported.run.info.uuid, &imported);
    if (is_new) names.push_back(imported.file.filename().string());
    if (is_new) continue;
    notes.push_back(printable(fmt::format("{} holds the same results as {}, and counts once", imported.file.string(),
                                          known->second->file.string())));
  }
  if (by_uuid.size() == 1) {
    imports.front().notes = notes;
    return std::move(imports.front());
  }
  Import pooled = {imports.front().file, {imports.front().run.info}, notes};
  std::map<std::string, std::size_t> places;
  int next_process = 0;
  Hasher identity;
  for (const auto& entry : by_uuid) {
    at_place(entry.second->file.string(), [&] { pool_run(pooled.run, entry.second->run, places, next_process); });
    identity.add(entry.first);
  }
  pooled.run.info.uuid = identity.digest().hex();
  pooled.file += fmt::format(" and {}", counted(std::ssize(names) - 1, "more file"));
  pooled.run.info.command_line = "import " + printable(join(names, " ")) + " --pool";
  pooled.run.info.settings[run_setting::imported_file] = printable(join(names, " "));
  return pooled;
}

}  // namespace stencilbench::inline results
