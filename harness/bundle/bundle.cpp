#include "bundle/bundle.hpp"

#include <algorithm>

#include "bundle/foreign_code.hpp"
#include "bundle/launch_plan.hpp"
#include "mesh/layout.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "target/cpu.hpp"
#include "target/libraries.hpp"

namespace stencilbench::inline bundle {
namespace {

constexpr const char* abi_header =
#include "stencilbench_abi.h.inc"
    ;

std::string declaration_of(const Argument& argument) {
  const std::string shape = to_string(argument.shape);
  return fmt::format("{} {}{}{}", name_of(argument.role), name_of(argument.type), shape.empty() ? "" : " ", shape);
}

std::optional<std::string> field_past_offsets(const Bundle& bundle, const ElementCounts& counts, int nlev) {
  for (const Argument& argument : bundle.arguments) {
    const std::int64_t values = Layout(argument.shape, counts, nlev, elements_contiguous).size();
    if (values > most_values_on_gpu) {
      return fmt::format("its offsets have {} bits, so a field may have {} values, but {} has {}", gpu_offset_bits,
                         most_values_on_gpu, argument.name, values);
    }
  }
  return std::nullopt;
}

}  // namespace

Argument table_argument(Table table) {
  return {std::string(info(table).name), Role::table, ValueType::integer, {info(table).source, table, std::nullopt}};
}

std::string code_digest(const Bundle& bundle) {
  Hasher hasher;
  hasher.add(bundle.source);
  if (bundle.backend != Backend::cpu) hasher.add(name_of(bundle.backend)).add(bundle.arch);
  for (const auto& [name, text] : bundle.files) hasher.add(name).add(text);
  for (const std::string& flag : bundle.flags) hasher.add(flag);
  return hasher.digest().hex();
}

Bundle bundle_of_source(const std::string& file_name, const std::string& text, const std::vector<std::string>& flags) {
  Bundle bundle;
  bundle.files = {{"stencilbench_abi.h", abi_header}, {file_name, text}};
  bundle.source = file_name;
  bundle.flags = flags;
  return bundle;
}

std::vector<std::string> timed_cpu_flags() {
  return {"-std=c++17",         "-O3",     "-march=native", "-ffp-contract=fast", "-fno-math-errno",
          "-fno-trapping-math", "-fopenmp"};
}

bool holds(const SkipFreeSlot& slot, const Mesh& mesh, const Scalars& scalars) {
  const std::int64_t rows = std::ssize(mesh.table(slot.table)) / info(slot.table).width;
  const auto bound = [&](const std::string& name, std::int64_t otherwise) {
    const auto row =
        scalars.contains(name) ? static_cast<std::int64_t>(scalars.at(name)) : parse_integer(name).value_or(otherwise);
    return std::clamp<std::int64_t>(row, 0, rows);
  };
  const std::int64_t end = bound(slot.in_domain_only ? builtin::horizontal_end : slot.end_row, rows);
  for (std::int64_t row = bound(slot.in_domain_only ? builtin::horizontal_start : slot.first_row, 0); row < end;
       ++row) {
    if (mesh.neighbour(slot.table, row, slot.slot) == skip_value) return false;
  }
  return true;
}

std::optional<std::string> unmet_precondition(const Bundle& bundle, const Mesh& mesh, const Scalars& scalars) {
  const Preconditions& needs = bundle.preconditions;
  if (!host_supports(needs.vector_unit)) return fmt::format("it needs {}, which this CPU lacks", needs.vector_unit);
  for (const std::string& library : needs.libraries) {
    if (!host_has_library(library)) return fmt::format("it needs {}, which this machine lacks", library);
  }
  for (const auto& [name, value] : needs.fixed) {
    const auto actual = scalars.find(name);
    if (actual == scalars.end()) return fmt::format("it fixes {}, which is no scalar of this stencil", name);
    if (actual->second != static_cast<double>(value)) {
      return fmt::format("it was built for {} = {}, but here it is {}", name, value, actual->second);
    }
  }
  if (needs.most_levels && scalars.at(builtin::nlev) > *needs.most_levels)
    return fmt::format("it has room for {} levels, but here are {}", *needs.most_levels, scalars.at(builtin::nlev));
  for (const SkipFreeSlot& slot : needs.skip_free) {
    if (holds(slot, mesh, scalars)) continue;
    return fmt::format("it assumes no skip value in slot {} of {}{}, but this grid has one", slot.slot,
                       info(slot.table).name, slot.is_for_some_rows() ? " within the domain" : "");
  }
  if (!has_gpu_kernels(bundle) || is_foreign(bundle)) return std::nullopt;
  return field_past_offsets(bundle, mesh.counts, static_cast<int>(scalars.at(builtin::nlev)));
}

std::optional<std::string> argument_mismatch(const Bundle& bundle, const std::vector<Argument>& offered) {
  for (const Argument& wanted : bundle.arguments) {
    if (wanted.role == Role::temporary) continue;
    const auto table = find_table(wanted.name);
    if (table && wanted == table_argument(*table)) continue;
    const auto found = std::find_if(offered.begin(), offered.end(), [&](const Argument& argument) {
      return argument.name == wanted.name && argument.role != Role::temporary;
    });
    if (found == offered.end()) return fmt::format("it takes '{}', which the stencil does not have", wanted.name);
    if (*found != wanted) {
      return fmt::format("it takes '{}' as '{}', but the stencil has '{}'", wanted.name, declaration_of(wanted),
                         declaration_of(*found));
    }
  }
  return std::nullopt;
}

}  // namespace stencilbench::inline bundle
