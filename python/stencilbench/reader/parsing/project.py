"""The Python files of a checkout, and which of them an import names."""

import os
from functools import cache, cached_property
from pathlib import Path

from ..errors import UserError
from .source import Source, parse_file

MOST_DIRECTORY_ENTRIES = 500_000

_INSTALLATIONS = ("site-packages", "dist-packages")
_NOT_SOURCES = {"__pycache__", "node_modules", *_INSTALLATIONS}
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


def python_files(folder: Path) -> list[Path]:
    """Returns the Python files beneath a folder, but for installed, built and hidden ones."""
    found: list[Path] = []
    entries = 0
    for parent, folders, files in os.walk(folder):
        entries += len(folders) + len(files)
        if entries > MOST_DIRECTORY_ENTRIES:
            raise UserError(f"{folder}: holds more than {MOST_DIRECTORY_ENTRIES} files")
        folders[:] = [name for name in folders if _may_hold_sources(Path(parent, name))]
        paths = (Path(parent, name) for name in files if name.endswith(".py"))
        found += [path for path in paths if path.is_file()]
    return sorted(found)


def _may_hold_sources(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in _NOT_SOURCES:
        return False
    if folder.name == "build" and os.path.isdir(folder / "lib"):
        return False
    return not any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))


def _is_package(folder: Path) -> bool:
    return os.path.isfile(folder / "__init__.py")


@cache
def installed_package(path: Path) -> Path | None:
    """Returns the outermost package of an installed file or folder, which may be a mere namespace, as icon4py is."""
    return next((each for each in (path, *path.parents) if each.parent.name in _INSTALLATIONS), None)


def top_of_project(folder: Path) -> Path:
    """Returns the git checkout, Python project or package that holds a folder, or the folder."""
    top = folder
    while _is_package(top) and top != top.parent:
        top = top.parent
    for parent in (folder, *folder.parents):
        if any(os.path.isfile(parent / name) for name in _PROJECT_FILES):
            top = min(top, parent, key=lambda path: len(path.parts))
        if os.path.exists(parent / ".git") or parent == installed_package(folder):
            return parent
        if not _may_hold_sources(parent):
            break
    return top


class Project:
    """Finds and parses modules. A file is parsed once, and only when something needs it."""

    def __init__(self, top: Path, dependency: "Project | None" = None) -> None:
        self.top = top
        self._dependency = dependency
        self._parsed: dict[Path, Source | UserError] = {}
        self.contested: set[Path] = set()  # Modules that were chosen among several of one name.

    def source(self, path: Path) -> Source:
        """Returns a parsed file."""
        if path not in self._parsed:
            try:
                self._parsed[path] = parse_file(path)
            except UserError as error:
                self._parsed[path] = error
        parsed = self._parsed[path]
        if isinstance(parsed, UserError):
            raise parsed
        return parsed

    def module_name(self, path: Path) -> str:
        """Returns the dotted name by which a file is most likely imported."""
        folders = self.folders_above(path)
        packages = [folder for folder in folders if _is_package(folder)]
        installed = installed_package(path)
        sources = [installed.parent] if installed else [folder for folder in folders if folder.name == "src"]
        root = sources[0] if sources else packages[-1].parent if packages else self.top
        parts = path.with_suffix("").parts[len(root.parts) :]
        return ".".join(part for part in parts if part != "__init__")

    def folders_above(self, path: Path) -> list[Path]:
        """Returns a file's folder and those above it in the project, nearest first."""
        return list(path.parents)[: len(path.parts) - len(self.top.parts)]

    def locate(self, name: str, level: int, importer: Path) -> Path | None:
        """Does what `find_module` does, also for a name after `level` dots."""
        if not level:
            return self.find_module(name, importer)
        if level > len(importer.parents):
            return None
        return module_at(importer.parents[level - 1].joinpath(*name.split(".")))

    def submodule(self, package: str, path: Path, name: str) -> Path | None:
        """Returns a module within the package that has this dotted name and this path."""
        is_file = path.suffix == ".py"
        if is_file and path.stem != "__init__":
            return None
        inner = module_at((path.parent if is_file else path) / name)
        if inner is None or inner.suffix != ".py":
            # A namespace package may be spread over several folders.
            return self.find_module(f"{package}.{name}", path) or inner
        return inner

    def find_module(self, name: str, importer: Path) -> Path | None:
        """Returns the file of a module or package, or the folder of a namespace package.

        The checkout is not installed, so any folder that is no package may be on the search path.
        Of several candidates, the one nearest to the importer is taken. After the project come the
        one that it depends on, PYTHONPATH, and the folders above the importer.
        """
        parts = tuple(name.split("."))
        if found := self._own_module(parts, importer):
            return found
        if self._dependency:
            return self._dependency.find_module(name, importer)
        search_path = [Path(entry).absolute() for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
        paths = (module_at(folder.joinpath(*parts)) for folder in (*search_path, *importer.parents))
        return min((path for path in paths if path), key=lambda path: path.suffix != ".py", default=None)

    def _own_module(self, parts: tuple[str, ...], importer: Path) -> Path | None:
        candidates = [
            path
            for path, module_parts in self._by_last_part.get(parts[-1], [])
            if module_parts[-len(parts) :] == parts and not _is_package(Path(*module_parts[: -len(parts)]))
        ]

        if len(candidates) == 1:
            return candidates[0]

        def rank(path: Path) -> tuple[bool, int, int, Path]:
            shared = len(Path(os.path.commonpath([path, importer])).parts)
            return (path.suffix != ".py", -shared, len(path.parts), path)

        nearest = min(candidates, key=rank, default=None)
        self.contested.update([nearest] if nearest else [])
        return nearest

    @cached_property
    def files(self) -> list[Path]:
        """All Python files of the project."""
        return python_files(self.top)

    @cached_property
    def folders(self) -> list[Path]:
        """The folders that hold them, at any depth."""
        one_file_each = {file.parent: file for file in self.files}.values()
        return sorted({folder for file in one_file_each for folder in self.folders_above(file)})

    @cached_property
    def _by_last_part(self) -> dict[str, list[tuple[Path, tuple[str, ...]]]]:
        files, folders = self.files, self.folders
        modules = [(file, file.with_suffix("")) for file in files if file.stem != "__init__"]
        modules += [(f / "__init__.py" if _is_package(f) else f, f) for f in folders]
        index: dict[str, list[tuple[Path, tuple[str, ...]]]] = {}
        for path, module in modules:
            index.setdefault(module.name, []).append((path, module.parts))
        return index


def module_at(path: Path) -> Path | None:
    """Returns the file or folder of the module that a path without a suffix names."""
    for file in (path / "__init__.py", path.with_name(path.name + ".py")):
        if os.path.isfile(file):
            return file
    return path if os.path.isdir(path) else None
