"""Picks a draft's constants, its trial and its number of trials, and writes it out."""

import ast
import builtins
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from sweep.config.drafting import likely_results
from sweep.config.drafting.guesses import LEAST_LOOP, Guesses, is_asked, number
from sweep.config.sections.record_entries import RESERVED
from sweep.config.yaml.scalars import quoted
from sweep.graphs import reachable
from sweep.model.models import Limits
from sweep.rules.script.names import ScriptNames, assignments, last_name, owner, scoped
from sweep.rules.script.top_constants import is_main_block
from sweep.rules.script.unknown import ARRAYS
from sweep.rules.syntax import scopes

# A draft's run plays about this many games, and allows each so many steps.
GAMES = {"rules": 1_000_000, "python": 100_000}
STEPS_A_GAME = 5_000
# A longer loop is cut short, as one trial of it would outgrow the native engine and the caps.
LONGEST_LOOP, SHORT_LOOP = 100_000, 10_000
LEAST_TRIALS, MOST_TRIALS = 10, 10_000

_ASKED = "the script asks for this: write yours"
_CLOCKS = {"time", "timeit", "datetime"}
_DEALING = {"pop", "popleft", "remove", "draw", "deal", "shuffle", "next"}


class Draft:
    """`tree` is the script, and `modules` are its own. `notes` are on some constants."""

    def __init__(self, tree: ast.Module, modules: list[ast.Module]) -> None:
        self.tree, self.files = tree, [tree, *modules]
        self.whole = ast.Module([node for file in self.files for node in file.body], [])
        self.guesses, self.names = Guesses(self.whole), ScriptNames(self.whole)
        self.notes, self.trial = dict[str, str](), ""
        self.constants = self._constants()
        self.results = self._best(tree)
        self.games = max(map(self.guesses.passes, ast.walk(self.whole)))
        # One game is the best trial, but without its loop a deck would no longer carry over.
        plain = scopes.own_nodes(node for node in tree.body if not is_main_block(node))
        runs_anyway = any(self.guesses.passes(x) >= LEAST_LOOP for x in self._reached(plain))
        if not (self.results or runs_anyway or self._carries_over()) and self._play(self._loops()):
            self.games = 1
        for function in scopes.definitions(tree).values() if not self.results else ():
            self.results += self._best(function)
        if not self.results:
            self._play(filter(is_main_block, tree.body))
        counts = [name for name, given in self.constants.items() if given == self.games]
        if self.games > LONGEST_LOOP and len(counts) == 1:
            self.notes[counts[0]] = f"the script has {self.games:,}; the trials make up for that"
            self.games = self.constants[counts[0]] = SHORT_LOOP

    def text(self, key: str, file: str) -> str:
        """`key` is `rules` or `python`."""
        lines = ["model:", f"  {key}: {quoted(file)}"]
        lines += [f"  trial: {quoted(self.trial)}"] * bool(self.trial)
        lines.append("  record:  # likely results; keep those that you want")
        taken = {*RESERVED, *self.constants}
        for name, kind, value, per in self.results:
            label = next(x for n in range(1, 999) if (x := name + f"_{n}" * (n > 1)) not in taken)
            taken.add(label)
            keys = [f"value: {quoted(value)}"] * (value != label) + ["per: entry"] * per
            shape = f"{{kind: {kind}, {', '.join(keys)}}}" if keys else kind
            lines.append(f"    {label}: {shape}" + "  # where a trial has that entry" * per)
        lines += ["    result: number  # name a variable of the script's"] * (not self.results)
        if self.constants:
            lines.append("constants:  # to sweep one, move it under `dials:` and list its values")
        for name, given in self.constants.items():
            note = f"  # {self.notes[name]}" if name in self.notes else ""
            lines.append(f"  {name}: {given!r}{note}")
        games = self.games if self.games >= LEAST_LOOP else 1
        lines.append(f"trials: {min(max(GAMES[key] // games, LEAST_TRIALS), MOST_TRIALS)}")
        if games > 1:
            lines[-1] += f"  # each has the script's loop of {games:,}"
        if key == "rules" and games * STEPS_A_GAME > Limits.steps:
            lines.append(f"limits: {{steps: {games * STEPS_A_GAME}}}")
        return "\n".join(lines) + "\n"

    def _constants(self) -> dict[str, float]:
        """The numbers at the top of its files that it reads, and never sets again."""
        nodes = list(ast.walk(self.whole))
        read = {last_name(x) for x in nodes if isinstance(getattr(x, "ctx", None), ast.Load)}
        read -= {name for x in nodes if isinstance(x, ast.Global) for name in x.names}
        tops = (x for x in scopes.own_nodes(self.whole.body) if isinstance(x, ast.Name))
        stores = Counter(node.id for node in tops if isinstance(node.ctx, ast.Store))
        found: dict[str, float] = {}
        for node in (x for x in self.whole.body if isinstance(x, (ast.Assign, ast.AnnAssign))):
            for target, value in assignments(node):
                name, given = getattr(target, "id", "_"), number(value)
                if ast.unparse(value).startswith(("int(input(", "float(input(")):
                    given, self.notes[name] = 1, _ASKED
                if given is not None and name[0] != "_" and stores[name] == 1 and name in read:
                    found[name] = given
        return found

    def _best(self, scope: ast.Module | ast.FunctionDef) -> list[likely_results.Result]:
        """No timings; and, since rules lack them, arrays only if there is nothing else."""
        found = list(likely_results.of_body(scope, self.guesses, self.constants))
        found = [one for one in found if one is next(x for x in found if x.value == one.value)]
        found = [one for one in found if not self._needs(one) & _CLOCKS]
        return [one for one in found if not self._needs(one) & {*ARRAYS}] or found

    def _needs(self, result: likely_results.Result) -> set[str]:
        parts = self.guesses.sources(ast.parse(result.value, mode="eval").body)
        return {self.names.path(part).partition(".")[0] for part in parts}

    def _carries_over(self) -> bool:
        """Whether a function may change a global, or what one holds."""
        shared = scopes.assigned_in(x for x in self.whole.body if not is_main_block(x))
        shared -= {name for name in shared if self.guesses.kind(ast.Name(name))}
        for node, around in scoped(self.whole):
            held: list[ast.AST] = []
            match node:
                case ast.Global():
                    return True
                case ast.Call(named, args) if last_name(named) in _DEALING or self.guesses.called(
                    node
                ):
                    held += [named, *args]
                case ast.Attribute(inner, _, ast.Store()) | ast.Subscript(inner, _, ast.Store()):
                    held.append(inner)
            names = (getattr(x, "id", "") for one in held for x in ast.walk(one))
            if around and any(name in shared and not owner(name, around) for name in names):
                return True
        return False

    def _play(self, blocks: Iterable[ast.AST]) -> bool:
        """Make a trial of the first call in these that gives results, and can stand alone."""
        for block in blocks:
            inner = (x for x in ast.walk(block) if isinstance(x, ast.While) and x is not block)
            turns = {part for loop in inner for part in ast.walk(loop)}
            for call in (x for x in ast.walk(block) if isinstance(x, ast.Call) and x not in turns):
                targets, found = likely_results.of_call(call, self.guesses)
                constants, lines = dict(self.constants), list[str]()
                if found and self._supply(named := self._with_names(call), block, lines):
                    self.trial = "; ".join([*lines, f"{targets} = {ast.unparse(named)}"])
                    self.results = found
                    return True
                self.constants = constants
        return False

    def _reached(self, nodes: Iterable[ast.AST]) -> Iterable[ast.AST]:
        """Those nodes, and all within the functions that they call."""
        return reachable(nodes, lambda x: ast.walk(f) if (f := self.guesses.called(x)) else ())

    def _loops(self) -> Iterator[ast.AST]:
        """The long ones, or those of unknown length, that `trial` may keep from running."""
        blocks = (x for x in self.tree.body if is_main_block(x) or isinstance(x, ast.FunctionDef))
        for loop in (node for block in blocks for node in ast.walk(block)):
            head = loop.generators[0] if isinstance(loop, scopes.COMPREHENSIONS) else loop
            passes = -1 if isinstance(loop, ast.comprehension) else self.guesses.passes(head)
            yield from [loop] * (passes == 0 or passes >= LEAST_LOOP)

    def _with_names(self, call: ast.Call) -> ast.Call:
        """With a new constant for each number that is passed, or typed in."""
        words = []
        for param, value in self.guesses.arguments(call).items():
            if param not in self._globals() and (number(value) is not None or is_asked(value)):
                self._add_constant(param, value)
                value = ast.Name(param, ast.Load())
            words.append(ast.keyword(param, _without_args(value)))
        return ast.Call(call.func, [], words)

    def _supply(self, node: ast.expr, block: ast.AST, lines: list[str]) -> bool:
        """Add the constants and the lines that give its names their values, if those are clear."""
        known = {*self._globals(), *dir(builtins), *scopes.assigned_in(ast.walk(node))}
        for name in dict.fromkeys(x.id for x in ast.walk(node) if isinstance(x, ast.Name)):
            made = [
                _without_args(x) for target, x in assignments(block) if last_name(target) == name
            ]
            if name in known or name in self.constants:
                continue
            if len(made) == 1 and name not in map(last_name, ast.walk(made[0])):
                if not self._supply(made[0], ast.Pass(), lines):
                    return False
                lines.append(f"{name} = {ast.unparse(made[0])}")
            elif not self._add_constant(name, ast.Name(name)):
                return False
        return not is_asked(node)

    def _add_constant(self, name: str, value: ast.expr) -> bool:
        if self.guesses.kind(value) == "number" or any(map(is_asked, self.guesses.sources(value))):
            for part in self.guesses.sources(value):
                if number(part) is not None or is_asked(part):
                    self.constants[name] = 1 if is_asked(part) else number(part) or 0
                    self.notes |= {name: _ASKED} if is_asked(part) else {}
                    return True
        return False

    def _globals(self) -> set[str]:
        """The names that have a value under `trial`, or that a constant would replace."""
        body = [node for node in self.whole.body if not is_main_block(node)]
        classes = (node.name for node in body if isinstance(node, ast.ClassDef))
        return {*scopes.bound_in(body), *classes, *self.names.imports}


def _without_args(node: ast.expr) -> ast.expr:
    """A constant `players` can take the place of argparse's `args.players`."""
    return ast.parse(
        re.sub(r"\b(args|\w+\.parse_args\(\))\.", "", ast.unparse(node)), mode="eval"
    ).body
