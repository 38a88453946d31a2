"""Runs the shell steps of the CI templates as a runner would for a fork: with no variables but the service's own."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.pinned  # GT4Py's version does not matter, so once is enough.

CHECKOUT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ["STENCILBENCH_PROGRAM"]).absolute()
installs = pytest.mark.skipif(not os.environ.get("STENCILBENCH_TEST_FULL"), reason="installs; see test.sh --full")
TINY = " -- --grid R2B0 --levels 6 --processes 1 --rounds 1"
STENCIL = """stencil {}
domain cell[0, n), K[0, nlev)
in cell,K a test [1, 2] model [1, 2]
out cell,K b
b[c,k] <- {}*a[c,k]
"""

# test_package.py has pip compile the program, which takes minutes. This wheel starts the one that is built already.
BUILD_BACKEND = f"""
import zipfile
INFO = "stencilbench-1.dist-info/"
def build_wheel(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(folder + "/stencilbench-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr(INFO + "METADATA", "Metadata-Version: 2.1\\nName: stencilbench\\nVersion: 1\\n")
        wheel.writestr(INFO + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr(INFO + "RECORD", "")
        script = zipfile.ZipInfo("stencilbench-1.data/scripts/stencilbench")
        script.external_attr = 0o100755 << 16
        wheel.writestr(script, '#!/bin/sh\\nexec "{PROGRAM}" "$@"\\n')
    return "stencilbench-1-py3-none-any.whl"
"""


def git(folder, *words):
    command = ["git", "-c", "user.name=n", "-c", "user.email=n@example.org", "-c", "commit.gpgsign=false", *words]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder, files):
    folder.mkdir(exist_ok=True)
    git(folder, "init", "--initial-branch=main")
    for name, text in files.items():
        (folder / name).write_text(text)
    git(folder, "add", ".")
    git(folder, "commit", "--message=change")
    return git(folder, "rev-parse", "HEAD")


class Runner:
    """A machine whose home and project keep only what the template caches. Its apt only notes what is asked for."""

    def __init__(self, folder):
        self.folder, self.home, self.project = folder, folder / "home", folder / "project"
        project = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        self.own_commit = commit(folder / "source", {"pyproject.toml": project, "backend.py": BUILD_BACKEND})
        (folder / "bin").mkdir()
        for name, body in {"sudo": '"$@"', "apt-get": f'echo "$@" >> "{folder}/apt"', "python3": None}.items():
            (folder / "bin" / name).write_text("#!/bin/sh\n" + (body or f'exec "{sys.executable}" "$@"'))
            (folder / "bin" / name).chmod(0o755)
        # The request edits one stencil and breaks another. Meanwhile the target branch has gained a third.
        self.origin = folder / "origin"
        self.fork_point = commit(self.origin, {f"{name}.stencil": STENCIL.format(name, 2) for name in ("one", "two")})
        git(self.origin, "switch", "--create", "request")
        commit(self.origin, {"one.stencil": STENCIL.format("one", 3), "two.stencil": "stencil two\nnonsense\n"})
        git(self.origin, "switch", "main")
        commit(self.origin, {"three.stencil": STENCIL.format("three", 2)})
        git(self.origin, "switch", "--create", "merge")
        git(self.origin, "merge", "--no-edit", "request")

    def start(self, variables, *clone_options):
        self.home.mkdir()
        git(self.folder, "clone", *clone_options, self.origin.as_uri(), self.project)
        kept = re.compile("PIP_(?!CACHE|NO_CACHE)|SSL_|REQUESTS_|OMP_|STENCILBENCH_HOME|(?i:.*_proxy)")
        self.variables = {name: value for name, value in os.environ.items() if kept.match(name)} | variables
        self.variables |= {"HOME": str(self.home), "TMPDIR": str(self.home), "PATH": f"{self.folder}/bin{os.pathsep}"}
        self.variables["PATH"] += os.environ["PATH"]
        source = f"{(self.folder / 'source').as_uri()}@{self.own_commit}"
        self.variables["STENCILBENCH"] = variables["STENCILBENCH"].replace("URL@COMMIT", source)

    def shell(self, script):
        command = ["bash", "-e", "-c", re.sub(r"(?m)^stencilbench pr .*", r"\g<0>" + TINY, script)]
        return subprocess.run(command, cwd=self.project, env=self.variables, check=False).returncode

    def check_the_outcome(self, cached):
        report = (self.project / "results/pull-request/report.md").read_text()
        assert "two.default" in report
        assert "missing" not in report
        assert "/cuda/" in (self.project / "results/pull-request/report.json").read_text()
        documented = re.search(r"apt-get install (g\+\+.*\n.*)", (CHECKOUT / "docs/install.md").read_text())[1]
        assert set(documented.split()) - {"\\"} <= set((self.folder / "apt").read_text().split())
        packages, kernels = cached
        assert list(kernels.rglob("*.so"))
        shutil.rmtree(self.folder / "source")
        pip = next(self.home.glob("**/venv/bin/pip"))
        assert self.shell(f'"{pip}" install --force-reinstall --cache-dir "{packages}" "$STENCILBENCH"') == 0


def template(name):
    text = (CHECKOUT / "templates" / name).read_text()
    assert not re.search(r"\b(vars|secrets)\.[A-Za-z]", text)
    return yaml.safe_load(text)


@installs
def test_github(tmp_path):
    workflow = template("github/benchmark.yml")
    steps = workflow["jobs"]["judge"]["steps"]
    runner = Runner(tmp_path)
    files = {name: tmp_path / name for name in ("GITHUB_PATH", "GITHUB_ENV", "GITHUB_STEP_SUMMARY")}
    variables = workflow["env"] | {"RUNNER_TEMP": str(runner.home)} | {name: str(file) for name, file in files.items()}
    runner.start(variables, "--branch=merge", f"--depth={steps[0]['with']['fetch-depth']}")
    statuses = []
    for script in [step["run"] for step in steps if "run" in step]:
        files["GITHUB_PATH"].write_text("")
        files["GITHUB_ENV"].write_text("")
        statuses.append(runner.shell(script))
        runner.variables |= dict(line.split("=", 1) for line in files["GITHUB_ENV"].read_text().splitlines())
        runner.variables["PATH"] = files["GITHUB_PATH"].read_text().replace("\n", ":") + runner.variables["PATH"]
    assert statuses == [0, 0, 3, 0]
    assert "two.default" in files["GITHUB_STEP_SUMMARY"].read_text()

    def paths_of(action):
        return [step["with"]["path"] for step in steps if step.get("uses", "").startswith(action)]

    assert paths_of("actions/cache/save") == paths_of("actions/cache/restore")
    runner.check_the_outcome([runner.home / path.removeprefix("~/") for path in paths_of("actions/cache/save")])


@installs
def test_gitlab(tmp_path):
    job = template("gitlab/benchmark.yml")["benchmark"]
    runner = Runner(tmp_path)
    variables = {name: text.replace("$CI_PROJECT_DIR", str(runner.project)) for name, text in job["variables"].items()}
    variables["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = runner.fork_point
    variables["CI_COMMIT_SHA"] = git(runner.origin, "rev-parse", "request")
    runner.start(variables, "--branch=request", "--single-branch")
    assert runner.shell("\n".join(job["before_script"] + job["script"])) == 3
    assert "<error" in (runner.project / job["artifacts"]["reports"]["junit"]).read_text()
    runner.check_the_outcome([runner.project / path for path in job["cache"]["paths"]])


def test_the_comment_workflow_is_ours_and_follows_the_other():
    comment = template("github/benchmark-comment.yml")
    assert comment == yaml.safe_load((CHECKOUT / ".github/workflows/benchmark-comment.yml").read_text())
    benchmark = template("github/benchmark.yml")
    assert comment[True]["workflow_run"]["workflows"] == [benchmark["name"]]  # YAML reads `on` as true.
    artifact = comment["jobs"]["comment"]["steps"][0]["with"]["name"]
    assert artifact in [step.get("with", {}).get("name") for step in benchmark["jobs"]["judge"]["steps"]]
