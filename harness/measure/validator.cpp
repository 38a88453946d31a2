#include "measure/validator.hpp"

#include <algorithm>
#include <utility>

#include "device/kernels.hpp"
#include "measure/field_comparison.hpp"
#include "support/text.hpp"

namespace stencilbench {

Validator::Validator(const ir::Program& program, const Inputs& inputs, const Team& team)
    : program_(program),
      inputs_(inputs),
      team_(team),
      call_(inputs.make_call(team)),
      written_(ir::check_call(program, call_, team)) {
  arrays_ = array_arguments(inputs.stencil(), *call_.mesh);
  // The call has passed its check, so no written point depends on an offset that leaves the column.
  for (auto& [name, field] : call_.fields) {
    if (const std::int64_t moved = inputs.clamp_offsets(name, field); moved > 0) {
      notes_.push_back(fmt::format("clamped {} of {} into the valid range; no result depends on them",
                                   counted(moved, "level offset"), name));
    }
  }
  digests_ = input_digests();
}

std::map<std::string, Digest> Validator::input_digests() const {
  constexpr std::int64_t chunk_bytes = 1 << 20;
  std::map<std::string, Digest> digests;
  for (const Argument& argument : arrays_) {
    if (argument.is_output()) continue;
    const std::span<const std::byte> bytes = call_.fields.at(argument.name).bytes();
    std::vector<Digest> chunks((bytes.size() + chunk_bytes - 1) / chunk_bytes);
    team_.share(std::ssize(chunks), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i)
        chunks[i] = digest_of(&bytes[i * chunk_bytes], std::min(chunk_bytes, std::ssize(bytes) - i * chunk_bytes));
    });
    digests[argument.name] = digest_of(chunks.data(), chunks.size() * sizeof(Digest));
  }
  return digests;
}

const CallData& Validator::call() {
  for (const Argument& argument : arrays_) {
    if (argument.is_output() && outputs_changed_) inputs_.restore(argument, call_.fields.at(argument.name), team_);
  }
  outputs_changed_ = false;
  return call_;
}

void Validator::set_tolerance(const std::string& output, std::span<const std::uint8_t> scale_from) {
  const Field& expected = expected_.at(output);
  const bool exact = expected.type() != ValueType::real;
  tolerances_[output] =
      exact ? 0 : inputs_.stencil().fields.at(output).tolerance * largest_magnitude(expected, scale_from, team_);
}

std::optional<std::string> Validator::find_changed_input() {
  std::optional<std::string> first;
  const std::map<std::string, Digest> now = input_digests();
  for (const Argument& argument : arrays_) {
    if (argument.is_output() || now.at(argument.name) == digests_.at(argument.name)) continue;
    Field& field = call_.fields.at(argument.name);
    Field original = inputs_.make_field(argument, team_);
    inputs_.clamp_offsets(argument.name, original);
    if (const auto overrun = field.find_overrun(argument.name); overrun && !first)
      first = "overrun: it wrote " + *overrun;
    if (!first)
      first = "it changed the input " +
              find_disagreement(argument.name, field, original, {}, team_).value_or(argument.name);
    field.copy_from(original, team_);
  }
  return first;
}

std::optional<std::string> Validator::run_and_check_surroundings(const Executable& implementation) {
  if (auto mismatch = argument_mismatch(implementation.bundle, program_.arguments)) return mismatch;
  if (auto unmet = unmet_precondition(implementation.bundle, *call_.mesh, call_.scalars)) return unmet;
  call();
  Temporaries temporaries(call_, team_);
  const BoundKernels kernels(implementation, call_, temporaries);
  outputs_changed_ = true;
  kernels.run();
  if (auto changed = find_changed_input()) return changed;
  for (const auto& [argument, field] : kernels.fields()) {
    if (argument->role != Role::temporary && !argument->is_output()) continue;
    if (const auto overrun = field->find_overrun(argument->name)) return "overrun: it wrote " + *overrun;
  }
  return std::nullopt;
}

std::optional<std::string> Validator::expect_from_oracle(const Executable& oracle) {
  if (auto fault = run_and_check_surroundings(oracle)) return fault;
  expected_.clear();
  for (const auto& [name, written] : written_) {
    Field& field = call_.fields.at(name);
    const Field& expected =
        expected_.emplace(name, std::exchange(field, inputs_.make_field(program_.argument(name), team_))).first->second;
    set_tolerance(name, written);
    if (auto fault = find_disagreement(name, expected, field, {written, 0, true}, team_)) return fault;
  }
  outputs_changed_ = false;
  return std::nullopt;
}

void Validator::expect_from_interpreter() {
  expected_.clear();
  for (const auto& entry : written_)
    expected_.emplace(entry.first, inputs_.make_field(program_.argument(entry.first), team_));
  ir::interpret(program_, call(), expected_, team_);
  for (const auto& [name, written] : written_) set_tolerance(name, written);
}

std::optional<std::string> Validator::expect_from_file(const CaseFile& file) {
  expected_.clear();
  for (const auto& [name, written] : written_) {
    const Field& before = call().fields.at(name);
    Field& expected = expected_.emplace(name, inputs_.make_field(program_.argument(name), team_)).first->second;
    file.read_field(expected_variable(name), expected);
    // The format scales the tolerance by the whole array.
    set_tolerance(name, {});
    if (const auto fault = find_disagreement(name, before, expected, {written, 0, true}, team_)) {
      return "the file expects a change where the stencil writes nothing, at " + *fault;
    }
  }
  return std::nullopt;
}

std::optional<std::string> Validator::check(const Executable& implementation) {
  if (auto fault = run_and_check_surroundings(implementation)) return fault;
  for (const auto& [name, written] : written_) {
    if (auto fault =
            find_disagreement(name, call_.fields.at(name), expected_.at(name), {written, tolerances_.at(name)}, team_))
      return fault;
  }
  return std::nullopt;
}

}  // namespace stencilbench
