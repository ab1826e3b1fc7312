"""Follows rows through code, to find those that it reads other than by a column's name.

Two places that may hold one value become one `RowValue`, as in Steensgaard's analysis of pointers.
That errs only towards saying that more is read.
"""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Flag, auto


class Use(Flag):
    INDEXED = auto()  # by a key that is worked out
    LISTED = auto()  # looped over or measured
    COMPARED = auto()  # with all that it holds
    LOST = auto()  # handed, with all that it holds, to code that can't be followed
    DEFINED = auto()  # it is one of the code's own functions


# A value's parts go by name or position, and by these. Its methods and parameters go by pairs.
_ITEM, _LOOPED, _RESULT = ("[]",), ("for",), ("()",)

_PICK = "die choice choose max min next pop popleft get setdefault getattr hasattr"
_GATHER = "list tuple sorted reversed shuffled sample choices deque iter islice cycle chain filter"
_SAME = "copy deepcopy reveal dict tqdm"
_ADD = "append appendleft insert"
_PASS = "print bool isinstance range int float round abs roll pool chance randint shuffle sort "
_PASS += "reverse clear rotate floor ceil sqrt divmod"
_MEANINGS = {
    name: meaning
    for meaning, names in {
        **{"pick": _PICK, "gather": _GATHER, "same": _SAME, "add": _ADD, "pass": _PASS},
        **{"merge": "extend update", "find": "remove index count", "list": "len any all sum keys"},
        **{name: name for name in ("values", "items", "enumerate", "zip", "super")},
    }.items()
    for name in names.split()
}


class RowValue:
    def __init__(self) -> None:
        self.same, self.uses = self, Use(0)
        self.parts: dict[object, RowValue] = {}

    @property
    def root(self) -> "RowValue":
        while self.same is not self:
            self.same = self = self.same.same
        return self

    def part(self, key: object) -> "RowValue":
        return self.root.parts.setdefault(key, RowValue())

    def parameter(self, key: object) -> "RowValue":
        return self.part(("of", key))

    def used(self, use: Use) -> "RowValue":
        self.root.uses |= use
        return self

    def item(self) -> "RowValue":
        return self.used(Use.INDEXED).part(_ITEM)

    def looped(self) -> "RowValue":
        return self.used(Use.LISTED).part(_LOOPED)

    def join(self, *others: "RowValue") -> "RowValue":
        pending = [(self, other) for other in others]
        while pending:
            one, other = (value.root for value in pending.pop())
            if one is not other:
                other.same, one.uses = one, one.uses | other.uses
                pending += (
                    (one.parts.setdefault(k, part), part) for k, part in other.parts.items()
                )
        return self


def row_uses(code: Sequence[ast.Module], keyed: Mapping[str, bool]) -> dict[str, Use]:
    """What is done with the rows of each table. `keyed` says which of the tables have a key."""
    flow, rows = _Flow(code), {name: RowValue() for name in keyed}
    for name, row in rows.items():
        flow.variable(name).item().join(row)
        if not keyed[name]:
            flow.variable(name).join(_list(row))
    for tree in code:
        flow.visit(tree)
    flow.settle()
    return {name: row.root.uses for name, row in rows.items()}


def _list(*items: RowValue) -> RowValue:
    made = RowValue()
    made.item().join(made.part(_LOOPED), *items)
    return made


def _record(parts: Iterable[tuple[object, RowValue]]) -> RowValue:
    made = RowValue()
    for key, part in parts:
        (made.item() if key is None else made.part(key)).join(part)
    return made


def _key(node: ast.expr | None) -> object:
    return node.value if isinstance(node, ast.Constant) else None


class _Flow:
    def __init__(self, code: Sequence[ast.Module]) -> None:
        self.scopes: list[dict[str, RowValue]] = [{}]
        self.result = self.owner = RowValue()
        nodes = [node for tree in code for node in ast.walk(tree)]
        self.defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        self.imported = {n.asname or n.name for n in nodes if isinstance(n, ast.alias)}
        whole = (alias for node in nodes if isinstance(node, ast.Import) for alias in node.names)
        self.modules = {alias.asname or alias.name for alias in whole}
        self.calls: list[tuple[RowValue, list[RowValue]]] = []  # of what may not be the code's own
        self.seen: list[RowValue] = []
        self.printing = False

    def variable(self, name: str) -> RowValue:
        scope = next((scope for scope in self.scopes[::-1] if name in scope), self.scopes[0])
        return scope.setdefault(name, RowValue())

    def settle(self) -> None:
        """Draw what follows from each use, until nothing more does."""
        joined = True
        while joined:
            joined, values = False, list(self.values(self.seen))
            for value in values:
                for key, part in list(value.root.parts.items()):
                    aliases = []
                    if Use.INDEXED in value.root.uses and not isinstance(key, tuple):
                        aliases.append(value.item())
                    if Use.LISTED in value.root.uses and isinstance(key, int):
                        aliases.append(value.looped())
                    joined |= any(alias.root is not part.root for alias in aliases)
                    part.join(*aliases)
        for function, arguments in self.calls:
            for argument in arguments if Use.DEFINED not in function.root.uses else ():
                argument.used(Use.LOST)
        for use in (Use.COMPARED, Use.LOST):
            for value in self.values([value for value in values if use in value.uses], held=True):
                value.used(use)

    def values(self, starts: Iterable[RowValue], held: bool = False) -> Iterator[RowValue]:
        """These and their parts, at any depth. What is `held` leaves out methods and parameters."""
        pending, done = list(starts), set()
        while pending:
            if (value := pending.pop().root) not in done:
                done.add(value)
                for key, part in value.parts.items():
                    pending += [part] * (not (held and isinstance(key, tuple) and key[1:]))
                yield value

    def visit(self, node: ast.AST) -> RowValue:
        self.seen.append(value := self.value(node) or RowValue())
        return value

    def items(self, nodes: Iterable[ast.expr]) -> Iterator[RowValue]:
        for node in nodes:
            starred = isinstance(node, ast.Starred)
            yield self.visit(node).looped() if starred else self.visit(node)

    def value(self, node: ast.AST) -> RowValue | None:
        visit = self.visit
        match node:
            case ast.Name(name):
                return self.variable(name)
            case ast.Attribute(owner, name) if ast.unparse(owner) in self.imported:
                return self.scopes[0].setdefault(name, RowValue()).join(visit(owner).part(name))
            case ast.Attribute(owner, name):
                return visit(owner).part(name)
            case ast.Subscript(owner, ast.Constant(key)):
                return visit(owner).part(key)
            case ast.Subscript(owner, index):
                visit(index)
                item = (whole := visit(owner)).item()
                return whole if isinstance(index, ast.Slice) else item
            case ast.Tuple(parts) if not any(isinstance(part, ast.Starred) for part in parts):
                return _record(enumerate(map(visit, parts)))
            case ast.List(parts) | ast.Set(parts) | ast.Tuple(parts):
                return _list(*self.items(parts))
            case ast.Dict(keys, parts):
                pairs = [(key, visit(part)) for key, part in zip(keys, parts, strict=True)]
                made = _record((_key(key), part) for key, part in pairs if key)
                made.part(_LOOPED).join(*map(visit, filter(None, keys)))
                return made.join(*(part for key, part in pairs if not key))
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                self.scopes.append(_assigned(loop.target for loop in node.generators))
                for loop in node.generators:
                    visit(loop)
                if isinstance(node, ast.DictComp):
                    made = _record([(None, visit(node.value)), (_LOOPED, visit(node.key))])
                else:
                    made = _list(visit(node.elt))
                self.scopes.pop()
                return made
            case ast.Starred(inner):
                return visit(inner)
            case ast.IfExp(test, left, right):
                visit(test)
                return visit(left).join(visit(right))
            case ast.BoolOp(op, parts):  # what `and` stops at is empty
                *firsts, last = map(visit, parts)
                return last.join(*firsts) if isinstance(op, ast.Or) else last
            case ast.BinOp(left, ast.Mult(), right):
                return _list(visit(left).part(_LOOPED), visit(right).part(_LOOPED))
            case ast.BinOp(left, ast.Mod(), right):
                visit(left)
                visit(right).used(Use.LOST)
            case ast.BinOp(left, _, right) | ast.NamedExpr(left, right):
                return visit(left).join(visit(right))
            case ast.Compare(left, ops, others):
                for sign, one, other in zip(ops, [left, *others], others, strict=False):
                    sides = visit(one), visit(other)
                    if not isinstance(sign, ast.Is | ast.IsNot) and _key(one) is None is _key(
                        other
                    ):
                        sides[0].used(Use.COMPARED)
                        sides[1].used(
                            Use.INDEXED if isinstance(sign, ast.In | ast.NotIn) else Use(0)
                        )
            case ast.Call():
                return self.call(node)
            case ast.FunctionDef() | ast.Lambda():
                made = self.function(node, None)
                return made if isinstance(node, ast.Lambda) else self.variable(node.name).join(made)
            case ast.ClassDef():
                self.define(node)
            case _:
                self.statement(node)
        return None

    def statement(self, node: ast.AST) -> None:
        own = {child: self.visit(child) for child in ast.iter_child_nodes(node)}
        match node:
            case ast.Assign(targets, value):
                own[value].join(*(own[target] for target in targets))
            case ast.AugAssign(_, ast.Mult()):
                pass
            case ast.AugAssign(target, _, value) | ast.AnnAssign(target, _, ast.expr() as value):
                own[value].join(own[target])
            case ast.For(target, items) | ast.comprehension(target, items):
                own[items].looped().join(own[target])
            case ast.Return(ast.expr() as value) | ast.YieldFrom(value):
                self.result.join(own[value])
            case ast.Yield(ast.expr() as value):
                self.result.join(_list(own[value]))
            case ast.FormattedValue(value) | ast.Match(value) if not self.printing:
                own[value].used(Use.LOST)
            case ast.Assert(_, ast.expr() as message):
                own[message].used(Use.LOST)
            case ast.alias(name, str(other)):
                self.variable(name).join(self.variable(other))

    def function(self, node: ast.FunctionDef | ast.Lambda, owner: RowValue | None) -> RowValue:
        """`owner` is its first parameter, if it is a method."""
        made, args = RowValue(), node.args
        body = node.body if isinstance(node.body, list) else [ast.Return(node.body)]
        own = _assigned(body)
        placed = [*args.posonlyargs, *args.args]
        if owner and placed:
            own[placed.pop(0).arg] = owner
        for at, arg in enumerate([*placed, *args.kwonlyargs]):
            own[arg.arg] = made.parameter(arg.arg).join(made.parameter(at))
        defaults = zip(placed[::-1], args.defaults[::-1], strict=False)
        for arg, default in [*defaults, *zip(args.kwonlyargs, args.kw_defaults, strict=True)]:
            own[arg.arg].join(*map(self.visit, filter(None, [default])))
        outer, self.result = self.result, made.part(_RESULT)
        self.scopes.append(own)
        for statement in body:
            self.visit(statement)
        self.scopes.pop()
        self.result = outer
        return made if args.vararg or args.kwarg else made.used(Use.DEFINED)

    def define(self, node: ast.ClassDef) -> None:
        """One value stands for a class, its family and their instances."""
        self.owner = made = self.variable(node.name)
        bases = (base for base in node.bases if getattr(base, "id", "") in self.scopes[0])
        made.join(made.part(_RESULT), *map(self.visit, bases))
        fields = [ast.unparse(one.target) for one in node.body if isinstance(one, ast.AnnAssign)]
        for at, field in enumerate(fields):  # of a dataclass
            made.used(Use.DEFINED).part(field).join(
                made.part(at), *map(made.parameter, (at, field))
            )
        for one in node.body:
            if not isinstance(one, ast.FunctionDef):
                self.scopes.append({name: made.part(name) for name in _assigned([one])})
                self.visit(one)
                self.scopes.pop()
                continue
            marks = " ".join(map(ast.unparse, one.decorator_list))
            method = self.function(one, None if "staticmethod" in marks else made)
            if one.name == "__init__":
                made.join(method)
            elif one.name.startswith("__"):  # Python calls it
                method.parameter(0).join(
                    *[made] * (one.name[2:4] in ("eq", "lt", "gt", "le", "ge"))
                )
                method.part(_RESULT).used(Use.LOST)
            else:
                made.part((one.name, "()")).join(method)
                made.part(one.name).join(*[method.part(_RESULT)] * ("property" in marks))

    def call(self, node: ast.Call) -> RowValue:
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
        printing, self.printing = self.printing, self.printing or name == "print"
        args = list(self.items(node.args))
        named = {word.arg: self.visit(word.value) for word in node.keywords}
        self.printing, owner = printing, []
        if (
            isinstance(node.func, ast.Attribute)
            and ast.unparse(node.func.value) not in self.modules
        ):
            owner = [self.visit(node.func.value)]
            function = owner[0] if name == "__init__" else owner[0].part((name, "()"))
        else:
            function = self.visit(node.func)
        if None in named or any(isinstance(arg, ast.Starred) for arg in node.args):
            for argument in [*args, *named.values()]:
                argument.used(Use.LOST)
        if name not in _MEANINGS:
            self.calls.append((function, [*owner, *args, *named.values()]))
        elif not owner and name not in self.defined:
            function = RowValue()  # or all that a built-in is ever given would be one
        for key, argument in [*enumerate(args), *named.items()]:
            function.parameter(key).join(argument)
        result = function.part(_RESULT)
        if name in _MEANINGS:
            result.join(self.built_in(node, name, [*owner, *args], named))
        return result

    def built_in(
        self, node: ast.Call, name: str, args: list[RowValue], named: Mapping[str | None, RowValue]
    ) -> RowValue:
        """A method's owner comes first in `args`."""
        method = len(args) > len(node.args)
        if name == "filter" and args:
            named, args = {"key": args[0]}, args[1:]
        elif method and name in ("choice", "sample", "choices"):  # of a generator of chance
            args, method = args[1:], False
        first, *rest = args or [RowValue()]
        if "key" in named:
            several = name in ("max", "min") and rest
            given = named["key"].parameter(0).join(first if several else first.looped())
            if any(isinstance(word.value, ast.Name) for word in node.keywords):  # as `len` is
                self.calls.append((named["key"], [given]))
        match _MEANINGS[name]:
            case "pick" if name in ("max", "min") and rest:
                return first.join(*rest)
            case "pick" if method or name.endswith("attr"):
                key = _key(node.args[-len(rest)]) if rest else None
                return (first.item() if key is None else first.part(key)).join(*rest[1:])
            case "pick":
                return first.looped().join(*filter(None, [named.get("default")]))
            case "gather":
                return _list(*(one.looped() for one in (args if name == "chain" else [first])))
            case "same" if name == "dict":
                pair = first.part(_LOOPED)
                pairs = [(None, pair.part(1))] * (0 in pair.root.parts)
                return _record([*pairs, *named.items()]).join(*[first] * (not pairs))
            case "same":
                return first
            case "add":
                first.join(_list(*rest[-1:]))
            case "merge":
                first.join(_record(named.items()), *rest)
            case "find":
                first.looped().join(*rest).used(Use.COMPARED)
            case "list":
                looped = first.looped()
                return {"keys": _list(looped), "sum": looped}.get(name, RowValue())
            case "values":
                return _list(first.used(Use.LISTED).item())
            case "items":
                return _list(_record(enumerate([first.looped(), first.item()])))
            case "enumerate":
                return _list(_record([(1, first.looped())]))
            case "zip":
                return _list(_record(enumerate(one.looped() for one in args)))
            case "super":
                return self.owner
        return RowValue()


def _assigned(nodes: Iterable[ast.AST]) -> dict[str, RowValue]:
    """A value for each of the variables that these statements have to themselves."""
    found = [one for node in nodes for one in ast.walk(node)]
    shared = {n for one in found if isinstance(one, ast.Global | ast.Nonlocal) for n in one.names}
    names = (one for one in found if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store))
    return {one.id: RowValue() for one in names if one.id not in shared}
