#include "driver/gt4py/case_facts.hpp"

#include <cmath>

#include "measure/inputs/case_file.hpp"
#include "mesh/netcdf_file.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {

bool names_gt4py_program(const std::filesystem::path& case_file) {
  const NetcdfReader file(case_file);
  return file.text_attribute("program") && (file.text_attribute("module") || !file.text_attribute("stencil"));
}

CaseFacts read_case_facts(const std::filesystem::path& case_file) {
  const CaseFile call(case_file);
  const NetcdfReader file(case_file);
  CaseFacts facts{.file = file.name(),
                  .module = std::string(trim(file.text_attribute("module").value_or(""))),
                  .program = call.stencil_name(),
                  .nlev = call.nlev(),
                  .variables = file.variable_names()};
  for (const std::string& variable : facts.variables) {
    const NetcdfShape shape = file.shape(variable);
    if (shape.empty() || (shape.size() == 1 && shape[0].length == 1 && !shape[0].name.starts_with("level"))) {
      // JSON has no NaN. If the program takes this scalar, reading it for the call refuses it.
      if (const double value = file.read_doubles(variable)[0]; std::isfinite(value)) facts.scalars[variable] = value;
      continue;
    }
    const auto& [dimension, length] = shape.back();
    if (dimension != "level" && dimension != "half_level" && !dimension.starts_with("level_")) continue;
    const std::int64_t first = file.integer_attribute(variable, "first_level").value_or(0);
    facts.levels[variable] = {first, first + length};
  }
  return facts;
}

}  // namespace stencilbench::inline driver
