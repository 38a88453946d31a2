#include "driver/gt4py/python.hpp"

#include <optional>

#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

/// The front end runs on this one.
constexpr int oldest_python = 10;
/// icon4py's syntax needs this one.
constexpr int wanted_python = 12;
constexpr int newest_python_looked_for = 20;

/// A version manager's shim may be on PATH and yet not run, so the name alone tells nothing.
std::optional<Python> try_python(const std::string& name) {
  const auto program = find_program(name);
  if (!program) return std::nullopt;
  Python python{*program};
  const ProcessResult answer =
      run_process(python.command({"-c", "import sys; print(sys.executable); print('%d.%d' % sys.version_info[:2])"}),
                  {.timeout_seconds = 60});
  const std::vector<std::string> lines = split(trim(answer.output), '\n');
  if (!answer.succeeded() || !lines.back().starts_with("3.")) return std::nullopt;
  python.minor_version = static_cast<int>(parse_integer(lines.back().substr(2)).value_or(0));
  // A shim takes longer to start than the interpreter behind it.
  if (lines.size() > 1) python.program = find_program(lines[lines.size() - 2]).value_or(*program);
  return python;
}

/// Likely the newest first.
std::vector<std::string> python_candidates() {
  std::vector<std::string> names;
  for (int minor = newest_python_looked_for; minor >= oldest_python; --minor)
    names.push_back(fmt::format("python3.{}", minor));
  std::string data = environment_variable("XDG_DATA_HOME");
  if (data.empty()) data = environment_variable("HOME") + "/.local/share";
  names.insert(names.end(), {data + "/stencilbench/toolkits/python/bin/python3", "python3", "python"});
  return names;
}

Python chosen_python(const std::string& name) {
  const std::optional<Python> python = try_python(name);
  if (!python) fail("STENCILBENCH_PYTHON is '{}', which does not run as Python 3", name);
  if (python->minor_version < oldest_python) {
    fail("STENCILBENCH_PYTHON is '{}', which is Python 3.{}; reading GT4Py programs needs 3.{}, and icon4py's 3.{}",
         name, python->minor_version, oldest_python, wanted_python);
  }
  return *python;
}

}  // namespace

std::vector<std::string> Python::command(const std::vector<std::string>& arguments) const {
  std::vector<std::string> words = {program, "-I", "-S", "-B", "-X", "utf8"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

Python find_python() {
  if (const std::string chosen = environment_variable("STENCILBENCH_PYTHON"); !chosen.empty())
    return chosen_python(chosen);
  Python newest;
  for (const std::string& name : python_candidates()) {
    const std::optional<Python> python = try_python(name);
    if (python && python->minor_version > newest.minor_version) newest = *python;
    if (newest.minor_version >= wanted_python) break;
  }
  if (newest.minor_version >= oldest_python) return newest;
  fail(
      "reading GT4Py programs needs Python 3.{} or later, and icon4py's need 3.{}, but {}. Put one on PATH or name it "
      "in STENCILBENCH_PYTHON; it needs no packages",
      oldest_python, wanted_python,
      newest.program.empty() ? "there is none on PATH"
                             : fmt::format("{} is 3.{}", newest.program.string(), newest.minor_version));
}

}  // namespace stencilbench::inline driver
