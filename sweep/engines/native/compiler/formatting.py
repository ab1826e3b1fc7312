"""Making text: f-strings, `str`, `join` and the other methods of text."""

import ast
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from sweep.chance import notation
from sweep.engines.native.compiler.codegen import NONE_VALUE, Codegen, Parts, Result, emit
from sweep.engines.native.compiler.iteration import collected, held
from sweep.engines.native.compiler.string_tables import (
    TextPart,
    longest_of,
    made_text,
    tabulated,
    text_or,
    unread,
)
from sweep.engines.native.compiler.types import WHOLE, Value
from sweep.engines.native.library import containers, memory, numbers, text_bounds
from sweep.engines.native.words import ADDRESSED, FLOAT, INT, NONE, STR, TUPLE, UNREAD
from sweep.errors import RuleError
from sweep.rules.builtins import NEW, TEXT_METHODS, Builtin
from sweep.rules.values.text_methods import formatted

LETTERS = 128  # the codes that chr() lists
# These need not read a log's text. A change of case at most triples a length.
_PADDING = ("center", "ljust", "rjust", "zfill")
_RESPELLING = ("capitalize", "lower", "title", "upper", "strip", "lstrip", "rstrip")
_TWO = Value(2, WHOLE)
# For each kind: a value to try a format on, and the most characters that any other may add.
_SAMPLES: dict[int, tuple[Any, int]] = {
    INT: (1, 80),
    FLOAT: (1.5, 420),
    NONE: (None, 0),
    STR: ("", 0),
    UNREAD: ("", 0),
}


def _part(value: Value, spec: str, conversion: int) -> TextPart:
    kinds, longest = 0, 0
    for kind, (sample, more) in _SAMPLES.items():
        try:
            length = len(formatted(sample, spec, conversion, None, False))
        except (ValueError, TypeError, RuleError):
            continue
        if value.type.kinds & kind and not spec.endswith("c"):
            kinds, longest = kinds | kind, max(longest, length + (more if spec else min(more, 24)))
    growth = 1 if conversion in (-1, ord("s")) else 10
    longest += longest_of(value.type) * growth
    return TextPart(value, kinds, longest, growth if spec or growth > 1 else 0)


def _filled(gen: Codegen, key: Hashable, fields: list[tuple[Value, str, int]]) -> Value:
    def fill(*values: Any) -> str:
        pairs = zip(values, fields, strict=True)
        return "".join(formatted(x, spec, how, None, False) for x, (_, spec, how) in pairs)

    def listed() -> Value:
        types = [value.type for value, _, _ in fields]
        if any(one.kinds & FLOAT or one.bools > one.only_bools for one in types):
            return gen.unsupported(
                "an f-string of a float, True or False has no native form; use a tuple"
            )
        return tabulated(gen, key, fill, *(value for value, _, _ in fields))

    return made_text(gen, key, [_part(*field) for field in fields], listed)


@emit.register
def _f_string(node: ast.JoinedStr, gen: Codegen) -> Result:
    fields = []
    for part in node.values or [ast.Constant("")]:
        match part:
            case ast.FormattedValue(value, conversion, None | ast.JoinedStr([])):
                fields.append((gen.value(value), "", conversion))
            case ast.FormattedValue(value, conversion, ast.JoinedStr([ast.Constant(str(spec))])):
                fields.append((gen.value(value), spec, conversion))
            case ast.FormattedValue():
                return gen.unsupported("a format that varies has no native form")
            case _:
                fields.append((gen.value(part), "", -1))
    return _filled(gen, node, fields)


def _text(conversion: str, gen: Codegen, node: ast.AST, x: Result | None = None) -> Value:
    if x is None:
        return gen.literal("", node)
    value = gen.settled(x)
    if value.type.kinds & ADDRESSED:
        return gen.unsupported(
            "the text of a container or an instance has no native form; use a tuple"
        )
    if conversion == "s" and not value.type.kinds & ~(STR | UNREAD):
        return value
    return _filled(gen, node, [(value, "", ord(conversion))])


def _join(gen: Codegen, node: ast.AST, between: Value, items: Result) -> Value:
    parts = held(gen, node, items)
    if node in gen.facts.read and gen.facts.rehearsal:
        found = gen.fixed(joins := gen.facts.rehearsal.joins, gen.facts.type_of(joins, "joins"))
        for key in (between, collected(gen, (node, "parts"), parts, TUPLE)):
            found = gen.call(containers.subscript, found, key, gives=found.type.values)
        gen.call(memory.charge, longest_of(found.type))
        return found
    if node in gen.facts.read:
        return gen.unsupported("text that is joined and then read has no native form; use a tuple")
    gap = gen.call_blindly(
        text_bounds.length_bound, between, STR | UNREAD, longest_of(between.type)
    )
    length = gen.call_blindly(text_bounds.joined_bound, parts, gap, longest_of(parts.type.members))
    return unread(gen, node, length.ref, [between.type, parts.type.members])


def _method(entry: Builtin, gen: Codegen, node: ast.AST, *args: Result, **named: Result) -> Value:
    values = [gen.settled(arg) for arg in (*args, *named.values())]
    listed = entry.gives is NEW and "partition" not in entry.name

    def call(text: Any, *given: Any) -> Any:
        count = len(args) - 1
        result = getattr(str, entry.name)(
            text, *given[:count], **dict(zip(named, given[count:], strict=True))
        )
        return tuple(result) if listed else result

    pads = entry.name in _PADDING and len(values) == 2
    if node not in gen.facts.read and (pads or (entry.name in _RESPELLING and len(values) == 1)):
        text = values[0]
        length = gen.call_blindly(
            text_bounds.length_bound, text, STR | UNREAD, longest_of(text.type)
        )
        more = gen.call(
            text_bounds.repeated_bound, *((1, values[1]) if pads else (length.ref, _TWO))
        )
        return unread(gen, node, gen.out.binary("add", length.ref, more.ref), [text.type])
    found = tabulated(gen, node, call, values[0].only(STR | UNREAD), *values[1:])
    return collected(gen, node, found) if listed else found


def _terms(gen: Codegen, node: ast.Call, text: Result) -> Value:
    value = gen.settled(text)

    def number() -> Value:
        if not value.type.kinds & (INT | FLOAT):
            return gen.trap()
        n = gen.call(numbers.positive, value, gives=value.type.only(INT | FLOAT))
        rest = [NONE_VALUE if x is None else gen.literal(x, node) for x in notation.Term(1, 0)[2:]]
        return gen.settled(Parts(node, [Parts(node.args[0], [Value(1, WHOLE), n, *rest])]))

    return text_or(gen, node, notation.terms, [value], number)


TEXT_BUILTINS: dict[str, Callable[..., Result]] = {
    **{entry.name: partial(_method, entry) for entry in TEXT_METHODS},
    "chr": lambda gen, node, code: tabulated(gen, node, chr, gen.settled(code), numerals=LETTERS),
    "join": _join,
    "ord": lambda gen, node, letter: tabulated(
        gen, node, ord, gen.settled(letter).only(STR | UNREAD)
    ),
    "repr": partial(_text, "r"),
    "str": partial(_text, "s"),
    "terms": _terms,
}
