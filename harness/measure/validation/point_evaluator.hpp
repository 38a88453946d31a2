// Evaluates a stencil's formulas at single points, with the errors that rounding can give them. The cost does not
// depend on the size of the grid.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory_resource>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "measure/validation/rounded.hpp"
#include "mesh/field.hpp"
#include "optimizer/ir/program.hpp"

namespace stencilbench::inline measure {

/// A constant that takes the place of every value of an input field, or of a scalar.
struct StandIn {
  std::string input;
  double value = 0;
};

/// A program as it was written, and one call of it. The fields in `on_entry` take the place of those in `call`.
struct FormulasOfCall {
  const ir::Program& program;
  const CallData& call;
  const Fields& on_entry;
};

struct PointValue {
  bool is_written = false;
  /// NaN if it needs a read without a value.
  double value = 0;
  /// Of an int.
  std::int64_t whole = 0;
  /// How far correct code can be from it. Infinite at a pole.
  double bound = 0;
};

/// For each sum and choice, by level: a size that most of its results reach.
using UsualSizes = std::unordered_map<const ir::Node*, std::vector<double>>;
/// Evaluates the outputs at a sample of their elements.
UsualSizes sample_usual_sizes(const FormulasOfCall& formulas);

/// Names a comparison, or a cut to a whole number, that rounding can decide either way.
using CloseCall = std::uint64_t;

class PointEvaluator : private RoundingContext {
 public:
  PointEvaluator(const FormulasOfCall& formulas, const UsualSizes& usual, std::optional<StandIn> stand_in = {});

  PointValue output_at(const std::string& output, const Point& point);

  /// Starts afresh, with the other outcome for these close calls.
  void turn(std::set<CloseCall> turned);
  /// Those met since then. Each has two names: one for its own place, and one for all places with the same values.
  const std::vector<CloseCall>& close_calls() const { return close_calls_; }
  /// The operations done so far.
  std::int64_t work() const { return work_; }

 private:
  friend UsualSizes sample_usual_sizes(const FormulasOfCall& formulas);
  struct Formula;

  struct Operation {
    const ir::Node* node;
    std::array<const Rounded*, 3> operands{};
    /// For a load: one of these.
    const Field* field = nullptr;
    Formula* step = nullptr;
    const std::vector<double>* usual_sizes = nullptr;
    /// Its result is the same everywhere, and was set once.
    bool is_fixed = false;
  };

  struct Formula {
    const ir::Map* map;
    const ir::Assignment* assignment;
    std::uint64_t number = 0;
    /// The rest is filled when the formula is first needed.
    std::vector<Operation> operations;
    /// Of the operations, where they were last run.
    std::vector<Rounded> results;
    const Operation* condition = nullptr;
    const Operation* value = nullptr;
    std::int64_t first_element = 0;
    std::int64_t end_element = 0;
    std::int64_t first_level = 0;
    std::int64_t end_level = 0;

    const Rounded& result_of(const Operation* operation) const { return results[operation - operations.data()]; }
  };

  struct Site {
    Formula* formula;
    std::int64_t element;
    std::int64_t level;
    int summed_level = 0;

    std::uint64_t key() const;
  };

  bool turns(double close_value) override;
  double usual_size(double own_size) override;

  void prepare(Formula& formula);
  bool set_if_fixed(const ir::Node& node, Rounded& result) const;
  const Rounded& step_at(const Site& site, const Site& reader);
  const Rounded& evaluate_step(const Site& site);
  void run(const Site& site);
  void load(const Operation& operation, const Site& site, Rounded& result);

  FormulasOfCall call_;
  const UsualSizes& usual_;
  std::optional<StandIn> stand_in_;
  std::map<std::string, Formula> formulas_;
  std::pmr::unsynchronized_pool_resource memory_;
  std::pmr::unordered_map<std::uint64_t, Rounded> known_{&memory_};
  std::set<CloseCall> turned_;
  std::vector<CloseCall> close_calls_;
  /// What is being computed.
  Site site_{};
  const Operation* operation_ = nullptr;
  std::map<std::pair<const ir::Node*, std::int64_t>, std::vector<double>>* sampled_sizes_ = nullptr;
  std::int64_t work_ = 0;
};

}  // namespace stencilbench::inline measure
