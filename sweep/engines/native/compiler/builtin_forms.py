"""The built-in functions. Each gets its evaluated arguments, named as in the rules' table."""

import ast
import itertools
from collections.abc import Callable, Hashable
from functools import cache, partial
from typing import Any

from sweep.chance.caps import MAX_ITEMS
from sweep.engines.native.compiler import fields
from sweep.engines.native.compiler.codegen import NONE_VALUE, Codegen, Cursor, Parts, Result
from sweep.engines.native.compiler.iteration import (
    backwards,
    collected,
    counting,
    cursor,
    each,
    held,
    spread,
    unpacked,
)
from sweep.engines.native.compiler.operator_forms import binary, update
from sweep.engines.native.compiler.string_tables import text_or
from sweep.engines.native.compiler.types import NEVER, REAL, TRUTH, WHOLE, Type, Value
from sweep.engines.native.ir import TRAP, Ref
from sweep.engines.native.library import (
    bags,
    comparing,
    containers,
    lists,
    memory,
    numbers,
    rolls,
)
from sweep.engines.native.library.machine import libm_call
from sweep.engines.native.words import (
    ARENA_WORDS,
    BAG,
    DICT,
    FLOAT,
    INT,
    LIST,
    NONE,
    SET,
    TUPLE,
    UNSET,
)
from sweep.rules.builtins import C_MATHS

Key = Callable[[Value], Value | Parts]

ZERO, ONE = Value(0, WHOLE), Value(1, WHOLE)
# The python engine caps the pairs given to dict(), repeats too. At this cost the arena ends first.
PAIR_WORDS = ARENA_WORDS // MAX_ITEMS + 1
LONGEST_KEY = 4
LARGEST_TABLE = 4096  # of a roll's totals: it must stay in the processor's nearest cache


def _number(
    function: Callable[..., Any], gives: Type | None, of_text: Callable[[str], Any] | None = None
) -> Callable[..., Value]:
    """A function of one number, which keeps its kind if `gives` is None."""

    def call(at: Codegen, node: ast.AST, x: Result = ZERO) -> Value:
        value = at.settled(x)

        def computed() -> Value:
            return at.call(function, value, gives=gives or value.type.as_number)

        return text_or(at, node, of_text, [value], computed) if of_text else computed()

    return call


def _bool(at: Codegen, node: ast.AST, x: Result = ZERO) -> Value:
    return at.call(comparing.truth, at.settled(x), gives=TRUTH)


def _len(at: Codegen, node: ast.AST, items: Result) -> Value:
    value = items.view[1] if isinstance(items, Cursor) and items.view else at.settled(items)
    return text_or(at, node, len, [value], lambda: at.call(containers.length, value))


def _log(at: Codegen, node: ast.AST, *args: Result) -> Value:
    logs = [at.call(numbers.log, at.settled(arg), gives=REAL) for arg in args]
    return at.call(numbers.divide, *logs, gives=REAL) if len(logs) == 2 else logs[0]


def _round(at: Codegen, node: ast.AST, x: Result, ndigits: Result = NONE_VALUE) -> Value:
    value, digits = at.settled(x), at.settled(ndigits)
    gives = WHOLE | (value.type.only(FLOAT) if digits.type.kinds & INT else NEVER)
    return at.call(numbers.rounded, value, digits, gives=gives)


def _range(at: Codegen, node: ast.AST, *args: Result) -> Cursor:
    bounds = [at.call(numbers.whole, at.settled(arg)).ref for arg in args]
    start, stop, step = [*([0] if len(bounds) == 1 else []), *bounds, 1][:3]
    return counting(at, start, step, at.call(lists.range_size, start, stop, step).ref)


def _enumerate(at: Codegen, node: ast.AST, items: Result, start: Result = ZERO) -> Cursor:
    source = cursor(at, node, items)
    number = at.out.slot(at.call(numbers.whole, at.settled(start)).ref)

    def advance(done: str) -> Parts:
        item, now = source.advance(done), at.call(numbers.fit, at.out.load(number))
        at.out.store(number, at.out.binary("add", now.ref, 1))
        return Parts(node, [now, item])

    return Cursor(advance)


def _zip(at: Codegen, node: ast.AST, *args: Result) -> Cursor:
    sources = [cursor(at, (node, n), arg) for n, arg in enumerate(args)]
    if not sources:
        return Cursor(counting(at, 0, 1, 0).advance)
    return Cursor(lambda done: Parts(node, [source.advance(done) for source in sources]))


def _any_is(wanted: bool, at: Codegen, node: ast.AST, items: Result) -> Value:
    answer = at.out.slot(int(not wanted))
    with each(at, cursor(at, node, items)) as (item, done):
        at.scan()
        decides = at.out.compare("ne" if wanted else "eq", at.truth(at.settled(item)), 0)
        with at.out.when(decides):
            at.out.store(answer, int(wanted))
            at.out.jump(done)
    return Value(at.out.load(answer), TRUTH)


def _sum(at: Codegen, node: ast.AST, items: Result, start: Result = ZERO) -> Value:
    total = at.variable(node, "total")
    at.write(total, at.settled(start))
    with each(at, cursor(at, node, items)) as (item, _):
        at.scan()
        at.write(total, binary(at, node, ast.Add(), at.read(total), at.settled(item)))
    return at.read(total)


def _extreme(
    greatest: bool,
    at: Codegen,
    node: ast.AST,
    *args: Result,
    key: Key | None = None,
    default: Result | None = None,
) -> Value:
    def beats(rival: Value, best: Value) -> Value:
        return at.call(comparing.less, *((best, rival) if greatest else (rival, best)), 0, 0)

    out = at.out
    if len(args) > 1 and default is not None:
        out.jump(TRAP)
    if len(args) > 1 and key is None:
        leader, *rivals = map(at.settled, args)
        for rival in rivals:
            word = out.pick(beats(rival, leader).ref, rival.ref, leader.ref)
            leader = Value(word, leader.type | rival.type)
        return leader
    items = args[0] if len(args) == 1 else Parts(node, [at.kept(arg) for arg in args])
    best, score = at.variable(node, "best"), at.variable(node, "score")
    scores = [at.variable(node, "score", n) for n in range(LONGEST_KEY if key else 0)]
    with each(at, cursor(at, node, items)) as (item, _):
        if len(args) == 1:
            at.scan()
        rival = at.settled(item)
        rating = key(rival) if key else rival
        first = out.compare("eq", at.peek(best).ref, UNSET)
        if ratings := _whole_numbers(rating):  # such a tuple need not be made
            better: Ref = 0
            for value, kept in reversed(list(zip(ratings, scores, strict=False))):
                so_far = Value(at.peek(kept).ref, WHOLE)
                differs = out.compare("ne", value.ref, so_far.ref)
                better = out.pick(differs, beats(value, so_far).ref, better)
            better = out.binary("or", first, better)
            updates = list(zip(scores, ratings, strict=False))
        else:
            whole = at.settled(rating)
            better = at.choose(first, lambda: ONE, lambda: beats(whole, at.peek(score))).ref
            updates = [(score, whole)]
        for variable, value in ((best, rival), *updates):
            at.write(
                variable, Value(out.pick(better, value.ref, at.peek(variable).ref), value.type)
            )
    if default is None:
        return at.read(best)
    found, fallback = at.peek(best), at.settled(default)
    word = out.pick(out.compare("eq", found.ref, UNSET), fallback.ref, found.ref)
    return Value(word, found.type | fallback.type)


def _whole_numbers(rating: Value | Parts) -> list[Value]:
    """The items of a short tuple that holds only ints, and else none."""
    items = rating.items if isinstance(rating, Parts) else []
    found = [item for item in items if isinstance(item, Value) and not item.type.kinds & ~INT]
    return found if len(found) == len(items) <= LONGEST_KEY else []


def _next(at: Codegen, node: ast.AST, items: Result, default: Result | None = None) -> Value:
    fallback = None if default is None else at.settled(default)
    if not isinstance(items, Cursor) or items.span or items.view:
        return at.trap()
    start, done, assigned = at.out.label(), at.out.label(), set(at.assigned)
    found = at.merge(
        (start, lambda: at.settled(items.advance(done))), (done, lambda: fallback or at.trap())
    )
    at.assigned = assigned
    return found


def _of_libm(name: str, at: Codegen, node: ast.AST, *args: Result) -> Value:
    operation = libm_call(name)
    bits = [at.call(numbers.finite_real, at.settled(arg)).ref for arg in args]
    at.out.declarations.add(operation.declaration)
    return at.call(numbers.finite_box, at.out.template(operation.instructions, *bits), gives=REAL)


def _sorted(
    at: Codegen, node: ast.AST, items: Result, key: Key | None = None, reverse: Result = ZERO
) -> Value:
    made = collected(at, node, items)
    return sort_in_place(at, node, made, key, at.call(comparing.truth, at.settled(reverse)))


def sort_in_place(
    at: Codegen, node: ast.AST, made: Value, key: Key | None, descending: Value
) -> Value:
    keys = made
    if key:
        source = cursor(at, node, made)
        keys = collected(
            at, (node, "keys"), Cursor(lambda end: key(at.settled(source.advance(end))))
        )
    return at.call(lists.sort, made, keys, int(key is not None), descending, gives=made.type)


def _sequence(kind: int, at: Codegen, node: ast.AST, items: Result | None = None) -> Value:
    return at.sequence(node, kind, []) if items is None else collected(at, node, items, kind)


def make_set(at: Codegen, node: ast.AST, items: Result | None = None) -> Value:
    site = at.facts.site(node, SET)
    made = at.made(at.call(memory.new, SET, memory.FIRST_ROOM, gives=site.type))
    if items is not None:
        with each(at, cursor(at, node, items)) as (item, _):
            token = at.settled(item)
            at.facts.hold(site, token.type)
            at.call(bags.set_add, made, token)
    return made


def make_dict(at: Codegen, node: ast.AST, items: Result | None = None, /, **named: Result) -> Value:
    site = at.facts.site(node, DICT)
    if isinstance(items, Value) and items.type.kinds == DICT:
        made, items = fields.copy_dict(at, node, items), None
    else:
        made = fields.new_dict(at, site)
    if isinstance(items, Value) and items.type.kinds & DICT:
        update(at, made, items)
    elif items is not None:
        with each(at, cursor(at, node, items)) as (pair, _):
            if isinstance(items, Cursor) and isinstance(pair, Value) and pair.type.changes:
                # The python engine looks into the pairs only when it has them all.
                at.unsupported(
                    "dict() of pairs that may change has no native form; make them tuples"
                )
            at.call(memory.allocate, PAIR_WORDS)
            put(at, made, *unpacked(at, (node, "pair"), pair, 2))
    for name, value in named.items():
        put(at, made, at.literal(name, node), value)
    return made


def put(at: Codegen, table: Value, key: Result, value: Result) -> None:
    """Fill in a dict that is being made."""
    fields.write(at, table, at.settled(key), at.settled(value))


def _bag(at: Codegen, node: ast.AST, tokens: Result | None = None) -> Value:
    source = None if tokens is None else spread(at, node, held(at, node, tokens))
    gives = at.holding(node, BAG, source.type.members if source else NEVER)
    made = at.made(at.call(bags.new_bag, gives=gives))
    return at.call(bags.pour, made, source, gives=gives) if source else made


def _faces(sides: Value) -> Type:
    return sides.type.only(INT).as_number | sides.type.members


def _die(at: Codegen, node: ast.AST, sides: Result) -> Value:
    value = at.settled(sides)
    return at.call(rolls.die, value, gives=_faces(value))


def _pool(at: Codegen, node: ast.AST, n: Result, sides: Result) -> Value:
    count, value = at.settled(n), at.settled(sides)
    return at.made(at.call(rolls.pool, count, value, gives=at.holding(node, LIST, _faces(value))))


def _roll(
    at: Codegen,
    node: ast.AST,
    n: Result,
    sides: Result,
    highest: Result = NONE_VALUE,
    lowest: Result = NONE_VALUE,
) -> Value:
    count, faces, high, low = args = [at.settled(arg) for arg in (n, sides, highest, lowest)]
    keeps = [arg for arg in (high, low) if arg.type.kinds != NONE]
    known = [arg.constant for arg in (count, faces, *keeps) if arg.constant is not None]
    written = len(known) == 2 + len(keeps) and len(keeps) < 2 and min(known) > 0
    written &= rolls.roll not in at.instead
    if written and known[0] <= 12 and known[1] ** known[0] <= LARGEST_TABLE:
        totals = _totals(known[0], known[1], high.constant, low.constant)
        return at.call(rolls.roll_from, at.fixed(totals, NEVER), len(totals))
    if faces.type.kinds == INT and not keeps:
        return at.call(rolls.roll_all, count, faces)
    return at.call(rolls.roll, *args, gives=WHOLE | _faces(faces).only(FLOAT))


@cache
def _totals(n: int, sides: int, highest: int | None, lowest: int | None) -> tuple[int, ...]:
    kept = slice(-highest, None) if highest else slice(lowest)
    falls = itertools.product(range(1, sides + 1), repeat=n)
    return tuple(sum(sorted(fall)[kept]) for fall in falls)


def _shuffled(at: Codegen, node: ast.AST, items: Result) -> Value:
    made = collected(at, node, items)
    return at.call(rolls.shuffle, made, gives=made.type)


def _randint(at: Codegen, node: ast.AST, a: Result, b: Result) -> Value:
    return at.call(rolls.randint, at.settled(a), at.settled(b))


def _chance(at: Codegen, node: Hashable, p: Result) -> Value:
    return at.call(rolls.chance, at.settled(p), gives=TRUTH)


BUILTINS: dict[str, Callable[..., Result]] = {
    "abs": _number(numbers.absolute, None),
    "all": partial(_any_is, False),
    "any": partial(_any_is, True),
    "bool": _bool,
    "ceil": _number(numbers.ceil, WHOLE),
    "dict": make_dict,
    "enumerate": _enumerate,
    "exp": _number(numbers.exp, REAL),
    "float": _number(numbers.as_float, REAL, float),
    "floor": _number(numbers.floor, WHOLE),
    "int": _number(numbers.as_int, WHOLE, int),
    "iter": lambda at, node, items: Cursor(cursor(at, node, items).advance),
    "len": _len,
    "list": partial(_sequence, LIST),
    "log": _log,
    "max": partial(_extreme, True),
    "min": partial(_extreme, False),
    "next": _next,
    "range": _range,
    "reversed": backwards,
    "round": _round,
    "set": make_set,
    "sorted": _sorted,
    "sqrt": _number(numbers.sqrt, REAL),
    "sum": _sum,
    "tuple": partial(_sequence, TUPLE),
    "zip": _zip,
    "Bag": _bag,
    "chance": _chance,
    "die": _die,
    "pool": _pool,
    "randint": _randint,
    "roll": _roll,
    "shuffled": _shuffled,
    "reveal": lambda at, node, value, to: Value(0, TRUTH),
    "uniform": lambda at, node: at.call(rolls.uniform, gives=REAL),
    **{name: partial(_of_libm, name) for name in C_MATHS},
}
