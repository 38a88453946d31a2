#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <vector>

#include "mesh/field.hpp"
#include "optimizer/ir/expr.hpp"

namespace stencilbench::ir {

/// 0 for a point that has a value. Otherwise it tells which read or operation had none.
using Fault = std::int16_t;

/// Where a load or a table access finds its data, and how it reports that there is none.
struct ReadSource {
  /// Null if the values are unknown, or not wanted.
  const Field* values = nullptr;
  /// Null if no read has a value.
  const Layout* layout = nullptr;
  /// For a temporary: which of its points have no value, indexed as its values are from level 0.
  const Fault* faults = nullptr;
  Fault no_neighbour = 1;
  Fault no_level = 1;
  bool is_matrix = false;
  /// The levels that have values, within those of the layout.
  int first_level = 0;
  int end_level = 0;
};

/// The values that are needed to compute `wanted`, and to know where `roots` have a value at all.
std::set<Expr> values_needed(const std::vector<Expr>& roots, std::vector<Expr> wanted);

/// Evaluates expressions one column at a time, and tracks which points depend on a read without a value.
class ColumnEvaluator {
 public:
  struct Lanes {
    /// Of every type.
    std::vector<double> values;
    std::vector<Fault> faults;
    /// Only of int arithmetic and of int64s, where `values` may have lost digits.
    std::vector<std::int64_t> exact;

    std::int64_t whole(int lane) const { return exact.empty() ? static_cast<std::int64_t>(values[lane]) : exact[lane]; }
    bool holds(int lane) const { return faults[lane] == 0 && values[lane] != 0; }
  };

  /// Computes the values of `wanted`, and only the faults of the other roots. `fault_of` gives the fault of an
  /// operation with an int result, for the points where it has none.
  ColumnEvaluator(const std::vector<Expr>& roots, const std::vector<Expr>& wanted, const Mesh& mesh,
                  const Scalars& scalars, const std::function<ReadSource(const Expr&)>& source_of,
                  const std::function<Fault(const Expr&)>& fault_of, int lanes);

  /// Lane i is then level first_level + i of this element.
  void evaluate(std::int64_t element, int first_level, int summed_level = 0);
  /// Valid for the evaluator's lifetime. An expression that does not depend on the level and is no root has one lane.
  const Lanes& result(const Expr& expr) const { return steps_[index_of_.at(expr)].lanes; }

 private:
  struct Step {
    Expr expr;
    std::array<const Lanes*, 3> operands{};
    bool wants_values = false;
    /// Lanes that are computed; the rest repeat the first.
    int computed = 1;
    std::optional<std::int64_t> shift;
    ReadSource source;
    Fault no_result = 1;
    Lanes lanes;
  };

  void run(Step& step, std::int64_t element, int first_level) const;
  void run_neighbour(Step& step) const;
  static void run_load(Step& step, int first_level);
  static void run_matrix_load(Step& step);
  static void run_arithmetic(Step& step);
  static void run_int_arithmetic(Step& step);
  static void pass_faults_on(Step& step);

  const Mesh& mesh_;
  const Scalars& scalars_;
  std::vector<Step> steps_;
  std::map<Expr, std::size_t> index_of_;
  std::optional<int> last_first_level_;
  int summed_level_ = 0;
};

}  // namespace stencilbench::ir
