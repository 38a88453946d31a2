#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "mesh/field.hpp"
#include "optimizer/ir/program.hpp"
#include "support/error.hpp"
#include "support/team.hpp"

namespace stencilbench::ir {

/// For each output, 1 at the offsets of the points that a call writes.
using WrittenPoints = std::map<std::string, std::vector<std::uint8_t>>;

/// A call whose bounds are impossible, or in which a written point depends on a read or an int that has no value.
class InvalidCall : public UserError {
 public:
  InvalidCall(const std::string& message, Place cause) : UserError(message), place(cause) {}
  /// Of the read or the operation in the stencil file; line 0 if the fault is in neither.
  Place place;
};

/// The meaning of a program: runs it map by map. Reads only `call` and writes only `outputs`, which must start as
/// copies of the call's outputs. Throws InvalidCall.
WrittenPoints interpret(const Program& program, const CallData& call, Fields& outputs, const Team& team);

/// Throws InvalidCall exactly when interpret() would, but computes only the values that decide it. The program is one
/// call, as it is before the passes.
WrittenPoints check_call(const Program& program, const CallData& call, const Team& team);

/// Throws InvalidCall unless each domain, and each part of a column, lies within the mesh and the levels.
void check_bounds(const Program& program, const Scalars& scalars);

}  // namespace stencilbench::ir
