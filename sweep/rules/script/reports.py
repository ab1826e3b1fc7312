"""Skips what only reports: logs, timing, plots and files that are written.

    start = time.time()                         pass
    logging.debug("drew %s", deck.pop())   →    print(deck.pop())
    print(wins, time.time() - start)            print(wins, "…")

A statement that needs an unknown value is dropped, if all that it changes is then unknown too, and
is refused if not. What the dropped code does on the way is left to a `print`, which a run plays
only if it matters.
"""

import ast
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Any, TypeGuard

from sweep.rules import library
from sweep.rules.core import arguments, call, cloned
from sweep.rules.script.names import last_name
from sweep.rules.script.unknown import ARRAYS, Refusal, Unknowns, local_key
from sweep.rules.syntax import scopes
from sweep.rules.syntax.subset import is_special

_LAZY = ast.BoolOp, ast.IfExp, ast.Lambda, *scopes.COMPREHENSIONS

_RUNS = "how much of it runs"  # of a function, which may return early on an unknown test
_HOLDERS = ast.Name, ast.Attribute, ast.Subscript


def may_report(tree: ast.Module) -> bool:
    """A quick look, which most rules don't pass."""
    for node in ast.walk(tree):
        match node:
            case ast.Import([*aliases]) if any(x.name not in library.MODULES for x in aliases):
                return True
            case ast.ImportFrom(module) if module not in library.MODULES:
                return True
            case ast.Name(name) if name in (
                "open",
                "input",
                "exit",
                "quit",
                "SystemExit",
            ) or is_special(name):
                return True
    return False


def without_reports(tree: ast.Module, wanted: Collection[str]) -> tuple[ast.Module, list[Refusal]]:
    """The config reads the names in `wanted`."""
    unknown: dict[Hashable, Refusal] = {}
    shared: set[Hashable] = set()
    known = None
    while known != (known := (len(unknown), len(shared) if unknown else 0)):
        skipper = _Skipper(cloned(tree), unknown, shared, wanted)
    keys = (key for name in sorted(wanted) for key in (name, f".{name}"))
    return skipper.tree, [*skipper.refusals, *(unknown[key] for key in keys if key in unknown)]


def _is_plain_tuple(node: ast.expr) -> TypeGuard[ast.Tuple]:
    return isinstance(node, ast.Tuple) and not any(isinstance(x, ast.Starred) for x in node.elts)


def _sets_what_lasts(node: ast.AST) -> bool:
    if isinstance(node, (ast.Attribute, ast.Subscript)):
        return not isinstance(node.ctx, ast.Load)
    return isinstance(node, (ast.Global, ast.Nonlocal))


class _Skipper(Unknowns, ast.NodeTransformer):
    """One pass. `control` is what makes it unknown whether the present statement runs."""

    def __init__(
        self,
        tree: ast.Module,
        unknown: dict[Hashable, Refusal],
        shared: set[Hashable],
        wanted: Collection[str],
    ) -> None:
        super().__init__(tree, unknown, shared, wanted)
        self.control, self.loop_dropped = "", False
        self.tree: ast.Module = self.visit(tree)

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr):
            if source := self.source(node):
                self.refusals.append((node, source))
                return node
            return self.known(node)
        jumps = (ast.Break, ast.Continue) * (not self.loop_dropped)
        if self.control and isinstance(node, ast.Return) and not node.value and self.around[node]:
            self.unknown.setdefault(
                (self.key(self.around[node][-1][0]), _RUNS), (node, self.control)
            )
        elif self.control and isinstance(node, (*jumps, ast.Return, ast.Raise)):
            self.refusals.append((node, self.control))
        return super().visit(node)

    # Expressions

    def known(self, node: Any) -> Any:
        """An expression whose value is known, without the unknown values that it passes on."""
        if scopes.is_print(node):
            node.args = list(map(self.printed, node.args))
            node.keywords = [x for x in node.keywords if x.arg != "file" and not self.source(x)]
        elif self.seeds(node):  # by the clock, which is as good as no seed
            node.args = [x for x in node.args if not self.source(x)]
        elif functions := self.callees(node):
            node.args = [self.passed(x, n, functions) for n, x in enumerate(node.args)]
            for word in node.keywords:
                word.value = self.passed(word.value, word.arg or "", functions)
            self.known(node.func)
        else:
            for child in ast.iter_child_nodes(node):
                self.known(child)
        return node

    def printed(self, node: ast.expr) -> ast.expr:
        if not self.source(node):
            return self.known(node)  # type: ignore[no-any-return]
        if isinstance(node, ast.JoinedStr):
            node.values = list(map(self.printed, node.values))
            return node
        if isinstance(node, ast.FormattedValue) and any(self.effects(node)):
            return ast.copy_location(ast.FormattedValue(self.skipped(node, node), -1), node)
        return self.skipped(node, node, "…")

    def passed(self, node: ast.expr, place: int | str, functions: list[ast.FunctionDef]) -> Any:
        source = self.source(node)
        for function in functions:
            params = [arg.arg for arg in (*function.args.posonlyargs, *function.args.args)]
            is_method = isinstance(self.key(function), str) and str(self.key(function))[0] == "."
            params = params[is_method and params[:1] in (["self"], ["cls"]) :]
            name = place if isinstance(place, str) else "".join(params[place : place + 1])
            if name in (*params, *(arg.arg for arg in function.args.kwonlyargs)):
                self.give(local_key(function, name), node, source)
            elif source:
                self.refusals.append((node, source))
        return self.skipped(node, node) if source else self.known(node)

    def skipped(self, at: ast.AST, node: ast.AST, instead: str | None = None) -> ast.expr:
        """What stands in for an expression whose value nothing needs."""
        parts = list(self.effects(node))
        self.refusals += [(part, self.control) for part in parts if self.control]
        return call("print", at, *parts) if parts else ast.copy_location(ast.Constant(instead), at)

    def effects(self, node: ast.AST, sure: bool = True) -> Iterator[ast.expr]:
        """Those known parts of an expression that may use chance or change something.

        If it is `sure` to run, `print` is also left to judge those that only seem to read.
        """
        sure &= not self.control
        source = self.source(node)
        whole = isinstance(node, ast.expr) and not isinstance(node, (ast.Starred, ast.Slice))
        if isinstance(node, ast.Call) and source and not self.callees(node):
            given = arguments(node)
            self.refusals += [(part, source) for part in given if self.acts_later(part)]
            self.refusals += [(node, source)] * self.changes_the_game(node)
        if whole and (not source or self.callees(node)):
            if any(
                self.names.may_act(x) or (sure and self.names.may_stir(x)) for x in ast.walk(node)
            ):
                inner = node.value if isinstance(node, ast.FormattedValue) else node
                yield self.known(inner)
            return
        sure &= not isinstance(node, _LAZY)
        parts = [x for child in ast.iter_child_nodes(node) for x in self.effects(child, sure)]
        if self.names.may_act(node):
            match node:
                case ast.Call(ast.Attribute(items)) if isinstance(items, _HOLDERS) or self.source(
                    items
                ):
                    self.change(items, source)
                case ast.Call(function) if self.source(function) and not self.is_shared(function):
                    pass
                case _:
                    self.refusals.append((node, source))
        elif parts and isinstance(node, _LAZY):
            self.refusals.append((node, source))
        yield from parts

    def changes_the_game(self, node: ast.Call) -> bool:
        """Whether a skipped call may shuffle its list, or be to an instance that an array holds."""
        path = self.names.path(node.func)
        name, holder = (
            path.rpartition(".")[2] or last_name(node.func),
            getattr(node.func, "value", None),
        )
        if name == "shuffle" and not all(map(self.source, node.args)):
            return True
        return bool(
            holder and not path and self.source(holder) in ARRAYS and name in self.names.methods
        )

    def acts_later(self, node: ast.expr) -> bool:
        """Whether this is a function or a generator, which a skipped call might have run."""
        code: list[ast.AST] = [node] if isinstance(node, (ast.Lambda, ast.GeneratorExp)) else []
        for function in self.functions.get(self.key(node), []) if last_name(node) else ():
            code += [function] * ("property" not in map(last_name, function.decorator_list))
        parts = (part for one in code for part in ast.walk(one))
        return last_name(node) in self.names.iterators or any(
            self.names.may_act(x) or _sets_what_lasts(x) for x in parts
        )

    # Statements

    def dropped(self, node: ast.stmt, parts: Iterable[ast.AST]) -> ast.stmt:
        every = ast.Module([ast.Expr(part) for part in parts], [])  # type: ignore[arg-type]
        rest = self.skipped(node, every)
        return ast.copy_location(ast.Expr(rest) if isinstance(rest, ast.Call) else ast.Pass(), node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        match node.value:
            case ast.Call(ast.Attribute(items), args) as made if self.control and not self.callees(
                made
            ):
                if self.names.may_act(made):
                    self.change(items, self.control)
                    return self.dropped(node, args)
        if self.control or self.source(node.value):
            return self.dropped(node, [node.value])
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign) -> ast.AST:
        if node.value is None:
            return node
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        if len(targets) == 1 and self.unpacked(targets[0], node.value):
            return node
        source = self.source(node.value) or self.control
        for target in targets:
            self.give(target, node.value, source)
        each = (part for target in targets for part in getattr(target, "elts", [target]))
        if not (source or all(map(self.source, each))):
            for part in (*targets, node.value):
                self.known(part)
            return node
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            node.value = self.skipped(node, node.value)  # a dataclass keeps its field
            return ast.copy_location(ast.Pass(), node) if is_special(node.target.id) else node
        return self.dropped(node, [node.value, *targets])

    visit_AnnAssign = visit_AugAssign = visit_Assign

    def visit_If(self, node: ast.If | ast.While | ast.For) -> ast.AST:
        head = node.iter if isinstance(node, ast.For) else node.test
        outer, source = self.control, self.source(head) or self.control
        if isinstance(node, ast.For):
            self.give(node.target, head, source)
        if not source:
            self.known(head)
        kept = self.dropped(node, [head]) if source else node
        self.control, around = source, self.loop_dropped
        self.loop_dropped = around if isinstance(node, ast.If) else bool(source)
        node.body, self.loop_dropped = self.block(node.body), around
        node.orelse, self.control = self.block(node.orelse), outer
        return kept

    visit_While = visit_For = visit_If

    def block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        holder = ast.Module(body, [])
        self.generic_visit(holder)
        return holder.body

    def visit_With(self, node: ast.With) -> Any:
        if not all(self.source(item.context_expr) for item in node.items):
            return self.generic_visit(node)
        for item in node.items:
            if item.optional_vars:
                self.give(item.optional_vars, item.context_expr, self.source(item.context_expr))
        return [self.dropped(node, [x.context_expr for x in node.items]), *self.block(node.body)]

    def visit_Return(self, node: ast.Return) -> ast.AST:
        function = self.around[node][-1][0] if self.around[node] else node
        decorators = (x for one in getattr(function, "decorator_list", ()) for x in ast.walk(one))
        hidden = any(getattr(x, "id", "") in self.names.own for x in decorators)
        if hidden or is_special(getattr(function, "name", "__top__")):  # who calls it is unknown
            return self.generic_visit(node)
        if node.value and (source := self.source(node.value)):
            self.give(key := self.key(function), node.value, source)
            self.shared.add(key)  # so no call of it under another name is skipped
            if _is_plain_tuple(node.value):
                node.value.elts = [self.given((key, n), x) for n, x in enumerate(node.value.elts)]
            else:
                node.value = self.given((key, None), node.value)
        return self.generic_visit(node)

    def given(self, target: Hashable, value: ast.expr) -> Any:
        self.give(target, value, source := self.source(value))
        return self.skipped(value, value) if source else self.known(value)

    def unpacked(self, target: ast.expr, value: ast.expr) -> bool:
        """Follow `wins, start = 0, time()` or `wins, seconds = play()` name by name, if it can."""
        if self.control or not _is_plain_tuple(target):
            return False
        names = [part for part in target.elts if isinstance(part, ast.Name)]
        key = self.key(value.func) if isinstance(value, ast.Call) and self.callees(value) else None
        if _is_plain_tuple(value) and len(names) == len(target.elts) == len(value.elts):
            value.elts = list(map(self.given, names, value.elts))
        elif key and (key, None) not in self.unknown and names == target.elts:
            for n, name in enumerate(names):
                self.give(name, value, self.unknown.get((key, n), (value, ""))[1])
            self.known(value)
        else:
            return False
        return True

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        args = node.args
        positional = [*args.posonlyargs, *args.args][::-1][: len(args.defaults)][::-1]
        for params, values in ((positional, args.defaults), (args.kwonlyargs, args.kw_defaults)):
            for n, (param, value) in enumerate(zip(params, list(values), strict=True)):
                if value:
                    values[n] = self.passed(value, param.arg, [node])
        node.decorator_list, outer = [*map(self.visit, node.decorator_list)], self.control
        if early := self.unknown.get((self.key(node), _RUNS)):
            self.control = early[1]
        node.body, self.control = self.block(node.body), outer
        return node
