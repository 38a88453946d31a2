"""Makes a stencil of a live program, for the fields, tables and switches of one call."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
from gt4py.next.type_system import type_specifications as ts

from ..reader.describing.library import Known
from ..reader.errors import UserError
from ..reader.inference import uses
from ..reader.inference.call import Call
from ..reader.inference.kept_values import narrow_writes
from ..reader.inference.settling import CaseFacts, fit_to_case, settle
from ..reader.inlining.program import Extents, Program, Range, inliner_for, read_with, whole_field
from ..reader.inlining.signature import Parameters
from ..reader.model.graph import SCALAR, Node, Op, Type
from ..reader.model.mesh import COUNT_OF, TABLES
from ..reader.parsing.syntax import parameters_of
from ..reader.printing.stencil_text import argument_names, stencil_text
from ..reader.stack import deep_stack
from .arguments import Array, InvalidCallError, Neighbors, View, neighbors_of, view_of
from .guards import Guards
from .names import LiveNames, annotation, leaves_of, with_declared_scalars
from .reach import Facts, doubts_about
from .slots import slot_views, split_outputs

FEWEST_LEVELS, MOST_LEVELS = 3, 2048

# Given the fields with levels, says how many levels the stencil has, and where each field's memory ends if not with it.
Columns = Callable[[Mapping[int, View]], tuple[int, Mapping[int, int]]]


@dataclass
class Translation:
    """A call as a stencil. Keys are the stencil's names, and ints are positions among the flattened arguments."""

    call: Call
    text: str
    nlev: int
    counts: dict[str, int]
    tables: dict[str, Array]
    fixed: dict[str, int]  # The switches and bounds for which it was made.
    scalars: dict[str, int]  # Where to find the others.
    fields: dict[str, list[int]]  # Several arguments may be one field.
    outputs: set[int]
    snapshots: set[int]  # Inputs that overlap an output in some other way, and must be copied first.
    masks: dict[str, Array] = field(default_factory=dict)
    gaps: dict[int, Array] = field(default_factory=dict)  # By element: where a slot of an output has no value.
    faults: list[str] = field(default_factory=list)  # Outputs that must stay false.
    doubts: list[str] = field(default_factory=list)  # Why one might not.


def own_columns(views: Mapping[int, View]) -> tuple[int, Mapping[int, int]]:
    """Takes the longest columns for half levels if there are shorter ones."""
    ends = {view.levels.stop for view in views.values()}
    return max(FEWEST_LEVELS, max(ends, default=0) - (len(ends) > 1)), {}


class LiveProgram:
    """A program or an operator with the types of its arguments. Refuses one that the reader does not understand."""

    @deep_stack()
    def __init__(
        self, stage: Any, types: Sequence[Any], keyword_types: Mapping[str, Any], varying: Container[str] = ()
    ) -> None:
        """An int among the arguments in `varying` stays a scalar of the kernel, unless it is a bound."""
        self._names = LiveNames()
        self._function = self._names.function(stage)
        self.name = self._function.node.name
        names = [parameter.arg for parameter in parameters_of(self._function.node)]
        names = {"program": names, "field_operator": [*names, "out"], "scan_operator": [*names[1:], "out"]}[
            self._function.kind
        ]
        self.argument_names = list(dict.fromkeys([*(name for name in names if name not in keyword_types), *names]))
        given_types = dict(zip(self.argument_names, types, strict=False)) | dict(keyword_types)
        self._types = with_declared_scalars(stage, {name: given_types[name] for name in self.argument_names})
        program, parts = self._read()
        self.program = program
        self._rename = program.rename
        nodes = program.nodes()
        targets = {*parts, *(write.target for write in program.writes())}
        used = {*nodes, *targets}
        deciding = {
            *uses.limits(program, nodes),
            *(n for n in uses.choices(nodes) if n.text.partition(".")[0] not in varying),
        }
        self.parameters = list(program.parameters.values())
        # The slots of an output follow the program's own parameters, and have no arguments.
        self._slots = {
            self.parameters.index(node): list(map(self.parameters.index, own)) for node, own in parts.items()
        }
        given = self.parameters[: len(self.parameters) - sum(map(len, parts.values()))]
        self.fields = [i for i, node in enumerate(given) if node in used and node.shape != SCALAR]
        self.outputs = {i for i, node in enumerate(self.parameters) if node in targets}
        # Fields without dimensions, which are scalars to the stencil.
        self.boxes = [
            i
            for i, each in enumerate(leaves_of(self._types.values()))
            if isinstance(each, ts.FieldType) and given[i].shape == SCALAR
        ]
        # Each value of these gets its own translation.
        self.switches = [
            i
            for i, node in enumerate(self.parameters)
            if node in used and node.shape == SCALAR and not node.type.is_floating
            if node.type is Type.BOOL or node in deciding
        ]
        followed = {node.text for node in nodes if node.op in (Op.NEIGHBOR, Op.NEIGHBORS)}
        self.tables = sorted(followed | {node.args[0].shape.table for node in nodes if node.op is Op.REDUCE})

    def unboxed(self, arguments: Iterable[Any]) -> list[Any]:
        """Returns flattened arguments with the value of each input that has no dimensions. The others take these."""
        values = list(arguments)
        for i in self.boxes:
            box, values[i] = values[i].ndarray, values[i].as_scalar()
            outputs = (values[j].ndarray for j in self.fields if j in self.outputs)
            if len(self.program.statements) > 1 and any(np.shares_memory(box, output) for output in outputs):
                raise UserError(f"'{self.parameters[i].text}' has no dimensions and is also written: not supported")
        return values

    def views(self, arguments: Sequence[Any]) -> dict[int, View]:
        """Returns the fields that the program uses."""
        views = {i: view_of(self.parameters[i], arguments[i], self._rename) for i in self.fields}
        for whole, slots in self._slots.items():
            views |= zip(slots, slot_views(self.parameters[whole].text, views.pop(whole), len(slots)), strict=True)
        return views

    @deep_stack()
    def translate(
        self,
        arguments: Sequence[Any],
        offset_provider: Mapping[str, Any],
        columns: Columns = own_columns,
        *,
        guarded: bool = True,
    ) -> Translation:
        """Returns the stencil for these flattened arguments. Unless it is guarded, the caller must check its reads."""
        views = self.views(arguments)
        tables = {name: neighbors_of(name, offset_provider, self._rename) for name in self.tables}
        counts = self._counts(views, tables)
        nlev, ends = columns({i: view for i, view in views.items() if self.parameters[i].shape.levels})
        if nlev > MOST_LEVELS:
            raise UserError(f"a column can have {MOST_LEVELS} levels, but these have {nlev}")
        tables = {name: _with_rows(table, counts[TABLES[name].start]) for name, table in tables.items()}
        same, snapshots = sharing(views, self.outputs)
        declared = {i: _hull(views[j].levels for j in views if same[j] == same[i]) for i in views}
        declared |= {i: range(declared[i].start, ends[i]) for i in ends}

        bounds: dict[Node, int] = {}
        positions = {node.text: self._slots.get(i, [i])[0] for i, node in enumerate(self.parameters)}

        def extents_of(target: Node) -> Extents:
            view, kind = views[positions[target.text]], target.shape.elements
            if view.starts_before_0:
                raise UserError(f"the output '{target.text}' starts before element 0 or level 0: not supported")
            is_whole = not kind or view.elements == range(counts[kind]), view.levels == declared[positions[target.text]]
            parts = zip((view.elements, view.levels), is_whole, (kind, "level"), strict=True)
            elements, levels = (
                None if whole else _named(f"{target.text}.{word}", p, bounds) for p, whole, word in parts
            )
            return elements, levels

        program, parts = self._read(extents_of)
        nodes = list(program.parameters.values())
        for bound in bounds:
            program.add(bound)
        values = {nodes[i]: int(arguments[i]) for i in self.switches} | bounds
        facts = Facts({nodes[i]: view for i, view in views.items()}, tables, values, counts, nlev)
        doubts = doubts_about(program, facts)
        guards = Guards(program, facts)
        guards.skip_unusual_gaps()
        if guarded:
            guards.report_faults(doubts)
        _check_snapshots(program, [(nodes[i], nodes[j]) for i, j in snapshots])
        _merge(program, {nodes[i]: nodes[j] for i, j in same.items()})
        narrow_writes(program)
        gaps = {} if guarded else guards.leave_gaps(parts)
        call = settle(program, Known())
        for scalar in call.scalars:
            scalar.is_switch &= scalar.node in values
        levels = {nodes[i].text: [declared[i].start, declared[i].stop] for i in views}
        levels |= {fault.text: [0, nlev + 1] for fault in guards.faults.values()}
        fit_to_case(call, CaseFacts(nlev, levels, {node.text: value for node, value in values.items()}))
        names = argument_names(call)
        return Translation(
            call=call,
            text=stencil_text(call),
            nlev=nlev,
            counts=counts,
            tables={name: _as_kernels_read(name, table) for name, table in tables.items()},
            fixed={names[node]: value for node, value in values.items() if node in names},
            scalars={names[n]: i for i, n in enumerate(nodes) if n in names and i not in views and n not in values},
            fields={names[nodes[i]]: [j for j in views if same[j] == i] for i in views if nodes[i] in names},
            outputs=self.outputs,
            snapshots={read for read, _ in snapshots},
            masks={names[mask]: tables[table].entries >= 0 for table, mask in guards.masks.items() if mask in names},
            gaps={nodes.index(node): missing for node, missing in gaps.items()},
            faults=[names[fault] for fault in guards.faults.values()],
            doubts=list(dict.fromkeys(reversed(doubts.values()))),
        )

    def _read(self, extents_of: Callable[[Node], Extents] = whole_field) -> tuple[Program, dict[Node, list[Node]]]:
        try:
            parameters = Parameters()
            signature = {name: parameters.make(name, annotation(self._types[name])) for name in self.argument_names}
            inliner = inliner_for(self._function, self._names, signature)
            inliner.writes_slots = True
            program = read_with(inliner, self._function, signature, extents_of)
            parts = split_outputs(program)
        except UserError as error:
            raise error.at(self._function.scope.source.place(self._function.node)) from None
        return program, parts

    def _counts(self, views: Mapping[int, View], tables: Mapping[str, Neighbors]) -> dict[str, int]:
        ends = [(self.parameters[i].shape.elements, view.elements.stop) for i, view in views.items()]
        for name, table in tables.items():
            ends += [(TABLES[name].start, table.rows.stop), (TABLES[name].end, int(table.entries.max(initial=0)) + 1)]
        return {kind: max([1, *(end for own, end in ends if own == kind)]) for kind in COUNT_OF}


def sharing(views: Mapping[int, View], outputs: set[int]) -> tuple[dict[int, int], list[tuple[int, int]]]:
    """Returns for each field the first that is the same array as an output, and the outputs that others overlap."""
    same = {position: position for position in views}
    overlaps: list[tuple[int, int]] = []
    for first, second in combinations(views, 2):
        one, other = views[first], views[second]
        if outputs.isdisjoint((first, second)) or not np.may_share_memory(one.values, other.values):
            continue
        if _placement(one) == _placement(other):  # Even if they are disjoint, a vector may span both.
            low, high = sorted((same[first], same[second]))
            same = {position: low if own == high else own for position, own in same.items()}
        elif np.shares_memory(one.values, other.values):
            overlaps.append((first, second) if second in outputs else (second, first))
    return same, overlaps


def _placement(view: View) -> object:
    return view.origin, view.values.strides, view.values.dtype


def _check_snapshots(program: Program, overlaps: Sequence[tuple[Node, Node]]) -> None:
    """A copy from before the call will do for a field that is not read after the output that it overlaps is written."""
    for position, statement in enumerate(program.statements if overlaps else []):
        later = Program(program.name, {}, program.statements[position + 1 :])
        targets = {write.target for write in program.writes()}
        for read, output in overlaps:
            if read in targets or (read in later.nodes() and any(w.target is output for w in statement.writes)):
                raise InvalidCallError(f"'{read.text}' overlaps the output '{output.text}', but at other indices")


def _merge(program: Program, same: Mapping[Node, Node]) -> None:
    for node in program.nodes():
        node.args = tuple(same.get(argument, argument) for argument in node.args)
        if node.scan:
            node.scan.bodies = [same.get(body, body) for body in node.scan.bodies]
    for write in program.writes():
        write.target, write.value = same.get(write.target, write.target), same.get(write.value, write.value)


def _named(name: str, places: range, bounds: dict[Node, int]) -> Range:
    """Returns the ends as scalars, so that one kernel serves all slices."""
    start, end = (Node(Op.PARAMETER, Type.INT, SCALAR, text=f"{name}_{word}") for word in ("start", "end"))
    bounds |= {start: places.start, end: places.stop}
    return start, end


def _hull(ranges: Iterable[range]) -> range:
    starts, stops = zip(*((each.start, each.stop) for each in ranges), strict=True)
    return range(min(starts), max(stops))


def _with_rows(table: Neighbors, count: int) -> Neighbors:
    return replace(table, entries=np.pad(table.entries, ((0, count - len(table.entries)), (0, 0)), constant_values=-1))


def _as_kernels_read(name: str, table: Neighbors) -> Array:
    return table.entries if TABLES[name].has_gaps else np.maximum(table.entries, 0)
