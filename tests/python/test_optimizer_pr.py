"""`pr --against` in a repository of GT4Py, DaCe or a back end. The first two are made from the installed packages."""

import importlib.util
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.pinned
builds = pytest.mark.skipif(not os.environ.get("STENCILBENCH_TEST_FULL"), reason="builds; see test.sh --full")

PROGRAMS = Path(__file__).resolve().parents[1] / "cli/dace/programs.py"
TINY = ["--grid", "R2B0", "--levels", "6", "--processes", "2", "--rounds", "2", "--budget", "0.1", "--threshold", "90%"]


class Repository:
    """Beside it lies a folder of programs, in which `scale` is the benchmark."""

    def __init__(self, folder):
        self.top, self.model = folder / "repository", folder / "model"
        self.top.mkdir()
        self.model.mkdir()
        shutil.copy(PROGRAMS, self.model)
        (self.model / "model.calls").write_text("program scale\nscalar idle = 1\nbenchmark\ncalls 2\n")
        self.git("init")

    def git(self, *words):
        command = ["git", "-c", "user.name=n", "-c", "user.email=n@example.org", "-c", "commit.gpgsign=false", *words]
        subprocess.run(command, cwd=self.top, check=True, capture_output=True)

    def hold(self, package, place, submodules=()):
        installed = Path(importlib.util.find_spec(package).origin).parent
        shutil.copytree(installed, self.top / place, ignore=shutil.ignore_patterns("__pycache__", *submodules))

    def add_unfetched_submodule(self, place):
        (self.top / place).mkdir(parents=True)
        self.git("config", "--file=.gitmodules", f"submodule.{place}.path", place)
        self.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},{place}")

    def commit(self, file="README", text="more\n"):
        (self.top / file).parent.mkdir(parents=True, exist_ok=True)
        with (self.top / file).open("a") as stream:
            stream.write(text)
        self.git("add", ".")
        self.git("commit", "--message=change")

    def pr(self, *words, status=0, own_cases=False, **variables):
        """Judges the last commit, and returns the cases by their back ends."""
        command = [os.environ["STENCILBENCH_PROGRAM"], "pr", "HEAD~1", "--", "--gt4py", self.model, *TINY, *words]
        done = subprocess.run(
            command, cwd=self.top, env=os.environ | variables, capture_output=True, text=True, check=False
        )
        self.said = done.stdout + done.stderr
        assert done.returncode == status, self.said
        if status == 2:
            return None
        self.report = json.loads((self.top / "results/pull-request/report.json").read_text())
        assert own_cases or all("/foreign/" in case["name"] for case in self.report["cases"])
        return {
            (case["name"].partition(".")[0], case["name"].partition("foreign=")[2].partition("/")[0]): case
            for case in self.report["cases"]
        }


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


def outcomes(cases):
    return {key: (case["verdict"], case["method"], case.get("candidate_seconds")) for key, case in cases.items()}


UNTIMED = ("unchanged", "identical", None)


def test_a_commit_outside_the_package_builds_nothing(repository):
    repository.hold("gt4py", "src/gt4py")
    repository.commit()
    repository.commit()
    cases = repository.pr("--against", "dace,gtfn")
    assert outcomes(cases) == {("scale", "dace"): UNTIMED, ("scale", "gtfn"): UNTIMED}
    assert "building" not in repository.said
    assert repository.report["warnings"] == []
    (repository.model / "model.calls").unlink()
    assert set(repository.pr("--against", "dace")) == {("flux", "dace"), ("scale", "dace")}


@pytest.mark.parametrize("side", ["base", "head"])
def test_a_revision_that_does_not_import_gives_no_comparison(repository, side):
    repository.commit("dace/__init__.py", "\nraise KeyError('broken')\n" if side == "base" else "\n")
    (repository.top / "dace/__init__.py").unlink()
    repository.commit("dace/__init__.py", "\nraise KeyError('broken')\n" if side == "head" else "\n")
    # Neither the working tree nor the installed DaCe is broken.
    (repository.top / "dace/__init__.py").write_text("")
    repository.pr("--against", "dace", status=2, PYTHONPATH=str(repository.top))
    report = (repository.top / "results/pull-request/report.md").read_text()
    assert f"the {side} does not import" in report
    assert '"dace/__init__.py", line 2' in report
    assert "KeyError: 'broken'" in report


def test_the_installed_package_never_stands_in_for_a_revision(repository, tmp_path):
    repository.commit()
    repository.commit("dace/__init__.py", "")
    repository.pr("--against", "dace", status=2)
    assert "it has no dace" in repository.said

    repository.commit("dace/__init__.py", "pass\n")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/dace.py").write_text("")
    (tmp_path / "site/sitecustomize.py").write_text(f"import sys; sys.path.insert(0, '{tmp_path}/site')")
    repository.pr("--against", "dace", status=2, PYTHONPATH=str(tmp_path / "site"))
    assert "site/dace.py before PYTHONPATH" in repository.said


def test_what_git_lacks_comes_from_the_installed_package(repository, tmp_path):
    for name in ("__init__.py", "_version.py", "removed.py", "external/part.py"):
        (tmp_path / "site/team" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site/team" / name).write_text("")
    repository.add_unfetched_submodule("team/external")
    repository.commit(".gitignore", "_version.py\n")
    repository.commit("team/__init__.py", "import team._version, team.external.part\n")
    repository.commit()
    repository.pr("--against", "team:cpu", PYTHONPATH=str(tmp_path / "site"))
    assert [text.rpartition(": ")[2] for text in repository.report["warnings"]] == ["team/_version.py, team/external"]
    repository.commit("team/__init__.py", "import team.removed\n")
    repository.pr("--against", "team:cpu", status=2, PYTHONPATH=str(tmp_path / "site"))
    assert "No module named 'team.removed'" in repository.said


@builds
def test_our_step_stays_whole_beside_a_revisions_back_end(repository):
    repository.model = repository.top
    repository.commit("team.py", "from stencilbench.backends import cpu\n")
    header = "import gt4py.next as gtx\nCells = gtx.Field[gtx.Dims[gtx.Dimension('Cell')], float]\n"
    for name in ("edited", "untouched"):
        repository.commit(
            f"{name}.py", f"{header}@gtx.field_operator\ndef {name}(x: Cells) -> Cells:\n    return x + x"
        )
        repository.commit("model.calls", f"program {name}\ncalls 1\n")
    repository.commit("edited.py", " + x")
    repository.pr("--against", "team:cpu", "--step", "--threshold", "900%", own_cases=True)
    steps = {step["configuration"].partition("/")[0]: step["cases"] for step in repository.report["time_steps"]}
    assert steps["generated"] == 2


@builds
def test_each_revision_of_gt4py_builds(repository):
    repository.hold("gt4py", "src/gt4py")
    repository.commit()
    file = "src/gt4py/next/program_processors/runners/dace/lowering/gtir_python_codegen.py"
    repository.commit(file, "MATH_BUILTINS_MAPPING['minus'] = '({} + {})'\n")
    cases = repository.pr("--against", "dace,gtfn", status=3)
    assert outcomes(cases)["scale", "gtfn"] == UNTIMED
    assert cases["scale", "dace"]["verdict"] == "failed"
    assert "wrong points" in cases["scale", "dace"]["note"]


@builds
def test_each_revision_of_dace_builds(repository):
    repository.hold("dace", "dace", submodules=["moodycamel", "cub", "webclient"])
    repository.add_unfetched_submodule("dace/external/moodycamel")
    repository.commit()
    repository.commit("dace/symbolic.py", "# Nothing.\n")
    assert outcomes(repository.pr("--against", "dace")) == {("scale", "dace"): UNTIMED}
    assert repository.pr("--against", "dace", "--step")["scale", "dace"]["candidate_seconds"] > 0

    header = "dace/runtime/include/dace/dace.h"
    repository.commit(header, "\n#pragma once\n__attribute__((weak)) int another_library = 1;\n")
    rebuilt = repository.pr("--against", "dace")["scale", "dace"]
    assert rebuilt["method"] == "paired"
    explanation = "\n".join(rebuilt["bundle_changes"])
    assert "DaCe: " in explanation
    assert "the built library changed" in explanation

    repository.commit(header, "#error unfinished\n")
    note = repository.pr("--against", "dace", status=3)["scale", "dace"]["note"]
    assert " dace/codegen/../runtime/include/dace/dace.h:" in note
    assert "unfinished" in note


@builds
def test_a_change_of_icon4pys_options_is_built(repository):
    repository.hold("icon4py.model.common", "src/icon4py/model/common")
    repository.model = repository.top
    repository.commit()
    options = "def get_dace_options(program_name, **given):\n    return given | {'use_metrics': False}\n"
    repository.commit("src/icon4py/model/common/model_options.py", options)
    repository.pr("--against", "dace", own_cases=True)
    (built,) = [case for case in repository.report["cases"] if "/foreign/" in case["name"]]
    assert (built["name"].partition(".")[0], built["method"]) == ("mo_intp_rbf_rbf_vec_interpol_vertex", "paired")
    assert any(line.startswith("option ") and "use_metrics" in line for line in built["bundle_changes"])
