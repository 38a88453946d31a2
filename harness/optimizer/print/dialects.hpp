#pragma once

#include <string>

#include "optimizer/print/printer.hpp"

namespace stencilbench::print {

extern const Dialect cpu_dialect;
/// One text serves CUDA, HIP and the emulator; they differ only in the prelude.
extern const Dialect gpu_dialect;

/// An exported function that checks its call, and has each OpenMP thread run the routine.
std::string cpu_kernel(const std::string& name, const loops::Routine& routine);

/// Its parameters are the routine's, in their order. The numbers are its launch bounds.
std::string gpu_kernel(const std::string& name, const loops::Routine& routine, int threads, int least_resident);

}  // namespace stencilbench::print
