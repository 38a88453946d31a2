// Calls with fewer levels, which catch code that ignores a vertical bound, and calls with other thresholds.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "measure/validation/validator.hpp"

namespace stencilbench::inline measure {

/// Which vertical bounds move inwards.
struct LevelCut {
  bool start = false;
  bool end = false;

  bool moves_any_of(const Scalars& scalars) const {
    return (start && scalars.contains(builtin::vertical_start)) || (end && scalars.contains(builtin::vertical_end));
  }
};

/// Makes such calls from the one with the test inputs. Their expected values are the interpreter's, since a reference
/// may assume whole columns. They cover only the domain's first few hundred elements, which makes that cheap.
class LevelCuts {
 public:
  /// `whole` has the expected values of `inputs`, and gives up its fields.
  LevelCuts(const ir::Program& program, const Variant& variant, const RandomInputs& inputs, Validator&& whole,
            const Team& team, Gpu* gpu);

  /// Keeps the scalars in `given`. Null if the cut would move one of them, leave no level, or make the call invalid or
  /// its results infinite. Valid until the next is made.
  Validator* make(LevelCut cut, const Scalars& given);
  /// Levels for the scalars that are compared with the level. They reach both sides of such as max(2, nrdmax-2).
  std::array<int, 2> other_thresholds() const;
  /// As make(), with whole columns, all thin masks set, and each such scalar at that level. Null also if there is none.
  Validator* make_with_thresholds_at(int level, const Scalars& given);

 private:
  struct Call {
    Call(const LevelCuts& cuts, RandomInputs cut_inputs, Fields ready);

    RandomInputs inputs;
    ir::Program program;
    Validator validator;
  };

  /// Replaces `call_`, and says whether the new one can be checked.
  bool try_call(const Scalars& given, ThinFields thin);
  Validator* make_on_few_elements(const Scalars& given, ThinFields thin);

  const ir::Program& program_;
  const Variant& variant_;
  const RandomInputs& inputs_;
  const Mesh& mesh_;
  const Team& team_;
  Gpu* gpu_;
  Validator::Tolerances tolerances_;
  std::set<std::string> outputs_written_;
  /// Fields with the values of `inputs_`, which need not be drawn again.
  Fields spare_;
  std::unique_ptr<Call> call_;
};

}  // namespace stencilbench::inline measure
