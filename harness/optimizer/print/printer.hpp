#pragma once

#include <string>

#include "optimizer/loops/statement.hpp"

// Statements as text. Nothing here decides how a kernel runs.
namespace stencilbench::print {

/// What differs between C++ for a CPU and CUDA or HIP.
struct Dialect {
  /// Of a variable; unless it is constant, its first value does not settle its type.
  std::string (*type_name)(loops::Type type, bool is_constant);
  /// The literal of an infinity or a NaN, as a double.
  std::string (*not_finite)(double number);
  /// The function that makes a value in memory one to compute with, and the reverse; "" if none is needed.
  std::string (*from_stored)(ValueType type);
  std::string (*to_stored)(ValueType type);
  /// The declaration of memory, from the texts of its extents and its origin.
  std::string (*allocation)(const loops::Allocate& memory, const std::vector<std::string>& extents,
                            const std::string& origin);
};

/// The head and the body of a routine, as the lines between a function's braces. Formulas that are left stand in the
/// notation of the stencil language.
std::string lines_of(const loops::Routine& routine, const Dialect& dialect);

extern const Dialect cpu_dialect;
/// One text serves CUDA, HIP and the emulator; they differ only in the prelude.
extern const Dialect gpu_dialect;

/// An exported function that checks its call, and has each OpenMP thread run the routine.
std::string cpu_kernel(const std::string& name, const loops::Routine& routine);

/// Its parameters are the routine's, in their order. The numbers are its launch bounds.
std::string gpu_kernel(const std::string& name, const loops::Routine& routine, int threads, int least_resident);

}  // namespace stencilbench::print
