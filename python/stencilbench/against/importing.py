"""Imports a program from the user's sources, which come before any installed copy."""

import importlib
import importlib.util
import inspect
import os
import sys
import sysconfig
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from ..reader.errors import UserError
from ..reader.parsing.project import Project, top_of_project
from .request import Request
from .toolchain import PACKAGES


class _FirstFinder:
    """Keeps the project's search path from leading to another GT4Py or DaCe, or into a recording."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._surveyed = {name: importlib.util.find_spec(name) for name in PACKAGES}
        # The user's own packages may lie beside a process's folder that was moved.
        self._installed = [Path(folder).resolve() for folder in sys.path]

    def find_spec(self, name: str, path: Any = None, _target: Any = None) -> ModuleSpec | None:
        if self._request.recording and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            _refuse_recorded(Path(spec.origin), self._request, self._installed)
        return self._surveyed.get(name)


def open_project(request: Request) -> None:
    """Sets the precision and the search path. GT4Py stays the one that was surveyed, whatever the project holds."""
    importlib.import_module("gt4py.next")
    sys.meta_path.insert(0, _FirstFinder(request))
    os.environ["FLOAT_PRECISION"] = request.recorded.get("precision") or request.precision or "double"
    sys.dont_write_bytecode = True
    file = _file_of(request)
    folders = [*([file.parent] if file else []), *([Path(request.root)] if request.root else [])]
    roots = [root for folder in folders for root in _roots_of(Project(top_of_project(folder)), file)]
    sys.path[:0] = dict.fromkeys(map(str, roots))
    sys.path += map(str, [*(file.parents if file else []), Path.cwd()])


def import_program(request: Request) -> Any:
    """Returns the program or operator."""
    file = _file_of(request)
    name = request.recorded.get("qualified_name", request.program)
    module = _import_file(file) if file else importlib.import_module(request.recorded["module"])
    found: Any = module
    for part in name.split("."):
        found = getattr(found, part, None)
    # A decorator may have been called on the function, and its result given another name.
    made = (each for each in vars(module).values() if "definition_stage" in getattr(each, "__dict__", ()))
    found = next((each for each in made if each.definition_stage.definition is found), found)
    if not hasattr(found, "definition_stage"):
        raise UserError(f"importing {file or module.__name__} does not give a GT4Py program '{name}'")
    return found


def imported_files() -> set[Path]:
    """Returns the files of all modules so far, but for Python's own and those that count with the toolchain."""
    standard = sysconfig.get_path("stdlib")
    return {
        Path(file)
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in (*PACKAGES, "__main__", "stencilbench")
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str) and file.endswith(".py")
        if "-packages" in file or not file.startswith(standard)
    }


def files_used_by(*modules: ModuleType) -> set[Path]:
    """Returns the files of the modules and, in turn, of the code that they import, among `imported_files`."""
    known, found, waiting = imported_files(), set(), list(modules)
    while waiting:
        names = getattr(waiting.pop(), "__dict__", {})
        if (file := Path(str(names.get("__file__")))) in known and file not in found:
            found.add(file)
            waiting += filter(None, map(inspect.getmodule, filter(_is_code, list(names.values()))))
    return found


def _is_code(value: Any) -> bool:
    return isinstance(value, ModuleType | FunctionType | type)


def _file_of(request: Request) -> Path | None:
    """A recorded program that was installed, or whose file is elsewhere, is found by its module's name."""
    if not request.recording:
        return Path(request.file)
    file = Path(request.recorded["file"])
    if not file.is_file() or any(part.endswith("-packages") for part in file.parts):
        return None
    _refuse_recorded(file, request, [])
    return file.resolve()


def _refuse_recorded(file: Path, request: Request, installed: list[Path]) -> None:
    _, _, of_record, *_ = Path(request.recording).resolve().parents
    # One process's folder may have been moved to the sources, where the user then works.
    folder = Path(request.recordings).resolve() if Path.cwd().is_relative_to(of_record) else of_record
    above = file.resolve().parents
    if folder in above and not any(own in above and folder in own.parents for own in installed):
        raise UserError(f"{file} lies in the recording, whose own code is never imported")


def _roots_of(project: Project, own: Path | None) -> list[Path]:
    """Returns the folders from which a project's packages are imported, those nearest to the program first."""
    files = [file for file in project.files if file.name == "__init__.py" or "src" in file.parts]
    files += [own] if own and own.is_relative_to(project.top) else []
    roots = {file.parents[project.module_name(file).count(".") + (file.name == "__init__.py")] for file in files}
    return sorted(roots, key=lambda root: (-len(os.path.commonpath([root, own or root])), root))


def _import_file(file: Path) -> ModuleType:
    name = Project(top_of_project(file.parent)).module_name(file)
    try:
        spec = importlib.util.find_spec(name)
    except ImportError:
        spec = None
    if spec and spec.origin and Path(spec.origin).resolve() == file.resolve():
        return importlib.import_module(name)
    # Its name belongs to another module, or is none that can be imported.
    spec = importlib.util.spec_from_file_location("stencilbench_program", file)
    if not (spec and spec.loader):
        raise UserError(f"{file} cannot be imported")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
