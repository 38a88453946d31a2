#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/pull_request/inventory.hpp"
#include "driver/sources/suite.hpp"

namespace stencilbench::inline driver {

/// The cases of one matrix for a variant that gets no code. Making them costs nothing, so a report can list the
/// hundreds of variants that a pull request has not touched.
class CaseTemplates {
 public:
  /// Throws a UserError if the matrix has a bad option.
  CaseTemplates(const Matrix& matrix, Progress& progress);

  /// Failed if the variant is broken. Otherwise they have no time, and `message` says why.
  std::vector<CaseResult> cases_of(const FoundVariant& variant, const std::string& message) const;

 private:
  std::vector<CaseConfig> configs_;
};

bool is_case_of(const FoundVariant& variant, const CaseResult& result);

/// For a case that neither fails nor runs.
void set_aside(CaseResult& result, const std::string& message);

/// What one revision has to do for one matrix.
struct SideWork {
  /// For messages.
  std::string place;
  /// Each without selectors, and with the paths of that revision. Any after the first only compile for a GPU.
  std::vector<Matrix> matrices;
  const CaseTemplates* templates = nullptr;
  /// Those that get code.
  std::vector<FoundVariant> variants;
  std::vector<CaseResult> without_code;
  /// For the cache model. Its grid is not the user's, so a variant that does not fit it is left out.
  std::optional<Matrix> modelled;
};

/// Generates the code. A variant for which that fails costs only its own cases. The plan's first group, which may be
/// empty, holds all cases without code.
Plan plan_side(std::vector<SideWork> work, Progress& progress);

/// Whether --set NAME=... applies to the variant.
bool takes_setting(const FoundVariant& variant, const std::string& setting);

/// Whether the matrix brings code or data of its own, which may differ though the stencils do not.
bool has_other_inputs(const Matrix& matrix);

}  // namespace stencilbench::inline driver
