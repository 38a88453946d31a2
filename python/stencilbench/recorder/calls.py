"""A call in one form, whichever back end serves it, and what tells it from other calls."""

import itertools
import math
import weakref
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from gt4py.next import common
from gt4py.next.otf import arguments
from gt4py.next.type_system import type_info, type_translation
from gt4py.next.type_system import type_specifications as ts

from ..live.arguments import flat
from ..live.memory import address_of, digest_of_table, owner_of
from ..live.translation import LiveProgram
from ..reader.errors import UserError


def reason(error: Exception) -> str:
    """Returns what to tell the user."""
    return str(error) if isinstance(error, UserError | OSError) else f"{type(error).__name__}: {error}"


class Program:
    """A program or an operator with the types of its arguments."""

    def __init__(self, stage: Any, types: Mapping[str, Any]) -> None:
        self.definition = stage.definition
        self.name: str = stage.definition.__name__
        self.leaves: list[tuple[str, Any]] = []  # The name and the type of each flattened argument.
        self.signature = {name: self._add(name, each) for name, each in types.items()}
        self.live: LiveProgram | None = None
        self.error = ""
        try:
            self.live = LiveProgram(stage, list(types.values()), {})
        except Exception as error:  # noqa: BLE001
            self.error = reason(error)
        for i in self.live.boxes if self.live else []:
            self.leaves[i] = self.leaves[i][0], self.leaves[i][1].dtype

    def _add(self, name: str, given: Any) -> Any:
        if isinstance(given, ts.TupleType | ts.NamedCollectionType):
            members = zip(getattr(given, "keys", itertools.count()), given.types, strict=False)
            return {str(key): self._add(f"{name}.{key}", member) for key, member in members}
        self.leaves.append((name, given))
        return len(self.leaves) - 1

    @cached_property
    def switches(self) -> list[int]:
        """The positions of the scalars that choose what is computed, and where."""
        if self.live:
            return self.live.switches
        return [i for i, (_, each) in enumerate(self.leaves) if each == ts.ScalarType(kind=ts.ScalarKind.BOOL)]


_programs: dict[Hashable, Program] = {}


def bind(
    stage: Any, declared: Any, args: Sequence[Any], kwargs: Mapping[str, Any], *, is_embedded: bool
) -> tuple[Program, list[Any]]:
    """Returns the program, and its arguments flattened in the order of its signature."""
    types = dict(declared.definition.pos_or_kw_args)
    given = dict(zip(types, args, strict=False)) | dict(kwargs)
    is_operator = hasattr(stage, "attributes")
    open_types = {
        name: type_translation.from_value(value)
        for name, value in given.items()
        if (is_operator and name == "out")
        or not type_info.is_concrete(types[name])
        # Under `python -O`, embedded execution takes a field as it is, whatever the annotation says.
        or (is_embedded and isinstance(value, common.Field))
    }
    types |= open_types
    # One function may be that of several scans.
    key = (stage.definition, str(getattr(stage, "attributes", "")), *map(str, open_types.values()))
    if key not in _programs:
        _programs[key] = Program(stage, types)
    program, values = _programs[key], flat(tuple(arguments.extract(given[name]) for name in types))
    return program, program.live.unboxed(values) if program.live else list(values)


_allocations: dict[int, int] = {}
_allocation_numbers = itertools.count()


def place_of(array: Any) -> tuple[int, int]:
    """Returns a number for the allocation that holds an array, and the bytes before it there."""
    owner = owner_of(array)
    if id(owner) not in _allocations:
        _allocations[id(owner)] = next(_allocation_numbers)
        weakref.finalize(owner, _allocations.pop, id(owner))
    return _allocations[id(owner)], address_of(array) - address_of(owner)


@dataclass
class Call:
    """One call."""

    program: Program
    arguments: list[Any]
    offset_provider: Mapping[str, Any]
    backend: str = "embedded"
    static: list[str] = field(default_factory=list)  # The parameters whose values the back end has compiled in.
    static_domains: bool = False
    static_values: Hashable = ()
    executable: Any = None

    @cached_property
    def places(self) -> dict[int, tuple[int, int]]:
        """Where each field lies, by its position."""
        return {i: place_of(each.ndarray) for i, each in enumerate(self.arguments) if isinstance(each, common.Field)}

    @cached_property
    def tables(self) -> dict[str, Any]:
        """Those that the program uses, or all if that is not known."""
        names = self.program.live.tables if self.program.live else self.offset_provider
        return {name: table for name in names if common.is_neighbor_table(table := self.offset_provider.get(name))}

    @cached_property
    def overlaps(self) -> tuple[tuple[int, int, int], ...]:
        """Each output with each other field that shares memory with it, and the bytes between their starts."""
        outputs = sorted(self.places.keys() & self.program.live.outputs) if self.program.live else []
        arrays = {i: self.arguments[i].ndarray for i in self.places}
        return tuple(
            (output, other, address_of(arrays[other]) - address_of(arrays[output]))
            for output, other in itertools.product(outputs, arrays)
            if output != other and np.shares_memory(arrays[output], arrays[other])
        )

    def scalar(self, position: int) -> bool | int | float | str:
        """Returns a scalar as the program gets it. JSON has no number for an infinity or a NaN, so those are text."""
        kind = self.program.leaves[position][1].kind.name.lower()
        value: bool | int | float = np.dtype(kind).type(self.arguments[position]).item()
        return value if math.isfinite(value) else str(value)

    def key(self) -> Hashable:
        """Calls with one key do the same work on other values."""
        return (
            self.program,
            self.backend,
            self.static_values,
            *(self.scalar(i) for i in self.program.switches),
            *(self.arguments[i].domain for i in self.places),
            *map(digest_of_table, self.tables.values()),
            self.overlaps,
        )

    def variant(self) -> str:
        """Returns a name made of the switches that are on."""
        names = [self.program.leaves[i][0].replace(".", "_") for i in self.program.switches if self.scalar(i) is True]
        return "+".join(names) or "default"
