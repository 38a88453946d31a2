"""Says how to lay out a call's arrays and what to pass, in the stored form of `bundle/foreign_code.hpp`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..live.memory import address_of
from .call import HORIZONTAL, LOCAL, VERTICAL, Array, Call, Leaf
from .request import Json

TYPES = {"float64": "double", "float32": "float"}


@dataclass
class Library:
    """A build. Each parameter has a `type`, and a constant `value` or a `leaf` of the call."""

    code: bytes
    sources: dict[str, str]
    routine: str
    parameters: list[Json]
    set_up: str = ""
    tear_down: str = ""


def constant(value: Any, dtype: Any) -> Json:
    """Returns a parameter of a library."""
    return {"type": TYPES.get(dtype.name, dtype.name), "value": float(value)}


def leaf_parameter(key: str, dtype: Any) -> Json:
    """Returns a parameter of a library. The key of a table is `table NAME`."""
    return {"type": TYPES.get(dtype.name, dtype.name), "leaf": key}


def leaves_of(call: Call) -> dict[str, Leaf]:
    """Returns the parameters and the tables by their keys."""
    return call.leaves | {f"table {name}": table for name, table in call.tables.items()}


def value_of(leaf: Leaf) -> float:
    """Returns a scalar, or the value of a field without dimensions."""
    return float(getattr(leaf.value, "ndarray", leaf.value))


def describe(call: Call, build: Json) -> Json:
    """Returns the description of a build."""
    arrays: list[Json] = []
    leaves = leaves_of(call)
    bound = [_bound(parameter, leaves, arrays) for parameter in build["parameters"]]
    in_set_up = [own for own, parameter in zip(bound, build["parameters"], strict=True) if parameter.get("in_set_up")]
    handle = [_passed("handle", "int64")] if build.get("set_up") else []
    is_standard = not any(array["element_stride"] > 1 == array["level_stride"] for array in arrays)
    return {
        "layout": "elements-contiguous" if is_standard else "as its allocator has it",
        "arrays": arrays,
        "set_up": _routine(build.get("set_up", ""), in_set_up),
        "routine": _routine(build["routine"], handle + bound),
        "tear_down": _routine(build.get("tear_down", ""), handle),
        "has_handle": bool(handle),
        "sources": [],
        "directives": "none",
    }


def describe_elsewhere(call: Call) -> Json:
    """Returns the same for a call in Python, which makes its own spare arrays."""
    leaves = {key: leaf for key, leaf in leaves_of(call).items() if leaf.scalar or (leaf.array and leaf.array.name)}
    parameters = [leaf_parameter(key, getattr(leaf.value, "ndarray", leaf.value).dtype) for key, leaf in leaves.items()]
    return describe(call, {"routine": "in Python", "parameters": parameters})


def _routine(symbol: str, parameters: list[Json]) -> Json:
    return {"symbols": [symbol] if symbol else [], "parameters": parameters}


def _passed(kind: str, type_: str, **given: Any) -> Json:
    return {"kind": kind, "type": type_, "value": 0, "scalar": "", "array": 0, "by_reference": False} | given


def _bound(parameter: Json, leaves: dict[str, Leaf], arrays: list[Json]) -> Json:
    type_, by_reference = parameter["type"], parameter.get("is_pointer", False)
    if "leaf" not in parameter:
        return _passed("constant", type_, value=parameter["value"], by_reference=by_reference)
    leaf = leaves[parameter["leaf"]]
    if leaf.scalar:
        return _passed("scalar", type_, scalar=leaf.scalar, by_reference=by_reference)
    if not leaf.array:
        return _passed("constant", type_, value=value_of(leaf), by_reference=by_reference)
    if (array := layout_of(leaf.array)) not in arrays:
        arrays.append(array)
    return _passed("array", type_, array=arrays.index(array), value=offset_of(leaf))


def offset_of(leaf: Leaf) -> int:
    """Returns how many values of its array lie before a field."""
    if not leaf.array:
        return 0
    whole, part = address_of(leaf.array.field.ndarray), address_of(leaf.value.ndarray)
    return int((part - whole) // leaf.value.ndarray.itemsize)


def layout_of(array: Array) -> Json:
    """Returns where each value of an array lies."""
    values = array.field.ndarray
    kinds = [dimension.kind for dimension in array.field.domain.dims]
    strides = dict(zip(kinds, (stride // values.itemsize for stride in values.strides), strict=True))
    elements = dict(zip(kinds, values.shape, strict=True)).get(HORIZONTAL, 1)
    if array.slots > 1 and LOCAL not in kinds:
        strides |= {LOCAL: strides[HORIZONTAL], HORIZONTAL: strides[HORIZONTAL] * array.slots}
        elements //= array.slots
    return {
        "argument": array.name,
        "type": TYPES.get(values.dtype.name, values.dtype.name),
        "content": "values",
        "first_index": 0,
        "block_size": elements,
        "block_stride": 0,
        "element_stride": strides.get(HORIZONTAL, 0),
        "slot_stride": strides.get(LOCAL, 0),
        "level_stride": strides.get(VERTICAL, 0),
        "size": int(np.max(np.multiply(values.shape, values.strides))) // values.itemsize,
    }
