"""`try`, and Python's own exceptions as classes of the rules.

    try: return f()          ->  error, way = None, 0
    except KeyError: g()         try:
                                     for _ in (0,): result = f(); way = 1; break
                                 except: error = _caught()
                                 if error is not None:
                                     if isinstance(error, KeyError): g()
                                     else: _throw(error)
                                 elif way == 1: return result

So the core has one form of `try`, which nothing jumps out of, and all the rest is plain code.
"""

import ast
import builtins
from collections.abc import Callable

from sweep.rules.core import call, free_of_steps, load, template
from sweep.rules.lower.definitions import ROOT_EXCEPTION
from sweep.rules.syntax import scopes, subset
from sweep.rules.syntax.namespace import Namespace

Block = list[ast.stmt]

OF_MODULES = {
    "FrozenInstanceError": "AttributeError",
    "StatisticsError": "ValueError",
}  # and parents
# Those that an operation or the library may raise.
RAISED = (
    *(
        "AssertionError",
        "AttributeError",
        "IndexError",
        "KeyError",
        "OverflowError",
        "RuntimeError",
    ),
    *("StopIteration", "TypeError", "ValueError", "ZeroDivisionError", *OF_MODULES),
)
_BODIES = {
    ROOT_EXCEPTION: """
    def __init__(self, *args): self.args = args
    def __str__(self):
        return STR(self.args[0] if LEN(self.args) == 1 else self.args) if self.args else ""
    def __repr__(self):
        return f"{self.__class__.__name__}({', '.join([REPR(x) for x in self.args])})"
""",
    "KeyError": """
    def __str__(self): return REPR(self.args[0]) if LEN(self.args) == 1 else super().__str__()
""",
}
_WAYS = {ast.Return: 1, ast.Break: 2, ast.Continue: 3}


def classes(tree: ast.Module, names: Namespace) -> Block:
    """Those that the rules name or may meet, each after its parent."""
    found: dict[str, ast.stmt] = {}
    own = names.variables | names.functions.keys() | names.classes.keys()

    def add(name: str) -> None:
        if name not in found and name not in own:
            parent = OF_MODULES.get(name) or getattr(builtins, name).__base__.__name__
            if parent != "object":
                add(parent)
            text = f"class {name}({parent}):{_BODIES.get(name, ' pass')}"
            (found[name],) = template(text, tree.body[0], STR="!str", REPR="!repr", LEN="!len")

    named = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for name in (*RAISED, *sorted(filter(subset.is_exception, named))):
        add(name)
    return list(found.values())


def lowered(node: ast.Try, error: str, temporary: Callable[[], str]) -> Block:
    """Its blocks are lowered already. Its handlers see what was caught in the variable `error`."""
    body = node.body
    if node.handlers:
        caught = [_throw(error, node)]
        for handler in reversed(node.handlers):
            named = (
                template("NAME = X", handler, NAME=handler.name, X=error) if handler.name else []
            )
            test: ast.expr = ast.Constant(True)
            if handler.type:
                test = call("!isinstance", handler, load(error, handler), handler.type)
            caught = [ast.copy_location(ast.If(test, named + handler.body, caught), handler)]
        body = _guarded(body, error, temporary, [], caught, node.orelse)
    if node.finalbody:
        error = temporary()
        body = _guarded(body, error, temporary, node.finalbody, [_throw(error, node)], [])
    return body


def _throw(error: str, at: ast.AST) -> ast.stmt:
    return ast.copy_location(ast.Expr(call("!throw", at, load(error, at))), at)


def _guarded(
    body: Block, error: str, temporary: Callable[[], str], then: Block, caught: Block, rest: Block
) -> Block:
    """The body and `then`; and after those `caught`, or the body's own jump, or else `rest`."""
    at, jumps = body[0], _Jumps(temporary(), temporary())
    names = {"ERROR": error, "WAY": jumps.way, "RESULT": jumps.result}
    text = "ERROR = None\ntry: pass\nexcept: ERROR = CAUGHT()\nif ERROR is not None: pass"
    *first, guard, test = template(text, at, CAUGHT="!caught", **names)
    guard.body = jumps.block(body, within=False)
    if jumps.used:
        first += template("WAY = 0", at, **names)
        (once,) = template("for X in (0,): pass", at, X=temporary())
        once.body, guard.body = guard.body, [free_of_steps(once)]
    for kind in sorted(jumps.used, key=_WAYS.__getitem__):
        (jump,) = template(f"if WAY == {_WAYS[kind]}: return RESULT", at, **names)
        jump.body = jump.body if kind is ast.Return else [ast.copy_location(kind(), at)]
        jump.orelse, rest = rest, [jump]
    test.body, test.orelse = caught, rest
    return [*first, guard, *then, test]


class _Jumps:
    """Turns each jump out of a block into a note of its `way`, and a `break`."""

    def __init__(self, way: str, result: str) -> None:
        self.way, self.result = way, result
        self.used: set[type[ast.stmt]] = set()

    def block(self, statements: Block, within: bool) -> Block:
        """It is `within` a loop of the block's own, which only a `return` leaves."""
        found = Block()
        for node in statements:
            if isinstance(node, ast.Return):
                found += template("RESULT = X", node, RESULT=self.result, X=node.value or node)
            if isinstance(node, ast.Return) or (type(node) in _WAYS and not within):
                self.used.add(type(node))
                found += template(f"WAY = {_WAYS[type(node)]}\nbreak", node, WAY=self.way)
                continue
            found.append(node)
            if isinstance(node, (ast.If, ast.For, ast.While)):
                loops = not isinstance(node, ast.If)
                returns = any(isinstance(x, ast.Return) for x in scopes.own_nodes(node.body))
                node.body = self.block(node.body, within or loops)
                node.orelse = self.block(node.orelse, within)
                if loops and returns:
                    found += template("if WAY: break", node, WAY=self.way)
        return found
