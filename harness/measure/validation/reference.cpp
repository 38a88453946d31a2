#include "measure/validation/reference.hpp"

#include <algorithm>

#include "measure/inputs/inputs.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline measure {
namespace {

/// Reads "NAME SHAPE".
std::optional<Argument> parse_temporary(std::string_view declaration, ValueType type) {
  const std::size_t gap = std::min(declaration.find_first_of(" \t"), declaration.size());
  std::string indices(declaration.substr(gap));
  std::erase_if(indices, [](char letter) { return letter == ' ' || letter == '\t'; });
  const auto shape = parse_shape(indices);
  if (!shape || (!shape->elements && !shape->is_matrix)) return std::nullopt;
  return Argument{std::string(declaration.substr(0, gap)), Role::temporary, type, *shape};
}

/// Reads "TYPE NAME SHAPE".
std::optional<Argument> parse_typed_temporary(std::string_view declaration, const Stencil& stencil) {
  const std::string word(declaration.substr(0, declaration.find_first_of(" \t")));
  const std::optional<ValueType> type = stencil.types.contains(word) ? stencil.types.at(word) : find_value_type(word);
  return type ? parse_temporary(trim(declaration.substr(word.size())), *type) : std::nullopt;
}

/// A "block temporary" spans the grid only on a GPU. On a CPU, the reference keeps it on each thread's stack.
std::vector<Argument> declared_temporaries(const ReferenceSource& source, const Stencil& stencil,
                                           ReferenceBuild build) {
  std::vector<Argument> temporaries;
  int number = 0;
  for (const std::string& line : split(source.text, '\n')) {
    ++number;
    const std::string_view comment = trim(line).starts_with("//") ? trim(trim(line).substr(2)) : "";
    const bool is_block = comment.starts_with("block ") && source.text.find("SB_BLOCK_TEMPORARY") != std::string::npos;
    const std::string_view marker = is_block ? "block temporary:" : "temporary:";
    if (!comment.starts_with(marker)) continue;
    const std::string_view declaration = trim(comment.substr(marker.size()));
    std::optional<Argument> temporary = parse_temporary(declaration, ValueType::real);
    // A block temporary gets its type from SB_BLOCK_TEMPORARY.
    if (!temporary && !is_block) temporary = parse_typed_temporary(declaration, stencil);
    if (!temporary) {
      Source{source.path, source.text}.fail_at({number, static_cast<int>(line.find(marker)) + 1},
                                               "a temporary is declared as '// {} NAME edge,K'", marker);
    }
    if (is_block && build != ReferenceBuild::openacc) continue;
    temporaries.push_back(*temporary);
  }
  return temporaries;
}

std::string_view spelling_in_references(ValueType type) {
  switch (type) {
    case ValueType::real: return "double";
    case ValueType::integer: return "int32_t";
    case ValueType::boolean: return "uint8_t";
    case ValueType::single: return "float";
    case ValueType::half: return "Half";
    case ValueType::int64: return "int64_t";
  }
  unreachable("a type has no spelling in references");
}

}  // namespace

bool follows_types(const ReferenceSource& source) { return source.text.find("SB_TYPE_") != std::string::npos; }

Bundle reference_bundle(const ReferenceSource& source, const Stencil& stencil, const Variant& variant, const Mesh& mesh,
                        ReferenceBuild build) {
  const std::vector<std::string> oracle_flags = {"-std=c++17", "-O2", "-ffp-contract=off", "-fno-math-errno"};
  Bundle bundle = bundle_of_source(stencil.name() + ".cpp", source.text,
                                   build == ReferenceBuild::oracle ? oracle_flags : timed_cpu_flags());
  bundle.stencil = stencil.name();
  bundle.variant = variant.name;
  bundle.files["reference.hpp"] = source.header;
  bundle.flags.emplace_back("-DSB_LEVELS_CONTIGUOUS");
  if (build == ReferenceBuild::openacc) {
    bundle.backend = Backend::openacc;
    bundle.flags = {"-std=c++17"};
  }
  for (const auto& [name, value] : variant.switches)
    bundle.flags.push_back(fmt::format("-DSB_SWITCH_{}={}", name, static_cast<std::int64_t>(value)));

  for (const auto& [name, type] : stencil.types)
    bundle.flags.push_back(fmt::format("-DSB_TYPE_{}={}", name, spelling_in_references(type)));

  bundle.arguments = array_arguments(stencil, mesh);
  for (const Argument& argument : stencil.program.arguments) {
    if (argument.role == Role::scalar) bundle.arguments.push_back(argument);
  }
  for (Argument& temporary : declared_temporaries(source, stencil, build))
    bundle.arguments.push_back(std::move(temporary));
  bundle.plan = {{"reference", "the whole stencil"}};
  return bundle;
}

}  // namespace stencilbench::inline measure
