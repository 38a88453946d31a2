#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "device/compiler.hpp"
#include "measure/inputs/scalars.hpp"
#include "measure/timing/bench.hpp"
#include "measure/validation/result_summary.hpp"
#include "optimizer/language/stencil.hpp"

namespace stencilbench::inline driver {

/// One call of one variant, and the conditions under which it runs. A worker can rebuild all its data from this.
struct Workload {
  Source stencil;
  Variant variant;
  /// As given to --grid. Empty if the call comes from `case_file`.
  std::string grid;
  /// Or the file of a recorded call.
  std::string case_file;
  int levels = 0;
  /// Scalars, bounds and properties that the user or the case file fixes.
  Scalars given;
  int threads = 1;
  CacheState cache = CacheState::cold;
  Backend backend = Backend::cpu;
  /// For any other back end: the name of the GpuModel, and which of the vendor's devices.
  std::string arch;
  int device = 0;
  /// Where `stencil` is in mixed or single precision: the same in double.
  Source stencil_in_double;
  /// For a whole recorded step: its distinct calls. Of the rest, only the threads and the cache state count.
  std::vector<Workload> step_calls;
  /// The name and the cells of the larger grid that the cache model stands for, if there is one.
  std::string model_grid;
  std::int64_t model_cells = 0;

  /// How many times as large as the call's own mesh that grid is.
  double model_scale(const Mesh& mesh) const {
    return model_cells == 0 ? 1 : static_cast<double>(model_cells) / static_cast<double>(mesh.counts.cells);
  }
  bool is_in_double() const { return stencil.precision.empty(); }
  Workload in_double() const {
    Workload twin = *this;
    if (!is_in_double()) twin.stencil = stencil_in_double;
    return twin;
  }
};

/// An implementation of a workload, ready to be validated and timed.
struct Implementation {
  Executable executable;
  /// Take the place of the workload's own in a timing.
  Scalars scalars;
  /// What the timed call must give. Validation finds it.
  ResultSummary expected;
  /// For a whole step, these run in place of `executable`: one for each of Workload::step_calls.
  std::vector<Executable> step_calls;
  /// Where it cannot share its group's arrays: the call from which it gets its own.
  std::optional<Workload> own_call;
  /// The fields of that call which are timed with the values of one of the group's, and that one's name.
  std::map<std::string, std::string> borrowed_inputs;
  /// A turn's time is its own, times `weight`, plus those of the addends. Each of these has its own call.
  double weight = 1;
  std::vector<Implementation> addends;
  /// Foreign code that was built for this very call, so that other options would not mend it.
  bool is_built_for_call = false;
};

/// Pointers to an implementation and its addends.
template <class Code>
std::vector<Code*> terms_of(Code& implementation) {
  std::vector<Code*> terms = {&implementation};
  for (Code& addend : implementation.addends) terms.push_back(&addend);
  return terms;
}

/// Why an implementation has failed, as far as anything acts on that.
enum class FailureCause : std::uint8_t {
  other,
  /// It wrote outside its arrays, or crashed on a bad address.
  bad_access,
  /// In the timed call, and within the call's region.
  wrong_values,
  /// It is right for other bounds.
  other_bounds,
};

struct Failure {
  std::string text;
  FailureCause cause = FailureCause::other;
};

}  // namespace stencilbench::inline driver
