"""Where the rules language ends: the Python that it lacks, and what to write in its place."""

import ast
import builtins

OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.BitOr: "or", ast.BitAnd: "and"},
    **{ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.BitXor: "xor"},
}
ORDERS: dict[type[ast.AST], str] = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
# Each has Python's meaning. The library's classes use a few more.
SPECIAL_METHODS = frozenset(
    f"__{name}__"
    for name in (
        *("init", "post_init", "str", "repr", "len", "bool", "call"),
        *("contains", "getitem", "setitem", "delitem", "iter", "neg", "pos"),
        *("eq", "ne", "hash", *ORDERS.values()),
        *(f"{prefix}{name}" for name in OPERATORS.values() for prefix in ("", "i", "r")),
    )
)

SEEDING = ("random.seed", "random.Random")

# For each kind of node: what it is called, and what to write instead.
_GENERATOR = "a `yield` that gives a value", "put `yield` at the start of a line of its own"
_ASYNC = "`async`", ""
SYNTAX: dict[type[ast.AST], tuple[str, str]] = {
    **dict.fromkeys((ast.Yield, ast.YieldFrom), _GENERATOR),
    ast.TryStar: ("`except*`", "write `except`"),
    **dict.fromkeys((ast.AsyncFunctionDef, ast.AsyncFor, ast.AsyncWith, ast.Await), _ASYNC),
    ast.With: ("`with`", "to read a file of cards, list it under `tables`"),
}

_SHEETS = "to read a file of cards, list it under `tables`"
MODULES = {
    "heapq": "keep a list, and take its `min`",
    "numpy": "use lists, and `random`",
    "string": "write the letters out",
    **dict.fromkeys(("argparse", "sys"), "call the game's function under `trial:`, with dials"),
    **dict.fromkeys(("csv", "json", "os", "pandas", "pathlib"), _SHEETS),
    "multiprocessing": "call the game's function under `trial:`, and sweep will use every core",
}

_ISINSTANCE = "use isinstance(), or give each class a `name`"
NAMES = {
    **dict.fromkeys(("functools.cache", "functools.lru_cache"), "keep the results in a dict"),
    "functools.cached_property": "use `@property`",
    "functools.wraps": "remove that line",
    "collections.OrderedDict": "use a dict, which keeps its order",
    **dict.fromkeys(("eval", "exec", "globals", "locals", "vars", "id", "hash"), ""),
    "input": "let a function decide",
    "open": _SHEETS,
    "format": "use an f-string",
    **dict.fromkeys(("type", "__class__"), _ISINSTANCE),
    **dict.fromkeys(("enum.Flag", "enum.IntFlag"), "keep a set of an `Enum`'s members"),
    "__next__": "let `__iter__` `yield` the items",
}


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__") and len(name) > 4


def is_exception(name: str) -> bool:
    """Whether this is the name of one of Python's own exceptions."""
    found = getattr(builtins, name, None)
    return isinstance(found, type) and issubclass(found, BaseException)
