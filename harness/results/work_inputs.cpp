#include "results/work_inputs.hpp"

#include <fmt/core.h>

#include "support/named.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {

std::string work_inputs_text(const WorkInputs& inputs) {
  std::string text;
  for (const auto& [name, input] : inputs) text += fmt::format("{} {} {}\n", name, name_of(input.origin), input.digest);
  return text;
}

WorkInputs parse_work_inputs(const std::string& text) {
  WorkInputs inputs;
  for (const std::string& line : split(text, '\n')) {
    const std::vector<std::string> words = split(line, ' ');
    if (words.size() == 3)
      inputs[words[0]] = {find_named<WorkInput::Origin>(words[1]).value_or(WorkInput::Origin::assumed), words[2]};
  }
  return inputs;
}

}  // namespace stencilbench::inline results
