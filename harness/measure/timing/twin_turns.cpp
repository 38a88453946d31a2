#include "measure/timing/twin_turns.hpp"

#include <utility>

namespace stencilbench::inline measure {
namespace {

/// What asks about the last call goes to the bench that made it.
class JoinedBench : public Bench {
 public:
  JoinedBench(std::unique_ptr<Bench> own, std::unique_ptr<Bench> twin, std::vector<bool> is_twin)
      : own_(std::move(own)), twin_(std::move(twin)), is_twin_(std::move(is_twin)) {}

  void add(const Executable& implementation, const Scalars& scalars) override {
    Bench& bench = turn_to(numbers_.size());
    numbers_.push_back(bench.size());
    bench.add(implementation, scalars);
  }
  std::size_t size() const override { return numbers_.size(); }

  double time(std::size_t implementation) override { return turn_to(implementation).time(numbers_[implementation]); }
  double time_plainly(std::size_t implementation, std::optional<std::size_t> launch) override {
    return turn_to(implementation).time_plainly(numbers_[implementation], launch);
  }
  double lost_seconds() const override { return last_->lost_seconds(); }
  TimingRemarks remarks(std::size_t implementation) override {
    return turn_to(implementation).remarks(numbers_[implementation]);
  }

  const SpotChecks& spots() const override { return last_->spots(); }
  void reset_outputs() override {
    own_->reset_outputs();
    twin_->reset_outputs();
  }
  const Fields& results() override { return last_->results(); }

 private:
  Bench& turn_to(std::size_t implementation) {
    last_ = is_twin_.at(implementation) ? twin_.get() : own_.get();
    return *last_;
  }

  std::unique_ptr<Bench> own_;
  std::unique_ptr<Bench> twin_;
  std::vector<bool> is_twin_;
  /// Of each implementation, within its bench.
  std::vector<std::size_t> numbers_;
  Bench* last_ = own_.get();
};

}  // namespace

std::unique_ptr<Bench> join_benches(std::unique_ptr<Bench> own, std::unique_ptr<Bench> twin,
                                    std::vector<bool> is_twin) {
  return std::make_unique<JoinedBench>(std::move(own), std::move(twin), std::move(is_twin));
}

}  // namespace stencilbench::inline measure
