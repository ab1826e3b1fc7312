"""Short ways to load a config, or to see why it is refused."""

import textwrap
from pathlib import Path

import pytest

from sweep.config.config import Overrides
from sweep.config.load import load_config, parse_config
from sweep.errors import ConfigError

ROOT = Path(__file__).parents[2]
SHIPPED = sorted([*ROOT.glob("configs/*.yaml"), *ROOT.glob("tests/cases/*.yaml")])
MODEL = "model: {rules: x = die(6), record: {x: number}}\n"
SCRIPTED = "model: {python: %s, record: {x: number}}\ndials: {players: 2..3}\n"


def load(text, *sets, **flags):
    """The config in this text, with a small model at its end unless it has its own."""
    text = textwrap.dedent(text).removeprefix("\n")
    if "model:" not in text:
        text = f"{text}\n{MODEL}"
    return parse_config(text, "game.yaml", Overrides(sets=sets, **flags))


def load_files(folder, files, python="game.py:play", **flags):
    for name, text in {**files, "game.yaml": SCRIPTED % python}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config(folder / "game.yaml", Overrides(**flags))


def problems(text, *sets, **flags):
    with pytest.raises(ConfigError) as caught:
        load(text, *sets, **flags)
    assert caught.value.exit_status == 2
    assert all(problem.place and problem.fix for problem in caught.value.problems)
    return caught.value.problems


def refusal(text, *sets, **flags):
    """The one problem with this config."""
    (problem,) = problems(text, *sets, **flags)
    return problem


def pointed(problem):
    """The line from the problem's column on."""
    return problem.place.text[problem.place.column - 1 :]


def column(config, name):
    return [config.cells.inputs(cell)[name] for cell in range(len(config.cells))]


def rows(config):
    cells = config.cells
    return [tuple(cells.setting(cell).values()) for cell in range(len(cells))]


def meaning(config):
    """All that a config says, apart from where it says it. `repr` tells 2 from 2.0."""
    targets = config.targets
    bounds = [(w.column, w.weight, w.low, w.high) for w in (targets.want if targets else ())]
    return repr(
        (
            (config.name, config.description, config.trials, config.seed, config.method),
            (config.precision, config.limits, config.pruned, config.model.records),
            config.model.identity(),
            [config.cells.inputs(cell) for cell in range(len(config.cells))],
            [(*band[:2], *(end and end.snippet.text for end in band[2:])) for band in bounds],
            targets and (targets.across, targets.adjust),
        )
    )
