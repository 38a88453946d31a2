#include "results/work_inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

/// These are stored.
constexpr std::array<std::string_view, 3> origin_names = {"described", "assumed", "assumed_data"};

}  // namespace

std::string work_inputs_text(const WorkInputs& inputs) {
  std::string text;
  for (const auto& [name, input] : inputs)
    text += fmt::format("{} {} {}\n", name, origin_names.at(static_cast<std::size_t>(input.origin)), input.digest);
  return text;
}

WorkInputs parse_work_inputs(const std::string& text) {
  WorkInputs inputs;
  for (const std::string& line : split(text, '\n')) {
    const std::vector<std::string> words = split(line, ' ');
    if (words.size() != 3) continue;
    const auto origin = std::ranges::find(origin_names, words[1]) - origin_names.begin();
    inputs[words[0]] = {
        origin < std::ssize(origin_names) ? static_cast<WorkInput::Origin>(origin) : WorkInput::Origin::assumed,
        words[2]};
  }
  return inputs;
}

}  // namespace stencilbench::inline results
