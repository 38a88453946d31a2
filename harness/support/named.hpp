// Enumerations whose values are stored, exported or typed as words.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace stencilbench::inline support {

/// Beside such a type stands a function `names_of`, which gives the words in the order of the enumerators.
template <class Enum>
concept Named = requires {
  names_of(Enum{});
};

template <Named Enum>
std::string name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <Named Enum>
std::optional<Enum> find_named(std::string_view name) {
  constexpr auto names = names_of(Enum{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (name == names[i]) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace stencilbench::inline support
