#pragma once

#include <optional>
#include <set>

#include "cli/jobs_fixture.hpp"
#include "driver/gt4py/python.hpp"
#include "testing/environment.hpp"
#include "testing/scoped_variable.hpp"

namespace stencilbench {

/// The folder "model" is a user's repository. `blend` and `calculate_nabla4` share a field operator, which `shift` does
/// not use. The name `calculate_nabla4` is also that of a shipped stencil.
class CliGt4py : public CliJobs {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_PYTHON();
    python_.emplace("STENCILBENCH_PYTHON", find_python().program.string());
    write("model/pyproject.toml", "");
    write("model/weather/__init__.py", "");
    write("model/weather/dims.py", R"(import gt4py.next as gtx

CellDim = gtx.Dimension("Cell")
KDim = gtx.Dimension("K", kind=gtx.DimensionKind.VERTICAL)
Field = gtx.Field[gtx.Dims[CellDim, KDim], gtx.float64]
)");
    write_shared_operator("2.0 * a");
    write_program("blend", "scaled(a) + 1.0");
    write_program("calculate_nabla4", "scaled(a) * a");
    write_program("shift", "a + 3.0");
    write("model/weather.calls", R"(program blend
variant plain: doubled = false
variant doubled: doubled = true
benchmark plain
calls plain = 5, doubled = 1

program calculate_nabla4
variant default: doubled = false
benchmark default

program shift
variant default: doubled = false
)");
  }

  void write_shared_operator(const std::string& value) const {
    write("model/weather/shared.py", fmt::format(R"(import gt4py.next as gtx
from gt4py.next import sqrt

from weather.dims import Field


@gtx.field_operator
def scaled(a: Field) -> Field:
    return {}
)",
                                                 value));
  }

  void write_program(const std::string& name, const std::string& value, const std::string& file = "") const {
    const std::string imports = value.find("scaled") == std::string::npos ? "" : "from weather.shared import scaled\n";
    write("model/weather/" + (file.empty() ? name : file) + ".py", fmt::format(R"(import gt4py.next as gtx

from weather.dims import Field
{2}

@gtx.field_operator
def _{0}(a: Field) -> Field:
    return {1}


@gtx.program
def {0}(a: Field, b: Field, doubled: bool):
    _{0}(a, out=b)
)",
                                                                               name, value, imports));
  }

  /// Commits the model as it is, tags the commit with its subject, and returns its hash.
  std::string commit(const std::string& subject) const {
    const Reply reply = shell(fmt::format(
        "export GIT_CONFIG_GLOBAL=/dev/null; cd model && git init -q && git add . && git -c user.name=Test -c "
        "user.email=test@example.invalid commit -q -m {0} && git tag {0} && git rev-parse HEAD",
        subject));
    EXPECT_EQ(reply.status, 0) << reply;
    return std::string(trim(reply.out));
  }

  /// The `stencil` of each timed case.
  std::set<std::string> timed_stencils(const std::string& arguments = "") const {
    std::set<std::string> names;
    const json document = json::parse(fine("export " + arguments));
    for (const json& row : document.at("benchmarks")) names.insert(row.at("stencil").get<std::string>());
    return names;
  }

 private:
  /// Spares each command the search.
  std::optional<ScopedVariable> python_;
};

}  // namespace stencilbench
