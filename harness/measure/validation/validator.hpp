#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "device/gpu_kernels.hpp"
#include "device/kernels.hpp"
#include "measure/inputs/inputs.hpp"
#include "measure/inputs/stored_call.hpp"
#include "measure/validation/output_check.hpp"
#include "optimizer/ir/interpreter.hpp"

namespace stencilbench::inline measure {

/// Checks implementations on one set of inputs. One of the expect functions must succeed before check() is called.
/// Each function that returns a string returns what is wrong, if anything is.
class Validator {
 public:
  /// `program` is the variant as it was written. Throws ir::InvalidCall before any compiled code sees a bad call.
  /// Code that is not for the CPU runs on `gpu`. The fields in `ready` have the values of `inputs` already.
  Validator(const ir::Program& program, const Inputs& inputs, const Team& team, Gpu* gpu = nullptr, Fields ready = {});
  Validator(const Validator&) = delete;
  Validator& operator=(const Validator&) = delete;

  /// Called now and then during a long check, which must not be taken for a hang.
  std::function<void()> on_progress;
  /// May be set to arrays that all Validators of one stencil, mesh and number of levels use in turn. Then a field goes
  /// to the GPU only if it had other values in the last one.
  std::shared_ptr<GpuArrays> gpu_arrays;

  /// What the user should know about the inputs.
  const std::vector<std::string>& notes() const { return notes_; }

  /// Runs the oracle, which is held to all the rules but the tolerance.
  std::optional<std::string> expect_from_oracle(const Executable& oracle);
  void expect_from_interpreter();
  std::optional<std::string> expect_from_file(const StoredCall& file);
  bool expects_finite_values() const;

  using Tolerances = OutputCheck::Tolerances;
  const Tolerances& tolerances() const { return check_->tolerances; }
  /// For a call that covers a part of another's domain, where the largest values may lie elsewhere.
  void widen_tolerances(const Tolerances& of_whole_domain);

  /// Written points must be within their error bounds. All other points, the inputs and the guard
  /// zones must keep their bits. It calls the code twice: with NaN in the temporaries, and with huge numbers.
  std::optional<std::string> check(const Executable& implementation);
  /// Only the first of those calls.
  std::optional<std::string> check_once(const Executable& implementation);
  enum class Finding : std::uint8_t { other, overrun, wrong_output };
  /// The kind of fault that the last of those checks has found, if it found one.
  Finding finding() const { return finding_; }
  /// Judges what another program with the same arguments gives, as it would compiled code.
  std::optional<std::string> check_formulas(const ir::Program& other);

  /// Whether the formulas would pass with a stand-in for one input: at these points of one output, or everywhere.
  bool passes_with(const StandIn& stand_in, const std::string& output, const std::vector<Point>& points);
  bool passes_with(const StandIn& stand_in);
  /// Advice is not worth the time and memory that the interpreter takes on a large grid.
  bool can_afford_interpreter() const;

  /// The arguments as they are before a call.
  const CallData& call();
  /// The call's fields as the code that was last checked left them.
  const Fields& results() const { return call_.fields; }
  const Fields& expected() const { return expected_; }
  const ir::WrittenPoints& written() const { return written_; }
  /// Hands over the call's fields as they are before a call, for another Validator.
  Fields release_fields() &&;
  Fields release_expected() && { return std::move(expected_); }

 private:
  std::optional<std::string> check(const Executable& implementation, bool twice);
  std::optional<std::string> check(const Binding& kernels, bool twice, OutputCheck::Scope scope);
  std::optional<std::string> find_obstacle(const Bundle& bundle) const;
  std::optional<std::string> run_and_check_surroundings(const Binding& kernels);
  std::optional<std::string> run_on_host(const Binding& kernels);
  std::optional<std::string> run_on_gpu(const GpuKernels& kernels);
  std::optional<std::string> find_wrong_results(OutputCheck::Scope scope);
  std::optional<std::string> find_damage(const Binding& kernels) const;
  std::optional<std::string> find_wrong_output(const Fields& actual, OutputCheck::Scope scope);
  OutputCheck::OnEntry values_on_entry() const;
  /// Moves the results out of the call, which is then as it was before.
  Fields take_outputs();
  Fields interpret(const ir::Program& program);
  std::map<std::string, Digest> digests_of(bool also_outputs) const;
  void forget_expected();
  void prepare_checks(OutputCheck::Source source);

  const ir::Program& program_;
  const Inputs& inputs_;
  const Team& team_;
  Gpu* gpu_;
  std::vector<Argument> arrays_;
  CallData call_;
  ir::WrittenPoints written_;
  std::map<std::string, Digest> digests_;
  Fields expected_;
  std::unique_ptr<OutputCheck> check_;
  std::vector<std::string> notes_;
  /// The bundle that gave the expected values, if one did.
  std::optional<Bundle> oracle_;
  bool outputs_changed_ = false;
  /// The outputs in the call's fields that have come from a GPU, and those that have passed before.
  Downloaded downloaded_;
  std::set<std::pair<Downloaded, OutputCheck::Scope>> passed_;
  Finding finding_ = Finding::other;
};

/// Whether `bundle` is another build of the source that `oracle` was built from.
bool is_build_of(const Bundle& oracle, const Bundle& bundle);

}  // namespace stencilbench::inline measure
