#include <fmt/core.h>

#include <bit>

#include "optimizer/print/printer.hpp"
#include "support/text.hpp"

namespace stencilbench::print {
namespace {

std::string gpu_stored_type(ValueType type) {
  return std::string(type == ValueType::boolean ? "unsigned char"
                     : type == ValueType::half  ? "sb::half"
                     : type == ValueType::int64 ? "long long"
                                                : name_of(type));
}

/// A constant int keeps the 32 bits that an index has.
std::string gpu_type_name(loops::Type type, bool is_constant) {
  if (type.form == loops::Form::index) return "int";
  if (type.form == loops::Form::block) return "unsigned";
  if (type.form == loops::Form::range) return "sb::range";
  if (type.form != loops::Form::number || (type.of == ValueType::integer && is_constant)) return "auto";
  return std::string(is_whole(type.of) ? "long long" : is_narrow(type.of) ? "float" : name_of(type.of));
}

std::string gpu_parameter(const loops::Parameter& parameter) {
  const ValueType type = parameter.variable->type.of;
  const std::string& name = parameter.variable->name;
  if (parameter.variable->type.form == loops::Form::pointer)
    return fmt::format("\n    sb::{}<{}> {}", parameter.is_written ? "out" : "in", gpu_stored_type(type), name);
  return fmt::format("\n    const {} {}", type == ValueType::int64 ? "long long" : name_of(type), name);
}

}  // namespace

const Dialect gpu_dialect = {
    .type_name = gpu_type_name,
    .not_finite =
        [](double number) { return fmt::format("sb::with_bits({:#x}ULL)", std::bit_cast<std::uint64_t>(number)); },
    .from_stored =
        [](ValueType type) {
          return std::string(type == ValueType::real    ? ""
                             : type == ValueType::half  ? "sb::widen"
                             : type == ValueType::int64 ? "sb::wide"
                                                        : name_of(type));
        },
    .to_stored = [](ValueType type) { return std::string(type == ValueType::half ? "sb::narrow" : ""); },
    .allocation =
        [](const loops::Allocate& memory, const std::vector<std::string>& extents, const std::string& /*origin*/) {
          const std::string type = gpu_stored_type(memory.variable->type.of);
          const std::string& name = memory.variable->name;
          return memory.is_shared ? fmt::format("__shared__ sb::tile<{}, {}> {};", type, extents.at(0), name)
                                  : fmt::format("{} {}[{}] = {{}};", type, name, join(extents, "]["));
        },
};

std::string gpu_kernel(const std::string& name, const loops::Routine& routine, int threads, int least_resident) {
  std::vector<std::string> parameters;
  parameters.reserve(routine.parameters.size());
  for (const loops::Parameter& parameter : routine.parameters) parameters.push_back(gpu_parameter(parameter));
  return fmt::format("extern \"C\" __global__ void __launch_bounds__({}, {}) {}({}) {{\n{}}}\n", threads,
                     least_resident, name, join(parameters, ","), lines_of(routine, gpu_dialect));
}

}  // namespace stencilbench::print
