// What C++23 has for lists, and our oldest compilers lack.
#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>
#include <utility>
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

/// The first item with the same `key` as `fresh`, which is appended if there is none.
template <class Item, class Key>
Item& find_or_add(std::vector<Item>& items, Key key, std::type_identity_t<Item> fresh) {
  const auto found = std::ranges::find(items, std::invoke(key, fresh), key);
  return found == items.end() ? items.emplace_back(std::move(fresh)) : *found;
}

/// An empty or zero value if the map lacks the key.
template <class Map>
typename Map::mapped_type value_or_empty(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type() : found->second;
}

}  // namespace stencilbench::inline support
