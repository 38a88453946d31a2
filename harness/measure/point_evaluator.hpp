// Evaluates a stencil's formulas at single points, and bounds what rounding can do to each result. The cost does not
// depend on the size of the grid. It only advises: expected values never come from here.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "mesh/field.hpp"
#include "optimizer/ir/program.hpp"

namespace stencilbench {

struct PointValue {
  /// NaN if it needs a read without a value, or too much work.
  double value = 0;
  /// How far the value can move if each input and each operation is off by the relative tolerance. May be infinite.
  double error = 0;
};

/// A constant that takes the place of every value of an input field, or of a scalar.
struct StandIn {
  std::string input;
  double value = 0;
};

class PointEvaluator {
 public:
  /// `program` is as it was written. The fields in `on_entry` take the place of those in `call`.
  PointEvaluator(const ir::Program& program, const CallData& call, const Fields& on_entry, double relative,
                 std::optional<StandIn> stand_in = {});

  /// One whose errors are those of rounding alone: a unit in the last place for each value, in that value's own type.
  static PointEvaluator for_rounding(const ir::Program& program, const CallData& call, const Fields& on_entry);

  /// Whether those errors can leave `value` at a point that held `before`. They may also turn a comparison.
  bool can_give(const std::string& output, const Point& point, double value, double before);
  /// Nothing if the call does not write that point.
  std::optional<PointValue> output_at(const std::string& output, const Point& point);
  /// The operations done so far.
  std::int64_t work() const { return work_; }

 private:
  struct Formula;

  struct Operation {
    const ir::Node* node;
    std::array<std::size_t, 3> operands{};
    /// For a load: one of these.
    const Field* field = nullptr;
    Formula* step = nullptr;
    /// Of a constant, a scalar, or a load that has a stand-in.
    std::optional<double> fixed;
  };

  struct Formula {
    const ir::Map* map;
    const ir::Assignment* assignment;
    /// The rest is filled when the formula is first needed.
    std::vector<Operation> operations;
    std::size_t condition = 0;
    std::size_t value = 0;
    double first_level = 0;
    double end_level = 0;
  };

  /// A formula at an element and a level.
  using Site = std::tuple<Formula*, std::int64_t, std::int64_t>;

  void prepare(Formula& formula);
  std::optional<PointValue> evaluate(const Site& site);
  void run(const Site& site, int summed_level);
  PointValue run(const Operation& operation, const Site& site, int summed_level);
  PointValue load(const Operation& operation);
  PointValue compute(const Operation& operation) const;
  PointValue rounded(ValueType type, PointValue exact, bool is_library_call = false) const;
  double share_lost_in(ValueType type) const;

  const ir::Program& program_;
  const CallData& call_;
  const Fields& on_entry_;
  double relative_;
  bool rounds_by_type_ = false;
  std::optional<StandIn> stand_in_;
  std::map<std::string, Formula> formulas_;
  std::map<Site, std::optional<PointValue>> known_;
  /// Sites that wait to be evaluated, the last first. Recursion would overflow the stack in a long scan.
  std::vector<Site> waiting_;
  /// Of the operations of the formula that is being run.
  std::vector<PointValue> results_;
  std::int64_t work_ = 0;
};

}  // namespace stencilbench
