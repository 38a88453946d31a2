#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

namespace stencilbench::inline results {

/// Renames that keep a case's history together. An old name is a whole case name, or the `stencil.variant` or
/// `stencil` that one begins with; the longest that matches applies.
class Aliases {
 public:
  Aliases() = default;
  /// Takes renames that `add` has accepted before, by old name.
  explicit Aliases(std::map<std::string, std::string> renames) : renames_(std::move(renames)) {}

  /// Throws a UserError, and changes nothing, if a name is empty, `old_name` already has another new name, or the
  /// renames would go round in a cycle.
  void add(const std::string& old_name, const std::string& new_name);

  /// The name after following every rename; the name itself if there is none.
  std::string current_name(const std::string& name) const;

  /// New names by old name.
  const std::map<std::string, std::string>& renames() const { return renames_; }

 private:
  std::optional<std::string> renamed_once(const std::string& name) const;
  /// Nothing if the chain has no end.
  std::optional<std::string> end_of_chain(std::string name) const;

  std::map<std::string, std::string> renames_;
};

}  // namespace stencilbench::inline results
