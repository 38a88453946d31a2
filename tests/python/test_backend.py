"""The back end against NumPy, on the ways in which a caller can pass its fields."""

import dataclasses
import gc
import os
import runpy
import subprocess
import sys
import warnings
from typing import NamedTuple

import gt4py.next as gtx
import numpy as np
import pytest
from gt4py.next import astype, max_over, neighbor_sum, where
from gt4py.next.experimental import as_offset, concat_where

from stencilbench.backends import LayoutWarning, UnsupportedProgramError, cpu, make_cpu

Cell, Edge, K = gtx.Dimension("Cell"), gtx.Dimension("Edge"), gtx.Dimension("K", gtx.DimensionKind.VERTICAL)
E2CDim, C2EDim = (gtx.Dimension(name, gtx.DimensionKind.LOCAL) for name in ("E2C", "C2E"))
E2C = gtx.FieldOffset("E2C", source=Cell, target=(Edge, E2CDim))
C2E = gtx.FieldOffset("C2E", source=Edge, target=(Cell, C2EDim))
Koff = gtx.FieldOffset("Koff", source=K, target=(K,))
Cells, Edges = gtx.Field[gtx.Dims[Cell, K], float], gtx.Field[gtx.Dims[Edge, K], float]
Ints, Masks = gtx.Field[gtx.Dims[Cell, K], gtx.int32], gtx.Field[gtx.Dims[Edge], bool]
CELLS, EDGES, LEVELS = 11, 17, 16


@pytest.fixture(autouse=True)
def copies_are_errors():
    LayoutWarning.was_given = False
    with warnings.catch_warnings():
        warnings.simplefilter("error", LayoutWarning)
        yield


def field(kind=Cell, levels=(0, LEVELS), *, seed=0, allocator=cpu, elements=None):
    domain = gtx.domain({kind: elements or (0, CELLS if kind == Cell else EDGES), K: levels})
    return gtx.as_field(domain, np.random.default_rng(seed).uniform(1, 2, domain.shape), allocator=allocator)


def table(offset, gaps=(), skip_value=-1):
    rows, slots, count = (EDGES, 2, CELLS) if offset is E2C else (CELLS, 3, EDGES)
    entries = np.random.default_rng(1).integers(0, count, (rows, slots), dtype=np.int32)
    for gap in gaps:
        entries[gap] = -1
    return gtx.as_connectivity(offset.target, offset.source, entries, skip_value=skip_value)


def values(made):
    return made.asnumpy().copy()


@gtx.field_operator(backend=cpu)
def scale(x: Cells, factor: float) -> Cells:
    return factor * x


@gtx.field_operator
def above(x: Cells) -> Cells:
    return x(K - 1) + 1.0


@gtx.program(backend=cpu)
def from_above(x: Cells, y: Cells, first: gtx.int32, end: gtx.int32):
    above(x, out=y, domain={Cell: (0, 11), K: (first, end)})


@gtx.program(backend=cpu)
def two_calls(x: Cells, y: Cells, again: Cells, z: Cells):
    scale(x, 2.0, out=y[1:, :-2])
    scale(again, 3.0, out=z)


@gtx.field_operator(backend=cpu)
def gather(x: Cells) -> Edges:
    return neighbor_sum(x(E2C), axis=E2CDim)


@gtx.field_operator(backend=cpu)
def sum_and_max(x: Edges) -> tuple[Cells, Cells]:
    return neighbor_sum(x(C2E), axis=C2EDim), max_over(-x(C2E), axis=C2EDim)


@gtx.field_operator(backend=cpu)
def second_if(x: Cells, mask: Masks) -> Edges:
    return where(mask, x(E2C[1]), 0.0)


@gtx.field_operator(backend=cpu)
def at_offsets(x: Cells, offsets: Ints) -> Cells:
    return where(offsets < 1000, x(as_offset(Koff, offsets)), 0.0)


@gtx.scan_operator(axis=K, forward=True, init=0.0, backend=cpu)
def add_up(total: float, x: float) -> float:
    return total + x


@gtx.field_operator(backend=cpu)
def add_up_second(x: Cells, mask: Masks) -> Edges:
    return add_up(second_if(x, mask))


@gtx.field_operator(backend=cpu)
def divide(x: Ints, y: Ints) -> tuple[Ints, Ints]:
    return x // y, x % y


def test_scalars_and_fields_may_change_between_calls():
    y = field()
    for seed in range(4):
        x = field(seed=seed)  # It may get the id, and the memory, of the one before.
        scale(x, seed + 0.5, out=y)
        assert (values(y) == (seed + 0.5) * values(x)).all()
        del x
        gc.collect()


def test_fields_from_elsewhere_are_copied_with_one_warning():
    x, y = field(allocator=None), field(seed=1, allocator=None)
    expected = values(y)
    expected[:, 2:9] = values(x)[:, 1:8] + 1
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        from_above(x, y, 2, 9)
        assert (values(y) == expected).all()
        scale(x, 2.0, out=y)
    assert [each.category for each in caught].count(LayoutWarning) == 1
    assert (values(y) == 2 * values(x)).all()


@pytest.mark.parametrize("levels", [1, 2, 8, 9, 17])
def test_slices_of_our_fields_stay_in_place(levels):
    x, y = field(levels=(0, levels)), field(levels=(0, levels), seed=1)
    for cells, part in ((slice(2, 7), slice(0, levels)), (slice(0, CELLS), slice(levels // 3, levels // 2 + 1))):
        expected = values(y)
        expected[cells, part] = 2 * values(x)[cells, part]
        scale(x[cells, part], 2.0, out=y[cells, part])
        assert (values(y) == expected).all()


def test_partial_columns_and_half_levels():
    x, y = field(levels=(13, 16)), field(levels=(5, 17), seed=1)
    expected = values(y)
    expected[:, 9:] = values(x) + 1
    from_above(x, y, 14, 17)
    assert (values(y) == expected).all()


def test_a_programs_slice_counts_from_the_start_of_its_field():
    x, y, z = field(), field(levels=(3, 16), elements=(4, CELLS), seed=1), field(seed=2)
    expected = values(y)
    expected[1:, :-2] = 2 * values(x)[5:, 3:14]
    two_calls(x, y, x, z)
    assert (values(y) == expected).all()


def test_a_field_with_too_few_cells_is_copied_wherever_it_lies_in_its_page():
    x, z = field(), field(seed=2)
    for y in [field(levels=(3, 16), elements=(4, 9), seed=seed) for seed in range(8)]:
        expected = values(y)
        expected[1:, :-2] = 2 * values(x)[5:9, 3:14]
        LayoutWarning.was_given = False
        with pytest.warns(LayoutWarning, match="'y' of two_calls"):
            two_calls(x, y, x, z)
        assert (values(y) == expected).all()


@pytest.mark.parametrize("allocator", [cpu, None])
def test_one_field_as_input_and_output(allocator):
    LayoutWarning.was_given = allocator is None
    x, y, z = (field(seed=seed, allocator=allocator) for seed in range(3))
    expected = values(x)
    expected[:, 1:] = expected[:, :-1] + 1
    from_above(x, x, 1, LEVELS)
    assert (values(x) == expected).all()

    expected = values(y)
    expected[1:, :-2] = 2 * values(x)[1:, :-2]
    two_calls(x, y, y, z)
    assert (values(z) == 3 * expected).all()

    expected = values(x)
    expected[3:5, 2:7] *= 2
    scale(x, 2.0, out=x, domain={Cell: (3, 5), K: (2, 7)})
    assert (values(x) == expected).all()


def test_two_outputs_in_one_column():
    @gtx.field_operator(backend=cpu)
    def both(x: Cells) -> tuple[Cells, Cells]:
        return 2.0 * x, 3.0 * x

    x, y = field(), field()
    both(x, out=(y[:, :3], y[:, 3:]))
    assert (values(y) == values(x) * np.where(np.arange(LEVELS) < 3, 2, 3)).all()


@pytest.mark.parametrize("domain", [{Cell: (3, 3), K: (0, LEVELS)}, {Cell: (0, CELLS), K: (5, 5)}])
def test_an_empty_domain_writes_nothing(domain):
    x, y = field(), field()
    scale(x, 2.0, out=y, domain=domain)
    from_above(x, y, 40, 30)
    assert (values(y) == values(x)).all()


def test_a_counter_that_is_not_static_needs_no_new_kernel(monkeypatch):
    @gtx.field_operator(backend=cpu)
    def at_step(x: Cells, step: gtx.int32) -> Cells:
        return 2.0 * x if step == 1 else x

    x, y = field(), field()
    for step in range(3):
        at_step(x, step, out=y)
        assert (values(y) == values(x) * (1 + (step == 1))).all()
        monkeypatch.setenv("STENCILBENCH_PROGRAM", "false")
    with pytest.raises(ValueError, match="'step' is 4294967297, which its type cannot hold"):
        at_step(x, 2**32 + 1, out=y)


def test_fields_that_overlap_at_other_indices():
    x = field(elements=(0, CELLS + 1))
    before = values(x)
    moved = dataclasses.replace(x[:CELLS], _ndarray=x.ndarray[1:])
    scale(x[:CELLS], 2.0, out=moved)
    assert (values(x)[1:] == 2 * before[:-1]).all()
    with pytest.raises(ValueError, match="'again' overlaps the output 'y'"):
        two_calls(field(), moved, x[:CELLS], field())


def test_tables_with_and_without_gaps():
    x, y = field(), field(Edge)
    for given in (table(E2C, skip_value=None), table(E2C), table(E2C, [(3, 1), (5, 0), (5, 1)])):
        gather(x, out=y, offset_provider={"E2C": given})
        assert (values(y) == (values(x)[given.ndarray] * (given.ndarray >= 0)[..., None]).sum(axis=1)).all()
    with pytest.raises(ValueError, match=r"E2C\[3, 1\] is -1, which is neither"):
        gather(x, out=y, offset_provider={"E2C": table(E2C, [(3, 1)], skip_value=None)})


def test_a_table_that_is_changed_in_place():
    x, y, given = field(), field(Edge), table(E2C)
    gather(x, out=y, offset_provider={"E2C": given})
    given.ndarray[4] = (-1, 7)
    gather(x, out=y, offset_provider={"E2C": given})
    assert (values(y)[4] == values(x)[7]).all()


def test_gaps_in_a_table_that_has_none_in_icon():
    x, total, largest, given = field(Edge), field(), field(), table(C2E, [(2, 0), (6, 2)])
    sum_and_max(x, out=(total, largest), offset_provider={"C2E": given})
    around = np.where((given.ndarray >= 0)[..., None], values(x)[given.ndarray], np.nan)
    np.testing.assert_allclose(values(total), np.nansum(around, axis=1), rtol=1e-15)
    assert (values(largest) == np.nanmax(-around, axis=1)).all()


def test_reads_and_writes_outside_a_field_are_errors():
    LayoutWarning.was_given = True  # A field with too few cells is copied.
    with pytest.raises(ValueError, match="'x' has the level indices 0 to 15, but may be read at level -1"):
        from_above(field(), field(), 0, LEVELS)
    with pytest.raises(ValueError, match="'y' has the level indices 0 to 15, but the domain has"):
        from_above(field(), field(), 1, LEVELS + 1)
    with pytest.raises(ValueError, match="'x' has the cell indices 0 to 4, but may be read at cell 10"):
        gather(field(elements=(0, 5)), out=field(Edge), offset_provider={"E2C": table(E2C)})
    with pytest.raises(ValueError, match="no table 'E2C'"):
        gather(field(), out=field(Edge), offset_provider={})


@pytest.mark.parametrize("operator", [second_if, add_up_second])
def test_a_missing_neighbor_is_an_error_only_while_the_mask_lets_it_count(operator):
    x, y, provider = field(), field(Edge), {"E2C": table(E2C, [(3, 1)])}
    mask = gtx.as_field([Edge], np.arange(EDGES) != 3, allocator=cpu)
    expected = values(x)[provider["E2C"].ndarray[:, 1]] * values(mask)[:, None]
    for _ in range(2):
        mask.ndarray[3] = False
        operator(x, mask, out=y, offset_provider=provider)
        assert (values(y) == (expected if operator is second_if else expected.cumsum(axis=1))).all()
        mask.ndarray[3] = True
        with pytest.raises(ValueError, match=r"element 3, level 0 .* E2C\[3, 1\] is no neighbour"):
            operator(x, mask, out=y, offset_provider=provider)


def test_level_offsets_are_checked_in_every_call():
    x, y = field(), field()
    levels = np.random.default_rng(0).integers(0, LEVELS, (CELLS, LEVELS))
    offsets = gtx.as_field([Cell, K], (levels - np.arange(LEVELS)).astype(np.int32), allocator=cpu)
    expected = np.take_along_axis(values(x), levels, axis=1)
    offsets.ndarray[2, 5], expected[2, 5] = 10**9, 0
    at_offsets(x, offsets, out=y)
    assert (values(y) == expected).all()
    for bad in (-6, LEVELS - 5, 999):
        offsets.ndarray[2, 5] = bad
        with pytest.raises(ValueError, match=r"element 2, level 5 .*`as_offset`"):
            at_offsets(x, offsets, out=y)


@pytest.mark.parametrize(("dividend", "divisor"), [(7, 0), (-7, 2), (7, -2)])
def test_a_division_of_ints_on_which_back_ends_disagree_is_an_error(dividend, divisor):
    x, y, quotient, rest = (gtx.zeros({Cell: 4, K: 3}, gtx.int32, allocator=cpu) for _ in range(4))
    x.ndarray[:], y.ndarray[:] = [[7], [-8], [8], [-7]], [[2], [2], [-2], [-2]]
    divide(x, y, out=(quotient, rest))
    assert (values(quotient)[:, 0].tolist(), values(rest)[:, 0].tolist()) == ([3, -4, -4, 3], [1, 0, 0, -1])
    x.ndarray[1, 2], y.ndarray[1, 2] = dividend, divisor
    with pytest.raises(ValueError, match=r"element 1, level 2 .* divided by 0, or to a negative fraction"):
        divide(x, y, out=(quotient, rest))


@pytest.mark.filterwarnings("ignore:Calling generic")
def test_a_scan_by_itself_runs_over_its_domain():
    x, y = field(), field(seed=1)
    expected = values(y)
    expected[:, 3:9] = values(x)[:, 3:9].cumsum(axis=1)
    add_up(x, out=y, domain={Cell: (0, CELLS), K: (3, 9)})
    assert (values(y) == expected).all()


class Pair(NamedTuple):
    wet: Cells
    dry: Cells


@dataclasses.dataclass
class State:
    pair: Pair
    weight: gtx.float32


def test_tuples_static_arguments_and_constants_that_only_a_run_gives():
    for power in (2, 3):
        settings = gtx.ffront.fbuiltins.float64(sum(range(power + 1)))

        @gtx.field_operator
        def mix(state: State, swap: bool, top: gtx.int32) -> Pair:
            wet = concat_where(top <= K, state.pair.wet * settings, astype(state.weight, float))  # noqa: B023
            return Pair(wet=state.pair.dry, dry=wet) if swap else Pair(wet, state.pair.dry)

        @gtx.program(backend=cpu)
        def mixing(state: State, result: Pair, swap: bool, top: gtx.int32):
            mix(state, swap, top, out=result)

        mixing.compile(offset_provider={}, swap=[True, False])
        state, result = State(Pair(field(), field(seed=1)), np.float32(0.1)), Pair(field(), field())
        for swap, top in ((False, 2), (True, 2), (True, 5)):
            mixing(state, result, swap=swap, top=top, enable_jit=False)
            expected = values(state.pair.wet) * settings
            expected[:, :top] = np.float32(0.1)
            assert (values(result[swap]) == expected).all()
            assert (values(result[not swap]) == values(state.pair.dry)).all()


def test_what_cannot_be_compiled_is_named_or_left_to_the_fallback(monkeypatch):
    @gtx.field_operator
    def sideways(x: Cells) -> Cells:
        return x(Cell + 1)

    x, y = field(elements=(0, CELLS + 1)), field()
    with pytest.raises(UnsupportedProgramError, match=r"test_backend.py:\d+:16: a Cartesian shift"):
        sideways.with_backend(cpu)(x, out=y)
    sideways.with_backend(make_cpu(fallback=gtx.itir_python))(x, out=y)
    assert (values(y) == values(x)[1:]).all()
    monkeypatch.setenv("STENCILBENCH_FALLBACK", "gt4py.next:itir_python")
    sideways.with_backend(cpu)(x, out=(y := field()))
    assert (values(y) == values(x)[1:]).all()


def test_a_second_process_needs_no_compiler(tmp_path):
    log, compiler = tmp_path / "log", tmp_path / "c++"
    compiler.write_text(f'#!/bin/sh\necho "$@" >> {log}\nexec c++ "$@"\n')
    compiler.chmod(0o755)
    script = "from test_backend import *; x = field(); scale(x, 2.0, out=x); assert values(x).min() >= 2"
    environment = os.environ | {"CXX": str(compiler), "STENCILBENCH_CACHE": str(tmp_path / "cache")}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    for _ in range(2):
        subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    assert log.read_text().count("-shared") == 1


@gtx.field_operator(backend=cpu)
def at_edges(x: Edges) -> gtx.Field[gtx.Dims[Cell, C2EDim, K], float]:
    return 2.0 * x(C2E)


def test_writes_an_output_with_a_local_dimension():
    x, out = field(Edge), gtx.zeros({Cell: CELLS, C2EDim: 3, K: LEVELS}, float, allocator=cpu)
    LayoutWarning.was_given = True
    at_edges(x, out=out, offset_provider={"C2E": table(C2E)})
    assert np.array_equal(values(out), 2 * values(x)[table(C2E).asnumpy()])
    with pytest.raises(ValueError, match="C2E"):
        at_edges(x, out=out, offset_provider={"C2E": table(C2E, [(3, 1)])})


@pytest.mark.parametrize("places", [{"levels": (-2, 4)}, {"elements": (-1, CELLS)}])
def test_an_output_that_starts_before_0_is_not_left_half_written(places):
    x, y = field(**places, allocator=None), field(**places, seed=1, allocator=None)
    with pytest.raises(UnsupportedProgramError, match="'out' starts before element 0 or level 0"):
        scale.with_backend(cpu)(x, 2.0, out=y)


def test_the_first_calls_scalars_do_not_set_the_types_of_later_ones():
    @gtx.field_operator(backend=cpu)
    def line(x: Cells, slope: float, more: tuple[float, float]) -> Cells:
        return slope * x if more[1] > 0.0 else more[0] * x

    x, y = field(), field()
    line(x, np.float32(2), (np.float32(2), 1), out=y)
    for sign, factor in ((0.5, 0.1), (-0.5, 0.3)):
        line(x, 0.1, (0.3, sign), out=y)
        assert (values(y) == factor * values(x)).all()


def test_fields_without_dimensions():
    Number, Switch = gtx.Field[[], float], gtx.Field[[], bool]

    @gtx.field_operator(backend=cpu)
    def signed(x: Cells, factor: Number, keep: Switch) -> Cells:
        return where(keep, factor * x, -factor * x)

    @gtx.field_operator(backend=cpu)
    def double(x: Number) -> Number:
        return 2.0 * x

    @gtx.program(backend=cpu)
    def both(first: Number, second: Number, factor: Number, keep: Switch, x: Cells):
        double(first, out=second)
        signed(x, factor, keep, out=x)

    x, y, factor, keep = field(), field(), gtx.full({}, 1.5), gtx.full({}, True)
    for expected in (1.5, -3.0):
        signed(x, factor, keep, out=y)
        assert (values(y) == expected * values(x)).all()
        LayoutWarning.was_given = True
        double(factor, out=factor)
        keep.ndarray[...] = False
    with pytest.raises(UnsupportedProgramError, match="'factor' has no dimensions and is also written"):
        both(gtx.full({}, 1.0), factor, factor, keep, x)


def test_a_broadcast_field_needs_ends():
    column, y = gtx.as_field([K], np.arange(float(LEVELS))), field()
    endless = gtx.broadcast(column, (Cell, K))
    with pytest.raises(ValueError, match="'x' has no end"):
        scale(endless, 2.0, out=y)
    LayoutWarning.was_given = True
    scale(endless[y.domain], 2.0, out=y)
    assert (values(y) == 2 * values(column)).all()


def test_an_input_that_overlaps_two_outputs():
    @gtx.program(backend=cpu)
    def halves(x: Cells, first: Cells, second: Cells):
        scale(x, 2.0, out=first)
        scale(x, 3.0, out=second)

    whole = field(elements=(0, 12))
    x, first, second = (dataclasses.replace(whole[:4], _ndarray=whole.ndarray[i : i + 4]) for i in (2, 0, 4))
    with pytest.raises(ValueError, match="'x' overlaps the output 'first'"):
        halves(x, first, second)


@pytest.mark.parametrize("edited", ["x - 2.0", "x + 3.0", "-x + 2.0"])
def test_a_source_that_was_edited_after_its_import_is_refused(tmp_path, edited):
    file, text = tmp_path / "model.py", "@gtx.field_operator\ndef step(x: Cells) -> Cells:\n    return {}\n"
    file.write_text(text.format("x + 2.0"))
    step = runpy.run_path(str(file), {"gtx": gtx, "Cells": Cells})["step"]
    file.write_text(text.format(edited) + "\n")
    with pytest.raises(UnsupportedProgramError, match="has changed since 'step' was defined"):
        step.with_backend(cpu)(field(), out=field())


def test_the_model_keeps_its_limit_of_recursion():
    script = """
from test_backend import *
sys.setrecursionlimit(1234)
scale(field(), 2.0, out=field())
assert sys.getrecursionlimit() == 1234
"""
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}, check=True
    )


def test_runs_without_a_cache_and_in_a_forked_process():
    script = """
import signal
from test_backend import *
x = field(elements=(0, 20000))
before = values(x)
scale(x, 2.0, out=x)
child = os.fork()
signal.alarm(30)
scale(x, 2.0, out=x)
assert (values(x) == 4 * before).all()
assert not child or os.wait()[1] == 0
"""
    environment = os.environ | {"STENCILBENCH_CACHE": "", "XDG_CACHE_HOME": __file__, "OMP_NUM_THREADS": "2"}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
