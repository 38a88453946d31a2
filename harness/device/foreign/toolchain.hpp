// Foreign code becomes two shared objects: its own library, and a small caller that passes each parameter in its type.
#pragma once

#include <memory>
#include <string>

#include "device/toolchain.hpp"

namespace stencilbench::inline device {

/// Only what decides the library, so that one build serves every grid and variant.
Bundle library_bundle(const Bundle& foreign);
/// Bundles that give the same text can share a toolchain.
std::string foreign_target_of(const Bundle& foreign);
/// Compiles the sources, or hands out the stored library. Its name is the compilers' versions, or "" for a library.
/// Throws a UserError if a compiler is missing.
std::unique_ptr<Toolchain> foreign_toolchain(const Bundle& foreign, const CompilerCommand& host);

/// What the caller exports for each routine. Parameter `i` comes from `pointers[i]` or from `values[i]`.
/// It returns the routine's handle or status, if it has one.
using ForeignCaller = std::intptr_t (*)(void* routine, void* const* pointers, const double* values);

/// For the host's compiler. `library` is the name of a file in the same folder as the object that this will give.
Bundle caller_bundle(const Bundle& foreign, const std::string& library);

}  // namespace stencilbench::inline device
