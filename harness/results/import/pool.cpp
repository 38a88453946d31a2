// Makes one run of the files of repeated runs.

#include <algorithm>
#include <map>
#include <utility>

#include "results/import.hpp"
#include "results/shard.hpp"
#include "results/stated_method.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

class ImportPool {
 public:
  explicit ImportPool(const Import& first) : pooled_{.file = first.file, .run = {first.run.info, {}, {}}} {}

  void add(const Import& imported) {
    file_ = imported.file.string();
    RunInfo& info = pooled_.run.info;
    const RunInfo& other = imported.run.info;
    require_same("formats", info.origin, other.origin);
    require_same("machines", info.machine.description, other.machine.description);
    require_same("commits", info.commit, other.commit);
    require_same("compilers", info.compiler, other.compiler);
    if (info.machine.description.empty()) info.machine = other.machine;
    if (info.commit.empty()) info.commit = other.commit;
    info.started_at = std::min(info.started_at, other.started_at);
    info.finished = info.finished && other.finished;
    info.dirty = info.dirty || other.dirty;
    // An export has several processes of its own.
    std::map<int, int> processes;
    for (const CaseResult& result : imported.run.cases) {
      for (const Sample& sample : result.samples) processes[sample.process] = 0;
    }
    for (auto& [own, in_pool] : processes) in_pool = next_process_++;
    for (CaseResult result : imported.run.cases) {
      for (Sample& sample : result.samples) sample.process = processes.at(sample.process);
      add_case(std::move(result));
    }
    pooled_.run.bandwidth.insert(pooled_.run.bandwidth.end(), imported.run.bandwidth.begin(),
                                 imported.run.bandwidth.end());
    identity_.add(other.uuid);
  }

  Import finish() && {
    pooled_.run.info.uuid = identity_.digest().hex();
    return std::move(pooled_);
  }

 private:
  void require_same(std::string_view what, const std::string& ours, const std::string& theirs) const {
    if (ours.empty() || theirs.empty() || ours == theirs) return;
    fail("{}: cannot be pooled with the other files, which have different {}: '{}' against '{}'", file_, what, theirs,
         ours);
  }

  void add_case(CaseResult result) {
    const auto [place, is_new] = places_.try_emplace(result.name, pooled_.run.cases.size());
    if (is_new) return pooled_.run.cases.push_back(std::move(result));
    CaseResult& known = pooled_.run.cases[place->second];
    for (const MethodChange& change : method_changes(known, result)) {
      require_same(fmt::format("{} for '{:.100}'", change.what, result.name), change.before, change.after);
    }
    if (known.config != result.config)
      fail("{}: cannot be pooled with the other files, in which '{}' ran under other conditions", file_, result.name);
    const double scale = time_scale(result, known);
    for (const Sample& sample : result.samples)
      known.samples.push_back({sample.process, sample.round, scale * sample.seconds});
    known.details.merge(result.details);
    if (result.metrics.contains(calls_metric)) known.metrics[calls_metric] += result.metrics.at(calls_metric);
    // As within one file, a failure outweighs samples, and samples outweigh any other status.
    if (known.status != CaseStatus::failed &&
        (result.status == CaseStatus::failed || result.status == CaseStatus::timed)) {
      known.status = result.status;
      known.message = result.message;
    }
    if (known.status == CaseStatus::failed) known.samples.clear();
  }

  Import pooled_;
  std::string file_;
  std::map<std::string, std::size_t> places_;
  int next_process_ = 0;
  Hasher identity_;
};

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
  ImportPool pool(imports.front());
  for (const auto& [uuid, imported] : by_uuid) pool.add(*imported);
  Import pooled = std::move(pool).finish();
  pooled.notes = notes;
  pooled.file += fmt::format(" and {}", counted(std::ssize(names) - 1, "more file"));
  pooled.run.info.command_line = "import " + printable(join(names, " ")) + " --pool";
  pooled.run.info.settings[run_setting::imported_file] = printable(join(names, " "));
  return pooled;
}

}  // namespace stencilbench::inline results
