"""Calls of the core's built-ins, and the few that the front end gives another form.

len(pile)       ->  Pile___len__(pile)
max(xs, key=f)  ->  _max(xs, key=lambda x: f(x))
"""

import ast
from collections.abc import Callable
from functools import partial

from sweep.chance.objects import Class
from sweep.rules import library
from sweep.rules.builtins import BUILTINS, C_MATHS, ITEM, ITERATOR, SCALAR, TEXT_METHODS, Builtin
from sweep.rules.core import (
    arguments,
    builtin,
    call,
    expression,
    free_of_steps,
    function,
    is_number,
    load,
    with_arguments,
)
from sweep.rules.lower.definitions import Def, UserClass, fail, make
from sweep.rules.lower.dispatch.calls import call_def, call_library, named_pairs
from sweep.rules.lower.dispatch.class_flow import ANY_NAME, ONLY_PLAIN, PLAIN, Classes, ClassFlow
from sweep.rules.lower.dispatch.class_tests import class_of, is_instance, isa, matched_field
from sweep.rules.lower.dispatch.equality import MEMBERS, bare, class_values, refined, unshared
from sweep.rules.lower.dispatch.raising import caught, thrown
from sweep.rules.lower.dispatch.reflection import get_attribute, has_attribute, set_by_name
from sweep.rules.lower.dispatch.text_forms import described, own_text, text_of
from sweep.rules.lower.dispatch.walking import ITERATOR as KEPT
from sweep.rules.lower.dispatch.walking import (
    advanced,
    as_iterable,
    by_special,
    container_of,
    items_iterate,
    iteration_kind,
    lazily,
    looped,
    next_of,
    picked,
)
from sweep.rules.lower.sugar.desugar import merged, spread
from sweep.rules.signature import unpacks

_NEVER_RETURN = ("_fail", "_raise")
_TAKE_WHOLE = ("drained", "len", "next", "reversed", "sequence")  # though they take `items`
# These take an enum's member as the number or the text that it stands for.
_TAKE_PLAIN = {
    *("abs", "ceil", "chr", "exp", "float", "floor", "int", "len", "log", "ord", "range", "round"),
    *("sqrt", "chance", "die", "pool", "randint", "roll", "terms", *C_MATHS),
    *(entry.name for entry in TEXT_METHODS),
}
_ORDERING = {
    **{"_min": "extreme(PAIRS, False)", "_max": "extreme(PAIRS, True)"},
    **{"_sorted": "in_order(PAIRS)", "_sort": "sort(ITEMS, PAIRS)"},
}
_MAP = library.reference("builtins", "map")


def items_have_truth(flow: ClassFlow) -> bool:
    return any(flow.program.classes[number].own_truth for number in flow.items - {PLAIN})


def visit_name(flow: ClassFlow, node: ast.Name) -> ast.expr:
    if target := flow.sources.static(node.id):
        return flow.visit(make(flow.program.value_class(target), node))
    return flow.typed(load(node.id, node), flow.read(node.id))


def mapped(flow: ClassFlow, use: ast.Call) -> ast.expr:
    if len(use.args) > 2:
        rows = call("_zip", use, *use.args[1:])
        return call_library(flow, "builtins", "_map_several", use, use.args[0], rows)
    return _as_written(flow, _MAP, use)


def _as_written(flow: ClassFlow, name: str, use: ast.Call) -> ast.expr:
    """A call of one of the library's functions, with this call's arguments."""
    target = flow.sources.static(name)
    assert isinstance(target, Def)
    return call_def(flow, target, use)


def call_builtin(flow: ClassFlow, name: str, use: ast.Call) -> ast.expr:
    entry = BUILTINS.get(name[1:])
    if entry is None:  # one of the hooks of `sweep trace`, which gives its last argument
        args = list(map(flow.visit, use.args))
        return flow.typed(call(name, use, *args), flow.of(args[-1]))
    signature = entry.whole_signature
    if mistake := signature.mistake(entry.name, use):
        return flow.failure(mistake.message, use)
    if unpacks(use) and name != "_print":
        return unpacking(flow, entry, use)
    if name == "_new":
        return made_new(flow, use)
    if name == "_isinstance":
        return is_instance(flow, *use.args)
    key = next((k for k in use.keywords if k.arg == "key" and "key" in signature.keywords), None)
    if key and not isinstance(key.value, ast.Lambda):
        return with_key(flow, name, use, key)
    if name in ("_any", "_all") and items_have_truth(flow):
        text = "(True if X else False for X in ITEMS)"
        use = call(name, use, expression(text, use, X=flow.temporary(), ITEMS=use.args[0]))
    orders = name in _ORDERING and not flow.module and (key or not any(map(is_number, use.args)))
    if orders and flow.defined("__lt__", "__gt__"):
        return by_own_order(flow, name, use)
    outer, flow.speaking = flow.speaking, flow.speaking or name in ("_print", "_raise")
    args = list(map(flow.visit, use.args))
    flow.speaking = outer
    if entry.name in _TAKE_PLAIN:
        args = [bare(flow, arg, MEMBERS) for arg in args]
    for position in _looped_over(entry, len(args)):
        stops = entry.gives is ITERATOR or name in ("_any", "_all")
        gradual = (
            stops or (key and name != "_sorted") or (name == "_extend" and flow.program.catches)
        )
        args[position] = (partial(lazily, flow) if gradual else partial(looped, flow))(
            args[position]
        )
    keywords = list(map(flow.copied, use.keywords))

    def plain(*first: ast.expr) -> ast.expr:
        return noted(flow, entry, call(name, use, *first, *args[len(first) :], keywords=keywords))

    match name, args:
        case "_dict", [value] if items_iterate(flow):
            return plain(_as_pairs(flow, value))
        case "_len", [value]:
            return by_special(flow, value, ("__len__",), plain)
        case "_reversed", [value]:
            return by_special(flow, value, ("__reversed__",), plain)
        case "_next", [value, *_] if any(map(partial(iteration_kind, flow), flow.of(value))):
            return flow.let(args, lambda *names: next_of(flow, use, *names))
        case "_bool", [value]:
            return plain(truth(flow, value))
        case "_str" | "_repr", [value]:
            return text_of(flow, value, name == "_repr", use, plain)
        case "_print" | "_raise", _:
            args[:] = (own_text(flow, x, lambda same: same) for x in args)
        case "_sum", _ if _adds_in_turn(flow, _last(args, keywords)):
            return _as_written(flow, library.reference("builtins", "_sum_in_turn"), use)
    return plain()


def _adds_in_turn(flow: ClassFlow, start: ast.AST) -> bool:
    """Whether a class may have a say in a `sum`."""
    classes = (flow.program.classes[number] for number in flow.items - {PLAIN})
    items = any(cls.stands_for or flow.special(cls.number, "__radd__") for cls in classes)
    return items or flow.has_special(start, "__add__")


def _as_pairs(flow: ClassFlow, items: ast.expr) -> ast.expr:
    """What is written for `dict()`, where a pair may be an iterator or an instance."""

    def unpacked(source: ast.expr) -> ast.expr:
        pair = load(flow.temporary(), source)
        loop = ast.comprehension(ast.Name(pair.id, ast.Store()), source, [], 0)
        with flow.assuming({pair.id: flow.items}):
            each = ast.GeneratorExp(looped(flow, flow.visit(pair)), [free_of_steps(loop)])
        return ast.copy_location(each, source)

    def either(x: ast.expr) -> ast.expr:
        listed = call("_list", x, unpacked(flow.visit(x)))
        return ast.copy_location(ast.IfExp(isa(flow, x, ("dict",)), flow.visit(x), listed), x)

    if isinstance(items, ast.GeneratorExp):
        return items if isinstance(items.elt, ast.Tuple) else unpacked(items)
    lazy = getattr(builtin(items), "gives", None) is ITERATOR
    return items if lazy else flow.let([items], either)


def truth(flow: ClassFlow, value: ast.expr) -> ast.expr:
    """Something that is as true as the written value, which may have a say in that."""
    if isinstance(value, ast.BoolOp):
        value.values = list(map(partial(truth, flow), value.values))
        return flow.typed(value, ONLY_PLAIN.union(*map(flow.of, value.values)))
    return by_special(flow, value, ("__bool__", "__len__"), lambda plain: plain)


def by_own_order(flow: ClassFlow, name: str, use: ast.Call) -> ast.expr:
    """A sort, `min` or `max`, in a program where a class has `__lt__`."""
    words = {str(keyword.arg): keyword.value for keyword in use.keywords}
    item, key = load(flow.temporary(), use), words.pop("key", None)
    rating = ast.copy_location(ast.Call(key, [item], []), use) if key else item
    items = use.args[0] if len(use.args) == 1 else ast.Tuple(use.args, ast.Load())

    # A key's error would leave it empty, for a `try` to find.
    empties = key and name == "_sort" and not flow.program.catches

    def body(x: ast.expr) -> ast.expr:
        text = _ORDERING[name].replace("PAIRS", "_list((K, X) for X in ITEMS)")
        text = text.replace("in ITEMS", "in taken(ITEMS)") if empties else text
        helpers = {n: library.reference("ordering", n) for n in library.exports("ordering")}
        made = expression(text, use, K=rating, X=item.id, ITEMS=x, **helpers)
        assert isinstance(made, ast.Call)
        made.args += words.values()
        return flow.visit(made)

    if name == "_sorted":  # it has all the items before it calls the key
        items = call("_list", use, items)
    items = ast.copy_location(items, use)
    return flow.let([flow.visit(items)], body) if name == "_sort" else body(items)


def noted(flow: ClassFlow, entry: Builtin, node: ast.Call) -> ast.expr:
    """Note what a written call of a built-in keeps, and gives."""
    args = arguments(node)
    if f"_{entry.name}" in _NEVER_RETURN:
        return flow.typed(node, ())
    if entry.name == "store":
        name = str(args[1].value) if isinstance(args[1], ast.Constant) else ANY_NAME
        flow.store(args[0], name, args[2])
        return flow.typed(node, flow.of(args[2]))
    if entry.name == "extra":
        return flow.typed(node, Classes().union(*(flow.fact((n, "#")) for n in flow.of(args[0]))))
    if entry.copies:
        return flow.typed(node, flow.of(args[0]))
    if entry.gives is not SCALAR or entry.changes:
        # The first is a container, unless it is one of several alike, as in `max(a, b)`.
        opened = node.args and not (entry.signature.more and len(node.args) > 1)
        for arg in args[bool(opened) :]:
            flow.held(arg)
    gives_item = entry.gives is ITEM or entry.may_give or entry.name == "draw"
    return flow.typed(node, flow.items) if gives_item else node


def made_new(flow: ClassFlow, use: ast.Call) -> ast.expr:
    spelt, *items = use.args
    owner = flow.sources.static(getattr(spelt, "id", ""))
    cls = owner.cls if isinstance(owner, UserClass) else Class(*spelt.value)  # type: ignore[attr-defined]
    named = {str(keyword.arg): flow.visit(keyword.value) for keyword in use.keywords}
    if owner := flow.program.owners.get(cls.number):
        cls = refined(flow, owner, use)
        named |= {name: flow.visit(load(x, use)) for name, x in class_values(flow, owner).items()}
    made = flow.typed(make(cls, use, *map(flow.visit, items), **named), [cls.number])
    for name, value in named.items():
        flow.store(made, name, value)
    for item in made.args[1:]:
        flow.widen("items" if cls.base == "tuple" else (cls.number, "#"), flow.of(item))
    return made


def visit_lambda(flow: ClassFlow, node: ast.Lambda) -> ast.expr:
    """A `key=`, which gets an item."""
    params = [arg.arg for arg in node.args.args]
    with flow.assuming(dict.fromkeys(params, flow.items)):
        return function(params, flow.visit(node.body))


def with_key(flow: ClassFlow, name: str, use: ast.Call, key: ast.keyword) -> ast.expr:
    item = flow.temporary()

    def keyed(text: str, given: ast.Call, value: ast.expr) -> ast.expr:
        body = expression(text, key, F=value, X=item)
        words = [
            ast.keyword("key", function([item], body)) if k.arg == "key" else k
            for k in given.keywords
        ]
        return call_builtin(
            flow, name, ast.copy_location(ast.Call(use.func, given.args, words), use)
        )

    if flow.sources.static(getattr(key.value, "id", "")):
        return keyed("F(X)", use, key.value)

    def body(*names: ast.expr) -> ast.expr:
        given = with_arguments(use, names)
        held = given.keywords[use.keywords.index(key)].value
        return keyed("X if F is None else F(X)", given, held)

    return flow.let(list(map(flow.visit, arguments(use))), body)


def unpacking(flow: ClassFlow, entry: Builtin, use: ast.Call) -> ast.expr:
    """A call with `*` or `**`, as a choice among calls with so many arguments."""
    name, signature = f"_{entry.name}", entry.whole_signature
    if any(keyword.arg is None for keyword in use.keywords):
        if name != "_dict":
            named = merged([(None, k.value) for k in use.keywords if not k.arg], use, "_")
            rest = call(name, use, *use.args, keywords=[k for k in use.keywords if k.arg])
            refusal = fail(f"{entry.name}() takes no `**`; name each argument", use)
            return flow.visit(
                expression("FAIL if _len(K) else REST", use, FAIL=refusal, K=named, REST=rest)
            )
        pairs = [(None, call(name, use, *use.args)), *named_pairs(use)]
        return flow.visit(merged(pairs, use, "_"))

    def body(args: ast.expr) -> ast.expr:
        def taking(count: int) -> ast.Call:
            picks = (expression(f"A[{n}]", use, A=args) for n in range(count))
            return call(name, use, *picks, keywords=use.keywords)

        if name == "_zip":
            form = "_zip_in_turn" if _iterators(flow, flow.items) else "_zip_all"
            return call_library(flow, "builtins", form, use, args)
        found: ast.expr = call(
            "_fail", use, ast.Constant(f"these arguments don't fit {entry.name}()")
        )
        counts = range(signature.required, len(signature.params) + 1)
        if name in ("_max", "_min"):
            found = call(name, use, args, keywords=use.keywords)
        elif signature.more:
            counts = range(1, 5)
        for count in counts:
            found = expression(
                f"X if _len(A) == {count} else Y", use, X=taking(count), A=args, Y=found
            )
        return flow.visit(found)

    return flow.let([flow.visit(spread(ast.Tuple, use.args, use, "_"))], body)


def _iterators(flow: ClassFlow, classes: Classes) -> tuple[int, ...]:
    return tuple(sorted(number for number in classes if iteration_kind(flow, number) == KEPT))


def _looped_over(entry: Builtin, count: int) -> list[int]:
    """Which of so many arguments a built-in loops over."""
    if entry.name == "zip":
        return list(range(count))
    signature = entry.whole_signature
    if entry.name in _TAKE_WHOLE or (signature.more and count > 1):
        return []
    return [n for n, param in enumerate(signature.params[:count]) if param in ("items", "tokens")]


def _last(args: list[ast.expr], keywords: list[ast.keyword]) -> ast.AST:
    """The start of a `sum`, or some plain value if it has none."""
    return keywords[-1].value if keywords else args[-1] if len(args) > 1 else ast.Constant(PLAIN)


# The calls that only the front end writes, and that never reach the core.
FORMS: dict[str, Callable[[ClassFlow, ast.Call], ast.expr]] = {
    "_absent": lambda flow, use: flow.visit(make(flow.program.absent, use)),
    "_unset": lambda flow, use: isa(flow, use.args[0], (flow.program.absent.number,)),
    "_looped": lambda flow, use: as_iterable(flow, flow.visit(use.args[0])),
    "_all_items": lambda flow, use: looped(flow, flow.visit(use.args[0])),
    "_container": lambda flow, use: container_of(flow, *use.args),
    "_advanced": lambda flow, use: advanced(flow, *use.args),
    "_picked": lambda flow, use: picked(flow, *use.args),
    "_described": described,
    "_class_of": class_of,
    "_field": matched_field,
    "_is_iterator": lambda flow, use: isa(flow, use.args[0], _iterators(flow, flow.items)),
    "_unshared": unshared,
    "_caught": caught,
    "_throw": thrown,
    _MAP: mapped,
    library.reference("builtins", "getattr"): get_attribute,
    library.reference("builtins", "hasattr"): has_attribute,
    library.reference("builtins", "setattr"): set_by_name,
}
