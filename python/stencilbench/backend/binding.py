"""Binds kernels to the arrays of one call, so that repeating it costs next to nothing."""

import ctypes
import os
import threading
import warnings
import weakref
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..live.arguments import Array, InvalidCallError, View
from ..live.memory import address_of
from ..live.translation import LiveProgram, Translation
from .kernels import Kernels, Parameter, end_team
from .layout import Storage

NEGLIGIBLE_COPIES = 0.02  # As a share of a call's bytes.

# All programs share their work arrays, so they take turns. Each uses every core anyway.
_turn = threading.Lock()
_work_arrays: "weakref.WeakValueDictionary[tuple[Storage, int], Array]" = weakref.WeakValueDictionary()

os.register_at_fork(before=end_team)
os.register_at_fork(before=_turn.acquire, after_in_parent=_turn.release, after_in_child=_turn.release)


class LayoutWarning(UserWarning):
    """Fields are copied in every call."""

    was_given = False


class _Argument(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("data", ctypes.c_void_p), ("strides", ctypes.c_int64 * 3))


class _Call(ctypes.Structure):
    _fields_ = (("arguments", ctypes.POINTER(_Argument)), ("count", ctypes.c_int32))


class Variant:
    """A translation with its kernels, and with the arrays that are the same in each of its calls."""

    def __init__(self, translation: Translation) -> None:
        self.translation = translation
        self.kernels = Kernels(translation)
        self.arrays: dict[str, Array] = {}
        self._taken: Counter[Storage] = Counter()
        constants = translation.tables | translation.masks
        for parameter in self.kernels.parameters:
            if parameter.name in constants or parameter.name in translation.faults:
                self.arrays[parameter.name] = parameter.storage.allocate()
                self.arrays[parameter.name][:, :, 0] = constants.get(parameter.name, False)
            elif parameter.role == "temporary":
                self.work_array(parameter)

    def work_array(self, parameter: Parameter) -> Array:
        """Returns the array of a temporary, or of a field that must be copied."""
        if parameter.name not in self.arrays:
            storage = parameter.storage
            self._taken[storage] += 1
            shared = _work_arrays.get((storage, self._taken[storage]))
            self.arrays[parameter.name] = storage.allocate() if shared is None else shared
            _work_arrays[storage, self._taken[storage]] = self.arrays[parameter.name]
        return self.arrays[parameter.name]


class Binding:
    """A variant's arguments. The caller keeps the fields alive."""

    def __init__(self, program: LiveProgram, variant: Variant, views: Mapping[int, View]) -> None:
        self._program = program
        self._variant = variant
        self._scalars: list[tuple[Any, int]] = []
        self._constants: list[Any] = []
        self._copied_in: list[tuple[Array, Array]] = []
        self._copied_out: list[tuple[Array, Array]] = []
        self._elsewhere: list[int] = []
        self._faults = [variant.arrays[name] for name in variant.translation.faults if name in variant.arrays]
        parameters = variant.kernels.parameters
        self._arguments = (_Argument * len(parameters))(
            *(_Argument(None, self._address(parameter, views), parameter.strides) for parameter in parameters)
        )
        self._call = ctypes.byref(_Call(self._arguments, len(parameters)))
        self._warn_of_copies(views)

    def run(self, arguments: Sequence[Any]) -> None:
        """Makes the call, with the scalars among these flattened arguments."""
        with _turn:
            for cell, position in self._scalars:
                given = cell.value = arguments[position]
                if type(given) is int and cell.value != given:
                    name = self._program.parameters[position].text
                    raise InvalidCallError(f"'{name}' is {given}, which its type cannot hold")
            for ours, theirs in self._copied_in:
                ours[...] = theirs
            self._variant.kernels.run(self._call)
            for fault in self._faults:
                if fault.any():
                    self._refuse(fault)
            for ours, theirs in self._copied_out:
                theirs[...] = ours

    def _refuse(self, fault: Array) -> None:
        element, _, level = np.argwhere(fault)[0]
        for each in self._faults:
            each[...] = False
        raise InvalidCallError(
            f"the result at element {element}, level {level} has no value, and the outputs may be spoilt: "
            + "; ".join(self._variant.translation.doubts)
        )

    def _address(self, parameter: Parameter, views: Mapping[int, View]) -> int:
        translation, storage = self._variant.translation, parameter.storage
        if parameter.role == "scalar":
            cell = np.ctypeslib.as_ctypes_type(storage.dtype)(storage.dtype(parameter.value).item())
            self._constants.append(cell)
            if parameter.name in translation.scalars:
                self._scalars.append((cell, translation.scalars[parameter.name]))
            return ctypes.addressof(cell)
        if parameter.name not in translation.fields:
            array = self._variant.arrays[parameter.name]
            return address_of(array) + parameter.origin * int(array.itemsize)
        positions = translation.fields[parameter.name]
        for position in translation.outputs.intersection(positions):
            if not views[position].values.flags.writeable:
                raise InvalidCallError(f"the output '{self._program.parameters[position].text}' is read-only")
        is_in_place = all(storage.holds(views[position]) for position in positions)
        if is_in_place and translation.snapshots.isdisjoint(positions):
            return storage.origin_of(views[positions[0]])
        array = self._variant.work_array(parameter)
        for position in positions:
            pair = views[position].within(array), views[position].values
            self._copied_in.append(pair)
            self._copied_out += [pair] if position in translation.outputs else []
        self._elsewhere += [] if is_in_place else positions
        return address_of(array)

    def _warn_of_copies(self, views: Mapping[int, View]) -> None:
        sizes = {position: view.values.nbytes for position, view in views.items()}
        if LayoutWarning.was_given or sum(sizes[i] for i in self._elsewhere) <= NEGLIGIBLE_COPIES * sum(sizes.values()):
            return
        LayoutWarning.was_given = True
        largest = self._program.parameters[max(self._elsewhere, key=sizes.__getitem__)]
        warnings.warn(
            f"'{largest.text}' of {self._program.name} is not in stencilbench's layout. Such fields are copied in "
            "every call, which can take several times as long as the kernel. Make them with "
            "`allocator=stencilbench.backends.cpu`. This is said only once.",
            LayoutWarning,
            stacklevel=2,
        )
