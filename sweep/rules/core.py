"""The core: the small language that every engine sees. `lower/` makes it from what users write.

It is a Python tree whose nodes keep the user's lines, and in which:

- a name says what it is: `x` is a global, `.x` a `def`'s local, `3.x` a lambda's or a generator's,
  `#...` a temporary, `$...` the front end's own global or `def`, and `_max` a built-in. Users can
  write only the first kind, and their `_x` is `'_x`;
- a method is a built-in or a `def` whose first argument is its value, and an attribute is an item;
- a function that is held as a value is an instance, and a call of it is a switch on its class;
- a `def` is at the top level, takes all its arguments by position, and always returns a value;
- a lambda is a `key=`, or is called at once to name its arguments;
- the only comprehension is the generator, an assignment has one target, and there is no `global`;
- a `try` is `try: ... except: x = _caught(...)`, and no `return`, `break` or `continue` leaves it;
- a node carries nothing else but the marks that `is_dotted` and `is_free` read.
"""

import ast
import copy
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from sweep.rules.builtins import BUILTINS, ENGINE_BUILTINS, SCALAR, Builtin

Node = TypeVar("Node", bound=ast.AST)


def is_global(name: str) -> bool:
    return "." not in name and "#" not in name


def as_written(name: str) -> str:
    """A variable as the user wrote it, or "" for a temporary."""
    if "#" in name or "$" in name:
        return ""
    name = re.sub(r"@\d+", "", name)  # which tells one module's from another's
    return name.rpartition(".")[2].lstrip("'").replace(":", ".")  # `Card:count` is a class's


def is_dotted(node: ast.Subscript) -> bool:
    """Whether this item was written as an attribute. Only its errors differ."""
    return getattr(node, "dotted", False)


def free_of_steps(node: Node, free: bool = True) -> Node:
    """Mark a loop or a `def` that only moves an iterator on, and so counts against no cap."""
    node.free = free  # type: ignore[attr-defined]
    return node


def is_free(node: ast.AST) -> bool:
    return getattr(node, "free", False)


def callee(node: ast.AST) -> str:
    """The name that this node calls, or "" if it is no such call."""
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""


def builtin(node: ast.AST) -> Builtin | None:
    """The built-in that this node calls."""
    name = callee(node)
    return BUILTINS.get(name[1:]) or ENGINE_BUILTINS.get(name[1:]) if name.startswith("_") else None


def decides(node: ast.AST) -> bool:
    """Whether this node is a `choose`."""
    return bool((entry := builtin(node)) and entry.decides)


def rolls(node: ast.AST) -> bool:
    """Whether this node calls a built-in of true chance, as `choose` and `reveal` are not."""
    return bool((entry := builtin(node)) and entry.chance and not (entry.shows or entry.decides))


def variables(node: ast.AST) -> Iterator[ast.Name]:
    """Every mention of a variable within this."""
    if isinstance(node, ast.Name):
        yield node
    called = node.func if isinstance(node, ast.Call) and callee(node) else None
    for child in ast.iter_child_nodes(node):
        if child is not called:
            yield from variables(child)


def arguments(node: ast.Call) -> list[ast.expr]:
    """All that a call is given, in the order of evaluation."""
    return [*node.args, *(keyword.value for keyword in node.keywords)]


def parents_in(root: ast.AST) -> dict[ast.AST, ast.AST]:
    return {child: node for node in ast.walk(root) for child in ast.iter_child_nodes(node)}


def is_number(node: ast.AST) -> bool:
    """Whether this is a number, written out."""
    return isinstance(node, ast.Constant) and isinstance(node.value, (int, float))


def is_scalar(node: ast.AST) -> bool:
    """Whether this surely gives no container and no instance."""
    if isinstance(node, ast.BinOp):
        return not isinstance(node.op, ast.Mult) and any(map(is_number, (node.left, node.right)))
    entry = builtin(node)
    return entry.gives is SCALAR if entry else isinstance(node, ast.Constant)


def cloned(node: Node) -> Node:
    """A deep copy of a tree, several times quicker than the `copy` module's."""
    twin = type(node).__new__(type(node))
    for name, value in vars(node).items():
        if isinstance(value, ast.AST):
            value = cloned(value) if value._fields else value
        elif type(value) is list:
            value = [cloned(item) if isinstance(item, ast.AST) else item for item in value]
        setattr(twin, name, value)
    return twin


def swapped(node: Node, swaps: Mapping[Any, Any]) -> Node:
    """Replace these parts of a tree, in place. A statement may become a list of them."""

    class Swap(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            return swaps.get(node) or self.generic_visit(node)

    found: Node = Swap().visit(node)
    return found


def placed(node: Node, at: ast.AST) -> Node:
    """The library's code, moved to the rules' line. `origin` still tells its parts apart."""
    for part in ast.walk(node):
        if hasattr(part, "lineno"):
            part.origin = part.lineno, part.col_offset, part.end_col_offset  # type: ignore[attr-defined]
            ast.copy_location(part, at)
    return node


def constant(value: tuple[Any, ...]) -> ast.Constant:
    """A tuple that the core spells out, for one of its built-ins."""
    return ast.Constant(value)  # type: ignore[arg-type]


def load(name: str, at: ast.AST) -> ast.Name:
    return ast.copy_location(ast.Name(name, ast.Load()), at)


def call(name: str, at: ast.AST, *args: ast.expr, keywords: Iterable[ast.keyword] = ()) -> ast.Call:
    return ast.copy_location(ast.Call(load(name, at), list(args), list(keywords)), at)


def with_arguments(use: ast.Call, values: Sequence[ast.expr]) -> ast.Call:
    """The same call, with these in place of its `arguments`."""
    count = len(use.args)
    keywords = [ast.keyword(k.arg, x) for k, x in zip(use.keywords, values[count:], strict=True)]
    return ast.copy_location(ast.Call(use.func, list(values[:count]), keywords), use)


def function(params: Iterable[str], body: ast.expr) -> ast.Lambda:
    args = ast.arguments([], [ast.arg(name) for name in params], None, [], [], None, [])
    return ast.copy_location(ast.Lambda(args, body), body)


def template(text: str, at: ast.AST, **parts: ast.AST | str) -> list[Any]:
    """Statements from text, placed at `at`. A part replaces a name, or renames it."""

    class Fill(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            part = parts.get(node.id, node)
            if isinstance(part, str):
                return ast.copy_location(ast.Name(part, node.ctx), at)
            return copy.copy(part) if isinstance(part, ast.Name) else part

    tree = ast.parse(text)
    for node in ast.walk(tree):
        ast.copy_location(node, at)
    Fill().visit(tree)
    return tree.body


def expression(text: str, at: ast.AST, **parts: ast.AST | str) -> ast.expr:
    """As `template`, for one expression."""
    found: ast.expr = template(text, at, **parts)[0].value
    return found
