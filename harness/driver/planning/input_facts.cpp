#include "driver/planning/input_facts.hpp"

#include <set>

#include "optimizer/ir/input_uses.hpp"
#include "optimizer/pipeline.hpp"
#include "results/case_facts.hpp"
#include "results/work_inputs.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

using Names = std::set<std::string>;

/// A distribution may name scalars and properties.
Hasher values_of(const Distribution& distribution, const Scalars& scalars) {
  Hasher values = Hasher().add(static_cast<std::uint64_t>(distribution.kind));
  for (const ir::Expr& value : ir::distinct_values({distribution.first, distribution.second})) {
    values.add(value->digest);
    if (value->op == ir::Op::scalar && scalars.contains(value->name))
      values.add(fmt::format("{}", scalars.at(value->name)));
  }
  return values;
}

WorkInputs work_inputs_of(const ir::InputUses& uses, const Names& assumed, const Group& group, const Stencil& stencil) {
  constexpr std::size_t digits = 8;
  WorkInputs inputs;
  for (const auto& [name, decisions] : uses.decisions) {
    WorkInput& input = inputs[stencil.outside_name(name)];
    if (assumed.contains(name)) input.origin = WorkInput::Origin::assumed;
    if (!stencil.fields.contains(name)) {
      input.digest = fmt::format("{}", group.scalars.at(name));
      continue;
    }
    Hasher values = values_of(stencil.fields.at(name).model, group.scalars);
    if (assumed.contains(name) && is_floating(stencil.program.argument(name).type)) {
      input.origin = WorkInput::Origin::assumed_data;
      for (const Digest& decision : decisions) values.add(decision);
    }
    input.digest = values.digest().hex(digits);
  }
  return inputs;
}

}  // namespace

std::vector<std::string> spelled(const Scalars& values, const Stencil& stencil) {
  std::vector<std::string> texts;
  for (const ScalarSetup& setup : settable_in(stencil)) {
    if (values.contains(setup.name))
      texts.push_back(stencil.outside_name(setup.name) + "=" + format_setting(setup, values.at(setup.name)));
  }
  return texts;
}

void describe_inputs(const Group& group, const Stencil& stencil, CaseResult& result) {
  Hasher inputs;
  for (const auto& [name, setup] : stencil.fields) {
    inputs.add(name)
        .add(static_cast<std::uint64_t>(setup.model.kind))
        .add(setup.model.first->digest)
        .add(setup.model.second->digest);
  }
  result.details[fact::scalars] = join(spelled(group.scalars, stencil), " ");
  result.details[fact::inputs] = inputs.add(result.details[fact::scalars]).digest().hex(16);
  result.details[fact::stencil_file] = stencil.source.path;
  result.details[group.workload.case_file.empty() ? fact::grid : fact::case_file] =
      group.workload.grid + group.workload.case_file;

  const ir::InputUses uses = ir::input_uses_of(with_switches_folded(stencil.instantiate(group.workload.variant)));
  Names assumed = group.gt4py && group.workload.case_file.empty() ? group.gt4py->assumed : Names();
  std::erase_if(assumed, [&](const std::string& name) {
    return !uses.read.contains(name) || group.workload.given.contains(name);
  });
  result.details[fact::work_inputs] = work_inputs_text(work_inputs_of(uses, assumed, group, stencil));
  std::vector<std::string> names = mapped(assumed, [&](const std::string& name) { return stencil.outside_name(name); });
  if (!names.empty()) result.details[fact::assumed] = join(names, ", ");
}

}  // namespace stencilbench::inline driver
