#include "measure/validation/validator.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "device/foreign/foreign_kernels.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline measure {
namespace {

/// A minimum, a maximum or a comparison can swallow a NaN, but not also huge numbers of both signs.
void scramble_temporaries(const Binding& kernels, const Team& team) {
  if (const auto* on_gpu = dynamic_cast<const GpuKernels*>(&kernels)) return on_gpu->scramble_temporaries();
  for (const auto& [argument, temporary] : kernels.fields()) {
    if (argument->role != Role::temporary) continue;
    Field& field = *temporary;
    const Layout& layout = field.layout();
    // The poison of an int is already huge, and that of a bool true.
    const double size = field.type() == ValueType::half ? 6e4 : is_floating(field.type()) ? 1e30 : 0;
    team.share(layout.elements * layout.slots, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t start = begin * layout.column_size; start < end * layout.column_size;
           start += layout.column_size) {
        for (std::int64_t at = start + layout.first_level; at < start + layout.end_level; ++at)
          field.set(at, (mix_bits(at) & 1U) != 0 ? size : -size);
      }
    });
  }
}

constexpr std::size_t most_interpreted_points = 4'000'000;

}  // namespace

bool is_build_of(const Bundle& oracle, const Bundle& bundle) {
  return bundle.files == oracle.files && bundle.plan == oracle.plan;
}

Validator::Validator(const ir::Program& program, const Inputs& inputs, const Team& team, Gpu* gpu, Fields ready)
    : program_(program),
      inputs_(inputs),
      team_(team),
      gpu_(gpu),
      call_(inputs.make_call(team, 0, std::move(ready))),
      written_(ir::check_call(program, call_, team)) {
  arrays_ = array_arguments(inputs.stencil(), *call_.mesh);
  // The call has passed its check, so no written point depends on an offset that leaves the column.
  for (auto& [name, field] : call_.fields) {
    if (const std::int64_t moved = inputs.clamp_offsets(name, field); moved > 0) {
      notes_.push_back(fmt::format("clamped {} of {} into the valid range; no result depends on them",
                                   counted(moved, "level offset"), name));
    }
  }
  digests_ = digests_of(gpu != nullptr);
}

std::map<std::string, Digest> Validator::digests_of(bool also_outputs) const {
  constexpr std::int64_t chunk_bytes = 1 << 20;
  std::map<std::string, Digest> digests;
  for (const Argument& argument : arrays_) {
    if (argument.is_output() && !also_outputs) continue;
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
  downloaded_.clear();
  return call_;
}

Fields Validator::release_fields() && {
  call();
  forget_expected();
  written_.clear();
  return std::move(call_.fields);
}

void Validator::forget_expected() {
  oracle_.reset();
  check_.reset();
  expected_.clear();
  passed_.clear();
}

void Validator::prepare_checks(OutputCheck::Source source) {
  Tolerances tolerances;
  for (const auto& [name, written] : written_) {
    const Field& expected = expected_.at(name);
    const FieldSetup& setup = inputs_.stencil().fields.at(name);
    if (is_floating(expected.type())) {
      // The format of case files scales the tolerance by the whole array.
      const auto scale_from = source == OutputCheck::Source::file ? std::span<const std::uint8_t>() : written;
      tolerances[name] = {largest_magnitude(expected, scale_from, team_),
                          std::max(setup.tolerance, setup.tolerance_per_level * call_.nlev()), setup.has_own_tolerance};
    }
  }
  check_ = std::make_unique<OutputCheck>(program_, call_, expected_, source, written_, std::move(tolerances));
  check_->accepts_non_finite = inputs_.may_give_non_finite();
}

void Validator::widen_tolerances(const Tolerances& of_whole_domain) {
  for (auto& [name, tolerance] : check_->tolerances)
    tolerance.largest = std::max(tolerance.largest, of_whole_domain.at(name).largest);
}

bool Validator::expects_finite_values() const {
  return std::all_of(written_.begin(), written_.end(), [&](const auto& entry) {
    const Field& expected = expected_.at(entry.first);
    std::atomic<bool> is_finite = true;
    team_.share(std::ssize(entry.second), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t at = begin; at < end; ++at) {
        if (entry.second[at] == 0 || std::isfinite(expected.get(at))) continue;
        is_finite = false;
        return;
      }
    });
    return is_finite.load();
  });
}

std::optional<std::string> Validator::find_obstacle(const Bundle& bundle) const {
  if (auto mismatch = argument_mismatch(bundle, program_.arguments)) return mismatch;
  return unmet_precondition(bundle, *call_.mesh, call_.scalars);
}

std::optional<std::string> Validator::find_damage(const Binding& kernels) const {
  for (const auto& [name, field] : call_.fields) {
    if (const auto overrun = field.find_overrun(name)) throw Overrun(*overrun);
  }
  for (const auto& [argument, field] : kernels.fields()) {
    if (argument->role != Role::temporary) continue;
    if (const auto overrun = field->find_overrun(argument->name)) throw Overrun(*overrun);
  }
  if (const Argument* scalar = kernels.changed_scalar()) return "it changed the scalar " + scalar->name;
  for (const auto& [name, digest] : digests_of(false)) {
    if (digest == digests_.at(name)) continue;
    const auto table = find_table(name);
    Field original = inputs_.make_field(table ? table_argument(*table) : program_.argument(name), team_);
    inputs_.clamp_offsets(name, original);
    return "it changed the input " + find_change(name, call_.fields.at(name), original).value_or(name);
  }
  return std::nullopt;
}

std::optional<std::string> Validator::run_on_host(const Binding& kernels) {
  call();
  outputs_changed_ = true;
  kernels.run();
  return find_damage(kernels);
}

/// The host's fields are out of the code's reach, so they are looked at only to word a fault.
std::optional<std::string> Validator::run_on_gpu(const GpuKernels& kernels) {
  const auto is_output = [](const auto& bound) { return bound.first->is_output(); };
  // An output that the code does not take must have its first values.
  const bool takes_all = std::ranges::count_if(kernels.fields(), is_output) ==
                         std::ranges::count_if(arrays_, [](const Argument& array) { return array.is_output(); });
  if (!kernels.restore() || !takes_all) {
    call();
    kernels.upload();
  }
  outputs_changed_ = true;
  if (kernels.run(downloaded_)) return std::nullopt;
  return find_damage(kernels).value_or("it changed an input");
}

std::optional<std::string> Validator::run_and_check_surroundings(const Binding& kernels) {
  std::optional<std::string> damage;
  try {
    const auto* on_gpu = dynamic_cast<const GpuKernels*>(&kernels);
    damage = on_gpu != nullptr ? run_on_gpu(*on_gpu) : run_on_host(kernels);
  } catch (const UserError& error) {
    damage = error.what();
    if (dynamic_cast<const Overrun*>(&error) != nullptr) finding_ = Finding::overrun;
  }
  if (!damage) return std::nullopt;
  // The next implementation must not be blamed for it.
  for (const Argument& argument : arrays_) {
    Field& field = call_.fields.at(argument.name) = inputs_.make_field(argument, team_);
    inputs_.clamp_offsets(argument.name, field);
  }
  outputs_changed_ = false;
  downloaded_.clear();
  return damage;
}

OutputCheck::OnEntry Validator::values_on_entry() const {
  return [this](const std::string& name) { return inputs_.make_field(program_.argument(name), team_); };
}

std::optional<std::string> Validator::find_wrong_output(const Fields& actual, OutputCheck::Scope scope) {
  check_->on_progress = on_progress;
  return check_->find_fault(actual, scope, values_on_entry(), team_);
}

std::optional<std::string> Validator::find_wrong_results(OutputCheck::Scope scope) {
  if (passed_.contains({downloaded_, scope})) return std::nullopt;
  std::optional<std::string> wrong = find_wrong_output(call_.fields, scope);
  if (!wrong && !downloaded_.empty()) passed_.emplace(downloaded_, scope);
  return wrong;
}

Fields Validator::take_outputs() {
  Fields outputs;
  for (const auto& entry : written_) {
    const std::string& name = entry.first;
    outputs.emplace(name, std::exchange(call_.fields.at(name), inputs_.make_field(program_.argument(name), team_)));
  }
  outputs_changed_ = false;
  return outputs;
}

std::optional<std::string> Validator::expect_from_oracle(const Executable& oracle) {
  if (auto obstacle = find_obstacle(oracle.bundle)) return obstacle;
  forget_expected();
  oracle_ = oracle.bundle;
  {
    Temporaries temporaries(call_, team_);
    if (auto fault = run_and_check_surroundings(CpuKernels(oracle, call_, temporaries))) return fault;
  }
  expected_ = take_outputs();
  prepare_checks(OutputCheck::Source::reference);
  OutputCheck untouched(program_, call_, call_.fields, OutputCheck::Source::interpreter, written_, {});
  return untouched.find_fault(expected_, OutputCheck::Scope::unwritten_points, values_on_entry(), team_);
}

Fields Validator::interpret(const ir::Program& program) {
  Fields outputs;
  for (const auto& entry : written_)
    outputs.emplace(entry.first, inputs_.make_field(program_.argument(entry.first), team_));
  ir::interpret(program, call(), outputs, team_);
  return outputs;
}

void Validator::expect_from_interpreter() {
  forget_expected();
  expected_ = interpret(program_);
  prepare_checks(OutputCheck::Source::interpreter);
}

std::optional<std::string> Validator::expect_from_file(const StoredCall& file) {
  forget_expected();
  for (const auto& [name, written] : written_) {
    const Field& before = call().fields.at(name);
    Field& expected = expected_.emplace(name, inputs_.make_field(program_.argument(name), team_)).first->second;
    file.read_expected(inputs_.stencil(), name, expected);
    if (const auto fault = find_change(name, before, expected, written))
      return "the file expects a change where the stencil writes nothing, at " + *fault;
  }
  prepare_checks(OutputCheck::Source::file);
  return std::nullopt;
}

std::optional<std::string> Validator::check_formulas(const ir::Program& other) {
  return find_wrong_output(interpret(other), OutputCheck::Scope::each_point);
}

bool Validator::can_afford_interpreter() const {
  return std::all_of(written_.begin(), written_.end(),
                     [](const auto& entry) { return entry.second.size() <= most_interpreted_points; });
}

bool Validator::passes_with(const StandIn& stand_in, const std::string& output, const std::vector<Point>& points) {
  call();
  return check_->passes_with(stand_in, output, points);
}

bool Validator::passes_with(const StandIn& stand_in) {
  call();
  const Scalars scalars = call_.scalars;
  const auto field = call_.fields.find(stand_in.input);
  if (field == call_.fields.end()) {
    call_.scalars.at(stand_in.input) = stand_in.value;
  } else {
    for (std::int64_t at = 0; at < field->second.layout().size(); ++at) field->second.set(at, stand_in.value);
  }
  std::optional<Fields> outputs;
  try {
    outputs = interpret(program_);
  } catch (const ir::InvalidCall&) {
    // Code that used the stand-in would read where there is no value.
    outputs.reset();
  }
  call_.scalars = scalars;
  if (field != call_.fields.end()) {
    inputs_.restore(program_.argument(stand_in.input), field->second, team_);
    inputs_.clamp_offsets(stand_in.input, field->second);
  }
  return outputs && !find_wrong_output(*outputs, OutputCheck::Scope::each_point);
}

std::optional<std::string> Validator::check(const Executable& implementation) { return check(implementation, true); }

std::optional<std::string> Validator::check_once(const Executable& implementation) {
  return check(implementation, false);
}

std::optional<std::string> Validator::check(const Executable& implementation, bool twice) {
  finding_ = Finding::other;
  if (auto obstacle = find_obstacle(implementation.bundle)) return obstacle;
  // The formulas say nothing about how two builds of a reference with its own method may round.
  const OutputCheck::Scope scope = oracle_ && is_build_of(*oracle_, implementation.bundle)
                                       ? OutputCheck::Scope::whole_field
                                       : OutputCheck::Scope::each_point;
  Temporaries temporaries(call_, team_);
  const bool is_for_gpu = implementation.bundle.backend != Backend::cpu;
  if (is_for_gpu) {
    ensure(gpu_ != nullptr, "validating GPU code without a device");
    if (!gpu_arrays) gpu_arrays = std::make_shared<GpuArrays>(*gpu_, team_);
    gpu_arrays->start_call(digests_);
  }
  if (is_foreign(implementation.bundle)) {
    // Its set-up sees the arguments as they are before a call.
    call();
    ForeignArrays arrays(team_, 0, is_for_gpu ? gpu_arrays.get() : nullptr);
    ForeignKernels kernels(implementation, call_, temporaries, arrays);
    const std::optional<std::string> fault = check(kernels, twice, scope);
    return fault ? fault : kernels.tear_down();
  }
  if (is_for_gpu) return check(GpuKernels(implementation, call_, temporaries, *gpu_arrays), twice, scope);
  return check(CpuKernels(implementation, call_, temporaries), twice, scope);
}

std::optional<std::string> Validator::check(const Binding& kernels, bool twice, OutputCheck::Scope scope) {
  if (auto damage = run_and_check_surroundings(kernels)) return damage;
  if (auto wrong = find_wrong_results(scope)) {
    finding_ = Finding::wrong_output;
    return wrong;
  }
  if (!twice) return std::nullopt;
  // Timed calls are not first calls, and they find in the temporaries whatever other code has left there.
  scramble_temporaries(kernels, team_);
  auto fault = run_and_check_surroundings(kernels);
  if (!fault) fault = find_wrong_results(scope);
  if (fault) return "on a second call, with other leftovers in the temporaries, " + *fault;
  return std::nullopt;
}

}  // namespace stencilbench::inline measure
