"""Where the rules language ends: the Python that it lacks, and what to write in its place."""

import ast

OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.BitOr: "or", ast.BitAnd: "and"},
    **{ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
}
# Each has Python's meaning. The library's classes use a few more.
SPECIAL_METHODS = frozenset(
    f"__{name}__"
    for name in (
        *("init", "post_init", "str", "repr", "len", "bool", "call"),
        *("contains", "getitem", "setitem", "delitem", "iter", "neg", "pos"),
        *(f"{prefix}{name}" for name in OPERATORS.values() for prefix in ("", "i")),
    )
)

# For each kind of node: what it is called, and what to write instead.
_GENERATOR = "`yield`", "build a list and return it"
_TRY = "`try`", "test first, as in `if deck:` or `if key in table:`"
_ASYNC = "`async`", ""
SYNTAX: dict[type[ast.AST], tuple[str, str]] = {
    **dict.fromkeys((ast.Yield, ast.YieldFrom), _GENERATOR),
    **dict.fromkeys((ast.Try, ast.TryStar), _TRY),
    **dict.fromkeys((ast.AsyncFunctionDef, ast.AsyncFor, ast.AsyncWith, ast.Await), _ASYNC),
    ast.With: ("`with`", "to read a file of cards, list it under `tables`"),
    ast.MatchMapping: ("a dict as a pattern", "test its keys with `if`"),
}

_ONE_TRIAL = "the rules play one game, and sweep does the counting and the charts"
_ENUM = "use `Enum` and each member's `.value`, or plain constants"
_SHEETS = "to read a file of cards, list it under `tables`"
MODULES = {
    "functools": "write a `lambda` for `partial`, a loop for `reduce`, and no cache",
    "heapq": "keep a list, and take its `min`",
    "operator": "write a `lambda`",
    "numpy": "use lists, and `random`",
    "statistics": "write `sum(items) / len(items)`",
    "string": "write the letters out",
    **dict.fromkeys(("argparse", "sys"), "make each setting a dial or a constant"),
    **dict.fromkeys(("csv", "json", "os", "pandas", "pathlib"), _SHEETS),
    **dict.fromkeys(("matplotlib", "multiprocessing", "time", "tqdm"), _ONE_TRIAL),
    "logging": "use print(), which speaks only under `sweep trace`",
}

_BY_KEY = "use `@dataclass(order=True)`, or give `key=` to sorted(), min() and max()"
_BY_FIELDS = "use `@dataclass(frozen=True)`, with `field(compare=False)` for what doesn't count"
_ISINSTANCE = "use isinstance(), or give each class a `name`"
NAMES = {
    "random.Random": "call `random`'s own functions, which use the trial's dice",
    "collections.OrderedDict": "use a dict, which keeps its order",
    "itertools.cycle": "count the turns, and write `players[turn % len(players)]`",
    "itertools.count": "use `while True:` and a variable",
    "frozenset": "use `tuple(sorted(items))`",
    **dict.fromkeys(("eval", "exec", "globals", "locals", "vars", "id", "hash"), ""),
    "input": "let a function decide",
    "open": _SHEETS,
    "format": "use an f-string",
    **dict.fromkeys(("getattr", "hasattr", "setattr"), "keep those values in a dict"),
    **dict.fromkeys(("type", "__class__", "__name__"), _ISINSTANCE),
    **dict.fromkeys(("__lt__", "__le__", "__gt__", "__ge__"), _BY_KEY),
    **dict.fromkeys(("__eq__", "__ne__", "__hash__"), _BY_FIELDS),
    **dict.fromkeys(("enum.IntEnum", "enum.StrEnum", "enum.Flag", "enum.IntFlag"), _ENUM),
    "__next__": "let `__iter__` return `iter(...)` of a list",
}


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def named_class(node: ast.AST) -> ast.expr | None:
    """The `x` of `type(x).__name__` or `x.__class__.__name__`, which the rules have only whole."""
    match node:
        case ast.Attribute(inner, "__name__", ast.Load()):
            match inner:
                case ast.Attribute(value, "__class__") | ast.Call(ast.Name("type"), [value], []):
                    return None if isinstance(value, ast.Starred) else value
    return None


def is_exception(name: str) -> bool:
    """Whether this is how Python's own exceptions are named."""
    return name == "Exception" or name.endswith("Error") or name == "StopIteration"
