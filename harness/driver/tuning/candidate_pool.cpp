#include "driver/tuning/candidate_pool.hpp"

#include <algorithm>

namespace stencilbench::inline driver {
namespace {

std::size_t source_bytes_of(const Candidate& candidate) {
  const Bundle& bundle = candidate.code.bundle();
  return bundle.files.at(bundle.source).size();
}

}  // namespace

CandidatePool::CandidatePool(const Case& usual, const Mesh& mesh)
    : recipe_(usual.recipe),
      mesh_(mesh),
      candidates_{{moves_to(recipe_->tuning), recipe_->tuning, usual}},
      bundle_digests_{usual.result.bundle_digest} {}

Draft CandidatePool::draft_of(const Moves& moves) {
  const Tuning pipeline = pipeline_after(moves);
  return with_moves(drafts_.try_emplace(describe_tuning(pipeline), *recipe_, mesh_, pipeline).first->second, moves);
}

Candidate* CandidatePool::make(const Candidate& from, const Moves& moves) {
  // Greedy fusion can multiply the code, and the compiler's time must stay predictable.
  constexpr std::size_t always_affordable_bytes = 50'000;
  constexpr std::size_t most_growth = 3;
  Candidate candidate{from.moves};
  candidate.moves.insert(candidate.moves.end(), moves.begin(), moves.end());
  const Draft draft = draft_of(candidate.moves);
  candidate.tuning = draft.tuning();
  // In a file, an empty tuning stands for the default, with whatever was done against spills.
  if (candidate.tuning == from.tuning || candidate.tuning.empty()) return nullptr;
  candidate.code.result.config = from.code.result.config;
  candidate.code.set_bundle(draft.bundle());
  if (!bundle_digests_.insert(candidate.code.result.bundle_digest).second ||
      source_bytes_of(candidate) > std::max(always_affordable_bytes, most_growth * source_bytes_of(usual())))
    return nullptr;
  return &candidates_.emplace_back(std::move(candidate));
}

}  // namespace stencilbench::inline driver
