"""`--against` with the real GT4Py. What takes more than one build runs only in full runs."""

import importlib.metadata
import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from test_recorder import record, stencilbench

full = pytest.mark.skipif(not os.environ.get("STENCILBENCH_TEST_FULL"), reason="needs STENCILBENCH_TEST_FULL")
SMALL = ("--grid", "R2B1", "--levels", 6, "--fusion", "on")
BRIEF = ("--processes", 1, "--rounds", 2)

PROGRAMS = """\
from typing import NamedTuple

import gt4py.next as gtx
from gt4py.next import neighbor_sum
from gt4py.next.experimental import concat_where

from weather.constants import Tuned

Cell, Vertex, K = gtx.Dimension("Cell"), gtx.Dimension("Vertex"), gtx.Dimension("K", gtx.DimensionKind.VERTICAL)
V2CDim, C2EDim = gtx.Dimension("V2C", gtx.DimensionKind.LOCAL), gtx.Dimension("C2E", gtx.DimensionKind.LOCAL)
V2C = gtx.FieldOffset("V2C", source=Cell, target=(Vertex, V2CDim))
Cells, Vertices = gtx.Field[gtx.Dims[Cell, K], float], gtx.Field[gtx.Dims[Vertex, K], float]
Weights, Unused = gtx.Field[gtx.Dims[Vertex, V2CDim], float], gtx.Field[gtx.Dims[Cell, C2EDim], float]


class Wind(NamedTuple):
    u: Cells
    v: Cells


@gtx.field_operator
def _gather(wind: Wind, weights: Weights, ground: Vertices, rate: float, low: gtx.int32) -> Vertices:
    speed = wind.u - wind.v
    return concat_where(K >= low, ground, rate * Tuned.GAIN * neighbor_sum(speed(V2C) * weights, axis=V2CDim))


@gtx.program
def gather(wind: Wind, weights: Weights, ground: Vertices, unused: Unused, out: Vertices, rate: float, low: gtx.int32):
    _gather(wind, weights, ground, rate, low, out=out)


@gtx.field_operator
def split(x: Cells, scale: float) -> tuple[Cells, Cells]:
    return x * scale, x - scale


@gtx.scan_operator(axis=K, forward=True, init=0.0)
def integrate(total: float, x: float) -> float:
    return total + x
"""
CONSTANTS = "import enum\n\n\nclass Tuned(float, enum.Enum):\n    GAIN = 2.0\n"
CALLS = """\
program gather
scalar rate  test 0.75  model 0.25
scalar low = nlev-2
field ground K[nlev-2, nlev)
"""
BACKENDS = """\
import dataclasses

from gt4py.next.backend import Backend
from gt4py.next.program_processors.runners.gtfn import run_gtfn

from stencilbench.backends import cpu


class Wrong(Backend):
    def compile(self, program, compile_time_args):
        right = cpu.compile(program, compile_time_args)

        def call(*arguments, **keywords):
            right(*arguments, **keywords)
            arguments[4].ndarray[3, 1] += 1e-6

        return call


class Raising(Backend):
    def compile(self, program, compile_time_args):
        raise ValueError("no kernel today")


def refuse(program):
    raise NotImplementedError("no translation today")


wrong, raising = (kind("mine", None, cpu.allocator, cpu.transforms) for kind in (Wrong, Raising))
refusing = dataclasses.replace(run_gtfn, executor=dataclasses.replace(run_gtfn.executor, translation=refuse))
"""
OPTIONS = """
from icon4py.model.common.passes import tidy


def get_dace_options(program_name, **given):
    hooks = {gtx_transformations.GT4PyAutoOptHook.TopLevelDataFlowPre: lambda sdfg: tidy(sdfg)}
    return given | {"optimization_args": {"optimization_hooks": hooks}}
"""


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    package = tmp_path / "checkout/model/src/weather"
    package.mkdir(parents=True)
    files = {"__init__.py": "", "programs.py": PROGRAMS, "constants.py": CONSTANTS, "backends.py": BACKENDS}
    for name, text in (files | {"programs.calls": CALLS}).items():
        (package / name).write_text(text)
    (tmp_path / "checkout/pyproject.toml").touch()
    # The project comes before the installed copy, but not before GT4Py and DaCe.
    package.with_name("dace").mkdir()
    (package.with_name("dace") / "__init__.py").write_text("raise ImportError('not the surveyed DaCe')")
    (tmp_path / "installed/weather").mkdir(parents=True)
    (tmp_path / "installed/weather/__init__.py").write_text("raise ImportError('the installed copy')")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path / "installed"), os.environ["PYTHONPATH"]]))
    monkeypatch.setenv("STENCILBENCH_DB", str(tmp_path / "results.db"))
    return tmp_path / "checkout"


def run(checkout, *words, status=0, **variables):
    """Returns the rows of each label."""
    rows = checkout.with_name("rows.json")
    stencilbench("run", "--gt4py", checkout, *SMALL, *BRIEF, "--json", rows, *words, status=status, **variables)
    export = json.loads(rows.read_text())
    return {row.get("label", "ours"): row for row in (*export["benchmarks"], *export["untimed"])}


def compare(checkout, *words, **variables):
    """Returns the comparison with the baseline, whatever its verdict."""
    command = ["run", "--gt4py", checkout, "gather", *SMALL, "--budget", 0.1, "--baseline", "before", *words]
    words = [os.environ["STENCILBENCH_PROGRAM"], *map(str, command)]
    subprocess.run(words, capture_output=True, env=os.environ | variables, check=False)
    done = subprocess.run([words[0], "compare", "before", "--format", "json"], capture_output=True, check=False)
    return next(case for case in json.loads(done.stdout)["cases"] if "foreign=" in case["name"])


@pytest.mark.pinned
def test_builds_times_and_keeps_a_call(checkout):
    rows = run(checkout, "gather", "--against", "dace")
    assert rows["dace"]["real_time"] > 0
    assert rows["dace"]["implementation"] == "foreign"
    assert f"DaCe: {importlib.metadata.version('dace')}" in rows["dace"]["build_versions"]
    again = stencilbench("validate", "--gt4py", checkout, "gather", *SMALL, "--against", "dace", "--threads", "1,2")
    assert "building" not in again.stderr
    assert again.stdout.count("foreign=dace") == 2
    assert not list(checkout.rglob("__pycache__"))

    saved = checkout.with_name("weather.programs")
    stencilbench("pretranslate", saved, "--gt4py", checkout, "gather")
    bare = {"STENCILBENCH_AGAINST_PREBUILT": os.environ["STENCILBENCH_DB"], "STENCILBENCH_PYTHON": "false"}
    carried = run(saved, "--against", "dace", **bare)["dace"]
    assert carried["real_time"] > 0
    assert carried["build_versions"] == rows["dace"]["build_versions"]
    # A build for other bounds is not taken.
    (checkout / "model/src/weather/programs.calls").write_text(CALLS.replace("nlev-2", "nlev-3"))
    bare.pop("STENCILBENCH_PYTHON")
    assert run(checkout, "gather", "--against", "dace", **bare).keys() == {"ours"}


@pytest.mark.pinned
def test_a_wrong_or_failing_back_end_fails_alone(checkout):
    names = [f"weather.backends:{name}" for name in ("wrong", "raising", "refusing")] + ["weather.absent:cpu"]
    rows = run(checkout, "gather", "--against", ",".join(names), status=3)
    causes = ["[vertex 3, level 1]", "no kernel today", "no translation today", "No module named 'weather.absent'"]
    for name, cause in zip(names, causes, strict=True):
        assert cause in rows[name]["message"]
        assert "real_time" not in rows[name]
        assert "--set" not in rows[name]["message"]
    assert rows["ours"]["real_time"] > 0


def test_refuses_bad_input(checkout, tmp_path):
    assert "Did you mean 'dace'?" in stencilbench("validate", "--against", "dacee", status=2).stderr
    refused = stencilbench("validate", "calculate_nabla4", *SMALL, "--against", "dace", status=2).stderr
    assert "none is selected" in refused
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    words = ["validate", "--gt4py", checkout, "gather", *SMALL, "--against", "dace,gtfn"]
    refused = stencilbench(*words, status=2, STENCILBENCH_PYTHON=str(tmp_path / "bare/bin/python")).stderr
    assert refused.count("has no GT4Py") == 1


@full
def test_times_any_other_back_end_but_does_not_replay_it(checkout):
    rows = run(checkout, "gather", "--against", "stencilbench.backends:cpu")
    assert rows["stencilbench.backends:cpu"]["real_time"] > 0
    stencilbench("baseline", "save", "before")
    assert compare(checkout, "--against", "stencilbench.backends:cpu", *BRIEF)["method"] == "stored"


@full
@pytest.mark.parametrize("backend", ["dace", "gtfn"])
def test_builds_programs_and_operators(checkout, backend):
    done = stencilbench("validate", "--gt4py", checkout, "gather", "split", "integrate", *SMALL, "--against", backend)
    assert done.stdout.count(f"foreign={backend}") == 3


@full
@pytest.mark.pinned
def test_says_what_differed_and_replays_without_the_old_sources(checkout):
    run(checkout, "gather", "--against", "dace")
    stencilbench("baseline", "save", "before")
    (checkout / "model/src/weather/constants.py").write_text(CONSTANTS.replace("2.0", "3.0"))
    compared = compare(checkout, "--against", "dace", CXXFLAGS="-O2 -fPIC")
    assert compared["method"] == "paired"
    assert "-> -O2 -fPIC" in json.dumps(compared)
    assert "time to build" in json.dumps(compared)


@full
@pytest.mark.pinned
def test_an_edit_of_dace_builds_again_but_the_same_code_is_no_change(checkout, tmp_path):
    run(checkout, "gather", "--against", "dace")
    stencilbench("baseline", "save", "before")
    clone = tmp_path / "installed/dace"
    shutil.copytree(Path(importlib.util.find_spec("dace").origin).parent, clone)
    with (clone / "__init__.py").open("a") as source:
        source.write(f"print('{tmp_path}')\n")
    builds = Path(os.environ["STENCILBENCH_CACHE"], "gt4py-builds")
    before = set(builds.glob("*.build"))
    assert compare(checkout, "--against", "dace")["method"] == "identical"
    assert set(builds.glob("*.build")) - before


@full
@pytest.mark.pinned
def test_builds_recorded_calls(tmp_path):
    record(tmp_path, "forms", "--only", "relax,shear,integrate,edge_weights")
    done = stencilbench("validate", "--recording", tmp_path, "--fusion", "on", "--against", "dace")
    assert done.stdout.count("foreign=dace") == 3
    assert "dace: it has an output with a local dimension" in done.stderr


@pytest.mark.parametrize(
    ("place", "named"),
    [
        (".", {"file": "calls/trap.py"}),
        pytest.param(".", {"file": "gone.py", "module": "calls.trap"}, marks=full),
        pytest.param("calls", {"file": "trap.py"}, marks=full),
    ],
)
def test_imports_nothing_from_a_recording(tmp_path, monkeypatch, place, named):
    folder = tmp_path / "calls"
    record(folder, "forms", "--only", "relax")
    (folder / "trap.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for call in folder.glob("*/calls/*.json"):
        call.write_text(json.dumps(json.loads(call.read_text()) | named))
    monkeypatch.chdir(tmp_path / place)
    done = stencilbench("validate", "--recording", folder, "--fusion", "on", "--against", "gtfn", status=3)
    assert not (tmp_path / "ran").exists()
    assert "trap.py lies in the recording" in done.stdout + done.stderr


@full
@pytest.mark.pinned
def test_builds_again_after_an_edit_of_what_icon4pys_options_use(checkout):
    common = checkout / "model/src/icon4py/model/common"
    shutil.copytree(Path(importlib.util.find_spec("icon4py.model.common").origin).parent, common)
    (common / "passes.py").write_text("def tidy(sdfg):\n    pass\n")
    with (common / "model_options.py").open("a") as source:
        source.write(OPTIONS)
    with (checkout / "model/src/weather/constants.py").open("a") as source:
        source.write("import icon4py.model.common\n")
    assert run(checkout, "split", "--against", "dace")["dace"]["real_time"] > 0
    (common / "passes.py").write_text("def tidy(sdfg):\n    raise ValueError('the edited pass')\n")
    assert "the edited pass" in run(checkout, "split", "--against", "dace", status=3)["dace"]["message"]


@full
@pytest.mark.pinned
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_compiles_for_a_gpu(checkout):
    words = ["gather", "--against", "dace,gtfn", "--backend", "cuda", "--arch", "sm_90", "--compile-only"]
    rows = run(checkout, *words)
    assert rows.keys() == {"ours", "dace", "gtfn"}
    builds = [json.loads(file.read_text()) for file in Path(os.environ["STENCILBENCH_CACHE"]).glob("*/*.build")]
    sources = [text for build in builds for text in build["sources"].values() if "gather" in text]
    assert any("__global__" in text for text in sources)
    assert any("backend::gpu" in text for text in sources)
