// Finds the inputs that code could ignore and still pass validation.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "measure/validation/validator.hpp"

namespace stencilbench::inline measure {

/// The check is blind to an input if, in each call, a constant can take its place without moving any output beyond
/// its tolerance. The candidates are the fields and the floating scalars that the variant reads.
class BlindInputs {
 public:
  explicit BlindInputs(const ir::Program& program);

  /// Drops the candidates that move an output at a sample of this call's points. `validator` has its expected values.
  void sample(Validator& validator);
  /// Drops those that move any point. `validator` is the one that was sampled last.
  void confirm(Validator& validator);

  /// What to tell the user, if any candidate is left.
  std::optional<std::string> note() const;

 private:
  struct Candidate {
    /// The outputs whose formulas lead to it.
    std::set<std::string> outputs;
    /// A constant that has gone unnoticed.
    double stand_in = 0;
    /// An inout field of which no old value has counted so far, however large. A program may write a point, and then
    /// read it, where only the bounds of the call say so. That hides nothing from the check.
    bool may_be_overwritten = false;
  };

  std::map<std::string, Candidate> candidates_;
  /// The map of each output.
  std::map<std::string, ir::Map> writes_;
};

}  // namespace stencilbench::inline measure
