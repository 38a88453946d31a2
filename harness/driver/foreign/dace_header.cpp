#include "driver/foreign/dace_header.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

constexpr std::size_t most_dace_parameters = 10'000;

/// Names, with any `::` in them, and single other signs. Comments are left out.
std::vector<std::string> header_tokens(const std::string& text) {
  const auto is_in_name = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == ':';
  };
  std::vector<std::string> tokens;
  for (std::size_t at = 0; at < text.size();) {
    if (text.compare(at, 2, "//") == 0) {
      at = text.find('\n', at);
    } else if (text.compare(at, 2, "/*") == 0) {
      at = std::min(text.find("*/", at + 2), text.size()) + 2;
    } else if (std::isspace(static_cast<unsigned char>(text[at])) != 0) {
      ++at;
    } else {
      std::size_t end = at + 1;
      while (is_in_name(text[at]) && end < text.size() && is_in_name(text[end])) ++end;
      tokens.push_back(text.substr(at, end - at));
      at = end;
    }
  }
  return tokens;
}

std::optional<NativeType> type_spelled(std::string name) {
  using enum NativeType;
  static const std::map<std::string, NativeType> types = {
      {"double", float64}, {"float64", float64}, {"float", float32},   {"float32", float32}, {"float16", float16},
      {"half", float16},   {"int", int32},       {"int32", int32},     {"int32_t", int32},   {"uint", int32},
      {"unsigned", int32}, {"uint32_t", int32},  {"long", int64},      {"long long", int64}, {"long int", int64},
      {"int64", int64},    {"int64_t", int64},   {"uint64_t", int64},  {"size_t", int64},    {"long long int", int64},
      {"bool", boolean},   {"bool_", boolean},   {"uint8_t", boolean}, {"char", boolean}};
  for (const std::string_view prefix : {"dace::", "std::", "unsigned "}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  return types.contains(name) ? std::optional(types.at(name)) : std::nullopt;
}

DaceParameter parameter_from(std::vector<std::string> words, const std::string& function) {
  const std::string written = join(words, " ");
  std::erase_if(words, [](const std::string& word) {
    return word == "const" || word == "__restrict__" || word == "__restrict" || word == "restrict";
  });
  const std::size_t stars = std::erase(words, "*") + std::erase(words, "&");
  if (words.size() < 2) fail("the parameter '{}' of {} has no name", printable(written), function);
  DaceParameter parameter{.name = printable(words.back()), .is_pointer = stars > 0};
  words.pop_back();
  parameter.type_name = printable(join(words, " "));
  if (stars <= 1) parameter.type = type_spelled(parameter.type_name);
  return parameter;
}

}  // namespace

std::string dace_program_in(const std::string& header) {
  constexpr std::string_view prefix = "__program_";
  const std::vector<std::string> tokens = header_tokens(header);
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (tokens[i].starts_with(prefix) && tokens[i + 1] == "(") return tokens[i].substr(prefix.size());
  }
  return "";
}

std::vector<DaceParameter> parameters_of(const std::string& function, const std::string& header) {
  const std::vector<std::string> tokens = header_tokens(header);
  const std::vector<std::string> start = {function, "("};
  const auto opening = std::search(tokens.begin(), tokens.end(), start.begin(), start.end());
  if (opening == tokens.end()) fail("it does not declare {}", function);
  const auto closing = std::find(opening, tokens.end(), ")");
  if (closing == tokens.end()) fail("the prototype of {} is cut short", function);
  std::vector<DaceParameter> parameters;
  if (closing - opening == 3 && opening[2] == "void") return parameters;
  for (auto first = opening + 2; first < closing;) {
    const auto last = std::find(first, closing, ",");
    parameters.push_back(parameter_from({first, last}, function));
    if (parameters.size() > most_dace_parameters)
      fail("{} has more than {} parameters", function, most_dace_parameters);
    first = last + 1;
  }
  return parameters;
}

}  // namespace stencilbench::inline driver
