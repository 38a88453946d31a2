"""A program as GT4Py calls it. It is compiled when a call shows the sizes of its fields."""

import inspect
import time
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from gt4py.next.instrumentation import metrics
from gt4py.next.otf.arguments import StaticArg

from ..live.arguments import InvalidCallError, flat
from ..live.memory import digest_of_table
from ..live.translation import LiveProgram, sharing
from ..reader.errors import UserError
from .binding import Binding, Variant
from .layout import stored_columns


class UnsupportedProgramError(NotImplementedError):
    """stencilbench cannot compile a program."""


class CompiledProgram:
    """Keeps a variant for each set of sizes, switches and tables, and a binding for each set of fields."""

    def __init__(
        self, stage: Any, argument_types: Any, make_fallback: Callable[[], Callable[..., None]] | None
    ) -> None:
        self._name = stage.definition.__name__
        self._make_fallback = make_fallback
        self._fallback: Callable[..., None] | None = None
        self._variants: dict[Hashable, Variant] = {}
        self._bindings: dict[Hashable, tuple[Binding, list[Any]]] = {}
        self._tables: dict[int, tuple[Any, int]] = {}  # By id, which nothing else gets while they are held here.
        try:
            static = argument_types.argument_descriptor_contexts.get(StaticArg, {})
            varying = [name for name in inspect.signature(stage.definition).parameters if not static.get(name)]
            self._program = LiveProgram(stage, argument_types.args, argument_types.kwargs, varying)
        except UserError as error:
            self._fall_back(error)

    def __call__(self, *args: Any, offset_provider: Mapping[str, Any], **kwargs: Any) -> None:
        """Runs the program."""
        try:
            if not self._fallback:
                named = (kwargs[name] for name in self._program.argument_names[len(args) :])
                self._run(self._program.unboxed(flat((*args, *named))), offset_provider)
                return
        except InvalidCallError as error:
            raise ValueError(f"{self._name}: {error}") from None
        except UserError as error:
            self._fall_back(error)
        assert self._fallback
        self._fallback(*args, offset_provider=offset_provider, **kwargs)

    def _fall_back(self, error: UserError) -> None:
        if not self._make_fallback:
            raise UnsupportedProgramError(
                f"stencilbench cannot compile '{self._name}': {error}\n"
                "STENCILBENCH_FALLBACK=MODULE:SYMBOL names a back end for such programs."
            ) from None
        self._fallback = self._make_fallback()

    def _run(self, arguments: Sequence[Any], offset_provider: Mapping[str, Any]) -> None:
        program = self._program
        tables = [id(offset_provider.get(name)) for name in program.tables]
        # A variant has its own copy of a table, and relies on where the gaps are.
        if any(digest_of_table(table) != content for table, content in filter(None, map(self._tables.get, tables))):
            self._variants, self._bindings, self._tables = {}, {}, {}
        facts = (*tables, *[arguments[i] for i in program.switches])
        key = (*facts, *[id(arguments[i]) for i in program.fields])
        binding, _ = self._bindings.get(key) or self._bind(key, facts, arguments, offset_provider)
        start = time.perf_counter()
        binding.run(arguments)
        if metrics.is_level_enabled(metrics.PERFORMANCE):
            metrics.add_sample_to_current_source(metrics.COMPUTE_METRIC, time.perf_counter() - start)

    def _bind(
        self, key: Hashable, facts: Hashable, arguments: Sequence[Any], offset_provider: Mapping[str, Any]
    ) -> tuple[Binding, list[Any]]:
        program = self._program
        views = program.views(arguments)
        sizes = [(v.elements, v.levels, v.starts_before_0, v.values.shape, v.values.strides) for v in views.values()]
        same, overlaps = sharing(views, program.outputs)
        alike = (facts, *sizes, *same.values(), *overlaps)
        if alike not in self._variants:
            self._variants[alike] = Variant(program.translate(arguments, offset_provider, stored_columns))
            self._tables |= {
                id(each): (each, digest_of_table(each)) for each in map(offset_provider.get, program.tables)
            }
        # Another field may get the id of one that is gone.
        bindings = self._bindings
        alive = [weakref.ref(arguments[i], lambda _: bindings.pop(key, None)) for i in program.fields]
        bindings[key] = bound = Binding(program, self._variants[alike], views), alive
        return bound
