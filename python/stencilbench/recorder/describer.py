"""Keeps the call descriptions of a recording up to date."""

import time
from collections import Counter
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
from gt4py.next import common

from ..describe.observing import Observation, observe, scalars_of
from ..describe.rows import Rows, rows_of
from ..describe.writing import MOST_VARIANTS, descriptions_text
from ..live.arguments import View
from ..reader.stack import deep_stack
from .calls import Call
from .store import Store

SECONDS_BETWEEN_WRITES = 10

_Scalars = tuple[tuple[str, bool | int | float], ...]


class Describer:
    """Unlike the recording, it tells calls apart by all their scalars."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._observed: dict[Hashable, Observation] = {}
        self._in_step: dict[Hashable, Counter[_Scalars]] = {}
        self._rows: Rows = {}
        self._written_at = time.monotonic()
        self._is_written = True

    def observe(self, key: Hashable, call: Call, views: Mapping[int, View]) -> None:
        """Looks at the fields of a call that is about to be made."""
        # A description cannot serve a program whose outputs have slots, which are no arguments.
        if not (call.program.live and views) or max(views) >= len(call.arguments):
            return
        self._observed[key] = observe(call.program.live.program, call.program.definition, call.arguments, views)
        self._is_written = False
        given = call.offset_provider.items()
        tables = {name: t for name, t in given if name in ("E2V", "C2E", "E2C") and common.is_neighbor_table(t)}
        if "E2V" in tables and ("edge", tables["E2V"].ndarray.shape[0]) not in self._rows:
            with suppress(IndexError, ValueError):  # Tables that the program does not use need not be of one mesh.
                entries = {n: np.where(t.asnumpy() == t.skip_value, -1, t.asnumpy()) for n, t in tables.items()}
                self._rows |= rows_of(entries)

    def count(self, key: Hashable, call: Call, *, is_in_step: bool) -> None:
        """Notes a call that has been made. Past too many sets of scalars, it counts towards the last."""
        if key not in self._observed:
            return
        seen = self._in_step.setdefault(key, Counter())
        if is_in_step and not seen.total():
            seen.clear()
        if seen.total() and not is_in_step:
            return
        scalars = tuple(scalars_of(self._observed[key], call.arguments).items())
        if scalars not in seen:
            self._is_written = False
            seen[scalars] = seen.popitem()[1] if len(seen) > MOST_VARIANTS else 0
        seen[scalars] += is_in_step

    def is_due(self) -> bool:
        """Whether a command that is killed now would leave a file that lacks much."""
        return not self._is_written and time.monotonic() > self._written_at + SECONDS_BETWEEN_WRITES

    def write(self, *, has_whole_step: bool) -> None:
        """Writes the file."""
        self._is_written, self._written_at = True, time.monotonic()
        calls = [
            replace(self._observed[key], scalars=dict(scalars), calls=count if has_whole_step else None)
            for key, seen in self._in_step.items()
            for scalars, count in seen.items()
        ]
        with deep_stack():
            self._store.write_text("recorded.calls", descriptions_text(calls, self._rows))
        self._written_at = time.monotonic()
