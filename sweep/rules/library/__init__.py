"""What the rules can call or import beyond the core's built-ins, written in the rules language.

Each `.rules` file here is lowered along with the rules that use it, afresh for each call, so every
engine gets it and an error in it shows at the caller's line. In those files:

- `_name` is the file's own helper, or else the core's built-in of that name;
- `name = value` at the top is a constant, or another name for a built-in;
- a `def` that only returns is written out in place, so it takes no step and may give an iterator;
- one that yields or holds a lambda is read in anew wherever it is named, as if the user wrote it;
- a parameter marked `: list` gets a list in place of an iterator, which no compiled `def` can take.
"""

import ast
import typing
from functools import cache
from importlib.resources import files

from sweep.rules.builtins import FUNCTIONS, METHODS
from sweep.rules.signature import Signature

MODULES = (
    *("abc", "collections", "copy", "dataclasses", "enum"),
    *("functools", "itertools", "math", "operator", "random", "statistics", "typing"),
)
# The front end gives these their meaning, as they shape a class or say nothing at all.
DECLARATIONS = {
    "__future__": {"annotations"},
    "abc": {"ABC", "abstractmethod"},
    "collections": {"namedtuple"},
    "enum": {"Enum", "IntEnum", "StrEnum", "auto", "unique"},
    "dataclasses": {"FrozenInstanceError", "dataclass", "field"},
    "functools": {"total_ordering"},
    "operator": {"attrgetter"},
    "statistics": {"StatisticsError"},
    "typing": set(typing.__all__) - {"get_type_hints", "get_args", "get_origin"},
}

Definition = ast.FunctionDef | ast.ClassDef | ast.Assign


@cache
def definitions(module: str) -> dict[str, Definition]:
    """A file's definitions by name. Nobody may change them."""
    path = files(__name__) / f"{module}.rules"
    found: dict[str, Definition] = {}
    for node in ast.parse(path.read_text("utf-8")).body if path.is_file() else ():
        match node:
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)]):
                found[name] = node
    return found


def exports(module: str) -> set[str]:
    own = {name for name in definitions(module) if not name.startswith("_")}
    return own | DECLARATIONS.get(module, set())


def reference(module: str, name: str) -> str:
    """The name by which the front end calls one of these."""
    return f"${module}/{name}"


def functions() -> set[str]:
    """Every function that needs no import."""
    return FUNCTIONS.keys() | exports("builtins")


def methods() -> set[str]:
    """Every method of a built-in value."""
    return METHODS.keys() | exports("methods")


def function(name: str, call: ast.Call | None = None) -> str:
    """The front end's name for a function that needs no import, in this form of call."""
    if call and name in ("roll", "pool"):
        if any(keyword.arg == "explode" for keyword in call.keywords):
            return reference("dice", f"exploding_{name}")
        if name == "roll" and rolls_text(call):
            return reference("dice", "roll")
    if call and name == "choose" and {"think", "hunch"} & {word.arg for word in call.keywords}:
        return reference("builtins", "_choose_by_thinking")
    return reference("builtins", name) if name in exports("builtins") else f"_{name}"


def method(name: str) -> str:
    return reference("methods", name) if name in exports("methods") else f"_{name}"


def rolls_text(call: ast.Call) -> bool:
    """Whether a call of `roll` has one argument, which may be text."""
    match call:
        case ast.Call(args=[ast.Starred() | ast.Constant(int() | float())]):
            return False
    return len(call.args) == 1 and not call.keywords


def signature(name: str) -> Signature | None:
    """Of the function with this front end's name. A method's takes in its value."""
    if name.startswith("_"):
        entry = FUNCTIONS.get(name[1:]) or METHODS.get(name[1:])
        return entry.whole_signature if entry else None
    module, _, own = name[1:].partition("/")
    match definitions(module).get(own):
        case ast.FunctionDef(args=args):
            return Signature.of(args)
        case ast.Assign(value=ast.Name(other)):
            return signature(other)
    return None
