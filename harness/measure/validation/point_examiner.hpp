#pragma once

#include <optional>
#include <set>
#include <string>

#include "measure/validation/point_evaluator.hpp"

namespace stencilbench::inline measure {

/// Decides whether correct code can leave a value at a point. Each thread needs its own.
class PointExaminer {
 public:
  PointExaminer(const FormulasOfCall& formulas, const UsualSizes& usual)
      : as_written_(formulas, usual), with_turns_(formulas, usual) {}

  struct Output {
    const std::string& name;
    /// Its values before the call, wherever the formulas may leave them.
    const Field& before;
    /// Its largest magnitude.
    double largest;
  };

  struct Finding {
    bool is_right = false;
    /// What the formulas give if no close call is turned, and by how much code may miss that.
    PointValue formulas;
    double allowed = 0;
  };

  /// Of the value that `field` has at `offset`.
  Finding examine(const Output& output, const Field& field, std::int64_t offset);
  /// It has spent so much work on wrong values that the rest is better left.
  bool is_weary() const;

 private:
  bool turning_explains(const Output& output, const Field& field, std::int64_t offset);

  PointEvaluator as_written_;
  PointEvaluator with_turns_;
  /// What explained the last point, which in a scan explains most of the next.
  std::set<CloseCall> last_turned_;
  std::int64_t last_element_ = -1;
  std::int64_t wasted_work_ = 0;
};

/// The share of its own magnitude by which a stored value of this type may be off, whatever the formulas are.
double stored_allowance(ValueType type);

Point point_at(const Layout& layout, std::int64_t offset);
bool has_same_bits(const Field& first, const Field& second, std::int64_t offset);

}  // namespace stencilbench::inline measure
