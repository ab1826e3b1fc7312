"""A game that is stopped at every step, and copied there, ends as the rules do when left alone."""

import ast
import os
import random
import textwrap
from contextlib import suppress
from dataclasses import replace

import pytest

from sweep.engines.interface import Declined, Trapped
from sweep.engines.paused.game import CHANCE, END, PUBLIC, REAL, TRAPPED, WHOLE
from sweep.engines.play.paused_cells import PausedModel
from sweep.engines.python import PythonSampler
from sweep.errors import ConfigError, RuleError
from sweep.model.models import Limits
from sweep.rules.parse import parse_expression
from sweep.rules.syntax.snippet import Snippet
from sweep.rules.values.describing import in_full
from tests.engines.everyday import PROGRAMS
from tests.engines.everyday_programs import EVERYDAY
from tests.engines.native.programs import CONSTANTS, program
from tests.marks import slow_if
from tests.models import build

LONGER = int(os.environ.get("SWEEP_FUZZ", "0"))
QUICK = "yield", "star calls"
NAMES = [name for name in PROGRAMS if "text" not in name]  # dice in a text make it Python's alone
NAMES = NAMES if LONGER else sorted({*QUICK, "classes", "kept iterators", *NAMES[::5]})


class Stopping(ast.NodeTransformer):
    """Rolls a die in every function, loop and comprehension, so that the game stops in each."""

    def visit_FunctionDef(self, node):
        special = node.name.startswith("_") and node.name != "__init__"
        return node if special else self.visit_For(node)

    def visit_For(self, node):
        self.generic_visit(node)
        first = sum(isinstance(x, (ast.Global, ast.Nonlocal)) for x in node.body[:2])
        node.body[first:first] = ast.parse("die(2)").body
        return node

    visit_While = visit_For

    def visit_comprehension(self, node):
        self.generic_visit(node)
        node.ifs.append(ast.parse("die(2)").body[0].value)
        return node

    def visit_Call(self, node):
        return node if getattr(node.func, "id", "") == "print" else self.generic_visit(node)


def copied_throughout(game, state):
    """Before each step, it takes a copy, plays ahead on other dice, and goes back."""
    game.start(state)
    game.pausing, game.recording, stops = CHANCE, 1, 0
    while (stop := game.go(0)) != END:
        if stop == TRAPPED:
            raise Trapped
        stops += 1
        key = game.key[: game.write_key(WHOLE)].tolist()
        game.save(REAL)
        game.reseed(stops)
        with suppress(RuleError):
            game.go(0)
        game.restore(REAL)
        if stops % 2:
            game.tidy()
            kept = game.seen[PUBLIC], game.steps
            game.write_key(WHOLE)
            game.load(WHOLE)
            game.seen[PUBLIC], game.steps = kept
        assert game.key[: game.write_key(WHOLE)].tolist() == key
    return stops


def check(source, name, constants=None, states=2, **dials):
    """Gives how many stops were made on CPython, and natively."""
    source = ast.unparse(Stopping().visit(ast.parse(source))) + f"\nreveal({name})"
    model, cells = build(source, [name], constants, **dials)
    model = replace(model, aim=parse_expression(Snippet("0"), []), face_up=False)
    limits, stops = Limits(steps=3000), [0, 0]
    plain, paused = PythonSampler(model, cells, 0, limits).player(), PausedModel(model, limits)
    for inputs in map(cells.inputs, range(len(cells))):
        for state in range(states):
            try:
                expected = plain(inputs, state)[name]
            except RuleError as error:
                expected = error
            sights = set()
            for native in (False, True):
                try:
                    cell = paused.cell(inputs)
                    cell._sort = False  # which would reorder what nothing reads
                    game = cell.setting(native).game()
                    stops[native] += copied_throughout(game, state)
                except (Declined, Trapped):
                    continue
                except RuleError:
                    assert isinstance(expected, RuleError)
                    continue
                assert not isinstance(expected, RuleError)
                found = game.variable(name)
                assert found == expected or in_full(found) == in_full(expected)
                sights.add(game.seen[PUBLIC])
            assert len(sights) < 2
    return stops


@pytest.mark.parametrize("name", slow_if(lambda name: name not in QUICK, NAMES))
def test_everyday_python(name):
    lines = textwrap.dedent(PROGRAMS[name]).strip().split("\n")
    lines.insert("__future__" in lines[0], "n = die(3)")
    on_cpython, native = check("\n".join(lines), "x")
    assert native == on_cpython > 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(LONGER or 2))
def test_generated_programs_are_copied_at_every_step(seed):
    draw = random.Random(seed)
    while True:
        try:
            if seed % 2:
                stops = check(EVERYDAY.program(draw, 4), "out", case=range(4), level=[2])
            else:
                dials = {"case": range(8), "level": [3], "word": ["ab"]}
                stops = check(program(draw, 8), "out", CONSTANTS, **dials)
        except (ConfigError, SyntaxError):
            continue  # Python itself refuses some, and the added dice make sweep refuse others
        assert all(stops) or LONGER
        return


def test_text_that_is_built_from_constants_leaves_a_game_native():
    source = "n, sides = ''.join('2 w 6'.split()).split('w')\nx = choose([int(n), die(int(sides))])"
    model, cells = build(source, ["x"])
    model = replace(model, aim=parse_expression(Snippet("x"), ["x"]), face_up=True)
    assert PausedModel(model, Limits()).cell(cells.inputs(0)).setting(native=True).game()
