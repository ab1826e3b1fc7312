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

    def call(gen: Codegen, node: ast.AST, x: Result = ZERO) -> Value:
        value = gen.settled(x)

        def computed() -> Value:
            return gen.call(function, value, gives=gives or value.type.as_number)

        return text_or(gen, node, of_text, [value], computed) if of_text else computed()

    return call


def _bool(gen: Codegen, node: ast.AST, x: Result = ZERO) -> Value:
    return gen.call(comparing.truth, gen.settled(x), gives=TRUTH)


def _len(gen: Codegen, node: ast.AST, items: Result) -> Value:
    value = items.view[1] if isinstance(items, Cursor) and items.view else gen.settled(items)
    return text_or(gen, node, len, [value], lambda: gen.call(containers.length, value))


def _log(gen: Codegen, node: ast.AST, *args: Result) -> Value:
    logs = [gen.call(numbers.log, gen.settled(arg), gives=REAL) for arg in args]
    return gen.call(numbers.divide, *logs, gives=REAL) if len(logs) == 2 else logs[0]


def _round(gen: Codegen, node: ast.AST, x: Result, ndigits: Result = NONE_VALUE) -> Value:
    value, digits = gen.settled(x), gen.settled(ndigits)
    gives = WHOLE | (value.type.only(FLOAT) if digits.type.kinds & INT else NEVER)
    return gen.call(numbers.rounded, value, digits, gives=gives)


def _range(gen: Codegen, node: ast.AST, *args: Result) -> Cursor:
    bounds = [gen.call(numbers.whole, gen.settled(arg)).ref for arg in args]
    start, stop, step = [*([0] if len(bounds) == 1 else []), *bounds, 1][:3]
    return counting(gen, start, step, gen.call(lists.range_size, start, stop, step).ref)


def _enumerate(gen: Codegen, node: ast.AST, items: Result, start: Result = ZERO) -> Cursor:
    source = cursor(gen, node, items)
    number = gen.out.slot(gen.call(numbers.whole, gen.settled(start)).ref)

    def advance(done: str) -> Parts:
        item, now = source.advance(done), gen.call(numbers.fit, gen.out.load(number))
        gen.out.store(number, gen.out.binary("add", now.ref, 1))
        return Parts(node, [now, item])

    return Cursor(advance)


def _zip(gen: Codegen, node: ast.AST, *args: Result) -> Cursor:
    sources = [cursor(gen, (node, n), arg) for n, arg in enumerate(args)]
    if not sources:
        return Cursor(counting(gen, 0, 1, 0).advance)
    return Cursor(lambda done: Parts(node, [source.advance(done) for source in sources]))


def _any_is(wanted: bool, gen: Codegen, node: ast.AST, items: Result) -> Value:
    answer = gen.out.slot(int(not wanted))
    with each(gen, cursor(gen, node, items)) as (item, done):
        gen.scan()
        decides = gen.out.compare("ne" if wanted else "eq", gen.truth(gen.settled(item)), 0)
        with gen.out.when(decides):
            gen.out.store(answer, int(wanted))
            gen.out.jump(done)
    return Value(gen.out.load(answer), TRUTH)


def _sum(gen: Codegen, node: ast.AST, items: Result, start: Result = ZERO) -> Value:
    total = gen.variable(node, "total")
    gen.write(total, gen.settled(start))
    with each(gen, cursor(gen, node, items)) as (item, _):
        gen.scan()
        gen.write(total, binary(gen, node, ast.Add(), gen.read(total), gen.settled(item)))
    return gen.read(total)


def _extreme(
    greatest: bool,
    gen: Codegen,
    node: ast.AST,
    *args: Result,
    key: Key | None = None,
    default: Result | None = None,
) -> Value:
    def beats(rival: Value, best: Value) -> Value:
        return gen.call(comparing.less, *((best, rival) if greatest else (rival, best)), 0, 0)

    out = gen.out
    if len(args) > 1 and default is not None:
        out.jump(TRAP)
    if len(args) > 1 and key is None:
        leader, *rivals = map(gen.settled, args)
        for rival in rivals:
            word = out.pick(beats(rival, leader).ref, rival.ref, leader.ref)
            leader = Value(word, leader.type | rival.type)
        return leader
    items = args[0] if len(args) == 1 else Parts(node, [gen.kept(arg) for arg in args])
    best, score = gen.variable(node, "best"), gen.variable(node, "score")
    scores = [gen.variable(node, "score", n) for n in range(LONGEST_KEY if key else 0)]
    with each(gen, cursor(gen, node, items)) as (item, _):
        if len(args) == 1:
            gen.scan()
        rival = gen.settled(item)
        rating = key(rival) if key else rival
        first = out.compare("eq", gen.peek(best).ref, UNSET)
        if ratings := _whole_numbers(rating):  # such a tuple need not be made
            better: Ref = 0
            for value, kept in reversed(list(zip(ratings, scores, strict=False))):
                so_far = Value(gen.peek(kept).ref, WHOLE)
                differs = out.compare("ne", value.ref, so_far.ref)
                better = out.pick(differs, beats(value, so_far).ref, better)
            better = out.binary("or", first, better)
            updates = list(zip(scores, ratings, strict=False))
        else:
            whole = gen.settled(rating)
            better = gen.choose(first, lambda: ONE, lambda: beats(whole, gen.peek(score))).ref
            updates = [(score, whole)]
        for variable, value in ((best, rival), *updates):
            gen.write(
                variable, Value(out.pick(better, value.ref, gen.peek(variable).ref), value.type)
            )
    if default is None:
        return gen.read(best)
    found, fallback = gen.peek(best), gen.settled(default)
    word = out.pick(out.compare("eq", found.ref, UNSET), fallback.ref, found.ref)
    return Value(word, found.type | fallback.type)


def _whole_numbers(rating: Value | Parts) -> list[Value]:
    """The items of a short tuple that holds only ints, and else none."""
    items = rating.items if isinstance(rating, Parts) else []
    found = [item for item in items if isinstance(item, Value) and not item.type.kinds & ~INT]
    return found if len(found) == len(items) <= LONGEST_KEY else []


def _next(gen: Codegen, node: ast.AST, items: Result, default: Result | None = None) -> Value:
    fallback = None if default is None else gen.settled(default)
    if not isinstance(items, Cursor) or items.span or items.view:
        return gen.trap()
    start, done, assigned = gen.out.label(), gen.out.label(), set(gen.assigned)
    found = gen.merge(
        (start, lambda: gen.settled(items.advance(done))), (done, lambda: fallback or gen.trap())
    )
    gen.assigned = assigned
    return found


def _of_libm(name: str, gen: Codegen, node: ast.AST, *args: Result) -> Value:
    operation = libm_call(name)
    bits = [gen.call(numbers.finite_real, gen.settled(arg)).ref for arg in args]
    gen.out.declarations.add(operation.declaration)
    return gen.call(numbers.finite_box, gen.out.template(operation.instructions, *bits), gives=REAL)


def _sorted(
    gen: Codegen, node: ast.AST, items: Result, key: Key | None = None, reverse: Result = ZERO
) -> Value:
    made = collected(gen, node, items)
    return sort_in_place(gen, node, made, key, gen.call(comparing.truth, gen.settled(reverse)))


def sort_in_place(
    gen: Codegen, node: ast.AST, made: Value, key: Key | None, descending: Value
) -> Value:
    keys = made
    if key:
        source = cursor(gen, node, made)
        keys = collected(
            gen, (node, "keys"), Cursor(lambda end: key(gen.settled(source.advance(end))))
        )
    return gen.call(lists.sort, made, keys, int(key is not None), descending, gives=made.type)


def _sequence(kind: int, gen: Codegen, node: ast.AST, items: Result | None = None) -> Value:
    return gen.sequence(node, kind, []) if items is None else collected(gen, node, items, kind)


def make_set(gen: Codegen, node: ast.AST, items: Result | None = None) -> Value:
    site = gen.facts.site(node, SET)
    made = gen.made(gen.call(memory.new, SET, memory.FIRST_ROOM, gives=site.type))
    if items is not None:
        with each(gen, cursor(gen, node, items)) as (item, _):
            token = gen.settled(item)
            gen.facts.hold(site, token.type)
            gen.call(bags.set_add, made, token)
    return made


def make_dict(
    gen: Codegen, node: ast.AST, items: Result | None = None, /, **named: Result
) -> Value:
    site = gen.facts.site(node, DICT)
    if isinstance(items, Value) and items.type.kinds == DICT:
        made, items = fields.copy_dict(gen, node, items), None
    else:
        made = fields.new_dict(gen, site)
    if isinstance(items, Value) and items.type.kinds & DICT:
        update(gen, made, items)
    elif items is not None:
        with each(gen, cursor(gen, node, items)) as (pair, _):
            if isinstance(items, Cursor) and isinstance(pair, Value) and pair.type.changes:
                # The python engine looks into the pairs only when it has them all.
                gen.unsupported(
                    "dict() of pairs that may change has no native form; make them tuples"
                )
            gen.call(memory.allocate, PAIR_WORDS)
            put(gen, made, *unpacked(gen, (node, "pair"), pair, 2))
    for name, value in named.items():
        put(gen, made, gen.literal(name, node), value)
    return made


def put(gen: Codegen, table: Value, key: Result, value: Result) -> None:
    """Fill in a dict that is being made."""
    fields.write(gen, table, gen.settled(key), gen.settled(value))


def _bag(gen: Codegen, node: ast.AST, tokens: Result | None = None) -> Value:
    source = None if tokens is None else spread(gen, node, held(gen, node, tokens))
    gives = gen.holding(node, BAG, source.type.members if source else NEVER)
    made = gen.made(gen.call(bags.new_bag, gives=gives))
    return gen.call(bags.pour, made, source, gives=gives) if source else made


def _faces(sides: Value) -> Type:
    return sides.type.only(INT).as_number | sides.type.members


def _die(gen: Codegen, node: ast.AST, sides: Result) -> Value:
    value = gen.settled(sides)
    return gen.call(rolls.die, value, gives=_faces(value))


def _pool(gen: Codegen, node: ast.AST, n: Result, sides: Result) -> Value:
    count, value = gen.settled(n), gen.settled(sides)
    return gen.made(
        gen.call(rolls.pool, count, value, gives=gen.holding(node, LIST, _faces(value)))
    )


def _roll(
    gen: Codegen,
    node: ast.AST,
    n: Result,
    sides: Result,
    highest: Result = NONE_VALUE,
    lowest: Result = NONE_VALUE,
) -> Value:
    count, faces, high, low = args = [gen.settled(arg) for arg in (n, sides, highest, lowest)]
    keeps = [arg for arg in (high, low) if arg.type.kinds != NONE]
    known = [arg.constant for arg in (count, faces, *keeps) if arg.constant is not None]
    written = len(known) == 2 + len(keeps) and len(keeps) < 2 and min(known) > 0
    written &= rolls.roll not in gen.instead
    if written and known[0] <= 12 and known[1] ** known[0] <= LARGEST_TABLE:
        totals = _totals(known[0], known[1], high.constant, low.constant)
        return gen.call(rolls.roll_from, gen.fixed(totals, NEVER), len(totals))
    if faces.type.kinds == INT and not keeps:
        return gen.call(rolls.roll_all, count, faces)
    return gen.call(rolls.roll, *args, gives=WHOLE | _faces(faces).only(FLOAT))


@cache
def _totals(n: int, sides: int, highest: int | None, lowest: int | None) -> tuple[int, ...]:
    kept = slice(-highest, None) if highest else slice(lowest)
    falls = itertools.product(range(1, sides + 1), repeat=n)
    return tuple(sum(sorted(fall)[kept]) for fall in falls)


def _shuffled(gen: Codegen, node: ast.AST, items: Result) -> Value:
    made = collected(gen, node, items)
    return gen.call(rolls.shuffle, made, gives=made.type)


def _randint(gen: Codegen, node: ast.AST, a: Result, b: Result) -> Value:
    return gen.call(rolls.randint, gen.settled(a), gen.settled(b))


def _chance(gen: Codegen, node: Hashable, p: Result) -> Value:
    return gen.call(rolls.chance, gen.settled(p), gives=TRUTH)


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
    "iter": lambda gen, node, items: Cursor(cursor(gen, node, items).advance),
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
    "reveal": lambda gen, node, value, to: Value(0, TRUTH),
    "uniform": lambda gen, node: gen.call(rolls.uniform, gives=REAL),
    **{name: partial(_of_libm, name) for name in C_MATHS},
}
