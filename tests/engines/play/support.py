"""Small games with choices, and a brute-force expectimax to judge them by."""

import json
import textwrap
from collections import Counter
from pathlib import Path

from sweep.chance.dice import Chance
from sweep.config.load import load_config
from sweep.engines.registry import build
from sweep.rules.runtime.guard import compile_guarded
from sweep.rules.runtime.interpreter import Runtime

GAMES = Path(__file__).parent / "games"


def written(folder, rules, aim="x", record=None, model=(), **keys):
    """An aim that is one number is for two rivals."""
    aim = {"versus": aim} if isinstance(aim, str) and aim[0] != "[" else aim
    record = record or {"x": "number"}
    model = {
        "rules": textwrap.dedent(rules),
        "aim": aim,
        "record": record,
        "face_up": True,
        **dict(model),
    }
    path = folder / "game.yaml"
    path.write_text(json.dumps({"model": model, **keys}))
    return path


def distribution(path, cell=0):
    """Of the first record."""
    config = load_config(path)
    solution = build("exact", config.model, config.cells, 0, config.limits).solve(
        config.cells.inputs(cell)
    )
    return dict(zip(solution.values[0].tolist(), solution.probs[0].tolist(), strict=True))


def mean(path, cell=0):
    return sum(value * share for value, share in distribution(path, cell).items())


class Fork(Exception):
    """The script has run out. The arguments are the seat, or None for chance, and the branches."""


class Scripted(Chance):
    """Takes each die and each decision from a list."""

    def next(self, seat, count):
        if not self.script:
            raise Fork(seat, count)
        return self.script.pop()

    def _face(self, faces):
        return faces[self.next(None, len(faces))]

    def _pool(self, n, faces):
        return sorted(self._face(faces) for _ in range(n))

    def _draw(self, bag, n):
        return sorted(bag.take(self.next(None, len(bag))) for _ in range(n))

    def _shuffle(self, items):
        return [items.pop(self.next(None, len(items))) for _ in range(len(items))]

    def _chosen(self, question):
        return self.next(question.seat, len(question.options))


class Expectimax:
    """Searches the whole tree of a game, by playing the rules as written along each path."""

    def __init__(self, path):
        config = load_config(path)
        self.chance, self.inputs = Scripted(), config.cells.inputs(0)
        self.code, self.runtime = (
            compile_guarded(config.model.played.core),
            Runtime(10**6, self.chance),
        )
        self.best = {}
        _, self.distribution = self.search(())

    def search(self, path):
        """Each seat's aim on average, and the distribution of `x`."""
        self.chance.script, variables = list(reversed(path)), dict(self.inputs)
        try:
            self.runtime.run(self.code, variables)
            aim = variables["#aim"]
            return aim if isinstance(aim, list) else [aim, -aim], {variables["x"]: 1.0}
        except Fork as fork:
            seat, count = fork.args
        branches = [self.search((*path, branch)) for branch in range(count)]
        if seat is not None:
            best = max(aims[seat] for aims, _ in branches)
            self.best[path] = [n for n, b in enumerate(branches) if b[0][seat] > best - 1e-9]
            branches = [branches[n] for n in self.best[path]]
        count, shares = len(branches), Counter()
        for _, found in branches:
            shares.update({value: share / count for value, share in found.items()})
        return [sum(aims) / count for aims in zip(*(b[0] for b in branches), strict=True)], shares

    def play(self, state, decisions):
        """`x`, where the rules as written run on this stream and take these, which must be best."""
        path, best, chance, made = [], self.best, Chance(), iter(decisions)
        chance.stream.state, below = state, chance.stream.below

        class Following(Scripted):
            def next(self, seat, count):
                branch = below(count) if seat is None else next(made).option
                assert seat is None or branch in best[tuple(path)]
                path.append(branch)
                return branch

        Runtime(10**6, Following()).run(self.code, variables := dict(self.inputs))
        return variables["x"]
