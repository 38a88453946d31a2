#pragma once

#include <string>
#include <vector>

#include "results/case_facts.hpp"
#include "results/import.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "testing/testing.hpp"

namespace stencilbench {

inline Import import_text(const std::string& content, const std::string& unit = "",
                          Launches launches = Launches::named_if_mixed) {
  const ScratchFolder folder;
  write_file(folder / "input", content);
  return read_import(folder / "input", {.unit = unit, .launches = launches});
}

/// "name: 0.001 0.002; other: failed (why)"
inline std::string cases_text(const Run& run) {
  std::vector<std::string> cases;
  for (const CaseResult& result : run.cases) {
    std::string& text = cases.emplace_back(result.name + ":");
    for (const Sample& sample : result.samples) text += fmt::format(" {:.9g}", sample.seconds);
    if (result.details.contains(fact::summary)) text += " as " + result.details.at(fact::summary);
    if (result.status != CaseStatus::timed) text += fmt::format(" {} ({})", name_of(result.status), result.message);
  }
  return join(cases, "; ");
}

inline std::string imported(const std::string& content, const std::string& unit = "") {
  return cases_text(import_text(content, unit).run);
}

inline std::string import_notes(const std::string& content, const std::string& unit = "") {
  return join(import_text(content, unit).notes, "\n");
}

inline std::string import_error(const std::string& content, const std::string& unit = "") {
  return user_error_of([&] { import_text(content, unit); });
}

}  // namespace stencilbench
