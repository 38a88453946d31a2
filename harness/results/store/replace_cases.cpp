#include "results/store/runs.hpp"

namespace stencilbench::inline results {

void Store::replace_cases(std::int64_t run_id, const std::vector<CaseResult>& cases) {
  Transaction transaction(*database_, Transaction::writing);
  database_->execute("DELETE FROM cases WHERE run_id = ?", run_id);
  save_cases(run_id, cases);
  transaction.commit();
}

}  // namespace stencilbench::inline results
