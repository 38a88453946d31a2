"""Works out names at module level, across imports, from the text alone and only on demand."""

import ast
import builtins
from dataclasses import replace
from pathlib import Path

from . import externals
from .errors import UserError
from .graph import Type
from .numbers import OPERATORS, calculate, convert, number
from .project import Project, module_at
from .scopes import END_OF_FILE, Binding, Imported, Scope, Unknowable
from .syntax import bind, construct_name, keyword_name
from .values import Class, External, Function, Group, Module, Number, Value, describe

LONGEST_CHAIN_OF_DEFINITIONS = 200

DECORATORS = ("gt4py.program", "gt4py.field_operator", "gt4py.scan_operator")

# icon4py picks these two when it starts, from the variable FLOAT_PRECISION.
PRECISIONS: dict[str, dict[str, Type]] = {
    "double": {},
    "mixed": {"vpfloat": Type.FLOAT},
    "single": {"vpfloat": Type.FLOAT, "wpfloat": Type.FLOAT},
}


class Statics:
    """Evaluates the constants, types, dimensions and functions of a project."""

    def __init__(self, project: Project, precision: str = "double") -> None:
        self.project = project
        self._chosen_types = PRECISIONS[precision]
        self._scopes: dict[Path, Scope] = {}
        self._known: dict[Binding, Value] = {}
        self._open: list[tuple[Binding, str]] = []
        # The definitions that were looked up since this was last emptied, and those that each one rests on.
        self.used: dict[Binding, Scope] = {}
        self._rests_on: dict[Binding, dict[Binding, Scope]] = {}

    def scope_of(self, path: Path) -> Scope:
        """Returns the scope of a module."""
        if path not in self._scopes:
            source = self.project.source(path)
            self._scopes[path] = Scope(source, source.tree.body)
        return self._scopes[path]

    def lookup(self, name: str, scope: Scope, position: int) -> Value:
        """Returns what a name stands for at a position, or else further down in the module."""
        module = scope.parent or scope
        places = [(scope, position), (module, END_OF_FILE)]
        for where, before in places:
            for value in self._find(name, where, before):
                return value
        if hasattr(builtins, name):
            return externals.member(External("builtins"), name)
        raise UserError(f"'{name}' is not defined")

    def evaluate(self, node: ast.expr, scope: Scope, position: int) -> Value:
        """Returns the value of an expression outside a field operator."""
        try:
            return self._evaluate(node, scope, position)
        except UserError as error:
            raise error.at(scope.source.place(node)) from None

    def annotation(self, node: ast.expr, scope: Scope, position: int) -> Value:
        """Returns the type that an annotation names, which may be in quotes."""
        if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            return self.evaluate(node, scope, position)
        try:
            quoted = ast.parse(node.value.strip(), mode="eval").body
        except (SyntaxError, ValueError):
            raise UserError("this annotation does not parse", scope.source.place(node)) from None
        for part in ast.walk(quoted):
            ast.copy_location(part, node)
        return self.evaluate(quoted, scope, position)

    def attribute(self, owner: Value, name: str) -> Value:
        """Returns `owner.name`."""
        found: list[Value] = []
        match owner:
            case External():
                found = [externals.member(owner, name)]
            case Module():
                found = self._module_member(owner, name)
            case Class():
                found = self._class_member(owner, name)
            case Group(items=items, names=tuple(names)) if name in names:
                found = [items[names.index(name)]]
            case Number() if name == "value":
                found = [owner]
        if not found:
            raise UserError(f"{describe(owner)} has no attribute '{name}'")
        return found[0]

    def construct(self, record: Class, positional: list[Value], named: dict[str, Value]) -> Group:
        """Returns an instance of a named tuple, a data class or a class of constants."""
        if any(binding.name in ("__init__", "__post_init__", "__new__") for binding in record.scope.bindings):
            raise UserError(f"{describe(record)} has a constructor, which would have to be run")
        names = list(self.members(record))
        given = bind(names, positional, named, record.node.name)
        items = (given[name] if name in given else self.attribute(record, name) for name in names)
        return Group(tuple(items), tuple(names))

    def members(self, record: Class) -> dict[str, tuple[Class, ast.expr | None]]:
        """Returns the data members of a class in order, with their class and annotation."""
        found: dict[str, tuple[Class, ast.expr | None]] = {}
        for base in record.bases:
            if isinstance(base, Class):
                found |= self.members(base)
        for statement in record.node.body:
            match statement:
                case ast.AnnAssign(target=ast.Name(id=name)):
                    found[name] = (record, statement.annotation)
                case ast.Assign(targets=[ast.Name(id=name)]) if not name.startswith("__"):
                    found[name] = (record, None)
        return found

    def function(self, node: ast.FunctionDef, scope: Scope, position: int) -> Function:
        """Returns a function, with the kind that its GT4Py decorator gives it."""
        for decorator in node.decorator_list:
            call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
            value = self.evaluate(call.func, scope, position)
            if isinstance(value, External) and value.name in DECORATORS:
                kind = value.name.removeprefix("gt4py.")
                return Function(node, scope, position, kind, tuple(call.keywords))
        return Function(node, scope, position)

    def _find(self, name: str, scope: Scope, before: int) -> list[Value]:
        """Returns the name's value, or no value if the scope does not bind it."""
        for binding in scope.candidates(name, before):
            if (binding, name) in self._open or not self._counts(binding, scope):
                continue
            if len(self._open) >= LONGEST_CHAIN_OF_DEFINITIONS:
                limit = LONGEST_CHAIN_OF_DEFINITIONS
                raise UserError(f"'{name}' ends a chain of more than {limit} definitions")
            self._open.append((binding, name))
            try:
                found = self._through(binding, name, scope)
            except UserError as error:
                raise error.at(scope.source.place(binding.node)) from None
            finally:
                self._open.pop()
            if found:
                return found
        return []

    def _through(self, binding: Binding, name: str, scope: Scope) -> list[Value]:
        if binding.name == "*" and isinstance(binding.definition, Imported):
            module = self._import(replace(binding.definition, name=None), scope)
            if isinstance(module, Module) and not name.startswith("_"):
                return self._module_member(module, name)
            return externals.exported(module, name) if isinstance(module, External) else []
        if binding not in self._known:
            outer, self.used = self.used, {binding: scope}
            try:
                self._known[binding] = self._define(binding, scope)
            finally:
                self._rests_on[binding], self.used = self.used, outer | self.used
        self.used |= self._rests_on[binding]
        return [self._known[binding]]

    def _counts(self, binding: Binding, scope: Scope) -> bool:
        for test, wanted in binding.guards:
            if ast.unparse(test) == "__name__ == '__main__'":
                holds = False
            else:
                holds = self._truth(test, scope, binding.position - 1)
            if holds != wanted:
                return False
        return True

    def _truth(self, test: ast.expr, scope: Scope, position: int) -> bool:
        return bool(calculate(bool, [self.evaluate(test, scope, position)]).value)

    def _define(self, binding: Binding, scope: Scope) -> Value:
        match binding.definition:
            case Imported() as imported:
                return self._import(imported, scope)
            case Unknowable(reason=reason):
                raise UserError(f"'{binding.name}' {reason}, so only a run would give its value")
            case ast.FunctionDef() as node:
                return self.function(node, scope, binding.position)
            case ast.ClassDef() as node:
                named = [base for base in node.bases if not isinstance(base, ast.Subscript)]
                bases = tuple(self.evaluate(base, scope, binding.position) for base in named)
                inner = Scope(scope.source, node.body, scope.parent or scope)
                return Class(node, inner, binding.position, bases)
            case expression:
                return self._assigned_value(binding, expression, scope)

    def _assigned_value(self, binding: Binding, expression: ast.expr, scope: Scope) -> Value:
        value = self.evaluate(expression, scope, binding.position)
        if binding.name in PRECISIONS["single"] and isinstance(value, Type):
            return self._chosen_types.get(binding.name, value)
        if scope.parent is None and (statement := scope.rebound_by_function(binding.name)):
            cause = f"a function may change '{binding.name}', so only a run would give its value"
            raise UserError(cause, scope.source.place(statement))
        return value

    def _import(self, imported: Imported, scope: Scope) -> Value:
        importer = scope.source.path
        module: Value
        if imported.level > len(importer.parents):
            raise UserError("this import climbs above the root of the file system")
        if imported.level:
            name = "." * imported.level + imported.module
            path = module_at(importer.parents[imported.level - 1].joinpath(*imported.module.split(".")))
        else:
            name = imported.module
            library, *inner = name.split(".")
            if library in externals.LIBRARIES:
                module = External(library)
                for part in [*inner, *([imported.name] if imported.name else [])]:
                    module = self.attribute(module, part)
                return module
            path = self.project.find_module(name, importer)
        if path is None:
            raise UserError(f"the module '{name}' is not beneath {self.project.top}; add its folder to PYTHONPATH")
        module = Module(name, path)
        return self.attribute(module, imported.name) if imported.name else module

    def _module_member(self, module: Module, name: str) -> list[Value]:
        is_file = module.path.suffix == ".py"
        scope = self.scope_of(module.path) if is_file else None
        if scope and (found := self._find(name, scope, END_OF_FILE)):
            return found
        if not is_file or module.path.stem == "__init__":
            dotted = f"{module.name}.{name}"
            path = module_at((module.path.parent if is_file else module.path) / name)
            if path is None or path.suffix != ".py":
                # A namespace package may be spread over several folders.
                path = self.project.find_module(dotted, module.path) or path
            if path:
                return [Module(dotted, path)]
        if scope and any(b.name == name and (b, name) in self._open for b in scope.bindings):
            files = " -> ".join(f"'{open_name}'" for _, open_name in self._open[-4:])
            raise UserError(f"'{name}' is defined in terms of itself, by an import cycle: {files}")
        return []

    def _class_member(self, owner: Class, name: str) -> list[Value]:
        found = self._find(name, owner.scope, END_OF_FILE)
        for base in owner.bases:
            if not found and isinstance(base, Class):
                found = self._class_member(base, name)
            # An enumeration that also derives from a type converts its members.
            if isinstance(base, Type) and found and isinstance(found[0], Number):
                found = [convert(found[0].value, base)]
        return found

    def _evaluate(self, node: ast.expr, scope: Scope, position: int) -> Value:
        def each(*parts: ast.expr) -> list[Value]:
            return [self.evaluate(part, scope, position) for part in parts]

        match node:
            case ast.Constant(value=str() | None as value):
                return value
            case ast.Constant():
                return number(node.value)
            case ast.Name():
                return self.lookup(node.id, scope, position)
            case ast.Attribute():
                return self.attribute(each(node.value)[0], node.attr)
            case ast.Tuple() | ast.List():
                return Group(tuple(each(*node.elts)))
            case ast.Subscript():
                owner, index = each(node.value, node.slice)
                return externals.subscript(owner, index)
            case ast.UnaryOp() if type(node.op) in OPERATORS:
                return calculate(OPERATORS[type(node.op)], each(node.operand))
            case ast.BinOp() if type(node.op) in OPERATORS:
                return calculate(OPERATORS[type(node.op)], each(node.left, node.right))
            case ast.Compare(ops=[test], comparators=[right]) if type(test) in OPERATORS:
                return calculate(OPERATORS[type(test)], each(node.left, right))
            case ast.IfExp():
                holds = self._truth(node.test, scope, position)
                return each(node.body if holds else node.orelse)[0]
            case ast.Call():
                return self._call(node, scope, position)
        raise UserError(f"{construct_name(node)} is not supported in a constant")

    def _call(self, node: ast.Call, scope: Scope, position: int) -> Value:
        if isinstance(node.func, ast.Attribute) and node.func.attr.startswith("with_"):
            owner = self.evaluate(node.func.value, scope, position)
            if isinstance(owner, Function) and owner.kind:  # with_backend, with_grid_type
                return owner
        callee = self.evaluate(node.func, scope, position)
        if callee == External("typing.TypeVar"):
            return callee
        positional = [self.evaluate(argument, scope, position) for argument in node.args]
        match callee, positional:
            case External(name=name), [Function() as function] if name in DECORATORS:
                kind = name.removeprefix("gt4py.")
                return replace(function, kind=kind, options=tuple(node.keywords))
            case Type() as target, [Number() | str() as value]:
                return convert(value if isinstance(value, str) else value.value, target)
        named = {keyword_name(k): self.evaluate(k.value, scope, position) for k in node.keywords}
        if isinstance(callee, Class):
            return self.construct(callee, positional, named)
        if isinstance(callee, External):
            return externals.call(callee, positional, named)
        raise UserError(f"the result of {describe(callee)} is not known without running the file")
