#include "results/axes.hpp"

#include <algorithm>

#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

std::vector<const Axis*>& declared_axes() {
  static std::vector<const Axis*> axes;
  return axes;
}

}  // namespace

Axis::Axis(const AxisFacts& facts) : AxisFacts(facts) { declared_axes().push_back(this); }

std::string Axis::option() const { return "--" + join(split(name, '_'), "-"); }

std::string Axis::value_in(const CaseConfig& config) const {
  if (text_of != nullptr) return text_of(config);
  if (count_member != nullptr) return std::to_string(config.*count_member);
  return keyed && config.axes.contains(name) && takes(config.axes.at(name)) ? config.axes.at(name) : usual;
}

void Axis::record(Axes& axes, const std::string& value, const std::string& usual_here) const {
  if (value != usual_here) axes[name] = value;
}

bool ChoiceAxis::takes(const std::string& value) const { return contains(choices, value); }

const std::vector<const Axis*>& all_axes() { return declared_axes(); }

const Axis* keyed_axis(std::string_view name) {
  const auto found =
      std::ranges::find_if(all_axes(), [&](const Axis* axis) { return axis->keyed && axis->name == name; });
  return found == all_axes().end() ? nullptr : *found;
}

}  // namespace stencilbench::inline results
