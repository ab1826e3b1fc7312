"""One game, in which a person makes one seat's choices and the computer makes the rest."""

from collections.abc import Callable
from functools import partial

from sweep.chance.stream import Stream, trial_state
from sweep.config.config import Config
from sweep.engines.paused.python_game import CAST
from sweep.engines.play.choosers import Chooser, Recall
from sweep.engines.play.paused_cells import PausedModel
from sweep.engines.play.sitting import Decision
from sweep.engines.recording import Recorder
from sweep.errors import RuleError, SweepError, UsageError
from sweep.model.models import RulesModel
from sweep.runner.notes.failures import cell_name
from sweep.runner.one_cell import require_one_cell
from sweep.seat.menu import HINT, UNDO, Menu
from sweep.seat.scenes import Scene, Stage
from sweep.trace.transcript import Say, mixed
from sweep.trace.trial import recorded


def play(config: Config, seat: int, trial: int, ask: Callable[[], str], say: Say) -> None:
    """Raises SweepError if the game fails, and whatever `ask` raises."""
    model = config.model
    if not (isinstance(model, RulesModel) and model.chooses):
        fix = "make a decision with `choose(options, seat)`, or watch a game with `sweep trace`"
        raise UsageError(f"there is no seat to take, as no rules here call `choose`; {fix}")
    require_one_cell(config, "a game is played in")
    try:
        scene = _played(config, model, seat, trial, ask, say)
        for line in scene.news + ["\nThe rules printed:"] * bool(scene.withheld) + scene.withheld:
            say(line)
        if scene.failure:
            raise scene.failure
        Recorder(model.records).read(scene.variables)
    except RuleError as error:
        raise SweepError(f"the game failed: {model.located(error)}") from None
    say(recorded(config, scene.variables))


def _played(
    config: Config, model: RulesModel, seat: int, trial: int, ask: Callable[[], str], say: Say
) -> Scene:
    """The last scene."""
    inputs = config.cells.inputs(0)
    state = trial_state(int(config.cells.keys(config.seed)[0]), trial)
    chooser = Chooser(PausedModel(model, config.limits), True, True, seat)
    recall = partial(chooser.recall, inputs, state, Stream())
    cast = [] if model.face_up else Chooser(chooser.paused).sitting(inputs).game.variable(CAST)
    stage, turns = Stage(model, config.limits, cast), [recall()]  # the last is the present one
    scene = stage.show(inputs, state, turns[-1])
    if not (scene.options or scene.failure):
        others = ", ".join(map(str, sorted(scene.seats)))
        fix = f"give `--seat` one that does ({others}), or try" if others else "try"
        raise UsageError(
            f"seat {seat} never chooses in this game; {fix} another `--trial` or `--set`"
        )
    say(f"Trial {trial} of {cell_name(config.cells, 0)} (seed {config.seed}). You are seat {seat}.")
    while scene.options:
        menu, made = Menu(scene.options, not model.face_up), turns[-1].made
        for line in ["", *scene.news, *[menu.help()] * (len(turns) == 1), *menu.lines()]:
            say(line)
        while not isinstance(answer := menu.read(ask()), int):
            if answer == UNDO and len(turns) > 1:
                break
            if answer == HINT:
                say(_hint(recall(made, hint=True), len(made), scene.options, model))
            else:
                say("There is nothing to undo." if answer else menu.help())
        turns = (
            [*turns, recall([*made, Decision(answer)])] if isinstance(answer, int) else turns[:-1]
        )
        scene = stage.show(inputs, state, turns[-1])
    say("")
    return scene


def _hint(recall: Recall, at: int, options: list[str], model: RulesModel) -> str:
    if len(recall.made) == at:  # face down, the cause might tell of what is hidden
        cause = model.located(recall.failure) if recall.failure and model.face_up else None
        return f"The computer can't choose here: {cause or 'a run of this cell may say why'}"
    option, values, shares = recall.made[at]
    if option < 0:
        return "The computer would pick at random."
    lines = [f"The computer would choose {options[option]}"]
    if model.face_up:  # face down, even whether they are known might tell of what is hidden
        lines += (f"  {x} is worth {n + 0.0:.4g}" for x, n in zip(options, values, strict=False))
    elif mix := mixed(options, shares):
        lines.append(f"  it takes {mix}")
    return "\n".join(lines)
