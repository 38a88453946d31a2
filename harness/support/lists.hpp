// What C++23 has for lists, and our oldest compilers lack.
#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>
#include <vector>

namespace stencilbench::inline support {

template <class List, class Value>
bool contains(const List& list, const Value& value) {
  return std::find(list.begin(), list.end(), value) != list.end();
}

/// What a function, or a pointer to a member, gives for each item.
template <class List, class Function>
auto mapped(const List& list, Function function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *list.begin()))>> results;
  results.reserve(list.size());
  for (const auto& item : list) results.push_back(std::invoke(function, item));
  return results;
}

}  // namespace stencilbench::inline support
