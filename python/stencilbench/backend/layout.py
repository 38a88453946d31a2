"""Arrays in the layout of the CPU's kernels, which `stencilbench_abi.h` gives."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from gt4py._core import definitions
from gt4py.next import common
from gt4py.storage.allocators import BufferLayoutMap, TensorBuffer

from ..live.arguments import Array, View
from ..live.memory import address_of, owner_of
from ..live.translation import own_columns

ALIGNMENT = 64
MARGIN = 256
PAGE = 4096

_placements = itertools.count()


def padded(levels: int) -> int:
    """Returns how many values a column takes."""
    return -(-levels // 8) * 8


def with_margins(shape: tuple[int, ...], dtype: Any) -> Array:
    """Returns a contiguous, aligned array of zeros, around which element -1 and the margins can be read."""
    size = np.dtype(dtype).itemsize
    margin = (math.prod(shape[1:]) + MARGIN) * size
    length = math.prod(shape) * size + 2 * margin
    memory = np.zeros(length + PAGE, np.uint8)
    # Arrays that start alike within their pages would compete for the same sets of the caches.
    wanted = next(_placements) * 7 * ALIGNMENT
    start = (wanted - address_of(memory) - margin) % PAGE
    # The owner ends with the margins, so that what `Storage.holds` says does not depend on an address.
    owner = np.frombuffer(memory.data[start : start + length], np.uint8)
    return np.ndarray(shape, dtype, owner, margin)


@dataclass(frozen=True)
class Storage:
    """How a kernel takes one array."""

    dtype: Any
    elements: int
    slots: int
    column: int  # With its padding; 1 without levels.

    def allocate(self) -> Array:
        """Returns such an array, as `[element, slot, level]`."""
        return with_margins((self.elements, self.slots, self.column), self.dtype)

    def holds(self, view: View) -> bool:
        """Whether a field lies in memory as a part of such an array."""
        values, size = view.values, view.values.itemsize
        strides = (self.slots * self.column * size, self.column * size, size)
        extents = (self.elements, self.slots, self.column)
        if any(
            extent > 1 and own != stride for extent, own, stride in zip(extents, values.strides, strides, strict=True)
        ):
            return False
        owner = owner_of(values)
        origin, start = self.origin_of(view), address_of(owner)
        margin = (MARGIN + self.slots * self.column * (self.elements > 1)) * size
        is_aligned = origin % (ALIGNMENT if self.column > 1 else size) == 0
        is_inside = (
            start <= origin - margin and origin + self.elements * strides[0] + MARGIN * size <= start + owner.nbytes
        )
        return is_aligned and is_inside and owner.flags.forc

    def origin_of(self, view: View) -> int:
        """Returns the address of element 0 and level 0 in the array that holds a field."""
        before = view.first_element * self.slots * self.column + view.first_level
        return address_of(view.values) - before * int(view.values.itemsize)


def stored_columns(views: Mapping[int, View]) -> tuple[int, dict[int, int]]:
    """Chooses the number of levels so that most fields can stay where they are, also those that are slices."""
    natural, _ = own_columns(views)
    longest = max((view.levels.stop for view in views.values()), default=0)
    columns = {position: _column_of(view) for position, view in views.items()}

    def room(position: int, nlev: int) -> int:
        return padded(max(nlev, views[position].levels.stop))

    def kept(nlev: int) -> int:
        return sum(views[i].values.size for i, column in columns.items() if column in (room(i, nlev), padded(nlev + 1)))

    others = sorted({nlev for column in columns.values() for nlev in (column - 8, column - 7) if nlev >= natural})
    nlev = max([natural, max(natural, longest), *others], key=kept)
    return nlev, {i: nlev + 1 for i, column in columns.items() if room(i, nlev) != column == padded(nlev + 1)}


def _column_of(view: View) -> int:
    by_element, by_slot, by_level = view.values.strides
    stride = by_slot if view.values.shape[1] > 1 else by_element
    is_ours = by_level == view.values.itemsize and stride % (8 * by_level) == 0 and len(view.elements) > 1
    return int(stride // by_level) if is_ours else 0


class Allocator:
    """Gives GT4Py's fields that layout. Memory starts at element 0 and level 0, wherever a field does."""

    device_type = __gt_device_type__ = definitions.DeviceType.CPU

    def __gt_allocate__(self, domain: Any, dtype: Any, device_id: int = 0, aligned_index: Any = None) -> Any:
        firsts = [max(0, places.start) for places in domain.ranges]
        ends = [first + length for first, length in zip(firsts, domain.shape, strict=True)]
        has_levels = bool(ends) and domain.dims[-1].kind is common.DimensionKind.VERTICAL
        whole: Any = with_margins((*ends[:-1], padded(ends[-1])) if has_levels else tuple(ends), dtype.scalar_type)
        values = whole[(*map(slice, firsts, ends), ...)]
        return TensorBuffer(
            buffer=whole.base,
            memory_address=address_of(whole.base),
            device=definitions.Device(self.device_type, device_id),
            dtype=dtype,
            shape=values.shape,
            strides=values.strides,
            layout_map=cast("BufferLayoutMap", tuple(range(values.ndim))),
            byte_offset=address_of(values) - address_of(whole.base),
            byte_alignment=values.itemsize if any(firsts) else ALIGNMENT,
            aligned_index=(0,) * values.ndim,
            ndarray=values,
        )
