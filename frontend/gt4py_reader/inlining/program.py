"""Reads a program: its parameters, and what each of its calls writes where."""

import ast
from dataclasses import dataclass, field

from ..errors import UserError
from ..model import operations
from ..model.graph import SCALAR, Node, Op, Shape, Type, reachable
from ..model.mesh import COUNT_OF, shape_along
from ..model.values import (
    Class,
    FieldType,
    Function,
    Group,
    Value,
    as_dimensions,
    as_node,
    describe,
    leaves,
    map_leaves,
)
from ..parsing.syntax import construct_name, keyword_name, parameters_of, statements_of
from ..resolving import classes
from ..resolving.statics import Statics
from .expressions import Frame
from .inliner import Inliner

MOST_PARAMETERS = 1000
# The vertical dimension of a scalar output, which is stored as a column of one level.
ONE_VALUE = "one value"

Range = tuple[Node, Node]


@dataclass
class Write:
    """A value stored in an output. A range that is None covers all that the output has."""

    target: Node
    value: Node
    elements: Range | None
    levels: Range | None
    condition: Node | None = None

    def nodes(self) -> list[Node]:
        """Returns all that the write reads."""
        condition = [self.condition] if self.condition else []
        return [self.value, *condition, *(self.elements or ()), *(self.levels or ())]


@dataclass
class Statement:
    """One call of a field operator by the program."""

    operator: str
    writes: list[Write]


@dataclass
class Program:
    """A program with all of its operators inlined. Named tuples are flattened, as in `q.v`."""

    name: str
    parameters: dict[str, Node]
    statements: list[Statement] = field(default_factory=list)

    def writes(self) -> list[Write]:
        """Returns all writes in order."""
        return [write for statement in self.statements for write in statement.writes]

    def nodes(self) -> list[Node]:
        """Returns all that is read, oldest first."""
        return reachable(node for write in self.writes() for node in write.nodes())


def read_program(function: Function, statics: Statics) -> Program:
    """Inlines a program."""
    inliner = Inliner(statics)
    frame = inliner.frame(function)
    frame.variables = read_signature(function, statics)
    program = Program(function.node.name, flattened(frame.variables))
    for statement in statements_of(function.node.body):
        try:
            if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)):
                what = construct_name(statement)
                raise UserError(f"{what} is not supported in a program, which only calls operators")
            program.statements.append(_read_call(statement.value, frame, inliner))
        except UserError as error:
            raise error.at(function.scope.source.place(statement)) from None
    if not program.writes():
        raise UserError("this program writes nothing", function.scope.source.place(function.node))
    return program


def read_signature(function: Function, statics: Statics) -> dict[str, Value]:
    """Returns a node, or a tuple of nodes, for each parameter."""
    variables: dict[str, Value] = {}
    count = 0

    def parameter(name: str, annotation: Value, depth: int) -> Value:
        nonlocal count
        count += 1
        if count > MOST_PARAMETERS or depth > MOST_PARAMETERS // 100:
            raise UserError(f"a program can have {MOST_PARAMETERS} parameters, in tuples 10 deep")
        match annotation:
            case Type():
                return Node(Op.PARAMETER, annotation, SCALAR, text=name)
            case FieldType(shape=shape, type=Type() as values):
                return Node(Op.PARAMETER, values, shape, text=name)
            case Group(items=items):
                members = (parameter(f"{name}.{i}", item, depth + 1) for i, item in enumerate(items))
                return Group(tuple(members))
            case Class() if types := _member_types(annotation, statics):
                members = (parameter(f"{name}.{key}", types[key], depth + 1) for key in types)
                return Group(tuple(members), tuple(types))
        raise UserError(f"'{name}' needs the annotation of a field, a scalar or a tuple of them")

    for argument in parameters_of(function.node):
        try:
            written = argument.annotation
            annotation = statics.annotation(written, function.scope, function.position) if written else None
            variables[argument.arg] = parameter(argument.arg, annotation, 0)
        except UserError as error:
            raise error.at(function.scope.source.place(argument)) from None
    return variables


def flattened(signature: dict[str, Value]) -> dict[str, Node]:
    """Returns the fields and scalars of a signature, by name."""
    nodes = (as_node(leaf) for _, leaf in leaves(Group(tuple(signature.values()))))
    return {node.text: node for node in nodes}


def _member_types(record: Class, statics: Statics) -> dict[str, Value]:
    return {
        name: statics.annotation(declaration.annotation, owner.scope, 0)
        for name, (owner, declaration) in classes.fields(record).items()
    }


def _read_call(call: ast.Call, frame: Frame, inliner: Inliner) -> Statement:
    operator = frame.evaluate(call.func)
    keywords = {keyword_name(keyword): keyword.value for keyword in call.keywords}
    if not isinstance(operator, Function):
        raise UserError(f"a program can call field operators, but not {describe(operator)}")
    if "out" not in keywords:
        raise UserError("this call needs `out=`")
    writes: list[Write] = []
    targets = _outputs(keywords.pop("out"), keywords.pop("domain", None), frame, writes)
    inliner.written_elements = writes[0].target.shape.elements if writes else ""
    positional = [frame.evaluate(argument) for argument in call.args]
    named = {name: frame.evaluate(value) for name, value in keywords.items()}
    waiting = iter(writes)
    result = inliner.call(operator, positional, named)
    map_leaves(lambda _, value: _store(as_node(value), next(waiting)), targets, result)
    for write in writes:
        if write.target.shape == SCALAR:
            write.target.shape = Shape(levels=ONE_VALUE)
    return Statement(operator.node.name, writes)


def _store(value: Node, write: Write) -> None:
    target = write.target
    if target.shape.table:
        raise UserError(f"'{target.text}' is an output with a local dimension: not supported")
    fits = (value.type.is_whole, value.type.is_floating) == (target.type.is_whole, target.type.is_floating)
    if not fits or target.shape.join(value.shape) != target.shape:
        raise UserError(f"'{target.text}' is {describe(target)}, but gets {describe(value)}")
    write.value = operations.cast(value, target.type)


def _outputs(out: ast.expr, domain: ast.expr | None, frame: Frame, writes: list[Write]) -> Value:
    """Adds a write for each output, and returns the outputs as they are nested."""
    try:
        if isinstance(out, ast.Tuple):
            pairs = zip(out.elts, _domains(domain, len(out.elts)), strict=True)
            return Group(tuple(_outputs(item, part, frame, writes) for item, part in pairs))
        if isinstance(out, ast.Subscript) and any(isinstance(n, ast.Slice) for n in ast.walk(out)):
            if domain:
                raise UserError("an output can have a slice or a `domain`, but not both")
            writes.append(_sliced(_output(frame.evaluate(out.value)), out.slice, frame))
            return writes[-1].target
        targets = frame.evaluate(out)
        _whole_outputs(targets, domain, frame, writes)
    except UserError as error:
        raise error.at(frame.function.scope.source.place(out)) from None
    return targets


def _whole_outputs(value: Value, domain: ast.expr | None, frame: Frame, writes: list[Write]) -> None:
    if isinstance(value, Group):
        for item, part in zip(value.items, _domains(domain, len(value.items)), strict=True):
            _whole_outputs(item, part, frame, writes)
        return
    target = _output(value)
    write = Write(target, target, None, None)
    writes.append(write)
    if domain:
        try:
            _apply_domain(write, domain, frame)
        except UserError as error:
            raise error.at(frame.function.scope.source.place(domain)) from None


def _output(value: Value) -> Node:
    if as_node(value).op is not Op.PARAMETER:
        raise UserError("`out` must name parameters of the program")
    return as_node(value)


def _domains(domain: ast.expr | None, count: int) -> list[ast.expr | None]:
    if not isinstance(domain, ast.Tuple):
        return [domain] * count
    if len(domain.elts) != count:
        raise UserError(f"there are {count} outputs here, but {len(domain.elts)} domains")
    return list(domain.elts)


def _apply_domain(write: Write, domain: ast.expr, frame: Frame) -> None:
    if not isinstance(domain, ast.Dict):
        raise UserError("a domain must be written as a dictionary of ranges")
    covered = SCALAR
    for key, ends in zip(domain.keys, domain.values, strict=True):
        if key is None:
            raise UserError("unpacking with `**` is not supported")
        axis = shape_along(as_dimensions((frame.evaluate(key),))[0])
        covered = covered.join(axis)
        match frame.evaluate(ends):
            case Group(items=(start, end)) if axis.levels:
                write.levels = (_bound(start), _bound(end))
            case Group(items=(start, end)):
                write.elements = (_bound(start), _bound(end))
            case _:
                raise UserError("a range of a domain must be a tuple of its start and its end")
    if covered != write.target.shape:
        shape = write.target.shape.describe()
        raise UserError(f"'{write.target.text}' is a {shape}, but this domain fits a {covered.describe()}")


def _bound(value: Value) -> Node:
    if not as_node(value).type.is_whole or as_node(value).shape != SCALAR:
        raise UserError(f"a bound must be a scalar int, but this is {describe(value)}")
    return as_node(value)


def _sliced(target: Node, index: ast.expr, frame: Frame) -> Write:
    slices = index.elts if isinstance(index, ast.Tuple) else [index]
    shape = target.shape
    if len(slices) != bool(shape.elements) + bool(shape.levels):
        raise UserError(f"'{target.text}' needs one slice for each of its dimensions")
    write = Write(target, target, None, None)
    if shape.elements:
        count = Node(Op.EXTENT, Type.INT, SCALAR, text=COUNT_OF[shape.elements])
        write.elements = _slice_range(slices[0], (operations.constant(0), count), frame)
    if shape.levels:
        write.levels = _slice_range(slices[-1], levels_of(target), frame)
    return write


def _slice_range(part: ast.expr, whole: Range, frame: Frame) -> Range | None:
    if not isinstance(part, ast.Slice) or part.step:
        raise UserError("an output can be sliced as `start:end`, but not otherwise")

    def bound(written: ast.expr | None, default: Node) -> Node:
        if written is None:
            return default
        distance = operations.whole_number(as_node(frame.evaluate(written)), "a slice's end")
        origin, sign = (whole[1], "-") if distance < 0 else (whole[0], "+")
        return operations.arithmetic(sign, origin, operations.constant(abs(distance)))

    if not (part.lower or part.upper):
        return None
    return bound(part.lower, whole[0]), bound(part.upper, whole[1])


def levels_of(target: Node) -> Range:
    """Returns the levels that a field has."""
    return (
        Node(Op.EXTENT, Type.INT, SCALAR, (target,), "first_level"),
        Node(Op.EXTENT, Type.INT, SCALAR, (target,), "end_level"),
    )
