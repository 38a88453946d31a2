#include "bundle/launch_plan.hpp"

#include <algorithm>
#include <cmath>

#include "support/error.hpp"
#include "support/text.hpp"
#include "target/gpu.hpp"

namespace stencilbench::inline bundle {
namespace {

struct FormulaFunction {
  std::size_t operands;
  double (*apply)(const double* x);
};

const std::map<std::string, FormulaFunction, std::less<>>& formula_functions() {
  using X = const double*;
  static const std::map<std::string, FormulaFunction, std::less<>> functions = {
      {"add", {2, [](X x) { return x[0] + x[1]; }}},
      {"subtract", {2, [](X x) { return x[0] - x[1]; }}},
      {"multiply", {2, [](X x) { return x[0] * x[1]; }}},
      {"divide", {2, [](X x) { return x[0] / x[1]; }}},
      {"quotient", {2, [](X x) { return std::trunc(x[0] / x[1]); }}},
      {"ceil_div", {2, [](X x) { return x[0] <= 0 ? 0 : std::ceil(x[0] / x[1]); }}},
      {"min", {2, [](X x) { return std::min(x[0], x[1]); }}},
      {"max", {2, [](X x) { return std::max(x[0], x[1]); }}},
      {"less", {2, [](X x) -> double { return x[0] < x[1]; }}},
      {"less_equal", {2, [](X x) -> double { return x[0] <= x[1]; }}},
      {"equal", {2, [](X x) -> double { return x[0] == x[1]; }}},
      {"select", {3, [](X x) { return x[0] != 0 ? x[1] : x[2]; }}},
      {"abs", {1, [](X x) { return std::abs(x[0]); }}},
      {"sqrt", {1, [](X x) { return std::sqrt(x[0]); }}},
      {"exp", {1, [](X x) { return std::exp(x[0]); }}},
      {"log", {1, [](X x) { return std::log(x[0]); }}},
      {"sin", {1, [](X x) { return std::sin(x[0]); }}},
      {"cos", {1, [](X x) { return std::cos(x[0]); }}},
      {"tanh", {1, [](X x) { return std::tanh(x[0]); }}},
      {"pow", {2, [](X x) { return std::pow(x[0], x[1]); }}},
  };
  return functions;
}

/// Consumes one formula from the front of `rest`.
double take_formula(std::string_view& rest, const Scalars& scalars, int depth) {
  constexpr int deepest_formula = 1000;
  if (depth > deepest_formula) fail("it is nested deeper than the limit of {}", deepest_formula);
  const std::size_t length = std::min(rest.find_first_of("(),"), rest.size());
  const std::string word(trim(rest.substr(0, length)));
  rest.remove_prefix(length);
  if (!rest.starts_with('(')) {
    if (scalars.contains(word)) return scalars.at(word);
    if (const auto number = parse_real(word)) return *number;
    fail("'{}' is neither a number nor a scalar among the bundle's arguments", word);
  }
  const auto function = formula_functions().find(word);
  if (function == formula_functions().end()) fail("there is no function '{}'", word);
  std::vector<double> operands;
  do {
    rest.remove_prefix(1);
    operands.push_back(take_formula(rest, scalars, depth + 1));
  } while (rest.starts_with(','));
  if (!rest.starts_with(')') || operands.size() != function->second.operands)
    fail("{} takes {} and a closing bracket", word, counted(function->second.operands, "operand"));
  rest = trim(rest.substr(1));
  return function->second.apply(operands.data());
}

}  // namespace

double evaluate_formula(const std::string& formula, const Scalars& scalars) {
  try {
    std::string_view rest = formula;
    const double value = take_formula(rest, scalars, 0);
    if (!rest.empty()) fail("'{}' follows its end", rest.substr(0, 20));
    return value;
  } catch (const UserError& error) {
    fail("in the formula '{}', {}", printable(formula.substr(0, 80)), error.what());
  }
}

std::optional<std::string> launch_fault(const Bundle& bundle, std::size_t launch) {
  const std::optional<GpuLaunch>& gpu = bundle.plan.at(launch).gpu;
  if (!gpu) return std::nullopt;
  const auto [least, most] = std::minmax({gpu->block[0], gpu->block[1], gpu->block[2]});
  if (least < 1 || most > most_threads_in_a_block || gpu->threads() > most_threads_in_a_block)
    return fmt::format("a block must have from 1 to {} threads", most_threads_in_a_block);
  if (gpu->stream < 0 || gpu->stream >= bundle.streams)
    return fmt::format("it names stream {}, but the bundle creates {}", gpu->stream, counted(bundle.streams, "stream"));
  for (const int earlier : gpu->after) {
    if (earlier < 0 || earlier >= static_cast<int>(launch))
      return fmt::format("it waits for launch {}, which does not come before it", earlier);
  }
  Scalars scalars;
  std::vector<std::string> unknown = gpu->arguments;
  for (const Argument& argument : bundle.arguments) {
    std::erase(unknown, argument.name);
    if (argument.role == Role::scalar) scalars[argument.name] = 1;
  }
  if (!unknown.empty()) return fmt::format("'{}' is not among the bundle's arguments", unknown[0]);
  try {
    for (const std::string& formula : gpu->grid) evaluate_formula(formula, scalars);
  } catch (const UserError& error) {
    return error.what();
  }
  return std::nullopt;
}

std::optional<int> recorded_count(const Launch& launch, const std::string& choice) {
  constexpr std::int64_t largest = 1 << 24;
  const std::int64_t count =
      launch.schedule.contains(choice) ? parse_integer(launch.schedule.at(choice)).value_or(0) : 0;
  return count > 0 && count <= largest ? std::optional(static_cast<int>(count)) : std::nullopt;
}

std::array<std::int64_t, 3> grid_of(const Bundle& bundle, const Launch& launch, const Scalars& scalars) {
  const GpuModel& model = gpu_model_named(bundle.arch);
  std::array<std::int64_t, 3> grid{};
  for (int dimension = 0; dimension < 3; ++dimension) {
    const double blocks = evaluate_formula(launch.gpu->grid[dimension], scalars);
    const std::int64_t limit = model.most_blocks(dimension, launch.gpu->block[dimension]);
    if (!(blocks >= 0 && blocks <= static_cast<double>(limit)))
      fail("{} asks for {} blocks in {}, but {} takes from 0 to {}", launch.kernel, blocks, "xyz"[dimension],
           model.name, limit);
    grid[dimension] = static_cast<std::int64_t>(blocks);
  }
  return grid;
}

}  // namespace stencilbench::inline bundle
