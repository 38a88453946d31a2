#include "driver/baselines/acceptance.hpp"

#include <pwd.h>
#include <unistd.h>

#include "compare/comparison.hpp"
#include "report/comparison/comparison_wording.hpp"

namespace stencilbench::inline driver {
namespace {

std::string current_user() {
  const passwd* account = getpwuid(geteuid());
  return account != nullptr ? account->pw_name : std::to_string(geteuid());
}

std::optional<Comparison> against_baseline(const Store& store, const std::string& name, const Run& run) {
  const std::optional<std::int64_t> old = store.find_baseline(name);
  if (!old || *old == run.info.id) return std::nullopt;
  return compare_runs(store.load_run(*old), run, {}, store.aliases());
}

}  // namespace

Acceptance accept_run(Store& store, const std::string& name, const Run& run, const std::string& reason) {
  const std::optional<Comparison> comparison = against_baseline(store, name, run);
  Acceptance acceptance{.baseline = name,
                        .run_id = run.info.id,
                        .user = current_user(),
                        .reason = reason,
                        .verdict = comparison ? verdict_headline(*comparison) : ""};
  store.accept_baseline(acceptance);
  return acceptance;
}

int cases_lost_by_accepting(const Store& store, const std::string& name, const Run& run) {
  const std::optional<Comparison> comparison = against_baseline(store, name, run);
  if (!comparison) return 0;
  return comparison->not_selected + count_verdict(*comparison, Verdict::missing) +
         count_verdict(*comparison, Verdict::failed);
}

}  // namespace stencilbench::inline driver
