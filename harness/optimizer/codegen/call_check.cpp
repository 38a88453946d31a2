#include "optimizer/codegen/call_check.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace stencilbench::codegen {
namespace {

constexpr const char* call_check_header =
#include "call_check.hpp.inc"
    ;

/// -1 if no kernel needs to know.
std::string levels_in_call(const Bundle& bundle) {
  const auto& fixed = bundle.preconditions.fixed;
  if (fixed.contains(builtin::nlev)) return std::to_string(fixed.at(builtin::nlev));
  const auto passed = std::find_if(bundle.arguments.begin(), bundle.arguments.end(),
                                   [](const Argument& argument) { return argument.name == builtin::nlev; });
  if (passed == bundle.arguments.end()) return "-1";
  return fmt::format("*(const int32_t*)call->arguments[{}].data", passed - bundle.arguments.begin());
}

}  // namespace

void add_call_check(Bundle& bundle) {
  std::string rows;
  for (const Argument& argument : bundle.arguments) {
    const Shape& shape = argument.shape;
    rows +=
        fmt::format("    {{\"{}\", {:d}, {}, {:d}, {}, {}}},\n", argument.name, has_index(shape, FieldIndex::element),
                    shape.slots ? info(*shape.slots).width : 0, shape.levels.has_value(),
                    levels_contiguous.levels_before_zero(shape), shape.levels ? shape.levels->past_nlev : 0);
  }
  bundle.files["call_check.hpp"] = call_check_header;
  bundle.files["expected_arguments.hpp"] = fmt::format(
      "// The arguments in bundle.json, for call_check.hpp. Keep the two alike, but for arguments added at the end.\n"
      "static const expected_argument expected_arguments[] = {{\n{}    {{}}}};\n\n"
      "static inline int64_t levels_of(const sb_call* call) {{ return {}; }}\n",
      rows, levels_in_call(bundle));
}

}  // namespace stencilbench::codegen
