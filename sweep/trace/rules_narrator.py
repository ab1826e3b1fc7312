"""Narrates one trial of rules, by running them with a hook after every statement."""

import ast
import pickle
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from pathlib import PurePath
from typing import Any

from sweep.chance.dice import Chance
from sweep.chance.objects import Instance, unmangled
from sweep.engines.python import PythonSampler
from sweep.errors import RuleError
from sweep.model.models import Limits
from sweep.rules import library
from sweep.rules.core import call, cloned, expression
from sweep.rules.parse import Rules
from sweep.rules.runtime.guard import FILENAME
from sweep.rules.runtime.interpreter import fresh
from sweep.rules.signature import unpacks
from sweep.rules.syntax.chains import is_added
from sweep.rules.syntax.namespace import Namespace
from sweep.rules.syntax.scopes import bound_in, is_print, mentions_print
from sweep.rules.values.describing import display
from sweep.trace.prints import LEFT_OUT, Printer, own_variables
from sweep.trace.transcript import (
    MOST_ROWS,
    Detail,
    Prints,
    Say,
    Transcript,
    abridged,
    innermost_frame,
    narrated_chance,
)

END_LINES = 40  # told in full at each end of a long trial, unless its prints tell the story
OUTLINE = "of the next {:,} lines, only prints, chance and choices; --full tells them all"

MAX_WATCHED_ITEMS = 10_000  # a larger container is shown only when it is assigned
SHORT_VALUE = 30  # one that reads longer is told by the items that changed, if they are few
FEW_ITEMS = 4

_Placed = ast.stmt | ast.pattern | ast.ExceptHandler
_ASSIGNMENTS = ast.Assign, ast.AnnAssign, ast.AugAssign
_SIMPLE = *_ASSIGNMENTS, ast.Expr, ast.Delete, ast.Assert
# How the lowering treats the first three depends on where they stand, and the last tells of itself.
_UNWRAPPED = ("random.random", "random.seed", "random.Random", "random.randint")


def narrate_rules(
    sampler: PythonSampler, inputs: Mapping[str, Any], state: int, say: Say, detail: Detail
) -> Mapping[str, Any]:
    """Tell the trial, and give its results. Raises RuleError if it fails."""
    rules, limits = sampler.rules, sampler.limits
    others = [file for file in rules.snippet.others if file.text]
    lines = "\n".join(file.text.rstrip() for file in (rules.snippet, *others)).split("\n")
    widest = max(len(line.partition("  #")[0].rstrip()) for line in lines)
    digits = len(str(rules.snippet.line + len(lines)))
    digits += max((len(PurePath(file.file).name) + 1 for file in others), default=0)
    # The ending comes from the engine itself, and so do the decisions.
    chance, results = Chance(), None
    try:
        results = sampler.player(chance, told=True)(inputs, state)
    except RuleError as error:
        failure = error
    narrator = _Narrator(rules, limits, False, chance.chooser)
    ending, lines_run = narrator.tell(inputs, state), narrator.lines_run
    long = detail == "usual" and lines_run > MOST_ROWS
    with abridged(say) if long else nullcontext(say) as say:
        transcript = Prints(say) if detail == "brief" else Transcript(say, digits + 1, widest)
        ends = END_LINES
        if mentions_print(rules.tree):
            printing = _Narrator(rules, limits, True, chance.chooser)
            # The checker can't see every way for a print to matter: list(g) uses up a generator.
            if printing.tell(inputs, state) == ending:
                narrator, ends = printing, 0
            else:
                transcript.remark(LEFT_OUT)
        if detail != "brief":
            last = END_LINES if results is None else ends
            narrator.untold = range(ends, lines_run - last) if long else range(0)
        narrator.heard = transcript
        narrator.tell(inputs, state)
    if results is None:
        raise failure
    return results


class _Hooks(ast.NodeTransformer):
    """Adds the narrator's calls. Their names start with `!`, so the rules can't clash with them."""

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(
            node, (ast.Module, ast.stmt, ast.match_case, ast.ExceptHandler)
        ) or is_print(node):
            return node
        if isinstance(node, ast.ClassDef):
            node.body = [self.visit(x) if isinstance(x, ast.FunctionDef) else x for x in node.body]
            sets = any(isinstance(x, _ASSIGNMENTS) and x.value for x in node.body)
            return [node, *[_after("done", node)] * sets]
        self.generic_visit(node)
        if is_added(node):
            return node
        if isinstance(node, (ast.If, ast.While)):
            node.test = _hook("test", node, expression("not not X", node.test, X=node.test))
        elif isinstance(node, ast.Match):
            node.subject = _hook("matches", node, node.subject)
        elif isinstance(node, ast.match_case):
            node.body.insert(0, _after("done", node.pattern, node.pattern))
        elif isinstance(node, ast.ExceptHandler):
            node.body.insert(0, _after("done", node))
        elif isinstance(node, ast.For):
            node.body.insert(0, _after("done", node, node.target))
        elif isinstance(node, ast.FunctionDef):
            node.body.insert(0, _after("called", node))
        elif isinstance(node, ast.Return):
            node.value = _hook("returns", node, node.value or ast.Constant(None))
        elif isinstance(node, (ast.Break, ast.Continue)):
            return [_after("done", node), node]
        elif isinstance(node, _SIMPLE) and not _is_docstring(node):
            return [node, _after("done", node, node)]
        return node


class _LibraryHooks(ast.NodeTransformer):
    """Marks each call of the library that uses chance, so that it is told by its own name."""

    def __init__(self, names: Namespace) -> None:
        self.names = names

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        name, path = getattr(node.func, "id", ""), self.names.path(node.func)
        if name in ("roll", "pool") and name not in self.names.functions and not path:
            if library.function(name, node) == library.function(name):
                return node
            words = ast.unparse(node) if not any(map(_is_hook, ast.walk(node))) else f"{name}()"
            return call("!gave", node, ast.Constant(words), node)
        if not path.startswith("random.") or path in _UNWRAPPED or unpacks(node):
            return node
        # The dice within it go untold, from the moment that its last argument is known.
        if node.keywords:
            node.keywords[-1].value = call("!within", node, node.keywords[-1].value)
        elif node.args:
            node.args[-1] = call("!within", node, node.args[-1])
        return call("!gave", node, ast.Constant(f"{ast.unparse(node.func)}()"), node)


def _is_hook(node: ast.AST) -> bool:
    return getattr(node, "id", "").startswith("!")


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _hook(name: str, at: _Placed, argument: ast.expr) -> ast.expr:
    return call(f"!{name}", at, ast.Constant(at.lineno), argument)


def _after(name: str, at: _Placed, *assigning: ast.AST) -> ast.stmt:
    names = ast.Constant(" ".join(sorted(bound_in(assigning))))
    return ast.copy_location(ast.Expr(_hook(name, at, names)), at)


class _Narrator(Printer):
    """Tells every line that it runs, but of those whose count is in `untold` only the events."""

    def __init__(self, rules: Rules, limits: Limits, prints: bool, recall: Any) -> None:
        marked = _LibraryHooks(Namespace(rules.tree, rules.inputs)).visit(cloned(rules.tree))
        chance = narrated_chance(self._rolled, self._telling)
        super().__init__(rules, _Hooks().visit(marked), limits, chance, prints)
        chance.chooser = self._recall = recall
        hooks = "_done", "_called", "_test", "_returns", "_matches", "_within", "_gave"
        self.runtime.builtins |= {name: getattr(self, name) for name in hooks}
        self.untold, self.lines_run, self._in_library = range(sys.maxsize), 0, False
        self._seen: dict[int, dict[str, bytes | None]] = {}  # by depth of calls; 0 is the globals

    def tell(self, inputs: Mapping[str, Any], state: int) -> object:
        """Gives something that is equal for two plays only if they ended alike."""
        self._seen = {0: {x: _frozen(fresh(inputs[x])) for x in self.rules.reads if x in inputs}}
        self._length, self.lines_run, self._in_library = self.lines_run, 0, False
        self._mark()
        if self._recall:
            self._recall.stream, self._recall.met = self.chance.stream, 0
        if (failure := self.play(inputs, state)) and failure.line is not None:
            self._note(failure.line, "fails")
        return str(failure), self.ending(), self.lines_run

    def _telling(self) -> bool:
        return bool(self.heard) and not self._printing

    def _note(self, line: int, note: str = "") -> None:
        snippet = self.rules.snippet
        code, (file, own) = snippet.code_at(line), snippet.locate(line)
        place = str(own) if file is snippet else f"{PurePath(file.file).name}:{own}"
        if self.heard:
            self.heard.note(place, code.partition("  #")[0].rstrip(), note)

    def _rolled(self, note: str) -> None:
        if not self._in_library and (frame := innermost_frame([FILENAME])):
            self._note(frame.f_lineno, note)

    def _within(self, argument: Any) -> Any:
        self._in_library = True
        return argument

    def _gave(self, called: str, value: Any) -> Any:
        self._in_library = False
        if self._telling() and value is not None:
            self._rolled(f"{called} -> {display(value)}")
        return value

    def _ran(self, line: int, notes: Callable[[], Iterator[str]]) -> None:
        if self._printing:
            return
        if self.heard:
            for note in () if self.lines_run in self.untold else list(notes()) or [""]:
                self._note(line, note)
            self.heard.end_line()
        self.lines_run += 1
        self._mark()

    def _mark(self) -> None:
        """Say where the outline starts, and where it stops."""
        if not (self.heard and self.untold) or self.untold.stop > self._length:
            return
        if self.lines_run == self.untold.start:
            self.heard.remark(OUTLINE.format(len(self.untold)))
        elif self.lines_run == self.untold.stop < self._length:
            self.heard.remark("the last lines, in full")
            self._seen.clear()
            list(self._changes(""))

    def _done(self, line: int, assigned: str) -> None:
        self._ran(line, lambda: self._changes(assigned))

    def _called(self, line: int, assigned: str) -> None:
        self._seen[self.runtime.depth] = {}
        self._done(line, assigned)

    def _test(self, line: int, value: Any) -> bool:
        holds = bool(value)
        self._ran(line, lambda: iter([*self._changes(""), "yes" if holds else "no"]))
        return holds

    def _returns(self, line: int, value: Any) -> Any:
        self._ran(line, lambda: iter([*self._changes(""), f"returns {display(value)}"]))
        return value

    def _matches(self, line: int, value: Any) -> Any:
        self._ran(line, lambda: iter([*self._changes(""), display(value)]))
        return value

    def _changes(self, assigned: str) -> Iterator[str]:
        """Notes on the variables in reach that were just assigned, or have changed."""
        frame = innermost_frame([FILENAME])
        assert frame is not None
        # At depth 0 the locals are the globals.
        scopes = {self.runtime.depth: frame.f_locals, 0: frame.f_globals}
        names = set(assigned.split())
        for depth, variables in scopes.items():
            seen = self._seen.setdefault(depth, {})
            for name, value in own_variables(variables):
                before, now = seen.get(name), _frozen(value)
                if name in names or name not in seen or before != now:
                    yield from _differences(name, None if name in names else before, value)
                seen[name] = now
                names.discard(name)


def _frozen(value: Any) -> bytes | None:
    """A value's state for comparing later. Pickle copes with shared and circular parts."""
    if isinstance(value, Iterator) or (
        isinstance(value, Instance) and value.cls.role != "instance"
    ):
        return None
    if isinstance(value, (list, tuple, dict)) and len(value) > MAX_WATCHED_ITEMS:
        return None
    try:
        return pickle.dumps(value)
    except (TypeError, RecursionError, pickle.PicklingError):
        return None


def _differences(name: str, frozen: bytes | None, value: Any) -> list[str]:
    whole = [f"{name} = {display(value)}"]
    if frozen is None or len(display(value)) <= SHORT_VALUE:
        return whole
    before, keys = pickle.loads(frozen), None
    if isinstance(value, list) and isinstance(before, list) and len(before) == len(value):
        keys = list(range(len(value)))
    elif isinstance(value, dict) and isinstance(before, dict) and before.keys() <= value.keys():
        keys, before = list(value), dict.fromkeys(value, ...) | before
    elif isinstance(value, Instance) and isinstance(before, Instance):
        old, new = (
            {unmangled(key): display(item) for key, item in x.attributes.items()}
            for x in (before, value)
        )
        notes = [f"{name}.{key} = {text}" for key, text in new.items() if old.get(key) != text]
        return notes if len(notes) <= FEW_ITEMS and old.keys() <= new.keys() else whole
    changed = [key for key in keys or () if display(before[key]) != display(value[key])]
    items = [f"{name}[{display(key)}] = {display(value[key])}" for key in changed]
    return items if 0 < len(items) <= FEW_ITEMS else whole
