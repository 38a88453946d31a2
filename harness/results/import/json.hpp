#pragma once

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "results/import/collector.hpp"

namespace stencilbench::inline results {

/// A place in a parsed JSON file. Asking for what is not there gives an absent value, never an exception, so that
/// readers can follow a path and then say in their own words what is missing.
class JsonValue {
 public:
  /// Reads bare NaN and infinities as null. Refuses broken and too deeply nested text.
  static JsonValue parse(std::string_view text, const Collector& collector);

  /// An object's member.
  JsonValue operator[](const std::string& key) const;
  /// An array's elements, or an object's members by key.
  std::vector<JsonValue> children() const;
  /// The key that this value has in its object, or "".
  const std::string& key() const { return key_; }

  bool exists() const { return value_ != nullptr; }
  bool is_array() const;
  bool is_object() const;
  bool is_true() const { return text() == "true"; }
  /// A string, or a number or Boolean as it is written; otherwise "".
  std::string text() const;
  /// Any value as JSON text; "" if it is absent.
  std::string json() const;
  /// A number, also one in a string; otherwise NaN.
  double number() const;

 private:
  JsonValue(std::shared_ptr<const nlohmann::json> value, std::string key)
      : value_(std::move(value)), key_(std::move(key)) {}

  /// Shares ownership of the whole document.
  std::shared_ptr<const nlohmann::json> value_;
  std::string key_;
};

}  // namespace stencilbench::inline results
