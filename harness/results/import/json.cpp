#include "results/import/json.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>
#include <set>

#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

constexpr int deepest_nesting = 64;
constexpr int most_json_values = 5'000'000;

/// Of the string, bare word or single other character that starts the text.
std::size_t json_token_length(std::string_view text) {
  if (text.front() == '"') {
    std::size_t end = 1;
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  const auto in_word = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '+' || letter == '.';
  };
  return std::max<std::size_t>(1, std::find_if_not(text.begin(), text.end(), in_word) - text.begin());
}

/// Google Benchmark and Python write NaN and infinities as bare words, which JSON does not have.
std::string to_strict_json(std::string_view text, const Collector& collector) {
  std::string strict;
  strict.reserve(text.size());
  int depth = 0;
  int values = 0;
  // Several formats have the names of benchmarks there, and the parser would keep only the last of a name.
  std::set<std::string_view> top_keys;
  std::string_view last_string;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, json_token_length(text));
    text.remove_prefix(token.size());
    if (token == "{" || token == "[") ++depth;
    if (token == "}" || token == "]") --depth;
    if (depth > deepest_nesting) {
      collector.refuse(fmt::format("the JSON is nested deeper than the limit of {} levels", deepest_nesting));
    }
    if (token == "," && ++values == most_json_values) {
      collector.refuse(fmt::format("over the limit of {} values", most_json_values));
    }
    if (token.starts_with('"')) last_string = token;
    if (token == ":" && depth == 1 && !top_keys.insert(last_string).second) {
      collector.refuse(fmt::format("the key {:.200} comes twice; give each result a name of its own", last_string));
    }
    if (depth == 0 && token == "}") top_keys.clear();
    const bool non_finite = token.size() > 1 && !std::isfinite(parse_real(token).value_or(0));
    strict += non_finite ? "null" : token;
  }
  return strict;
}

}  // namespace

JsonValue JsonValue::parse(std::string_view text, const Collector& collector) {
  try {
    return {std::make_shared<nlohmann::json>(nlohmann::json::parse(to_strict_json(text, collector))), ""};
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    const std::size_t after_code = message.find(']') + 1;
    collector.refuse(fmt::format("broken or cut-off JSON:{}", message.substr(after_code)));
  }
}

JsonValue JsonValue::operator[](const std::string& key) const {
  if (!is_object() || !value_->contains(key)) return {nullptr, key};
  return {{value_, &value_->at(key)}, key};
}

std::vector<JsonValue> JsonValue::children() const {
  std::vector<JsonValue> found;
  if (!is_array() && !is_object()) return found;
  for (auto child = value_->begin(); child != value_->end(); ++child) {
    found.push_back({{value_, &*child}, is_object() ? child.key() : ""});
  }
  return found;
}

bool JsonValue::is_array() const { return exists() && value_->is_array(); }

bool JsonValue::is_object() const { return exists() && value_->is_object(); }

std::string JsonValue::text() const {
  if (!exists() || value_->is_null() || value_->is_structured()) return "";
  return value_->is_string() ? value_->get<std::string>() : value_->dump();
}

std::string JsonValue::json() const { return exists() ? value_->dump() : ""; }

double JsonValue::number() const {
  if (exists() && value_->is_number()) return value_->get<double>();
  return parse_real(trim(text())).value_or(std::numeric_limits<double>::quiet_NaN());
}

}  // namespace stencilbench::inline results
