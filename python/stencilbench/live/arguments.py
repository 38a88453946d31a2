"""The fields and tables that a call is given, as arrays with their places in the mesh and the column."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gt4py.next import common

from ..reader.errors import UserError
from ..reader.model.graph import Node, Shape
from ..reader.model.mesh import TABLES, shape_along, shape_of
from .memory import address_of
from .names import DTYPES, dimension

Array = np.ndarray[Any, Any]
Rename = Callable[[Shape], Shape]  # From the program's dimensions to ICON's.


class InvalidCallError(UserError):
    """The program is understood, but these arguments do not allow it. No other back end would do better."""


@dataclass(frozen=True)
class View:
    """A field's values as `[element, slot, level]`, with one place for an index that it lacks."""

    values: Array
    first_element: int = 0
    first_level: int = 0
    starts_before_0: bool = False  # The field does, and `values` lacks that part.

    @property
    def elements(self) -> range:
        """The elements that it has."""
        return range(self.first_element, self.first_element + self.values.shape[0])

    @property
    def levels(self) -> range:
        """The levels that it has."""
        return range(self.first_level, self.first_level + self.values.shape[2])

    @property
    def origin(self) -> int:
        """The address at which element 0 and level 0 would lie."""
        by_element, _, by_level = self.values.strides
        return address_of(self.values) - self.first_element * by_element - self.first_level * by_level

    def within(self, whole: Array) -> Array:
        """Returns its part of an array that starts at element 0 and level 0."""
        elements, levels = self.elements, self.levels
        return whole[elements.start : elements.stop, : self.values.shape[1], levels.start : levels.stop]


def flat(values: tuple[Any, ...]) -> Iterator[Any]:
    """Yields the members of nested tuples."""
    for value in values:
        if isinstance(value, tuple):
            yield from flat(value)
        else:
            yield value


def view_of(parameter: Node, field: Any, rename: Rename) -> View:
    """Returns the field that a parameter is given, without what lies before element 0 or level 0."""
    name, values = parameter.text, getattr(field, "ndarray", None)
    if not isinstance(values, np.ndarray):
        raise InvalidCallError(f"'{name}' must be a field in the CPU's memory, but is a {type(field).__name__}")
    dimensions = [dimension(each) for each in field.domain.dims]
    if values.dtype != DTYPES[parameter.type] or (dimensions and rename(shape_of(dimensions)) != parameter.shape):
        raise InvalidCallError(
            f"'{name}' must be a {parameter.shape.describe()} of {np.dtype(DTYPES[parameter.type])}, but is a "
            f"{shape_of(dimensions).describe()} of {values.dtype}"
        )
    if not common.Domain.is_finite(field.domain):
        raise InvalidCallError(f"'{name}' has no end in some dimension, as after `broadcast`; give a part of it")
    values = np.broadcast_to(values, field.domain.shape) if values.shape != field.domain.shape else values
    axes: list[int | None] = [None] * 3
    starts = [0] * 3
    for axis, (each, places) in enumerate(zip(dimensions, field.domain.ranges, strict=True)):
        index = {"HORIZONTAL": 0, "LOCAL": 1, "VERTICAL": 2}[each.kind]
        axes[index], starts[index] = axis, places.start
    values = values.transpose([axis for axis in axes if axis is not None])
    values = values[tuple(np.newaxis if axis is None else slice(None) for axis in axes)]
    if table := parameter.shape.table:
        if axes[1] is None:  # Its slots follow each other along one flattened dimension.
            values = values.reshape(-1, TABLES[table].slots, values.shape[2])
        if starts[1] or values.shape[1] > TABLES[table].slots or (axes[1] is None and starts[0]):
            raise UserError(f"'{name}' has other slots than the {TABLES[table].slots} of ICON's {table}")
    values = values[max(0, -starts[0]) :, :, max(0, -starts[2]) :]
    return View(values, max(0, starts[0]), max(0, starts[2]), min(starts) < 0)


@dataclass(frozen=True)
class Neighbors:
    """A table from row 0 on, with as many slots as in ICON. It has -1 wherever it gives no neighbour."""

    entries: Array
    rows: range
    slots: int  # How many it was given.


def neighbors_of(name: str, offset_provider: Mapping[str, Any], rename: Rename) -> Neighbors:
    """Returns a copy of a table."""
    given, known = offset_provider.get(name), TABLES[name]
    if not isinstance(given, common.Connectivity) or not isinstance(getattr(given, "ndarray", None), np.ndarray):
        raise InvalidCallError(f"the offset provider has no table '{name}' in the CPU's memory")
    start, end = (rename(shape_along(dimension(each))).elements for each in (given.domain.dims[0], given.codomain))
    if (start, end) != (known.start, known.end):
        raise InvalidCallError(f"'{name}' must lead from {known.start} to {known.end}, and not from {start} to {end}")
    values, first = np.asarray(given.ndarray), given.domain.ranges[0].start
    if values.shape[1] > known.slots or first < 0:
        raise UserError(f"the table '{name}' has rows before 0, or more than ICON's {known.slots} slots")
    is_gap = values == given.skip_value
    if len(bad := np.argwhere(~is_gap & ((values < 0) | (values >= 1 << 31)))):
        row, slot = bad[0]
        raise InvalidCallError(
            f"{name}[{first + row}, {slot}] is {values[row, slot]}, which is neither an index nor the table's "
            f"skip_value ({given.skip_value})"
        )
    entries = np.full((first + len(values), known.slots), -1, np.int32)
    entries[first:, : values.shape[1]] = np.where(is_gap, -1, values)
    return Neighbors(entries, range(first, len(entries)), values.shape[1])
