"""A `for` that the game can stop in keeps its place in plain variables.

for x in xs: ...    ->    #items = xs;  #at = 0
                          while #at < len(#items):  x = #items[#at];  #at += 1;  ...
"""

import ast
from collections.abc import Callable

from sweep.rules.blocks.builder import Ends
from sweep.rules.blocks.stops import Splitter, is_lazy
from sweep.rules.core import call, callee, cloned, expression, is_free, load, swapped, template

# It adds the blocks that find the next item. It gives that, and the ends to take if there is none.
Cursor = Callable[[], tuple[ast.expr, Ends]]

_CHANGED = "a dict can't gain or lose keys while a loop goes through it"


def assigning(out: Splitter, target: ast.expr, items: Cursor) -> Ends:
    item, done = items()
    out.statement(ast.copy_location(ast.Assign([target], item), target))
    return done


def cursor(out: Splitter, node: ast.expr) -> Cursor:
    """As Python's `iter`."""
    match node := out.held(node):
        case ast.Call(ast.Name("_range")):
            return _counting(out, node)
        case ast.GeneratorExp():
            return _generating(out, node)
        case ast.Call(ast.Name("_iter"), [items]):
            return cursor(out, items)
        case ast.Call(ast.Name("_enumerate"), [items, *more], words):
            start = [*more, *(word.value for word in words), ast.Constant(0)][0]
            endless = expression("_range(N, 0)", node, N=start)
            return _zipping(out, node, [_counting(out, endless, False), cursor(out, items)])
        case ast.Call(ast.Name("_zip"), [_, *_] as args):
            return _zipping(out, node, [cursor(out, arg) for arg in args])
        case ast.Call(ast.Name("_keys"), [table]):
            return _walking(out, call("_list", node, node), table)[0]
        case ast.Call(ast.Name("_values" | "_items" as view), [table]):
            return _viewing(out, table, view == "_items")
        case ast.Call(ast.Name("_reversed"), [items]) if not is_lazy(items):
            return _backwards(out, items)
        case ast.IfExp(test, then, other):
            return _either(out, test, then, other)
        case _ if is_lazy(node):
            node = call("_list", node, out.listed(node))
    return _walking(out, node, node)[0]


def _counting(out: Splitter, node: ast.expr, ends: bool = True) -> Cursor:
    assert isinstance(node, ast.Call)
    args = [out.held(arg) for arg in node.args]
    start, stop, step = [*[ast.Constant(0)] * (len(args) == 1), *args, ast.Constant(1)][:3]
    names: dict[str, ast.AST | str] = {"AT": out.spare(), "ITEM": out.spare(), "STEP": step}
    if not all(
        isinstance(arg, ast.Constant) and type(arg.value) is int and arg.value for arg in args
    ):
        out.run("_next(_iter(RANGE), 0)", node, RANGE=call("_range", node, *args))  # which may fail
    out.run("AT = START + 0", node, START=start, **names)
    more = "AT < STOP" if len(args) < 3 else "AT < STOP if STEP > 0 else AT > STOP"

    def advance() -> tuple[ast.expr, Ends]:
        done = out.test(expression(more, node, STOP=stop, **names)) if ends else []
        out.run("ITEM = AT\nAT = AT + STEP", node, **names)
        return expression("ITEM", node, **names), done

    return advance


def _listing(out: Splitter, items: ast.expr, other: str = "X") -> str:
    """A variable with a list itself, which the loop may change; or else a copy of the items."""
    text = f"ITEMS = X if _isa(X, ('list', 'tuple')) else _list({other})"
    out.run("X = VALUE", items, X=(given := out.spare()), VALUE=items)
    out.run(text, items, ITEMS=(name := out.spare()), X=given)
    return name


def _walking(out: Splitter, items: ast.expr, table: ast.expr) -> tuple[Cursor, dict[str, str]]:
    """`table` is what the items are the keys of, if that is a dict."""
    names = {"ITEMS": _listing(out, items), "AT": out.spare(), "ITEM": out.spare()}
    out.run("AT = 0", items, **names)
    if watched := isinstance(table, ast.Name):
        names["TABLE"] = out.spare()
        out.run("TABLE = X if _isa(X, ('dict',)) else None", items, X=table, **names)

    def advance() -> tuple[ast.expr, Ends]:
        if watched:
            text = f"if TABLE is not None and _list(TABLE) != ITEMS: _fail({_CHANGED!r})"
            out.run(text, items, **names)
        done = out.test(expression("AT < _len(ITEMS)", items, **names))
        out.run("ITEM = ITEMS[AT]\nAT = AT + 1", items, **names)
        return load(names["ITEM"], items), done

    return advance, names


def _backwards(out: Splitter, items: ast.expr) -> Cursor:
    names = {"ITEMS": _listing(out, items, "_reversed(_list(_reversed(X)))"), "AT": out.spare()}
    out.run("AT = _len(ITEMS)", items, **names)

    def advance() -> tuple[ast.expr, Ends]:
        done = out.test(expression("0 < AT <= _len(ITEMS)", items, **names))
        out.run("AT = AT - 1", items, **names)
        return out.kept(expression("ITEMS[AT]", items, **names)), done

    return advance


def _viewing(out: Splitter, table: ast.expr, with_keys: bool) -> Cursor:
    keys, _ = _walking(out, expression("_list(_keys(X))", table, X=table), table)

    def advance() -> tuple[ast.expr, Ends]:
        key, done = keys()
        return expression("K, X[K]" if with_keys else "X[K]", table, K=key, X=table), done

    return advance


def _zipping(out: Splitter, at: ast.expr, sources: list[Cursor]) -> Cursor:
    def advance() -> tuple[ast.expr, Ends]:
        items, done = [], Ends()
        for source in sources:
            item, spent = source()
            items.append(out.held(item))
            done += spent
        return ast.copy_location(ast.Tuple(items, ast.Load()), at), done

    return advance


def _either(out: Splitter, test: ast.expr, then: ast.expr, other: ast.expr) -> Cursor:
    sources, name = list[Cursor](), out.spare()
    out.branch(
        test, lambda: sources.append(cursor(out, then)), lambda: sources.append(cursor(out, other))
    )

    def advance() -> tuple[ast.expr, Ends]:
        done, target = Ends(), ast.copy_location(ast.Name(name, ast.Store()), test)
        out.branch(test, *(lambda x=x: done.extend(assigning(out, target, x)) for x in sources))
        return load(name, test), done

    return advance


def _generating(out: Splitter, node: ast.GeneratorExp) -> Cursor:
    """With several loops, each item after the first is looked for from the innermost."""
    loops, begun = cloned(node).generators, out.spare()
    # The front end goes through a kept iterator by a list of ticks, one more for each item. That
    # would make every state a new one, so here the one tick is used again.
    ticks = [x for x in ast.walk(loops[0]) if callee(x) == "_append" and is_free(loops[0])]
    if ticks:
        loops[0].ifs = [swapped(x, {ticks[0]: ast.Constant(None)}) for x in loops[0].ifs]
        items = out.held(loops[0].iter)
        first, names = _walking(out, items, items)
    else:
        first = cursor(out, loops[0].iter)
    if len(loops) > 1:
        out.run("BEGUN = False", node, BEGUN=begun)

    def advance() -> tuple[ast.expr, Ends]:
        resumed = out.test(expression("not BEGUN", node, BEGUN=begun)) if len(loops) > 1 else []
        done, outer = Ends(), 0
        for loop in loops:
            source = first if loop is loops[0] else cursor(out, loop.iter)
            head = len(out.blocks)
            spent = assigning(out, loop.target, source)
            if loop is loops[0]:
                done = spent
            else:
                out.link(spent, outer)
            if not is_free(loop):
                out.put("step", loop.iter)
            for test in loop.ifs:
                out.link(out.test(test), head)
            outer = head
        out.link(resumed, outer)
        if len(loops) > 1:
            out.run("BEGUN = True", node, BEGUN=begun)
        for tick in ticks[:1]:
            text = "if _isa(ITEMS, ('list',)) and _same(ITEMS, TICKS): AT = 0"
            out.put("run", template(text, node, TICKS=tick.args[0], **names)[0])  # type: ignore[attr-defined]
        return out.value(node.elt), done

    return advance
