#pragma once

#include <memory>

#include "driver/planning/implementation_source.hpp"

namespace stencilbench::inline driver {

/// Expands the matrix and generates every bundle. Throws a UserError for bad input, before any field is allocated.
/// What is wrong with one GT4Py program, or with one file of a folder, only makes its groups broken.
Plan make_plan(const Matrix& matrix, const PlanOptions& options, Progress& progress);

/// A case for each way through the optimizer.
std::unique_ptr<ImplementationSource> generated_code(const PlanContext& context);
/// The folders of --bundle.
std::unique_ptr<ImplementationSource> edited_code(const PlanContext& context);
/// The oracle, and the case that the others are to beat.
std::unique_ptr<ImplementationSource> reference_code(const PlanContext& context);
/// Gives generated cases their schedules from the files of --schedules.
std::unique_ptr<ImplementationSource> tuned_code(const PlanContext& context);
/// Replaces generated GPU code that the vendor's compiler spills.
std::unique_ptr<ImplementationSource> spill_back_off(const PlanContext& context);

}  // namespace stencilbench::inline driver
