#include "driver/tuning/search.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "driver/tuning/candidate_pool.hpp"
#include "support/lists.hpp"

namespace stencilbench::inline driver {
namespace {

using Care = Trials::Care;

/// So many candidates are tried whatever the budget.
constexpr int fewest_candidates = 3;
constexpr int largest_batch = 12;
/// The share of the budget in which batches start. The rest is for the last one's timings, and for confirming.
constexpr double share_with_lead = 0.5;
constexpr double share_without_lead = 0.75;
/// The best of a batch are timed again, in fresh processes, before one of them becomes the best so far.
constexpr int finalists = 3;
constexpr int finalist_processes = 2;
/// The logarithm of a time ratio that is worth following up.
constexpr double promising = -0.01;

constexpr int least_confirming_processes = 4;
constexpr int most_confirming_processes = 16;

struct Attempt {
  Candidate* candidate;
  /// Those that it has beyond the candidate that it was made from.
  Moves moves;
  double log_ratio = 0;
};

using Batch = std::vector<Attempt>;

Candidates candidates_in(const Batch& batch, Candidate* before = nullptr) {
  Candidates candidates = mapped(batch, &Attempt::candidate);
  if (before != nullptr) candidates.insert(candidates.begin(), before);
  return candidates;
}

void drop_failed(Batch& batch) {
  std::erase_if(batch, [](const Attempt& entry) { return !entry.candidate->is_live(); });
}

void sort_by_time(Batch& batch) { std::ranges::stable_sort(batch, {}, &Attempt::log_ratio); }

class Search {
 public:
  Search(const Case& usual, const Mesh& mesh, const SearchRequest& request, Trials& trials)
      : request_(request), trials_(trials), pool_(usual, mesh), waiting_(request.hints.begin(), request.hints.end()) {
    for (const Move& move : request.moves) waiting_.push_back({move});
  }

  SearchResult run() {
    screen_first_batch();
    while (best_->is_live() && screen_next_batch()) {
    }
    if (best_->is_live() && has_lead()) confirm();
    collect_faults();
    return std::move(result_);
  }

 private:
  double elapsed() const { return trials_.seconds() - start_; }

  /// A batch takes candidates for half of the time until this share of the budget is spent.
  double end_of_filling(double share) const { return (elapsed() + share * request_.budget_seconds) / 2; }
  /// A lead far below the threshold is not worth the time that confirming takes.
  bool has_lead() const { return screened_gain_ > std::log1p(request_.rule.threshold) / 2; }

  /// Once all kernels have had each move together, each gets them alone, the most promising first.
  void turn_to_single_kernels() {
    if (std::exchange(has_turned_to_kernels_, true)) return;
    sort_by_time(screened_);
    Moves broad;
    for (const Attempt& entry : screened_) {
      if (entry.moves.size() == 1 && entry.moves[0].kernel.empty()) broad.push_back(entry.moves[0]);
    }
    for (const Move& move : moves_for_single_kernels(broad, pool_.draft_of(best_->moves))) waiting_.push_back({move});
  }

  /// Up to this many candidates with new code, each from the best so far.
  Batch take(int count) {
    Batch taken;
    for (; std::ssize(taken) < count && !waiting_.empty(); waiting_.pop_front()) {
      if (Candidate* made = pool_.make(*best_, waiting_.front())) taken.push_back({made, waiting_.front()});
    }
    return taken;
  }

  /// Adds this share of a fresh process's ratio to each entry's.
  void time(Batch& batch, double weight) {
    if (batch.empty() || !best_->is_live()) return;
    const std::vector<double> log_ratios = trials_.time(candidates_in(batch, best_), Care::screening);
    for (std::size_t i = 0; i < batch.size(); ++i) batch[i].log_ratio += weight * log_ratios[i + 1];
    drop_failed(batch);
  }

  /// Compiles further candidates, as many at once as the machine can.
  void fill(Batch& batch, double until) {
    for (drop_failed(batch); !waiting_.empty() && std::ssize(batch) < largest_batch && elapsed() < until;
         drop_failed(batch)) {
      const Batch wave = take(std::min(trials_.parallel_jobs(), largest_batch - static_cast<int>(batch.size())));
      if (!wave.empty()) trials_.compile(candidates_in(wave));
      batch.insert(batch.end(), wave.begin(), wave.end());
    }
  }

  void screen_first_batch() {
    const double until = end_of_filling(share_with_lead);
    Batch batch = take(fewest_candidates);
    trials_.compile(candidates_in(batch, best_));
    if (!best_->is_live()) return;
    fill(batch, until);
    trials_.validate(candidates_in(batch, best_), Care::screening);
    screen(std::move(batch));
  }

  /// Returns whether there may be another.
  bool screen_next_batch() {
    if (waiting_.empty()) turn_to_single_kernels();
    result_.is_complete = waiting_.empty();
    Batch batch;
    fill(batch, end_of_filling(has_lead() ? share_with_lead : share_without_lead));
    if (batch.empty()) return waiting_.empty() && !result_.is_complete;
    trials_.validate(candidates_in(batch), Care::screening);
    screen(std::move(batch));
    return true;
  }

  void screen(Batch batch) {
    drop_failed(batch);
    time(batch, 1);
    result_.timed_candidates += static_cast<int>(batch.size());
    screened_.insert(screened_.end(), batch.begin(), batch.end());
    sort_by_time(batch);
    std::erase_if(batch, [](const Attempt& entry) { return entry.log_ratio > promising; });
    const auto cut = batch.begin() + std::min<std::ptrdiff_t>(finalists, std::ssize(batch));
    Batch leaders(batch.begin(), cut);
    for (Attempt& entry : leaders) entry.log_ratio = 0;
    for (int process = 0; process < finalist_processes; ++process) time(leaders, 1.0 / finalist_processes);
    sort_by_time(leaders);
    std::erase_if(leaders, [](const Attempt& entry) { return entry.log_ratio > promising; });
    if (leaders.empty() || !best_->is_live()) return;
    best_ = leaders[0].candidate;
    screened_gain_ -= leaders[0].log_ratio;
    // What else looked good may add to that, so it comes next: the other leaders together, then each alone.
    for (auto entry = batch.end(); entry != cut;) waiting_.push_front((--entry)->moves);
    Moves together;
    for (std::size_t i = leaders.size() - 1; i > 0; --i) {
      waiting_.push_front(leaders[i].moves);
      together.insert(together.end(), leaders[i].moves.begin(), leaders[i].moves.end());
    }
    if (leaders.size() > 2) waiting_.push_front(together);
  }

  void confirm() {
    const Candidates pair = {&pool_.usual(), best_};
    const auto are_live = [&] { return pair[0]->is_live() && pair[1]->is_live(); };
    trials_.validate(pair, Care::confirming);
    std::vector<double> log_ratios;
    for (double longest = 0; are_live() && wants_process(static_cast<int>(log_ratios.size()), longest);) {
      const double before = elapsed();
      log_ratios.push_back(trials_.time(pair, Care::confirming)[1]);
      longest = std::max(longest, elapsed() - before);
    }
    result_.gain = are_live() ? confirmed_gain(log_ratios, request_.rule) : std::nullopt;
    if (!result_.gain) return;
    result_.outcome = SearchResult::Outcome::faster;
    result_.moves = best_->moves;
    result_.tuning = best_->tuning;
  }

  bool wants_process(int done, double seconds_each) const {
    return done < least_confirming_processes ||
           (done < most_confirming_processes && elapsed() + seconds_each <= request_.budget_seconds);
  }

  void collect_faults() {
    if (!pool_.usual().is_live()) {
      result_ = {.outcome = SearchResult::Outcome::failed, .faults = {pool_.usual().code.result.message}};
      return;
    }
    for (const Candidate& candidate : pool_.all()) {
      if (candidate.code.result.status == CaseStatus::failed)
        result_.faults.push_back(describe_tuning(candidate.tuning) + ": " + candidate.code.result.message);
    }
  }

  const SearchRequest& request_;
  Trials& trials_;
  const double start_ = trials_.seconds();
  CandidatePool pool_;
  Candidate* best_ = &pool_.usual();
  /// The logarithm of its speedup over the default, by the timings that chose it.
  double screened_gain_ = 0;
  std::deque<Moves> waiting_;
  Batch screened_;
  bool has_turned_to_kernels_ = false;
  SearchResult result_;
};

}  // namespace

SearchResult search_schedules(const Case& usual, const Mesh& mesh, const SearchRequest& request, Trials& trials) {
  return Search(usual, mesh, request, trials).run();
}

std::optional<ConfirmedGain> confirmed_gain(std::span<const double> log_ratios, const DecisionRule& rule) {
  const Estimate estimate = trimmed_mean({log_ratios.begin(), log_ratios.end()}, 0.1);
  const std::optional<Interval> times = judge(estimate, rule).change.interval;
  if (!times || -estimate.value < std::log1p(rule.threshold) || estimate.value + error_bound(estimate, rule.alpha) >= 0)
    return std::nullopt;
  return ConfirmedGain{
      std::exp(-estimate.value), {1 / times->high, 1 / times->low}, static_cast<int>(log_ratios.size())};
}

}  // namespace stencilbench::inline driver
