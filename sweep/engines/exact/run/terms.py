"""Evaluates the terms that the analysis of flows gives. Faces that agree on them are alike."""

import operator
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from sweep.engines.exact.state.frozen import is_plain
from sweep.engines.exact.usage.atoms import Term
from sweep.errors import RuleError


class Unknown(Exception):
    """A term that isn't evaluated here, since it might be costly or differ from the real thing."""


def _on_numbers(operation: Callable[[Any, Any], Any], most: float = float("inf")) -> Any:
    def apply(a: Any, b: Any) -> Any:
        if not (isinstance(a, (int, float)) and isinstance(b, (int, float))) or abs(b) > most:
            raise Unknown
        return operation(a, b)

    return apply


def _plainly(name: str) -> Callable[..., Any]:
    return getattr(operator, name)  # type: ignore[no-any-return]


_COMPARISONS = {"Eq": "eq", "Lt": "lt", "LtE": "le", "Gt": "gt", "GtE": "ge", "Is": "is_"}
_UNARY = {"Not": "not_", "USub": "neg", "UAdd": "pos", "Invert": "invert", "abs": "abs"}
_ARITHMETIC = {"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "Mod": "mod"}
_ARITHMETIC |= {"FloorDiv": "floordiv", "BitAnd": "and_", "BitOr": "or_", "BitXor": "xor"}
_GROWING = {"Pow": "pow", "LShift": "lshift", "RShift": "rshift"}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: _plainly(theirs) for name, theirs in (_COMPARISONS | _UNARY).items()},
    **{name: _on_numbers(_plainly(theirs)) for name, theirs in _ARITHMETIC.items()},
    **{name: _on_numbers(_plainly(theirs), most=8) for name, theirs in _GROWING.items()},
    **{"bool": bool, "int": int, "len": len, "range": range, "item": operator.getitem},
    "type": lambda x: repr(getattr(x, "cls", type(x))),
    "In": lambda item, items: item in items,
    "get": lambda table, key, other: table.get(key, other),
    "tuple": lambda *items: items,
    "span": lambda low, high: range(low, high + 1),
    "place": lambda at, length: None if type(at) is int and 0 <= at < length else at,
}
_FAILURES = (ArithmeticError, LookupError, TypeError, ValueError, AttributeError, RuleError)
FAILED = object()


def evaluate(term: Term, face: Any, inputs: Mapping[str, Any]) -> Any:
    """Its value, or FAILED where a trial that computes it would fail. Raises Unknown."""
    name, *parts = term
    if name in ("face", "literal", "input"):
        return face if name == "face" else parts[0] if name == "literal" else inputs[parts[0]]
    operands = [evaluate(part, face, inputs) for part in parts]
    if any(operand is FAILED for operand in operands):
        return FAILED
    if name not in _OPERATIONS:
        raise Unknown
    try:
        return _OPERATIONS[name](*operands)
    except _FAILURES:
        return FAILED


def spelling(value: Any) -> Hashable:
    """Equal only for values that no rule could tell apart. Raises Unknown for a container."""
    if value is FAILED or is_plain(value):
        return value  # type: ignore[no-any-return]
    if type(value) in (bool, float):
        return float, repr(value)
    raise Unknown
