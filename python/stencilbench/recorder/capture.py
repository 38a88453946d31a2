"""Gathers all that is kept of one call: before it is made, and after."""

import os
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from gt4py.next import common

from ..live.arguments import Array, View
from ..live.memory import address_of
from ..live.translation import Translation
from ..reader.errors import UserError
from .calls import Call, reason
from .dace_build import describe_build, is_from_dace
from .store import Json, Store


class Capture:
    """Makes a call's file. Whatever goes wrong becomes its `error`."""

    def __init__(self, call: Call, store: Store) -> None:
        self._call = call
        self._store = store
        self._translation: Translation | None = None
        self._arguments: list[Any] = []
        self.views: dict[int, View] = {}
        self._gaps: dict[int, Array] = {}
        self._stored: dict[Hashable, str] = {}
        self.data: set[str] = set()  # The files that it names.
        definition = call.program.definition
        self.entry: Json = {
            "program": call.program.name,
            "qualified_name": definition.__qualname__,
            "module": definition.__module__ or "",
            "file": definition.__code__.co_filename,
            "backend": call.backend,
            "precision": os.environ.get("FLOAT_PRECISION", ""),
            "static": call.static,
            "static_domains": call.static_domains,
            "signature": call.program.signature,
        }
        self._has_inputs = self._attempt(self._keep_inputs)
        if self._has_inputs:
            self._attempt(self._translate)

    def finish(self) -> None:
        """Adds what the call has left."""
        if self._has_inputs and not self._attempt(self._keep_outputs):
            self._has_inputs = False
        if not self._has_inputs:
            self.data = set()
            self.entry = {
                key: value for key, value in self.entry.items() if key not in ("arguments", "tables", "stencil")
            }
        elif self._translation and is_from_dace(self._call):
            try:
                self.entry["dace"] = describe_build(self._call, self._translation, self.views, self._store)
                self.data.add(self.entry["dace"]["library"])
            except Exception as error:  # noqa: BLE001
                self.entry["dace"] = {"error": reason(error)}

    def _attempt(self, part: Callable[[], None]) -> bool:
        try:
            part()
        except Exception as error:  # noqa: BLE001
            self.entry["error"] = reason(error)
            return False
        return True

    def _put(self, values: Array) -> str:
        """Reads an array only once, though it is stored as an argument and as the stencil's field."""
        extents = [pair for pair in zip(values.shape, values.strides, strict=True) if pair[0] != 1]
        key = (address_of(values), values.dtype, *extents)
        if key not in self._stored:
            self._stored[key] = self._store.put(values)
            self.data.add(self._stored[key])
        return self._stored[key]

    def _fetch(self) -> None:
        """Copies fields from a GPU. Those that are one array there stay one."""
        copies: dict[Hashable, Any] = {}
        self._stored = {}
        self._arguments = list(self._call.arguments)
        for i, place in self._call.places.items():
            key = (place, self._arguments[i].domain, self._arguments[i].ndarray.strides)
            self._arguments[i] = copies[key] = copies[key] if key in copies else _on_host(self._arguments[i])

    def _keep_inputs(self) -> None:
        call = self._call
        self._fetch()
        self.entry["arguments"] = [
            {"name": name}
            | (
                _form_of(call.arguments[i]) | {"before": self._put(_values_of(self._arguments[i]))}
                if i in call.places
                else {"type": declared.kind.name.lower(), "value": call.scalar(i)}
            )
            for i, (name, declared) in enumerate(call.program.leaves)
        ]
        self.entry["tables"] = {
            name: _form_of(table)
            | {"codomain": table.codomain.value, "data": self._put_alone(table.asnumpy())}
            | {"skip_value": None if table.skip_value is None else int(table.skip_value)}
            for name, table in call.tables.items()
        }

    def _put_alone(self, values: Array) -> str:
        """For a short-lived array, whose address another may get."""
        name = self._store.put(values)
        self.data.add(name)
        return name

    def _translate(self) -> None:
        call, live = self._call, self._call.program.live
        if not live:
            raise UserError(call.program.error)
        tables = {name: _on_host(table) for name, table in call.tables.items()}
        translation = live.translate(self._arguments, tables, guarded=False)
        self.views = live.views(self._arguments)
        self._gaps = translation.gaps
        fields = {name: [self._part(i) for i in positions] for name, positions in translation.fields.items()}
        for name, mask in translation.masks.items():
            fields[name] = [{"first": [0, 0], "shape": [*mask.shape, 1], "before": self._put_alone(mask)}]
        self.entry["stencil"] = {
            "text": translation.text,
            "nlev": translation.nlev,
            "counts": translation.counts,
            "tables": {name: self._put_alone(entries) for name, entries in translation.tables.items()},
            "scalars": translation.fixed | {name: call.scalar(i) for name, i in translation.scalars.items()},
            "fields": fields,
        }
        self._translation = translation

    def _part(self, position: int) -> Json:
        view = self.views[position]
        first = [view.first_element, view.first_level]
        return {
            "position": position,
            "first": first,
            "shape": view.values.shape,
            "before": self._put_part(position, view),
        }

    def _put_part(self, position: int, view: View) -> str:
        """GT4Py leaves anything in a slot whose neighbour is missing, so that is not kept."""
        if position not in self._gaps:
            return self._put(view.values)
        values = view.values.copy()
        values[self._gaps[position][view.elements.start : view.elements.stop]] = 0
        return self._put_alone(values)

    def _keep_outputs(self) -> None:
        call, live = self._call, self._call.program.live
        self._fetch()
        for i in call.places:
            self.entry["arguments"][i]["after"] = self._put(_values_of(self._arguments[i]))
        if not (live and self._translation):
            return
        views = live.views(self._arguments)
        for parts in self.entry["stencil"]["fields"].values():
            for part in parts:
                if "position" in part:
                    part["after"] = self._put_part(part["position"], views[part["position"]])
        may_change = live.outputs | {other for _, other, _ in call.overlaps}
        for i, argument in enumerate(self.entry["arguments"]):
            if i not in may_change and argument.get("before") != argument.get("after"):
                self.entry["error"] = f"the call changed '{argument['name']}', which its translation does not write"


def _on_host(field: Any) -> Any:
    if isinstance(field.ndarray, np.ndarray):
        return field
    if isinstance(field, common.Connectivity):
        return common._connectivity(field.asnumpy(), field.codomain, domain=field.domain, skip_value=field.skip_value)  # noqa: SLF001
    return common._field(field.asnumpy(), domain=field.domain)  # noqa: SLF001


def _values_of(field: Any) -> Array:
    return np.broadcast_to(field.ndarray, field.domain.shape)


def _form_of(field: Any) -> Json:
    domain = zip(field.domain.dims, field.domain.ranges, strict=True)
    return {
        "type": field.ndarray.dtype.name,
        "domain": [
            {
                "dimension": each.value,
                "kind": each.kind.name.lower(),
                "start": int(places.start),
                "end": int(places.stop),
            }
            for each, places in domain
        ],
        "strides": field.ndarray.strides,
    }
