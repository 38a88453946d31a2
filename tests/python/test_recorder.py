"""`record` on a small model with the real GT4Py, and the commands that read what it leaves."""

import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

MODEL = [sys.executable, str(Path(__file__).with_name("recorded_model.py"))]


def stencilbench(*words, status=0, **variables):
    command = [os.environ["STENCILBENCH_PROGRAM"], *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def record(folder, scene, *options, status=0, **variables):
    return stencilbench("record", "--out", folder, *options, "--", *MODEL, *scene.split(), status=status, **variables)


def validate(folder, *words, status=0):
    return stencilbench("validate", "--recording", folder, "--fusion", "on", *words, status=status).stdout


def read(folder, name, process="process-1"):
    return json.loads((folder / process / name).read_text())


def counts(folder):
    return [(c["program"], c["variant"], c["count"], c["in_step"]) for c in read(folder, "recording.json")["calls"]]


def call_file(folder, program):
    number = next(c["call"] for c in read(folder, "recording.json")["calls"] if c["program"] == program)
    return folder / f"process-1/calls/{number}.json"


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("steps")
    # The command's Python then has to find the package through the recorder.
    return folder, record(folder, "steps", "--skip-steps", 1, PYTHONPATH="").stdout


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forms")
    assert record(folder, "forms").stdout == "1000\n", "the model keeps its limit of recursion"
    return folder


def test_results_do_not_change(steps):
    assert steps[1] == subprocess.run([*MODEL, "steps"], capture_output=True, text=True, check=True).stdout


def test_keeps_counts_order_scalars_and_shared_arrays(steps):
    folder, _ = steps
    assert counts(folder) == [
        ("relax", "default", 5, 2),
        ("relax", "default", 1, 0),
        ("relax", "damp", 2, 1),
        ("shear", "default", 2, 1),
    ]
    order = [json.loads(line) for line in (folder / "process-1/order.jsonl").read_text().splitlines()]
    assert [(line["call"], line["step"]) for line in order[:6]] == [(1, 0), (2, 0), (3, 2), (1, 2), (1, 2), (4, 2)]
    first, second = order[2]["arguments"], order[3]["arguments"]
    assert (first[0], first[4], first[1]) == (second[4], second[0], second[3])
    assert first[0] != first[4]
    call = read(folder, "calls/1.json")
    assert call["arguments"][call["signature"]["rate"]]["value"] == 0.1 + 1 / 3, "it has the step's state"
    assert (call["static"], call["backend"]) == (["damp"], "stencilbench_cpu")
    assert [part["end"] for part in call["arguments"][call["signature"]["unused"]]["domain"]] == [17, 6]
    flux = np.fromfile(folder / "process-1/data" / call["arguments"][1]["before"]).reshape(17, 6)
    assert np.array_equal(flux, np.random.default_rng(2).uniform(1, 2, (17, 6)))
    assert read(folder, "calls/4.json")["signature"] == {"wind": {"u": 0, "v": 1}, "out": 2}
    named = "".join(path.read_text() for path in folder.glob("*/calls/*"))
    assert all(path.name in named for path in folder.glob("*/data/*"))


def test_times_a_step_and_keeps_names_across_recordings(steps, tmp_path):
    options = ["--step", "--fusion", "on", "--processes", 1, "--rounds", 3, "--cache", "warm", "--db", tmp_path / "db"]
    run = json.loads(stencilbench("run", "--recording", steps[0], *options, "--json", "-").stdout)
    times = {}
    for row in run["benchmarks"]:
        times.setdefault(f"{row['stencil']}.{row['variant']}", []).append(row["real_time"] / 1e9)
    weights = {"relax.default": 2, "relax.damp": 1, "shear.default": 1}
    assert times.keys() == weights.keys()
    expected = sum(weights[name] * statistics.median(own) for name, own in times.items())
    assert run["context"]["stencilbench"]["step_seconds"] == pytest.approx(expected)
    in_order = run["context"]["stencilbench"]["time_steps"][0]["in_order"]
    assert (in_order["status"], in_order["warning"]) == ("timed", ""), "swapped arrays and scalars give the same values"

    record(tmp_path / "other", "steps 7", "--step-function", "Model.advance", "--only", "rel*")
    assert counts(tmp_path / "other") == [
        ("relax", "default", 7, 2),
        ("relax", "default", 1, 0),
        ("relax", "damp", 3, 1),
    ]
    other = json.loads(stencilbench("run", "--recording", tmp_path / "other", *options, "--json", "-").stdout)
    assert {row["name"] for row in other["benchmarks"]} < {row["name"] for row in run["benchmarks"]}


@pytest.mark.parametrize(
    ("scene", "warning"), [("meddled", ""), ("meddled unseen", "1 of 4 recorded calls give other")]
)
def test_a_step_in_order_follows_what_the_host_writes_or_says_that_it_cannot(tmp_path, scene, warning):
    record(tmp_path / "calls", scene)
    options = ["--step", "--fusion", "on", "--processes", 1, "--rounds", 2, "--db", tmp_path / "db", "--json", "-"]
    run = json.loads(stencilbench("run", "--recording", tmp_path / "calls", *options).stdout)
    in_order = run["context"]["stencilbench"]["time_steps"][0]["in_order"]
    assert (in_order["status"], in_order["warning"][:32]) == ("timed", warning)


def test_marks_a_step_by_a_program_within_a_limit(tmp_path):
    done = record(tmp_path, "steps", "--step-end", "shear", "--skip-calls", 2, "--max-size", "3KB")
    assert counts(tmp_path) == [("relax", "damp", 3, 1), ("relax", "default", 6, 2), ("shear", "default", 1, 0)]
    assert "--max-size" in done.stderr
    assert sum(path.stat().st_size for path in tmp_path.glob("*/data/*")) <= 3000
    text = validate(tmp_path, status=3)
    assert "1 case passed, 2 failed" in text
    assert "reached its limit" in text


def test_the_code_of_a_recorded_call_can_be_edited_and_run(steps, tmp_path):
    stencilbench("explain", "--recording", steps[0], "relax.damp", "--emit", tmp_path / "edit")
    alone = stencilbench("validate", "--bundle", tmp_path / "edit", "--fusion", "on").stdout
    for text in (alone, validate(steps[0], "--bundle", tmp_path / "edit")):
        assert [line.split()[:2] for line in text.splitlines() if "bundle=edit" in line] == [["ok", "relax.damp"]]
    assert "relax.default" not in alone


def test_validates_each_form_of_call_and_names_what_it_cannot(forms):
    lines = validate(forms, status=3).splitlines()
    passed = [line.split()[1] for line in lines if line.startswith("ok")]
    assert passed == [f"{name}.default" for name in ("relax", "shear", "integrate", "edge_weights", "root", "ties")]
    assert any(line.startswith("FAILED  halves.default") and "`/` of two ints" in line for line in lines)
    assert "before" in json.loads(call_file(forms, "halves").read_text())["arguments"][0]


@pytest.mark.parametrize(
    ("program", "right", "wrong"),
    [
        ("ties", "> 0.0", "> -1e-9"),
        ("root", "1.5", "1.5000001"),
        ("root", "1.5", "2.5"),
        ("shear", " - ", " + "),
        ("edge_weights", "*", "+"),
    ],
)
def test_catches_a_wrong_translation(forms, tmp_path, program, right, wrong):
    folder = shutil.copytree(forms, tmp_path / "copy")
    file = call_file(folder, program)
    call = json.loads(file.read_text())
    head, found, tail = call["stencil"]["text"].rpartition(right)
    assert found
    call["stencil"]["text"] = head + wrong + tail
    file.write_text(json.dumps(call))
    assert "wrong point" in validate(folder, program, status=3)


def test_a_killed_rank_leaves_its_calls_and_no_step(tmp_path):
    (tmp_path / "rank-0").mkdir()
    record(tmp_path, "killed", status=-signal.SIGKILL, OMPI_COMM_WORLD_RANK="3")
    assert read(tmp_path, "recording.json", "rank-3")["rank"] == "rank-3"
    assert "1 case passed" in validate(tmp_path)
    assert "no step" in stencilbench("list", "--recording", tmp_path, "--step", status=2).stderr


def test_a_forked_worker_with_a_field_without_dimensions_and_two_scans_of_one_function(tmp_path):
    record(tmp_path, "worker")
    assert counts(tmp_path) == [("times", "default", 4, 0), *[("running_sum", "default", 1, 0)] * 2]
    assert "scalar factor = 2 if as_default_2 else 1.25" in (tmp_path / "process-1/recorded.calls").read_text()
    assert "3 cases passed" in validate(tmp_path)


def test_a_python_without_gt4py_keeps_its_own_customization(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("OWN = 5")
    script = "import sys, sitecustomize; print(sys.path, sorted(sys.modules)); sys.exit(sitecustomize.OWN)"
    command, variables = [sys.executable, "-c", script], {"PYTHONPATH": str(tmp_path)}
    recorded = stencilbench("record", "--out", tmp_path / "new", "--", *command, status=5, **variables)
    plain = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables, check=False)
    assert (recorded.stdout, recorded.stderr) == (plain.stdout, "")
    assert not list((tmp_path / "new").iterdir())


def test_a_folder_that_cannot_be_written_does_not_fail_the_model(steps, tmp_path):
    script = 'rmdir "$0" && touch "$0" && exec "$@"'
    done = stencilbench("record", "--out", tmp_path / "f", "--", "sh", "-c", script, tmp_path / "f", *MODEL, "steps")
    assert done.stdout == steps[1]
    assert "was not recorded" in done.stderr


@pytest.mark.pinned
def test_the_dace_library_runs_only_with_consent(tmp_path):
    record(tmp_path, "dace")
    assert [path.name for path in tmp_path.iterdir()] == ["process-1"]
    done = stencilbench("validate", "--recording", tmp_path, "--fusion", "on")
    assert "2 cases passed" in done.stdout
    assert "--trust-recording" in done.stderr
    text = validate(tmp_path, "--trust-recording")
    assert "4 cases passed" in text
