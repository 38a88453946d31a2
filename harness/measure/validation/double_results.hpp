// What a call gives in double precision, against which its results in mixed and single precision are measured.
#pragma once

#include <map>
#include <string>

#include "measure/validation/validator.hpp"

namespace stencilbench::inline measure {

/// Both are relative to the output in double: to its largest magnitude, and to its root mean square.
struct Deviation {
  double max = 0;
  double rms = 0;
};

class DoubleResults {
 public:
  /// Interprets the program, and keeps only its outputs. Throws ir::InvalidCall.
  DoubleResults(const ir::Program& program, const Inputs& inputs, const Team& team);

  /// For each output that is written, of the code that `validator` has just checked on the same call.
  std::map<std::string, Deviation> deviations_of(const Validator& validator) const;

 private:
  Fields outputs_;
  ir::WrittenPoints written_;
  const Team& team_;
};

}  // namespace stencilbench::inline measure
