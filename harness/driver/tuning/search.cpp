#include "driver/tuning/search.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "driver/tuning/candidate_pool.hpp"
#include "results/case_facts.hpp"

namespace stencilbench::inline driver {
namespace {

using Care = Trials::Care;

/// So many candidates are tried whatever the budget, and a search is not cut below a useful number for another's sake.
constexpr int fewest_candidates = 3;
constexpr int useful_candidates = 5;
constexpr int largest_batch = 12;
/// The best of a batch are timed again, in fresh processes, before one of them becomes the best so far.
constexpr int finalists = 3;
constexpr int finalist_processes = 2;
/// The logarithm of a time ratio that is worth following up.
constexpr double promising = -0.01;

constexpr int least_confirming_processes = 4;
constexpr int planned_confirming_processes = 6;
constexpr int most_confirming_processes = 16;
/// Validation has two calls besides the timed one, and may need a second try at the last.
constexpr double other_validated_calls = 2.2;

/// For predictions that turn out too low.
constexpr double allowance = 1.1;

/// Predicts how long a worker takes, from the last that did the same for another number of candidates.
class WorkerCost {
 public:
  /// Preparing the inputs takes about as long as `preparation` candidates. The guess holds until the first observation.
  WorkerCost(double preparation, double guess_for_each) : preparation_(preparation), seconds_each_(guess_for_each) {}

  void observe(std::size_t candidates, double seconds) {
    const double each = seconds / (preparation_ + static_cast<double>(candidates));
    // Bad news counts in full, and good news by half.
    seconds_each_ = std::exchange(is_guess_, false) ? each : std::max(each, (each + seconds_each_) / 2);
  }
  void guess_at_least(double seconds_each) {
    if (is_guess_) seconds_each_ = std::max(seconds_each_, seconds_each);
  }
  double of(int candidates) const { return seconds_each_ * (preparation_ + candidates); }

 private:
  double preparation_;
  double seconds_each_;
  bool is_guess_ = true;
};

/// A guess at a worker's time for one candidate: two cores fill, copy and compare about a gigabyte a second.
double guessed_seconds(const Case& usual) { return 0.1 + case_metric(usual.result, "field_bytes").value_or(0) / 1e9; }

struct Attempt {
  Candidate* candidate;
  /// Those that it has beyond the candidate that it was made from.
  Moves moves;
  double log_ratio = 0;
};

using Batch = std::vector<Attempt>;

Candidates candidates_in(const Batch& batch, Candidate* before = nullptr) {
  Candidates candidates;
  if (before != nullptr) candidates.push_back(before);
  for (const Attempt& entry : batch) candidates.push_back(entry.candidate);
  return candidates;
}

void drop_failed(Batch& batch) {
  std::erase_if(batch, [](const Attempt& entry) { return !entry.candidate->is_live(); });
}

void sort_by_time(Batch& batch) {
  std::stable_sort(batch.begin(), batch.end(),
                   [](const Attempt& one, const Attempt& other) { return one.log_ratio < other.log_ratio; });
}

class Search {
 public:
  Search(const Case& usual, const Mesh& mesh, const SearchRequest& request, Trials& trials)
      : request_(request), trials_(trials), pool_(usual, mesh), waiting_(request.hints.begin(), request.hints.end()) {
    for (const Move& move : request.moves) waiting_.push_back({move});
  }

  SearchResult run() {
    screen_first_batch();
    result_.least_seconds = search_seconds(fewest_candidates, least_confirming_processes);
    while (best_->is_live() && screen_next_batch()) {
    }
    // A lead far below the threshold is not worth the time that confirming takes.
    if (best_->is_live() && screened_gain_ > std::log1p(request_.rule.threshold) / 2) confirm();
    collect_faults();
    return std::move(result_);
  }

 private:
  double elapsed() const { return trials_.seconds() - start_; }

  /// What follows the compilation of a batch.
  double screening_seconds(int candidates) const {
    return validation_.of(candidates) + timing_.of(candidates + 1) +
           finalist_processes * timing_.of(std::min(candidates, finalists) + 1);
  }

  double closing_seconds(int processes) const {
    const double each = timing_.of(2) + 2 * (Trials::confirming_seconds - Trials::screening_seconds);
    return other_validated_calls * validation_.of(2) + processes * each;
  }

  /// A whole search of one batch.
  double search_seconds(int candidates, int processes) const {
    return waves_for(candidates + 1) * compile_seconds_ + screening_seconds(candidates) + closing_seconds(processes);
  }

  double waves_for(double candidates) const { return std::ceil(candidates / trials_.parallel_jobs()); }

  double share_seconds() const {
    const double served = request_.budget_seconds / search_seconds(useful_candidates, planned_confirming_processes);
    return request_.budget_seconds / std::clamp<double>(std::floor(served), 1, request_.searches);
  }

  /// A batch of so many, of which one wave is still to be compiled.
  bool can_afford(int candidates) const {
    return elapsed() + compile_seconds_ + screening_seconds(candidates) +
               closing_seconds(planned_confirming_processes) <=
           share_seconds();
  }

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

  void compile(const Candidates& candidates) {
    const double before = elapsed();
    trials_.compile(candidates);
    // The longest, since code that is in the cache says nothing about the next.
    compile_seconds_ =
        std::max(compile_seconds_, (elapsed() - before) / waves_for(static_cast<double>(candidates.size())));
  }

  void validate(const Candidates& candidates) {
    const double before = elapsed();
    trials_.validate(candidates, Care::screening);
    validation_.observe(candidates.size(), elapsed() - before);
  }

  /// Adds this share of a fresh process's ratio to each entry's.
  void time(Batch& batch, double weight) {
    if (batch.empty() || !best_->is_live()) return;
    const double before = elapsed();
    const std::vector<double> log_ratios = trials_.time(candidates_in(batch, best_), Care::screening);
    timing_.observe(log_ratios.size(), elapsed() - before);
    for (std::size_t i = 0; i < batch.size(); ++i) batch[i].log_ratio += weight * log_ratios[i + 1];
    drop_failed(batch);
  }

  /// Compiles further candidates, as many at once as the machine can, while there is time to screen them.
  void fill(Batch& batch) {
    for (drop_failed(batch); !waiting_.empty(); drop_failed(batch)) {
      const int size = static_cast<int>(batch.size());
      int count = std::min(trials_.parallel_jobs(), largest_batch - size);
      while (count > 0 && !can_afford(size + count)) --count;
      if (count == 0) return;
      const Batch wave = take(count);
      if (!wave.empty()) compile(candidates_in(wave));
      batch.insert(batch.end(), wave.begin(), wave.end());
    }
  }

  void screen_first_batch() {
    Batch batch = take(fewest_candidates);
    compile(candidates_in(batch, best_));
    if (!best_->is_live()) return;
    // What is slow to compile is slow to interpret and to run, however few its bytes.
    validation_.guess_at_least(compile_seconds_ / 4);
    timing_.guess_at_least(compile_seconds_ / 8);
    fill(batch);
    validate(candidates_in(batch, best_));
    screen(std::move(batch));
  }

  /// Returns whether there may be another.
  bool screen_next_batch() {
    if (waiting_.empty()) turn_to_single_kernels();
    result_.is_complete = waiting_.empty();
    Batch batch;
    fill(batch);
    if (batch.empty()) return waiting_.empty() && !result_.is_complete;
    validate(candidates_in(batch));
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
    const double end = elapsed() + closing_seconds(least_confirming_processes);
    if (end > request_.budget_seconds) return give_up(end);
    const Candidates pair = {&pool_.usual(), best_};
    const auto are_live = [&] { return pair[0]->is_live() && pair[1]->is_live(); };
    trials_.validate(pair, Care::confirming);
    std::vector<double> log_ratios;
    for (double longest = 0; are_live() && wants_process(static_cast<int>(log_ratios.size()), longest);) {
      const double before = elapsed();
      if (before + longest > allowance * request_.budget_seconds)
        return give_up(before + least_confirming_processes * longest);
      log_ratios.push_back(trials_.time(pair, Care::confirming)[1]);
      longest = std::max(longest, elapsed() - before);
    }
    result_.gain = are_live() ? confirmed_gain(log_ratios, request_.rule) : std::nullopt;
    if (!result_.gain) return;
    result_.outcome = SearchResult::Outcome::faster;
    result_.moves = best_->moves;
    result_.tuning = best_->tuning;
  }

  void give_up(double needed_seconds) {
    result_.outcome = SearchResult::Outcome::out_of_time;
    result_.least_seconds = allowance * needed_seconds;
  }

  bool wants_process(int done, double seconds_each) const {
    return done < least_confirming_processes ||
           (done < most_confirming_processes && elapsed() + seconds_each <= share_seconds());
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
  double compile_seconds_ = 0;
  WorkerCost validation_{6, guessed_seconds(pool_.usual().code)};
  WorkerCost timing_{2, guessed_seconds(pool_.usual().code) / 2};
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
