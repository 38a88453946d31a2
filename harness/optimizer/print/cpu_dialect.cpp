#include <fmt/core.h>

#include <cmath>

#include "optimizer/print/printer.hpp"

namespace stencilbench::print {
namespace {

std::string cpu_stored_type(ValueType type) {
  switch (type) {
    case ValueType::real: return "double";
    case ValueType::integer: return "int32_t";
    case ValueType::boolean: return "uint8_t";
    case ValueType::single: return "float";
    case ValueType::half: return "sb::half";
    case ValueType::int64: return "int64_t";
  }
  unknown_value_type();
}

std::string cpu_type_name(loops::Type type, bool /*is_constant*/) {
  if (type.form == loops::Form::pointer) return "auto*";
  if (type.form == loops::Form::range) return "sb::range";
  if (type.form == loops::Form::object) return "auto";
  if (is_narrow(type.of)) return type.is_vector ? "vfloat" : "float";
  if (type.of == ValueType::real) return type.is_vector ? "vdouble" : "double";
  if (type.of == ValueType::boolean) return type.is_vector ? "vmask" : "bool";
  return !type.is_vector ? "int64_t" : type.of == ValueType::int64 ? "sb::voffset" : "vint";
}

std::string cpu_parameter(const loops::Parameter& parameter) {
  const loops::Type type = parameter.variable->type;
  const std::string stored = (parameter.is_written ? "" : "const ") + cpu_stored_type(type.of);
  const std::string data = fmt::format("sb::data<{}>(call, {})", stored, parameter.place);
  if (type.form == loops::Form::pointer)
    return fmt::format("  {}* __restrict {} = {};\n", stored, parameter.variable->name, data);
  return fmt::format("  const {} {} = *{};\n", cpu_type_name(type, true), parameter.variable->name, data);
}

}  // namespace

const Dialect cpu_dialect = {
    .type_name = cpu_type_name,
    .not_finite = [](double number) -> std::string {
      return std::isnan(number) ? "__builtin_nan(\"\")" : number > 0 ? "__builtin_inf()" : "-__builtin_inf()";
    },
    .from_stored =
        [](ValueType type) {
          return type == ValueType::real || type == ValueType::single ? "" : cpu_type_name({type}, true);
        },
    .to_stored = [](ValueType /*type*/) { return std::string(); },
    .allocation =
        [](const loops::Allocate& memory, const std::vector<std::string>& extents, const std::string& origin) {
          return fmt::format("{0}* const {1} = SB_TILE({0}, {2}){3};", cpu_stored_type(memory.variable->type.of),
                             memory.variable->name, extents.at(0), origin.empty() ? "" : " + " + origin);
        },
};

std::string cpu_kernel(const std::string& name, const loops::Routine& routine) {
  std::string parameters;
  for (const loops::Parameter& parameter : routine.parameters) parameters += cpu_parameter(parameter);
  return fmt::format(
      "static void thread_of_{0}(const sb_call* call) {{\n{1}{2}}}\n\n"
      "extern \"C\" void {0}(const sb_call* call) {{\n"
      "  ::sb::require_valid_call(call);\n"
      "  #pragma omp parallel\n"
      "  thread_of_{0}(call);\n"
      "}}\n",
      name, parameters, lines_of(routine, cpu_dialect));
}

}  // namespace stencilbench::print
