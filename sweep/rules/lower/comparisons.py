"""A class's own `__eq__` and `__hash__`, and the methods that `@total_ordering` adds.

Every list, dict and set compares its items, and no engine calls the rules to do that. So `__eq__`
is read for the attributes that it compares, and the class is compared by those.

    def __eq__(a, b): return a.rank == b.rank  ->  Class(compared=("rank",))
"""

import ast

from sweep.rules import library
from sweep.rules.lower.definitions import Refuse, UserClass
from sweep.rules.syntax.namespace import Namespace
from sweep.rules.syntax.subset import ORDERS

READ = ("__eq__", "__ne__", "__hash__")
_ORDER_METHODS = [f"__{name}__" for name in ORDERS.values()]
_ORDERS = "a class that is ordered by its fields can't also have `__lt__` or the like"


class _Unclear(Exception):
    pass


def read(own: UserClass, at: ast.ClassDef, known: Namespace, refuse: Refuse) -> None:
    """Settle how the class compares, given its body. `__hash__` is taken out of that."""
    body = at.body
    methods = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    equal, unequal, hashing = map(methods.get, READ)
    ordered = any(name in methods or own.method(name) for name in _ORDER_METHODS)
    if ordered and not own.module and (own.cls.ordered is not None or own.cls.base == "tuple"):
        refuse(at, _ORDERS, "use a dataclass without `order=True`")
    if own.parent and (own.parent.method("__eq__") or own.parent.hashed):
        message = "a class with its own `__eq__` or `__hash__` can have no children"
        refuse(at, message, "make the parent a dataclass, or tell its kinds apart by an attribute")
    if equal:
        try:
            equality = _Equality(equal, known, at.name)
            names, own.takes_any = equality.of_body(equal.body), not equality.tests_class
            if own.cls.enum or own.cls.base != "object" or (own.takes_any and not names):
                raise _Unclear
            if any(x in methods or own.method(x) for x in names):
                raise _Unclear
            own.cls = own.cls._replace(
                compared=(*dict.fromkeys(names),), hashable=False, whole=False, peers=()
            )
        except _Unclear:
            fix = "write `return self.rank == other.rank and ...`, or give the method another name"
            refuse(equal, "`__eq__` may only compare attributes of two instances of its class", fix)
    if unequal and not _is_negation(unequal):
        refuse(unequal, "`!=` is always the opposite of `==`", "remove `__ne__`")
    if hashing:
        body.remove(hashing)
        me, compared = hashing.args.args[0].arg if hashing.args.args else "", own.cls.compared
        parts = list(ast.walk(hashing))
        reads = [x.attr for x in parts if isinstance(x, ast.Attribute) and _is(x.value, me)]
        whole = sum(_is(x, me) for x in parts) > len(reads)
        if compared is not None and (whole or set(reads) - set(compared)):
            fix = "write `return hash((self.rank, self.suit))`, with those attributes"
            refuse(hashing, "`__hash__` may read only the attributes that `==` compares", fix)
        own.cls, own.hashed = own.cls._replace(hashable=True), compared is not None


class _Equality:
    """Each method gives the attributes that must be equal for some code to give True."""

    def __init__(self, method: ast.FunctionDef, known: Namespace, own: str) -> None:
        self.own, self.tests_class = own, False
        if len(method.args.args) != 2:
            raise _Unclear
        self.names = {arg.arg for arg in method.args.args}
        self.other = method.args.args[1].arg
        self.types = {library.reference("builtins", "type")}  # which `.__class__` has become
        if "type" not in known.variables | known.functions.keys():
            self.types.add("type")

    def of_body(self, body: list[ast.stmt]) -> list[str]:
        match _acting(body):
            case [ast.Return(ast.expr() as value), *_]:
                return self.of(value, True)
            case [ast.If(test, then, other), *rest]:
                if _denies(then):
                    return self.of(test, False) + self.of_body(other + rest)
                if _denies(other + rest):
                    return self.of(test, True) + self.of_body(then)
        raise _Unclear

    def of(self, test: ast.expr, wanted: bool) -> list[str]:
        match test:
            case ast.Constant(value) if value is wanted:
                return []
            case ast.UnaryOp(ast.Not(), inner):
                return self.of(inner, not wanted)
            case ast.BoolOp(op, parts) if isinstance(op, ast.And) == wanted:
                return [name for part in parts for name in self.of(part, wanted)]
            case ast.Call(ast.Name("isinstance"), [ast.Name(self.other), kind]) if wanted:
                if _is(kind, self.own) or self.class_of(kind) in self.names - {self.other}:
                    self.tests_class = True
                    return []
            case ast.Compare(ast.Name(self.other), [op], [ast.Constant(None)]):
                if isinstance(op, (ast.IsNot, ast.NotEq)) == wanted:
                    return []
            case ast.Compare(
                left, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot() as op], [right]
            ):
                same = isinstance(op, (ast.Eq, ast.Is)) == wanted
                if same and {self.class_of(left), self.class_of(right)} == self.names:
                    self.tests_class = True
                    return []
                if same and isinstance(op, (ast.Eq, ast.NotEq)):
                    return self.paired(left, right)
        raise _Unclear

    def class_of(self, node: ast.expr) -> str | None:
        """The variable whose class this is."""
        match node:
            case ast.Call(ast.Name(function), [ast.Name(name)], []) if function in self.types:
                return name
        return None

    def paired(self, left: ast.expr, right: ast.expr) -> list[str]:
        match left, right:
            case ast.Tuple(ours), ast.Tuple(theirs) if len(ours) == len(theirs):
                return [name for pair in map(self.paired, ours, theirs) for name in pair]
            case ast.Attribute(ast.Name(one), name), ast.Attribute(ast.Name(two), again):
                if {one, two} == self.names and name == again:
                    return [name]
        raise _Unclear


def _acting(body: list[ast.stmt]) -> list[ast.stmt]:
    return [node for node in body if not isinstance(node, ast.Pass)]


def _denies(body: list[ast.stmt]) -> bool:
    match _acting(body):
        case [ast.Return(ast.Constant(False) | ast.Name("NotImplemented")), *_]:
            return True
    return False


def _is(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def _is_negation(method: ast.FunctionDef) -> bool:
    match _acting(method.body):
        case [ast.Return(ast.UnaryOp(ast.Not(), test))]:
            names = [arg.arg for arg in method.args.args]
            return ast.unparse(test) in (" == ".join(names), f"{'.__eq__('.join(names)})")
    return False


def total_ordering(defined: set[str]) -> str:
    """The text of the comparisons that a class lacks, from the first that it has."""
    root = next((name for name in _ORDER_METHODS if name in defined), "")
    lines = []
    for name in [x for x in _ORDER_METHODS if root and x not in defined]:
        flipped, strict = name[2] != root[2], name[3] == "t"
        ties = (root[3] == "e") != flipped  # whether the test so far holds for equal values
        rest = "" if ties != strict else " and self != other" if strict else " or self == other"
        lines.append(f"def {name}(self, other): return {'not ' * flipped}self.{root}(other){rest}")
    return "\n".join(lines)
