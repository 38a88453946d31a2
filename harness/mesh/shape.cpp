#include "mesh/shape.hpp"

#include <fmt/core.h>

#include "mesh/embedded/half.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline mesh {
namespace {

std::optional<LevelExtent> parse_level_extent(std::string_view text) {
  std::optional<std::int64_t> first = 0;
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
    first = parse_integer(text.substr(0, colon));
    text.remove_prefix(colon + 1);
  }
  const auto past = text == "K" ? 0 : text.starts_with("K+") ? parse_integer(text.substr(2)) : std::nullopt;
  if (!first || *first > 0 || *first < -max_level_margin) return std::nullopt;
  if (!past || *past < 0 || *past > max_level_margin) return std::nullopt;
  return LevelExtent{static_cast<int>(*first), static_cast<int>(*past)};
}

}  // namespace

void unknown_value_type() { unreachable("an unknown type"); }

std::string_view name_of(ValueType type) {
  switch (type) {
    case ValueType::real: return "double";
    case ValueType::integer: return "int";
    case ValueType::boolean: return "bool";
    case ValueType::single: return "float";
    case ValueType::half: return "half";
    case ValueType::int64: return "int64";
  }
  unknown_value_type();
}

double rounded_to(ValueType type, double value) {
  if (type == ValueType::half) return sb::half(value);
  return type == ValueType::single ? static_cast<float>(value) : value;
}

std::optional<ValueType> find_value_type(std::string_view name) {
  for (const ValueType type : {ValueType::real, ValueType::integer, ValueType::boolean, ValueType::single,
                               ValueType::half, ValueType::int64}) {
    if (name_of(type) == name) return type;
  }
  return std::nullopt;
}

std::string to_string(const Shape& shape) {
  std::vector<std::string> indices;
  if (shape.is_matrix) indices.emplace_back("K");
  if (shape.elements) indices.emplace_back(name_of(*shape.elements));
  if (shape.slots) indices.emplace_back(info(*shape.slots).name);
  if (shape.levels) {
    const auto [first, past] = *shape.levels;
    indices.push_back((first == 0 ? "" : fmt::format("{}:", first)) + "K" +
                      (past == 0 ? "" : fmt::format("+{}", past)));
  }
  return join(indices, ",");
}

std::optional<Shape> parse_shape(std::string_view text) {
  Shape shape;
  if (text.empty()) return shape;
  const std::vector<std::string> indices = split(text, ',');
  auto next = indices.begin();
  shape.is_matrix = *next == "K" && indices.size() == 2;
  shape.elements = find_element_kind(*next);
  if (shape.elements || shape.is_matrix) ++next;
  if (next != indices.end()) shape.slots = find_table(*next);
  if (shape.slots) ++next;
  if (next != indices.end()) shape.levels = parse_level_extent(*next);
  if (shape.levels) ++next;
  if (next != indices.end() || (shape.slots && info(*shape.slots).source != shape.elements)) return std::nullopt;
  return shape;
}

}  // namespace stencilbench::inline mesh
