"""Puts the faults of running rules in a designer's words.

CPython's own words change between its versions, and a failed cell's error is part of its row.
"""

import re

from sweep.chance.tokens import kind_named, kind_of, show
from sweep.errors import RuleError
from sweep.rules.core import as_written

# A pattern for CPython's words, and ours. A group that starts with `kind` holds a type's name.
_REWORDED = {
    r"(?P<name>m..)\(\) .*empty": "{name}() of nothing; `default=` allows for that",
    r".*not in (list|tuple|range|sequence)$": "the item is not in the list; test with `in` first",
    r"math domain|expected a (positive|nonneg)": "sqrt() or log() of a number that has none",
    r"pop from empty": "can't pop from an empty list",
    r".*index out of range": "there is no item at that position; positions count from 0",
    r".* indices must be .*not '?float": "a position must be a whole number; use // or int()",
    r".* indices must be .*not '?(?P<kind>\w+)": "a position must be a whole number, not {kind}",
    r".*unhashable type: '(?P<kind>\w+)": "{kind} can't be a key or a token; a tuple can",
    r"'(?P<kind>\w+)' object is not subscriptable": "{kind} has no items to pick with `[]`",
    r"'(?P<kind>\w+)' object does.* item assignment": "the items of {kind} can't be changed",
    r"'Instance' object is not iterable": "can't loop over an instance; give its class `__iter__`",
    r"'int' object is not iterable": "can't loop over a number; to count, use range()",
    r"'(?P<kind>\w+)' object is not iterable": "can't loop over {kind}",
    r"argument of type '(?P<kind>\w+)' is not": "`in` can't look inside {kind}",
    r"object of type '(?P<kind>\w+)' has no len": "{kind} has no len()",
    r"cannot unpack non-iterable (?P<kind>\w+)": "can't share {kind} between several names",
    r"(not enough|too many) values to unpack \(expected (?P<n>\d+)": (
        "there are {n} names to set, but not {n} values"
    ),
    r"unsupported operand type\(s\) for (?P<op>[^ :=]+).*'(?P<kind>\w+)' and '(?P<kind2>\w+)": (
        "`{op}` can't combine {kind} and {kind2}"
    ),
    r'can only concatenate (?P<kind>\w+) \(not "(?P<kind2>\w+)': (
        "`+` can't combine {kind} and {kind2}"
    ),
    r"'(?P<op>[<>]=?)' not supported .*'(?P<kind>\w+)' and '(?P<kind2>\w+)": (
        "`{op}` can't compare {kind} and {kind2}"
    ),
    r"can't multiply sequence": "a list or text can be repeated only a whole number of times",
    r"dictionary (keys )?changed": "a loop changed its dict's keys; loop over list(...) of it",
    r"substring not found": "the text doesn't hold that; test with `in` first",
    r"Set\.add\(\)": "a set's add() takes no count; a Bag's does",
}


def message_of(fault: BaseException) -> str:
    if isinstance(fault, RuleError):
        return fault.message
    if isinstance(fault, ZeroDivisionError):
        return "division by zero"
    if isinstance(fault, KeyError):
        return f"the dict has no key {show(fault.args[0])}; `.get(key, default)` allows for that"
    if isinstance(fault, OverflowError):
        return "a number is too large"
    if isinstance(fault, (RecursionError, MemoryError)):
        return "a value is too large, or nested too deeply"
    if isinstance(fault, AttributeError):
        return f"{kind_of(fault.obj)} has no method {fault.name}()"
    text = str(fault)
    if isinstance(fault, NameError):
        variable = re.findall(r"'(.*?)'", text)[0]  # CPython gives a local's name nowhere else
        name, local = as_written(variable), variable.startswith(".")
        if not name:  # the front end's own, which holds a default
            return "a function or a class is used before the line that defines it"
        hint = f"; to change the outer one, start the function with `global {name}`" * local
        return f"`{name}` is used before it is set{hint}"
    for theirs, ours in _REWORDED.items():
        if found := re.match(theirs, text):
            parts = found.groupdict()
            kinds = {key: kind_named(parts[key]) for key in parts if key.startswith("kind")}
            return ours.format_map(parts | kinds)
    return text[:300]


def exception_name(fault: BaseException) -> str:
    """What CPython would have raised in its place, or "" if it may be an error only here."""
    if isinstance(fault, RuleError):
        return fault.kind
    ours = isinstance(fault, TypeError) and re.search(r"Instance|Set|Bag|Vast|_", str(fault))
    return "" if ours else type(fault).__name__
