#include "driver/sources/sources.hpp"

namespace stencilbench::inline driver {
namespace {

class ReferenceCode : public ImplementationSource {
 public:
  using ImplementationSource::ImplementationSource;

  void add_cases(Group& group, const PlannedCall& call) override {
    const auto source = matrix_.compile_only ? std::nullopt : find_reference(call.selected);
    if (!source) return;
    if (call.selected.in_double && !follows_types(*source)) {
      return progress_.note(fmt::format(
          "{} uses no SB_TYPE_ macro, so there is no reference in {} precision, and results are checked against the "
          "interpreter; see docs/precision.md",
          source->path, group.workload.stencil.precision));
    }
    const auto bundle = [&](ReferenceBuild build) {
      return reference_bundle(*source, *call.selected.stencil, group.workload.variant, call.mesh, build);
    };
    group.oracle = {bundle(ReferenceBuild::oracle)};
    group.reference_path = source->path;
    if (group.workload.backend == Backend::emulated) return;
    Bundle timed = bundle(group.workload.backend == Backend::cpu ? ReferenceBuild::timed : ReferenceBuild::openacc);
    timed.arch = group.workload.arch;
    Case& added = group.add_case(call.shared, ImplementationKind::reference);
    added.set_bundle(std::move(timed));
    for (Case& entry : group.cases) entry.result.reference_name = entry.is_reference() ? "" : added.result.name;
  }
};

}  // namespace

std::unique_ptr<ImplementationSource> reference_code(const PlanContext& context) {
  return std::make_unique<ReferenceCode>(context);
}

}  // namespace stencilbench::inline driver
