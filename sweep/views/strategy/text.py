"""What `sweep strategy` prints."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from sweep.config.config import Config
from sweep.engines.paused.setting import Setting
from sweep.engines.play.paused_cells import PausedCell, PausedModel
from sweep.engines.play.secrets.solving import Mixing, solve
from sweep.engines.play.secrets.telling import mixed_choices
from sweep.engines.play.situations import Choice, choices_of
from sweep.errors import RuleError, SweepError, UsageError, printable
from sweep.model.models import RulesModel
from sweep.runner.notes.choices import solves
from sweep.runner.notes.failures import cell_name
from sweep.runner.notes.summary import counted
from sweep.runner.one_cell import require_one_cell
from sweep.views.strategy.rules_of_thumb import rules_of

MOST_OPTIONS = 12


def solved(config: Config) -> tuple[list[float], list[Choice]]:
    """The average of each entry of the aim under best play, and the choices."""
    model = config.model
    if not (isinstance(model, RulesModel) and solves(model)):
        raise UsageError(
            "there is no best play to explain: the rules need a `choose` with no `think`, "
            "as in `move = choose(moves)`, and the model an `aim`"
        )
    require_one_cell(config, "a strategy is for")
    try:
        cell = PausedModel(model, config.limits).cell(config.cells.inputs(0))
        return cell.attempt(partial(_described, cell))
    except RuleError as error:
        raise SweepError(printable(model.located(error))) from None


def _described(cell: PausedCell, setting: Setting) -> tuple[list[float], list[Choice]]:
    graph = solve(setting, for_records=False, telling=True)
    if isinstance(graph, Mixing):
        return graph.aims, mixed_choices(graph, cell)
    return graph.values[: 2 * graph.aims : 2].tolist(), choices_of(graph)


def explanation(config: Config, aims: Sequence[float], choices: Sequence[Choice]) -> Iterator[str]:
    model = config.model
    assert isinstance(model, RulesModel) and model.aim
    averages = ", ".join(f"{aim + 0.0:.6g}" for aim in aims)
    yield f"Best play in {config.name}, {cell_name(config.cells, 0)}"
    yield f"The aim, {model.aim.snippet.text.strip()}, averages {averages}."
    if not choices:
        yield "No game of this cell comes to a choice."
    elif choices[0].among:
        listed = sum(len(choice.reached) for choice in choices)
        yield (
            f"All {choices[0].among:,} situations are solved, but are too many to list. "
            f"What follows, and --out, is only of {listed:,} from the game's opening."
        )
    for choice in choices:
        code = model.rules.snippet.code_at(choice.line)
        seat = "" if choice.mix is None else f", for seat {choice.seats[0]}"
        yield f"\nAt {model.line_name(choice.line)}{seat}: {code.strip()}"
        yield from (f"  {line}".rstrip() for line in _explained(choice))


def _explained(choice: Choice) -> Iterator[str]:
    met, size = float(choice.reached.sum()), len(choice.reached)
    counts = np.bincount(choice.situations, ~np.isnan(choice.values), size)
    mixed = choice.mix is not None  # then options may be as good only because of the mix
    matters = (np.bincount(choice.situations, ~choice.best, size) > 0) | mixed
    reach = f"{np.count_nonzero(choice.reached):,} of its {counted(size, 'situation')}"
    yield f"A game meets it {met:.3g} times on average. Best play comes to {reach}."
    if choice.earned:
        yield f"It doesn't depend on what is so far in: {', '.join(choice.earned)}."
    if not matters.any():
        yield "This choice never matters: every option is always as good as any other."
    if not (met and matters.any()):
        return
    means = np.bincount(choice.situations, np.nan_to_num(choice.values), size) / counts.clip(1)
    cost = float((np.nan_to_num(choice.values[choice.taken] - means) * choice.reached).sum())
    if not mixed:
        yield (
            f"Choosing at random would cost {max(cost, 0) / met:.3g} of the aim each time, "
            f"which adds up to {max(cost, 0):.3g} over a game."
        )
    yield ""
    yield from _options(choice, met)
    yield ""
    if not len(rows := np.flatnonzero(matters & (choice.reached > 0))):
        yield "Wherever best play comes to it, every option is as good as any other."
        return
    rules, more, last = rules_of(choice, rows)
    table = [(rule.condition, rule.action, f"{rule.reached:.3g}") for rule in rules]
    if last:
        otherwise = "otherwise, but for rarer cases" if more else "otherwise"
        table.append((otherwise, last.action, f"{last.reached:.3g}"))
    yield from _aligned([("when", "what to do", "times a game"), *table])
    if more:
        every = "them" if choice.among else "every situation"
        yield f"There are {counted(more, 'rarer case')}; --out FILE writes {every}."
    if (~matters & (counts > 1) & (choice.reached > 0)).any():
        yield "Situations in which every option is as good are left out."


def _options(choice: Choice, met: float) -> Iterator[str]:
    codes, names, reached = choice.options.codes, choice.options.values, choice.reached
    offered = np.bincount(codes, reached[choice.situations], len(names)) / met
    heading, counts = ("best", choice.best) if choice.mix is None else ("taken", choice.mix)
    best = np.bincount(codes, reached[choice.situations] * counts, len(names)) / met
    order = np.argsort(-best, kind="stable").tolist()
    rows = [(str(names[n]), f"{offered[n]:.1%}", f"{best[n]:.1%}") for n in order[:MOST_OPTIONS]]
    yield from _aligned([("option", "offered", heading), *rows])
    if len(names) > MOST_OPTIONS:
        yield f"and {counted(len(names) - MOST_OPTIONS, 'other option')}"
    never = np.flatnonzero(np.bincount(codes, choice.best, len(names)) == 0).tolist()
    if never:
        listed = "; ".join(str(names[n]) for n in never[:MOST_OPTIONS])
        rest = f"; and {len(never) - MOST_OPTIONS:,} more" * (len(never) > MOST_OPTIONS)
        where = "the opening" if choice.among else "any situation"
        yield f"Never best, in {where}: {listed}{rest}"


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True))
