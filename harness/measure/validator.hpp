#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device/gpu.hpp"
#include "device/kernels.hpp"
#include "measure/case_file.hpp"
#include "measure/inputs.hpp"
#include "optimizer/ir/interpreter.hpp"

namespace stencilbench {

/// Checks implementations on one set of inputs. One of the expect functions must succeed before check() is called.
/// Each function that returns a string returns what is wrong, if anything is.
class Validator {
 public:
  /// `program` is the variant as it was written. Throws ir::InvalidCall before any compiled code sees a bad call.
  /// Code that is not for the CPU runs on `gpu`.
  Validator(const ir::Program& program, const Inputs& inputs, const Team& team, Gpu* gpu = nullptr);

  /// What the user should know about the inputs.
  const std::vector<std::string>& notes() const { return notes_; }

  /// Runs the oracle, which is held to all the rules but the tolerance.
  std::optional<std::string> expect_from_oracle(const Executable& oracle);
  void expect_from_interpreter();
  std::optional<std::string> expect_from_file(const CaseFile& file);

  /// Written points must be finite and within the output's tolerance. All other points, the inputs and the guard
  /// zones must keep their bits. It calls the code twice: with NaN in the temporaries, and with huge numbers.
  std::optional<std::string> check(const Executable& implementation);

  /// The arguments as they are before a call.
  const CallData& call();
  const Fields& expected() const { return expected_; }

 private:
  std::optional<std::string> check(const Binding& kernels);
  std::optional<std::string> find_obstacle(const Bundle& bundle) const;
  std::optional<std::string> run_and_check_surroundings(const Binding& kernels);
  std::optional<std::string> find_damage(const Binding& kernels) const;
  std::optional<std::string> find_wrong_output(const Fields& actual, const Fields& expected) const;
  bool outputs_follow_the_formulas();
  /// Moves the results out of the call, which is then as it was before.
  Fields take_outputs();
  Fields interpret();
  std::map<std::string, Digest> input_digests() const;
  void set_tolerance(const std::string& output, std::span<const std::uint8_t> scale_from);

  const ir::Program& program_;
  const Inputs& inputs_;
  const Team& team_;
  Gpu* gpu_;
  std::vector<Argument> arrays_;
  CallData call_;
  ir::WrittenPoints written_;
  std::map<std::string, Digest> digests_;
  Fields expected_;
  std::map<std::string, double> tolerances_;
  std::vector<std::string> notes_;
  bool expects_oracle_ = false;
  bool outputs_changed_ = false;
};

}  // namespace stencilbench
