"""Finds the back end that a word of --against stands for, and says what its options are."""

import dataclasses
import enum
import functools
import importlib
import pkgutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gt4py.next as gtx
from gt4py.next.backend import Backend

from ..reader.errors import UserError
from .importing import files_used_by, import_program, imported_files, open_project
from .request import Request

ICON4PY = "icon4py.model.common"
RUNNERS = "gt4py.next.program_processors.runners"
PLAIN_BACKENDS = {
    "dace_cpu": f"{RUNNERS}.dace:run_dace_cpu",
    "dace_gpu": f"{RUNNERS}.dace:run_dace_gpu",
    "gtfn_cpu": f"{RUNNERS}.gtfn:run_gtfn",
    "gtfn_gpu": f"{RUNNERS}.gtfn:run_gtfn_gpu",
}
# The classes of a back end, its workflow and its compiler. A subclass of any may do anything with a call.
MAKES = {
    ("Backend", "OTFCompileWorkflow", "DaCeCompiler"): "dace",
    ("DaCeBackend", "OTFCompileWorkflow", "DaCeCompiler"): "dace",
    ("Backend", "OTFCompileWorkflow", "GTFNCompiler"): "gtfn",
}
DEVICES = {"CPU": "cpu", "CUDA": "cuda", "ROCM": "hip"}
DEEPEST_OPTION = 8


@dataclasses.dataclass(frozen=True)
class Choice:
    """A program and the back end for it, which is None for embedded execution."""

    program: Any
    backend: Any
    make: str  # "dace" or "gtfn" if its library can be had, or else nothing.
    own_files: set[Path]  # What the user's own back end is made of.


def choose(request: Request) -> Choice:
    """Imports both."""
    open_project(request)
    if request.is_built_in:
        program = import_program(request)
        name = f"{request.backend}_{'cpu' if request.device == 'cpu' else 'gpu'}"
        named = _icon4py("model_backends").BACKENDS[name] if ICON4PY in sys.modules else _named(PLAIN_BACKENDS[name])
        own_files = set()
    else:
        before = imported_files()
        named = _named(request.backend)
        own_files = {file for file in imported_files() - before if not _is_library(file, request.backend)}
        program = import_program(request)
    backend = named
    if isinstance(named, dict | gtx.DeviceType):
        backend = _icon4py("model_options").customize_backend(program, named)
        own_files |= files_used_by(_icon4py("model_backends"), _icon4py("model_options"))
    if backend is not None and not isinstance(backend, Backend):
        raise UserError(f"{request.backend} is a {type(backend).__name__}, and no GT4Py back end")
    device_type = getattr(getattr(backend, "allocator", None), "__gt_device_type__", gtx.DeviceType.CPU)
    if (device := DEVICES.get(device_type.name, device_type.name)) != request.device:
        raise UserError(f"GT4Py's back end builds for {device} here, and not for --backend {request.device}")
    return Choice(program, backend, request.backend if request.is_built_in else _make_of(backend), own_files)


def options_of(backend: Any) -> dict[str, str]:
    """Returns each setting of a back end's workflow by its path."""
    return dict(_settings_in(backend.executor, "", 0))


def _icon4py(module: str) -> Any:
    return importlib.import_module(f"{ICON4PY}.{module}")


def _named(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise UserError(f"the back end {name} cannot be imported: {error}") from None


def _is_library(file: Path, backend: str) -> bool:
    """Whether the file is of some other installed package."""
    package = backend.replace(":", ".").partition(".")[0]
    return "-packages" in str(file) and package not in (*file.parts, file.stem)


def _make_of(backend: Any) -> str:
    executor = getattr(backend, "executor", None)
    classes = [type(part) for part in (backend, executor, getattr(executor, "compilation", None))]
    if not all(each.__module__.startswith("gt4py.") for each in classes):
        return ""
    return MAKES.get((classes[0].__name__, classes[1].__name__, classes[2].__name__), "")


def _settings_in(value: Any, path: str, depth: int) -> Iterator[tuple[str, str]]:
    value = value.step if type(value).__name__ == "CachedStep" else value
    if isinstance(value, enum.Enum):
        yield path, value.name
    elif isinstance(value, str | int | float | Path | None):
        yield path, str(value)
    else:
        if isinstance(value, type) or hasattr(value, "__code__"):
            yield path, f"{value.__module__}.{value.__qualname__}"
        elif not type(value).__module__.startswith(("gt4py.", "dace.", "builtins", "functools")):
            yield path, f"{type(value).__module__}.{type(value).__qualname__}"
        for key, part in _parts_of(value).items() if depth < DEEPEST_OPTION else ():
            yield from _settings_in(part, f"{path}.{getattr(key, 'name', key)}".lstrip("."), depth + 1)


def _parts_of(value: Any) -> dict[Any, Any]:
    if isinstance(value, dict):
        return value
    if isinstance(value, list | tuple | set | frozenset):
        return dict(enumerate(value if isinstance(value, list | tuple) else sorted(value, key=str)))
    if isinstance(value, functools.partial):
        return {"function": value.func, **dict(enumerate(value.args)), **value.keywords}
    if hasattr(value, "__code__"):
        cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
        names = {name: value.__globals__.get(name) for name in value.__code__.co_names}
        constants = {name: found for name, found in names.items() if isinstance(found, str | int | float)}
        return constants | {name: cell.cell_contents for name, cell in cells}
    if isinstance(value, type):
        return {}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return dict(getattr(value, "__dict__", {}))
