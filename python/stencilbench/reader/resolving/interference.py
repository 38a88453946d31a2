"""Refuses a program if a name that it rests on may be changed by any module that importing it runs."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import UserError
from ..model.values import Class, Instance
from ..parsing.effects import ANY_NAME, Body, Change, Effects
from ..parsing.project import installed_package
from ..parsing.scopes import END_OF_FILE, Imported
from ..parsing.source import NewerSyntaxError
from . import classes
from .externals import LIBRARIES
from .statics import Owner, Statics, owner_of

_ONLY_A_RUN = "so only a run would give its value"


@dataclass
class _Run:
    """The modules that importing one runs, and the bodies that may run with them."""

    modules: dict[Path, Effects] = field(default_factory=dict)
    bodies: dict[Body, None] = field(default_factory=dict)


class Interference:
    """Checks the programs of one project."""

    def __init__(self, statics: Statics) -> None:
        self._statics = statics
        self._effects: dict[Path, Effects | None] = {}
        self._imported: dict[Body, list[Path]] = {}
        self._owners: dict[Change, Owner | None] = {}

    def check(self, path: Path) -> None:
        """Checks what has been read for a program in this file."""
        with self._statics.aside() as trace:
            owners: dict[str, list[Owner]] = {}
            for owner, name in trace.reads:
                owners.setdefault(name, []).append(owner)
            read = {path, *(owner for owner, _ in trace.reads if isinstance(owner, Path))}
            run = self._run_of(path, {None, *map(installed_package, read)})
            for effects in run.modules.values():
                for body in (effects.on_import, *(body for _, body in effects.functions)):
                    for change in body.changes:
                        self._check_change(change, owners, is_run=body in run.bodies)
            for owner, name in trace.reads:
                if isinstance(owner, Path) and owner in run.modules:
                    self._check_import(owner, name, run)

    def _check_change(self, change: Change, owners: dict[str, list[Owner]], *, is_run: bool) -> None:
        if change.owner is None and not is_run:
            return
        for name in owners if change.name == ANY_NAME else owners.keys() & {change.name}:
            if any(self._reaches(change, owner, name, is_run=is_run) for owner in owners[name]):
                who = "a function" if isinstance(change.node, ast.Global) else "this"
                cause = f"{who} may change '{name}', {_ONLY_A_RUN}"
                if change.name == ANY_NAME:
                    cause = "this may change names that the program uses, so only a run would give their values"
                raise UserError(cause, change.source.place(change.node))

    def _reaches(self, change: Change, owner: Owner, name: str, *, is_run: bool) -> bool:
        match change.owner:
            case ast.Module():
                is_precision = isinstance(change.node, ast.Global) and self._statics.follows_precision(name)
                return owner == change.source.path and not is_precision
            case ast.ClassDef():
                record = owner.record if isinstance(owner, Instance) else owner
                return isinstance(record, Class) and any(c.node is change.owner for c in classes.lineage(record))
            case ast.expr():
                if change not in self._owners:
                    self._owners[change] = self._resolved(change.owner, change)
                if self._owners[change] is not None:
                    return self._owners[change] == owner
        return is_run

    def _resolved(self, written: ast.expr, change: Change) -> Owner | None:
        """Returns what an expression stands for wherever it runs, or None."""
        scope = self._statics.scope_of(change.source.path)
        root = next(node for node in ast.walk(written) if isinstance(node, ast.Name))
        bindings = [binding for binding in scope.bindings if binding.name == root.id]
        if len({binding.definition for binding in bindings}) > 1:
            return None
        with suppress(UserError):
            return owner_of(self._statics.evaluate(written, scope, END_OF_FILE))
        # An instance that cannot be read is none of those that were.
        with suppress(UserError):
            if written is root and bindings and isinstance(call := bindings[0].definition, ast.Call):
                callee = self._statics.evaluate(call.func, scope, END_OF_FILE)
                return Instance(callee) if isinstance(callee, Class) else None
        return None

    def _check_import(self, path: Path, name: str, run: _Run) -> None:
        """Refuses a name whose value depends on the order of imports, or on where they look."""
        if path in self._statics.project.contested:
            for body in run.bodies:
                for node in body.path_changes:
                    cause = f"this changes where modules are looked for, and there are several called '{path.stem}'"
                    raise UserError(cause, body.source.place(node))
        scope = self._statics.scope_of(path)
        if len(list(scope.candidates(name, END_OF_FILE))) < 2:
            return
        bindings = self._statics.bindings_of(name, scope)
        if len(bindings) > 1 and self._is_in_cycle(path):
            cause = f"'{name}' is set twice in a module that is part of an import cycle, {_ONLY_A_RUN}"
            raise UserError(cause, scope.source.place(bindings[0].node))

    def _is_in_cycle(self, path: Path) -> bool:
        seen: set[Path] = set()
        waiting = [path]
        while waiting:
            importer = waiting.pop()
            effects = self._effects_of(importer)
            found = set(self._imports_of(effects.on_import) if effects else []) - seen - {importer}
            seen |= found
            waiting += found
        return path in seen

    def _run_of(self, path: Path, packages: set[Path | None]) -> _Run:
        """Leaves out other installed packages than these. They are libraries, which a checkout would not hold."""
        run = _Run()
        mentions: set[str] = set()
        paths = [path]
        while True:
            for module in (each for imported in paths for each in _with_packages(imported)):
                if module not in run.modules and (effects := self._effects_of(module)):
                    run.modules[module] = effects
            functions = [function for effects in run.modules.values() for function in effects.functions]
            # A decorator of the project's own may call what it gets.
            mentions |= {f"@{name}" for names, _ in functions for name in names & mentions}
            bodies = [effects.on_import for effects in run.modules.values()]
            bodies += [body for names, body in functions if not names.isdisjoint(mentions)]
            bodies = [body for body in bodies if body not in run.bodies]
            if not bodies:
                return run
            run.bodies |= dict.fromkeys(bodies)
            mentions.update(*(body.mentions for body in bodies))
            imports = dict.fromkeys(each for body in bodies for each in self._imports_of(body))
            paths = [each for each in imports if installed_package(each) in packages]

    def _effects_of(self, path: Path) -> Effects | None:
        if path not in self._effects:
            try:
                self._effects[path] = Effects(self._statics.project.source(path))
            except NewerSyntaxError:
                raise
            except UserError:
                self._effects[path] = None  # It cannot have run.
        return self._effects[path]

    def _imports_of(self, body: Body) -> list[Path]:
        if body not in self._imported:
            paths = (path for each in body.imports for path in self._files_of(each, body.source.path))
            self._imported[body] = list(dict.fromkeys(paths))
        return self._imported[body]

    def _files_of(self, imported: Imported, importer: Path) -> Iterator[Path]:
        if not imported.level and imported.module.partition(".")[0] in LIBRARIES:
            return
        project = self._statics.project
        path = project.locate(imported.module, imported.level, importer)
        inner = (
            path and imported.name and project.submodule("." * imported.level + imported.module, path, imported.name)
        )
        yield from (each for each in (path, inner) if each and each.suffix == ".py")


def _with_packages(path: Path) -> list[Path]:
    """Returns a module, and the packages around it, which Python imports first."""
    paths = [path]
    for folder in path.parents:
        if not (folder / "__init__.py").is_file():
            break
        paths.append(folder / "__init__.py")
    return paths
