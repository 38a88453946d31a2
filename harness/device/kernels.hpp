#pragma once

#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "bundle/embedded/stencilbench_abi.h"
#include "device/compiler.hpp"
#include "mesh/field.hpp"

namespace stencilbench {

/// Loads a shared object for the rest of the process's life. Throws a UserError if that fails or the name is absent.
void* load_symbol(const std::filesystem::path& object, const std::string& name);

/// The temporaries of several implementations. They share memory, so that its placement favours none of them.
class Temporaries {
 public:
  Temporaries(const CallData& call, const Team& team, std::uint64_t placement = 0)
      : call_(call), team_(team), placement_(placement) {}

  /// The `ordinal`th field of this type and shape. It is poisoned when it is first asked for.
  Field& get(const Argument& argument, int ordinal);

 private:
  const CallData& call_;
  const Team& team_;
  std::uint64_t placement_;
  std::map<std::tuple<ValueType, std::string, int>, Field> fields_;
};

/// A bundle's kernels, loaded and bound to their arguments. Running them allocates nothing.
class BoundKernels {
 public:
  /// `scalars` take the place of the call's own.
  BoundKernels(const Executable& executable, CallData& call, Temporaries& temporaries, const Scalars& scalars = {});
  BoundKernels(const BoundKernels&) = delete;
  BoundKernels& operator=(const BoundKernels&) = delete;

  /// Runs the whole plan.
  void run() const;
  /// Runs one launch of the plan.
  void run(std::size_t launch) const;

  /// Every field, table and temporary that is bound.
  const std::vector<std::pair<const Argument*, Field*>>& fields() const { return fields_; }
  /// A scalar that a kernel has overwritten, or null.
  const Argument* changed_scalar() const;

 private:
  struct BoundScalar {
    const Argument* argument;
    std::uint64_t original;
    std::uint64_t passed;
  };

  std::deque<BoundScalar> scalars_;
  std::vector<sb_argument> arguments_;
  std::vector<sb_kernel> kernels_;
  std::vector<std::pair<const Argument*, Field*>> fields_;
};

}  // namespace stencilbench
