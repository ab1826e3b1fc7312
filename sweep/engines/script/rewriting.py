"""Compiles a Python model's files, with the few changes that let it be run as a trial.

Each change calls a helper whose name starts with `#`, which no name of the model's can hide.
"""

import __future__

import ast
from collections.abc import Callable
from types import CodeType
from typing import Any

from sweep.rules.core import callee
from sweep.rules.script.names import bound_name, last_name

TOUCH = "#touch"
_BY_ADDRESS: Any = object.__hash__

_PLOTTERS = {"matplotlib", "pylab", "seaborn", "plotly", "PIL"}
_OUTPUT = {"show", "savefig", "imsave", "save", "write_html", "write_image"}
_OUTPUT |= {"use", "switch_backend", "ion", "pause", "waitforbuttonpress"}
# The everyday ways to change an object: its own methods, and functions that take it first.
_CHANGES = {"append", "appendleft", "extend", "extendleft", "insert", "pop", "popleft", "popitem"}
_CHANGES |= {"remove", "clear", "sort", "reverse", "rotate", "update", "setdefault", "subtract"}
_CHANGES |= {"add", "discard", "move_to_end", "fill", "put", "__setitem__", "__setattr__"}
_CHANGERS = {"shuffle", "setattr", "delattr", "setitem", "next", "at", "copyto", "put", "putmask"}
_CHANGERS |= {"heappush", "heappop", "heapify", "heapreplace", "heappushpop", "insort"}


def compiled(tree: ast.Module, file: str) -> list[CodeType]:
    """Each top-level statement, apart."""
    whole = compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True, optimize=0)
    flags = whole.co_flags & __future__.annotations.compiler_flag
    # Alone, any string would be taken for the module's docstring.
    body = tree.body[:1] + [
        node
        for node in tree.body[1:]
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    ]
    return [compile(ast.Module([node], []), file, "exec", flags, True, 0) for node in body]


def _through(helper: str, node: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(helper, ast.Load()), [node], []), node)


def _plot_names(node: ast.AST, idle: set[str]) -> list[str]:
    """If the statement is a call on an `idle` name: that name, and those that get the result."""
    if not (isinstance(node, (ast.Expr, ast.Assign)) and isinstance(node.value, ast.Call)):
        return []
    root = node.value.func
    while isinstance(root, (ast.Attribute, ast.Subscript)):
        root = root.value
    parts = [root, *(part for one in getattr(node, "targets", ()) for part in ast.walk(one))]
    names = [part.id for part in parts if isinstance(part, ast.Name)]
    return names if getattr(root, "id", "") in idle else []


def _idle_plotters(trees: list[ast.Module], wanted: set[str]) -> set[str]:
    """The names for plotting modules, figures and axes, if they serve only to draw."""
    nodes = [node for tree in trees for node in ast.walk(tree)]
    imports = (node for node in nodes if isinstance(node, ast.alias))
    names = {x.asname or x.name for x in imports if x.name.split(".")[-1] in ("pyplot", "seaborn")}
    while {*(drawn := [x for node in nodes for x in _plot_names(node, names)])} - names:
        names.update(drawn)
    uses = [node.id for node in nodes if isinstance(node, ast.Name)]
    uses += [node.arg for node in nodes if isinstance(node, ast.arg)]
    return names if sum(use in names for use in (*uses, *wanted)) == len(drawn) else set()


class Trial(ast.NodeTransformer):
    """What every run needs.

    plt.hist(f())  ->  (f(),)             if `plt` is idle, as drawing takes longer than a game
    input("Next")  ->  ("Next",)          as it only waits
    fig.savefig(x) ->  #quiet(fig.savefig)(x)
    class Card     ->  @#steady class Card
    """

    def __init__(self, trees: list[ast.Module], wanted: set[str]) -> None:
        self._idle = _idle_plotters(trees, wanted)
        self._waiting = {"input"}.difference(bound_name(x) for one in trees for x in ast.walk(one))

    def visit_Expr(self, node: Any) -> ast.AST:
        waits = isinstance(node, ast.Expr) and callee(node.value) in self._waiting
        if waits or _plot_names(node, self._idle):
            parts = [*node.value.args, *(keyword.value for keyword in node.value.keywords)]
            node = ast.copy_location(ast.Expr(ast.Tuple(parts, ast.Load())), node)
        return self.generic_visit(node)

    visit_Assign = visit_Expr

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if last_name(node.func) in _OUTPUT:
            node.func = _through("#quiet", node.func)
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        node.decorator_list.insert(0, ast.Name("#steady", ast.Load()))
        return self.generic_visit(node)


def quiet(function: Any) -> Any:
    """The function, unless it would open a plot's window or write its file."""
    home = str(getattr(function, "__module__", "")).partition(".")[0]
    return (lambda *_, **__: None) if home in _PLOTTERS else function


def steady(cls: Any) -> Any:
    """Hash instances by number, since addresses would give a set of them an order by chance."""
    numbers: dict[int, tuple[int, object]] = {}

    def number(self: object) -> int:
        if type(self).__eq__ is not object.__eq__:  # it is mixed with a class that has values
            return super(cls, self).__hash__()  # type: ignore[no-any-return]
        return numbers.setdefault(id(self), (len(numbers), self))[0]

    if isinstance(cls, type) and cls.__hash__ is _BY_ADDRESS:
        cls.__hash__ = number  # type: ignore[assignment]
    return cls


HELPERS: dict[str, Callable[[Any], Any]] = {"#quiet": quiet, "#steady": steady}


class Touching(ast.NodeTransformer):
    """Tells of each object that is about to change, so that a large table need not be compared.

    rows[n] = x  ->  #touch(rows)[n] = x             rows.pop()     ->  #touch(rows).pop()
    rows += x    ->  rows += (#touch(rows), x)[1]    shuffle(rows)  ->  shuffle(#touch(rows))
    """

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load) or last_name(node) in _CHANGES:
            node.value = _through(TOUCH, node.value)
        return node

    visit_Subscript = visit_Attribute

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        self.generic_visit(node)
        if isinstance(node.target, ast.Name) and not isinstance(node.value, ast.Constant):
            both = [_through(TOUCH, ast.Name(node.target.id, ast.Load())), node.value]
            node.value = ast.Subscript(ast.Tuple(both, ast.Load()), ast.Constant(1), ast.Load())
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        plain = node.args and not isinstance(node.args[0], ast.Starred)
        if plain and last_name(node.func) in _CHANGERS:
            node.args[0] = _through(TOUCH, node.args[0])
        return node
