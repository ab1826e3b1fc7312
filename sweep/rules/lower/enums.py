"""Rewrites the members of an `Enum` as frozen instances, and what it inherits as methods.

RED = 1  ->  RED = _new(Suit, _position_=0, name="RED"); _values_ = (1,)
"""

import ast
from typing import Any

from sweep.rules.lower.definitions import Refuse, of_class
from sweep.rules.syntax.namespace import Namespace

ATTRIBUTES = ("_position_", "name")  # so a set of members is in the order of their lines
# The plain type whose values its members stand for, and read as.
PARENTS = {"enum.Enum": "", "enum.IntEnum": "int", "enum.StrEnum": "str"}
_HOOKS = ("_generate_next_value_", "_missing_")

_METHODS = f"""
def __new__(value):
    if value in _class._members_:
        return _class._members_[_class._members_.index(value)]
    if value not in _class._values_:
        _fail("no member of %(name)s has this value", kind="ValueError")
    return _class._members_[_class._values_.index(value)]
def {of_class("__iter__")}(cls): return _class._members_
def {of_class("__len__")}(cls): return %(count)d
def {of_class("__contains__")}(cls, x): return x in _class._members_ or x in _class._values_
def {of_class("__getitem__")}(cls, name): return _class._by_name_[name]
@property
def value(self): return _class._values_[self._position_]
def __repr__(self): return _class._texts_[self._position_]
"""
_NAMED = """def __str__(self): return f"%(name)s.{self.name}"\n"""
_PLAIN = (
    """def __str__(self): return f"{self._value_}"\ndef __format__(self): return self._value_\n"""
)
_TRUTH = "def __bool__(self): return not not self._value_\n"


def stands_for(node: ast.ClassDef, names: Namespace) -> str:
    kinds = (PARENTS.get(names.path(base), getattr(base, "id", "")) for base in node.bases)
    return next((kind for kind in kinds if kind in ("int", "str")), "")


def as_text(node: ast.ClassDef, names: Namespace, refuse: Refuse) -> str:
    """The lines that stand for its assignments. `_class` is the class, and `_new` a built-in."""
    values: list[Any] = []
    members, lines, given = list[str](), list[str](), _values(node, names, refuse)
    kind = stands_for(node, names)
    for name, value in given.items():
        if value in values:  # another name for an earlier member
            lines.append(f"{name} = {members[values.index(value)]}")
        else:
            held = f"_value_={value!r}, " * bool(kind)
            lines.append(f"{name} = _new(_class, {held}_position_={len(members)}, name={name!r})")
            members.append(name)
            values.append(value)
    lines += [
        f"_members_ = ({''.join(f'{name}, ' for name in members)})",
        f"_values_ = {tuple(values)!r}",
        f"_texts_ = {tuple(f'<{node.name}.{name}: {given[name]!r}>' for name in members)!r}",
        f"_by_name_ = {{{', '.join(f'{name!r}: {name}' for name in given)}}}",
    ]
    plain = any(PARENTS.get(names.path(base)) for base in node.bases)
    methods = _METHODS + (_PLAIN if plain else _NAMED) + _TRUTH * bool(kind and not all(values))
    return "\n".join(lines) + methods % {"name": node.name, "count": len(members)}


def _values(node: ast.ClassDef, names: Namespace, refuse: Refuse) -> dict[str, Any]:
    found: dict[str, Any] = {}
    kind, paths = stands_for(node, names), [names.path(base) for base in node.bases]
    for line in node.body:
        if isinstance(line, ast.FunctionDef) and line.name in _HOOKS:
            refuse(line, f"an enum can't have `{line.name}`", "remove it, and write each value out")
        if not isinstance(line, (ast.Assign, ast.AnnAssign)) or line.value is None:
            continue
        target = line.targets[0] if isinstance(line, ast.Assign) else line.target
        name = getattr(target, "id", "_")
        try:
            if name.startswith(("_", "#")) or name in (*found, "name", "value"):
                raise ValueError
            if names.path(getattr(line.value, "func", line)) == "enum.auto":
                texts = "enum.StrEnum" in paths
                found[name] = name.lower() if texts else max(found.values(), default=0) + 1
            else:
                found[name] = ast.literal_eval(repr(ast.literal_eval(line.value)))  # not inf
            if kind and type(found[name]).__name__ != kind:
                raise ValueError
        except (ValueError, TypeError):
            message = "an enum's member has a name of its own, and a value that is written out"
            refuse(line, message, f"write `HEARTS = {'hearts' if kind == 'str' else 1!r}`")
    return found
