#pragma once

#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "bundle/embedded/stencilbench_abi.h"
#include "device/compiler.hpp"
#include "mesh/field.hpp"
#include "support/error.hpp"

namespace stencilbench::inline device {

/// Loads a shared object for the rest of the process's life. Throws a UserError if that fails or the name is absent.
void* load_symbol(const std::filesystem::path& object, const std::string& name);

/// The path from which to load a shared object. With a placement that is a new copy in memory, moved within its pages.
std::filesystem::path placed_object(const std::filesystem::path& object, std::optional<std::uint64_t> placement);

/// The temporaries of several implementations. They share memory, so that its placement favours none of them.
class Temporaries {
 public:
  Temporaries(const CallData& call, const Team& team, std::uint64_t placement = 0)
      : call_(call), team_(team), placement_(placement) {}

  /// The `ordinal`th field of this type and shape. It is poisoned when it is first asked for, unless it only stands for
  /// an array on a GPU: then it takes no memory.
  Field& get(const Argument& argument, int ordinal, bool is_used_on_host);

 private:
  const CallData& call_;
  const Team& team_;
  std::uint64_t placement_;
  std::map<std::tuple<ValueType, std::string, int>, Field> fields_;
};

/// Code has written outside its arrays.
class Overrun : public UserError {
 public:
  explicit Overrun(const std::string& where) : UserError("overrun: it wrote " + where) {}
};

/// A bundle's arguments, each bound to a value or a field of a call.
class Binding {
 public:
  /// `scalars` take the place of the call's own.
  Binding(const Bundle& bundle, CallData& call, Temporaries& temporaries, const Scalars& scalars);
  virtual ~Binding() = default;
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;

  /// Runs the whole plan on the fields.
  virtual void run() const = 0;

  /// Every field, table and temporary that is bound.
  const std::vector<std::pair<const Argument*, Field*>>& fields() const { return fields_; }
  /// A scalar that a kernel has overwritten, or null.
  const Argument* changed_scalar() const;

 protected:
  struct BoundScalar {
    const Argument* argument;
    std::uint64_t original;
    std::uint64_t passed;
  };

  std::deque<BoundScalar> scalars_;
  std::vector<sb_argument> arguments_;

 private:
  std::vector<std::pair<const Argument*, Field*>> fields_;
};

/// A bundle's kernels, loaded on the CPU. Running them allocates nothing.
class CpuKernels : public Binding {
 public:
  CpuKernels(const Executable& executable, CallData& call, Temporaries& temporaries, const Scalars& scalars = {});

  void run() const override;
  /// Runs one launch of the plan.
  void run(std::size_t launch) const;

 private:
  std::vector<sb_kernel> kernels_;
};

}  // namespace stencilbench::inline device
