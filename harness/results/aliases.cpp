#include "results/aliases.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {

void Aliases::add(const std::string& old_name, const std::string& new_name) {
  for (const std::string& name : {old_name, new_name}) {
    if (trim(name).empty()) fail("an alias needs an old and a new name");
    if (printable(name) != name) fail("the name '{}' holds a control character or is not UTF-8", printable(name));
  }
  const auto [entry, added] = renames_.emplace(old_name, new_name);
  if (entry->second != new_name) {
    fail("'{}' is already an alias of '{}'; remove that alias first", old_name, printable(entry->second));
  }
  const auto is_endless = [this](const auto& rename) { return !end_of_chain(rename.first); };
  if (added && std::ranges::any_of(renames_, is_endless)) {
    renames_.erase(entry);
    fail("an alias from '{}' to '{}' would make a cycle", old_name, new_name);
  }
}

std::string Aliases::current_name(const std::string& name) const { return end_of_chain(name).value_or(name); }

std::optional<std::string> Aliases::renamed_once(const std::string& name) const {
  for (const std::size_t length : {name.size(), name.find('/'), name.find_first_of("./")}) {
    if (length == std::string::npos) continue;
    const auto rename = renames_.find(name.substr(0, length));
    if (rename != renames_.end()) return rename->second + name.substr(length);
  }
  return std::nullopt;
}

std::optional<std::string> Aliases::end_of_chain(std::string name) const {
  // Remembering names would miss "a" -> "a.b", which grows without repeating. A stencil's rename can apply again
  // after a variant's, so a chain may be longer than the list.
  for (std::size_t step = 0; step <= 3 * renames_.size(); ++step) {
    std::optional<std::string> next = renamed_once(name);
    if (!next) return name;
    name = std::move(*next);
  }
  return std::nullopt;
}

}  // namespace stencilbench::inline results
