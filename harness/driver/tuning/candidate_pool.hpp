#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "driver/tuning/trials.hpp"

namespace stencilbench::inline driver {

/// Makes and owns the candidates of one search, so that no code is tried twice.
class CandidatePool {
 public:
  /// `usual` is the generated case as planning left it. The mesh must outlive the pool.
  CandidatePool(const Case& usual, const Mesh& mesh);

  /// The code that the others have to beat.
  Candidate& usual() { return candidates_.front(); }
  const std::deque<Candidate>& all() const { return candidates_; }

  /// The code after these further moves. Null if that is an earlier candidate's, or far too long to compile.
  Candidate* make(const Candidate& from, const Moves& moves);
  Draft draft_of(const Moves& moves);

 private:
  std::shared_ptr<const Recipe> recipe_;
  const Mesh& mesh_;
  /// By the description of their pipeline.
  std::map<std::string, Draft> drafts_;
  std::deque<Candidate> candidates_;
  std::set<std::string> bundle_digests_;
};

}  // namespace stencilbench::inline driver
